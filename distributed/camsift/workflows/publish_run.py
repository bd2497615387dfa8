"""Writes a finished run's report and logs it to MLflow. A failure here loses no results."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from camsift.deadline import OutOfTimeError, check_time
from camsift.errors import describe
from camsift.mlflow_log.address import Address, tracking_address
from camsift.progress import Progress
from camsift.report.troubles import silence
from camsift.run_log import timed
from camsift.stages.publish.folder import ReportFolder
from camsift.stages.publish.report import publish
from camsift.stages.publish.scope import night_of
from camsift.store.layout import Store
from camsift.store.location import Location
from camsift.store.runs import Run

SLOW_TO_LOAD = ("camsift.mlflow_log.sync", "mlflow.store.tracking.sqlalchemy_store")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    run: Run
    out: Location
    tracking: str
    """Where MLflow's runs are, without credentials."""
    warnings: list[str]

    @property
    def report(self) -> Location:
        return ReportFolder(Store(self.out)).page

    @property
    def log(self) -> Location:
        return Store(self.out).log_of(self.run.id)

    @property
    def exit_status(self) -> int:
        return self.run.exit_status


def publish_run(store: Store, run: Run, tracking_uri: str | None, progress: Progress) -> Outcome:
    address = tracking_address(store.root, tracking_uri)
    warnings = _report(store, run, progress) + log_runs(store, address, progress)
    return Outcome(run, store.root, address.shown, warnings)


def log_runs(store: Store, address: Address, progress: Progress) -> list[str]:
    """Brings MLflow up to date with the store. Returns a warning if it could not."""
    warnings: list[str] = []
    with logging_to(address, progress, warnings, "The next run will log this one too."):
        check_time()
        from camsift.mlflow_log.sync import sync  # MLflow is slow to load

        sync(store, address)
    return warnings


@contextmanager
def logging_to(address: Address, progress: Progress, warnings: list[str], remedy: str) -> Iterator[None]:
    progress("Logging to MLflow", 0, 1)
    try:
        with timed("Logging to MLflow"):
            yield
    except OutOfTimeError:
        warnings.append(f"The deadline came before MLflow was up to date. {remedy}")
    except Exception as error:
        logger.exception("Logging to MLflow failed.")
        warnings.append(f"{address.outage(error)} {remedy}")
    progress("Logging to MLflow", 1, 1)


def _report(store: Store, run: Run, progress: Progress) -> list[str]:
    try:
        with timed("Writing the report"):
            published = publish(store, night_of(store, run), progress)
    except Exception as error:
        logger.exception("The report could not be written.")
        with suppress(Exception):
            ReportFolder(store).show_failure(describe(error))
        return [
            f"The report could not be written ({describe(error)}). The scores are kept: run `camsift report`."
        ]
    return silence(published.report) + published.warnings
