"""Reads back what was logged."""

from pathlib import Path

from mlflow import MlflowClient

from camsift.mlflow_log.address import tracking_address
from camsift.store.runs import read_run, run_ids


class Logged:
    def __init__(self, store, uri=None):
        self.store, self.uri = store, tracking_address(store.root, uri).uri
        self.client = MlflowClient(self.uri, self.uri)

    def runs(self, camera=None):
        """That camera's, or else the jobs' own; the oldest first."""
        name = read_run(self.store, run_ids(self.store)[-1]).experiment
        found = self.client.search_runs([self.client.get_experiment_by_name(name).experiment_id])
        return [run for run in reversed(found) if run.data.tags.get("camera") == camera]

    def artifacts(self, run, folder):
        folder = folder / run.info.run_id
        folder.mkdir()
        root = Path(self.client.download_artifacts(run.info.run_id, "", str(folder)))
        return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}
