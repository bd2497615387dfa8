"""The few calls that every run is written to MLflow with."""

import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag

from camsift.errors import without_credentials
from camsift.mlflow_log.address import Address
from camsift.mlflow_log.database import prepare

PARENT_TAG = "mlflow.parentRunId"
NOTE_TAG = "mlflow.note.content"
# This tells MLflow's UI to show the experiment's runs rather than its traces.
EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}
Points = list[tuple[str, int, float]]


def connect(address: Address) -> MlflowClient:
    if address.folder and address.artifacts:
        prepare(address.folder, address.artifacts)
    return MlflowClient(address.uri, address.uri)


def open_experiment(client: MlflowClient, name: str, address: Address) -> str:
    known = client.get_experiment_by_name(name)
    if known is None:
        return str(client.create_experiment(name, address.artifacts, EXPERIMENT_TAGS))
    if known.lifecycle_stage != "active":  # Its name cannot be used again, and it takes no runs.
        client.restore_experiment(known.experiment_id)
    return str(known.experiment_id)


@dataclass(frozen=True)
class Writer:
    """For a job's run and its children, which share their times and `tags`."""

    client: MlflowClient
    experiment: str
    started: datetime
    finished: datetime
    tags: Mapping[str, str]

    def begin(self, name: str, tags: Mapping[str, str]) -> str:
        started = int(self.started.timestamp() * 1000)
        created = self.client.create_run(self.experiment, started, {**self.tags, **tags}, name[:250])
        return str(created.info.run_id)

    def attach(self, run_id: str, files: Iterable[tuple[str, bytes]]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            for name, data in files:
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(data)
            if any(Path(folder).iterdir()):
                self.client.log_artifacts(run_id, folder)

    def end(
        self,
        run_id: str,
        parameters: Mapping[str, Any],
        points: Points,
        tags: Mapping[str, str],
        failed: bool,
    ) -> None:
        finished = int(self.finished.timestamp() * 1000)
        self.client.log_batch(
            run_id,
            [Metric(name, float(value), finished, step) for name, step, value in points],
            [Param(name, without_credentials(str(value))) for name, value in parameters.items()],
            [RunTag(name, value) for name, value in tags.items()],
        )
        self.client.set_terminated(run_id, "FAILED" if failed else "FINISHED", finished)


def at_start(figures: Mapping[str, float]) -> Points:
    return [(name, 0, value) for name, value in figures.items()]


def as_text(message: str) -> str:
    """Notes are shown as Markdown, and an error may quote a file's name."""
    return "".join(
        f"\\{letter}" if letter in "\\`*_[]<>#" else letter for letter in without_credentials(message)[:2000]
    )
