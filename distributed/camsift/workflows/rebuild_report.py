"""Writes the report again, and takes in an operator's marks."""

from dataclasses import dataclass

from camsift.errors import CamsiftError, UsageError
from camsift.labels.marks import Mark, Tally, read_marks
from camsift.mlflow_log.address import tracking_address
from camsift.progress import Progress
from camsift.stages.publish.folder import ReportFolder
from camsift.stages.publish.marks import enter_marks
from camsift.stages.publish.report import publish
from camsift.stages.publish.scope import night_of, period_of
from camsift.store.layout import Store
from camsift.store.location import Location
from camsift.store.lock import exclusive
from camsift.store.runs import read_run, run_ids
from camsift.workflows.publish_run import log_runs


@dataclass(frozen=True)
class Rebuilt:
    page: Location
    precision: float | None
    """The share of the reviewed events that are real. None when none was reviewed."""
    reviewed: int
    """Of the marks that were given; without any, of the page's events."""
    warnings: list[str]


def rebuild_report(
    out: Location,
    since: str | None,
    until: str | None,
    marks: str | None,
    archive: str | None,
    tracking_uri: str | None,
    progress: Progress,
) -> Rebuilt:
    """The latest night, unless a range is given. `archive` says where the footage is, if it has moved."""
    store, warnings = Store.open(out), []
    given, root = _read_marks(marks) if marks else {}, _root_of(archive) if archive else None
    with exclusive(out):
        if not (ids := run_ids(store)):
            raise CamsiftError(f"No run has finished in {out} yet.")
        run = read_run(store, ids[-1])
        scope = (
            night_of(store, run) if since is None and until is None else period_of(store, run, since, until)
        )
        known = enter_marks(store, given) if given else {}
        if marks and not given:
            warnings.append(f"{marks} has no marks in it.")
        if strays := sorted(given.keys() - known.keys()):
            warnings.append(
                f"{len(strays):,} mark(s) are on no event and were left out, such as {strays[0]}."
            )
        published = publish(store, scope, progress, root)
        if known:
            warnings += log_runs(store, tracking_address(out, tracking_uri), progress)
    tally = Tally.of(known.values() if marks else (event.mark for event in published.report.events))
    return Rebuilt(ReportFolder(store).page, tally.precision, tally.reviewed, published.warnings + warnings)


def _read_marks(path: str) -> dict[str, Mark | None]:
    try:
        return read_marks(Location.parse(path).read().decode("utf-8-sig"))
    except OSError as error:
        raise UsageError(f"The marks file {path} cannot be read: {error.strerror or error}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"The marks file {path} is not UTF-8 text. Save it as CSV UTF-8.") from None


def _root_of(archive: str) -> Location:
    location = Location.parse(archive)
    if not location.exists():
        raise UsageError(f"The archive {location} does not exist.")
    return location.parent if location.fs.isfile(location.url) else location
