"""`camsift prune`: the order of its steps."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from camsift.archive.period import parse_moment
from camsift.durations import parse_duration
from camsift.errors import UsageError
from camsift.stages.prune import old_files, prune_learning, prune_reports, prune_results, unused_models
from camsift.store.layout import Store
from camsift.store.ledger import read_ledger
from camsift.store.location import Location
from camsift.store.lock import exclusive
from camsift.store.migrations import upgrade
from camsift.store.runs import files_of, read_run, remove_logs, remove_run, run_ids


@dataclass
class Pruned:
    """What was removed, or would be in a dry run."""

    before: datetime | None
    runs: int = 0
    files: dict[str, int] = field(default_factory=dict)
    """By camera, how many recordings' results."""
    models: dict[str, int] = field(default_factory=dict)


def prune(out: Location, before: str | None, dry_run: bool) -> Pruned:
    store = Store.open(out)
    with exclusive(out) as confirm_lock:
        if not dry_run:
            upgrade(store)
        runs = [read_run(store, run_id) for run_id in run_ids(store)]
        moment = None if before is None else _moment(before, runs[-1].timezone if runs else "UTC")
        recent = [files_of(store, run.id) for run in runs if moment and run.finished >= moment]
        # The latest run stays, since the report is made from it.
        old_runs = [run.id for run in runs[:-1] if moment and run.finished < moment]
        pruned = Pruned(moment, len(old_runs))
        if not dry_run:
            # These go first: on a full disk they make room for the tables that are rewritten.
            store.training_runs.remove()
            if moment:
                prune_reports(store, moment)
                remove_logs(store, moment)
            for run_id in old_runs:
                remove_run(store, run_id)
        for name in sorted({*store.cameras(), *store.cameras("models")}):
            camera = store.camera(name)
            ledger, scored = read_ledger(camera), {file for files in recent for file in files.get(name, ())}
            files = set(old_files(camera, ledger, moment, scored) if moment else ())
            models = unused_models(camera, [row for row in ledger.values() if row.file not in files])
            pruned.files[name], pruned.models[name] = len(files), len(models)
            if not dry_run:
                confirm_lock()
                prune_results(camera, ledger, files)
                prune_learning(camera, models)
        return pruned


def _moment(text: str, timezone: str) -> datetime:
    """What is pruned may be gone from the recorder too, so a likely slip is refused."""
    if parse_duration(text) is not None and text.strip().lower().endswith("m"):
        raise UsageError(f"--before {text} could mean minutes or months: give days, such as 180d, or a date.")
    moment = parse_moment(text, timezone, option="--before")
    if moment > datetime.now(UTC):
        raise UsageError(f"--before {text} lies in the future, and would remove every result.")
    return moment
