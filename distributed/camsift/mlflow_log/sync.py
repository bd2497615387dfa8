"""Brings MLflow up to date with the store: the runs that it lacks, and the precision of reviewed nights."""

import time
from collections.abc import Iterator, Mapping

from mlflow import MlflowClient
from mlflow.entities import Metric, ViewType
from mlflow.entities import Run as Logged

from camsift.errors import CamsiftError
from camsift.labels.marks import Tally
from camsift.mlflow_log.address import DATABASE, Address
from camsift.mlflow_log.figures import review_figures
from camsift.mlflow_log.night import DONE_TAG, RUN_TAG, NightWriter
from camsift.mlflow_log.writer import connect, open_experiment
from camsift.stages.publish.folder import ReportFolder
from camsift.store.commits import key_of
from camsift.store.layout import Store
from camsift.store.runs import read_run, run_ids

MARKS_TAG = "camsift.marks"


def sync(store: Store, address: Address) -> None:
    client, ids = connect(address), run_ids(store)
    if not ids:
        return
    first_ms = int(read_run(store, ids[0]).started.timestamp() * 1000)
    # A run that someone has deleted in MLflow counts as logged, and so stays deleted.
    query = f"tags.`{DONE_TAG}` = 'true' and attributes.start_time >= {first_ms}"
    logged = {run.data.tags[RUN_TAG]: run for run in _search(client, query, ViewType.ALL)}
    for run in (read_run(store, run_id) for run_id in ids if run_id not in logged):
        for unfinished in _family(client, run.id):
            client.delete_run(unfinished.info.run_id)
        NightWriter(client, store, run, open_experiment(client, run.experiment, address)).write()
    for night, tallies in ReportFolder(store).tallies().items():
        if night in ids and (
            night not in logged or logged[night].data.tags.get(MARKS_TAG) != key_of(tallies)
        ):
            _log_review(client, night, tallies)


def experiment_of(store: Store, address: Address) -> str | None:
    """The id of the experiment that the latest run went to."""
    if address.folder and not (address.folder / DATABASE).exists():
        raise CamsiftError("its store is made as the first run ends")
    for run_id in run_ids(store)[-1:]:
        client = MlflowClient(address.uri, address.uri)
        if known := client.get_experiment_by_name(read_run(store, run_id).experiment):
            return str(known.experiment_id)
    return None


def _log_review(client: MlflowClient, night: str, tallies: Mapping[str, Tally]) -> None:
    now = int(time.time() * 1000)
    # The job's run comes last, since its tag says that all is done.
    for run in sorted(_family(client, night), key=lambda run: DONE_TAG in run.data.tags):
        is_job = DONE_TAG in run.data.tags
        if tally := sum(tallies.values(), Tally()) if is_job else tallies.get(run.data.tags["camera"]):
            metrics = [Metric(name, value, now, 0) for name, value in review_figures(tally).items()]
            client.log_batch(run.info.run_id, metrics)
        if is_job:
            client.set_tag(run.info.run_id, MARKS_TAG, key_of(tallies))


def _family(client: MlflowClient, run_id: str) -> list[Logged]:
    return list(_search(client, f"tags.`{RUN_TAG}` = '{run_id}'", ViewType.ACTIVE_ONLY))


def _search(client: MlflowClient, query: str, view: int) -> Iterator[Logged]:
    experiments, token = [each.experiment_id for each in client.search_experiments(view)], None
    while experiments:
        page = client.search_runs(experiments, query, view, page_token=token)
        yield from page
        if not (token := page.token):
            return
