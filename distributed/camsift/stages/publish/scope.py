"""Which footage a report is about: what a run brought, or a range of time."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from camsift.archive.period import parse_moment
from camsift.errors import UsageError
from camsift.report.times import moment
from camsift.store.layout import Store
from camsift.store.ledger import Coverage
from camsift.store.runs import CameraResult, Run, files_of, read_run, run_ids

RETRY_WITHIN = timedelta(hours=12)


@dataclass(frozen=True)
class Scope:
    run: Run
    """The latest, which knows where the archive is."""
    night: Run | None
    """The one that brought the footage. None for a range of time."""
    cameras: list[CameraResult]
    files: dict[str, set[str]]
    since: float = -math.inf
    until: float = math.inf
    period: str = ""

    @property
    def night_id(self) -> str | None:
        return self.night.id if self.night else None

    def holds(self, camera: str, row: Coverage) -> bool:
        if self.night or row.start_time is None:
            return row.file in self.files.get(camera, ())
        return self.meets(row.start_time, row.duration_s)

    def meets(self, start: datetime, duration_s: float) -> bool:
        begin = start.timestamp()
        return begin < self.until and (begin >= self.since or begin + duration_s > self.since)


def night_of(store: Store, run: Run) -> Scope:
    """A run with no new footage, or one that only makes up for failures, adds to the night before it."""
    runs = [run]
    for run_id in reversed([run_id for run_id in run_ids(store) if run_id < run.id]):
        earlier = read_run(store, run_id)
        if brings_footage(runs[0]) and not _is_retry(runs[0], earlier):
            break
        runs.insert(0, earlier)
    cameras = {camera.camera: camera for each in runs for camera in each.cameras}
    return Scope(run, runs[0], list(cameras.values()), _files(store, runs))


def period_of(store: Store, run: Run, since: str | None, until: str | None) -> Scope:
    """Footage with no time of its own counts by when it was scored."""
    zone, words, ends = ZoneInfo(run.timezone), [], [-math.inf, math.inf]
    for side, (word, text) in enumerate((("from", since), ("until", until))):
        if text is not None:
            time = parse_moment(text, run.timezone, is_until=word == "until")
            words.append(f"{word} {moment(time.astimezone(zone))}")
            ends[side] = time.timestamp()
    first, last = ends
    if first >= last:
        raise UsageError(f"--since {since} is not before --until {until}.")
    cameras, runs = {name: CameraResult(camera=name) for name in store.cameras()}, []
    for each in (read_run(store, run_id) for run_id in run_ids(store)):
        # A camera whose last run failed may have footage in any range that no table knows of.
        cameras |= {
            camera.camera: camera
            for camera in each.cameras
            if camera.error or camera.left_files or camera.camera in cameras
        }
        if first <= each.started.timestamp() < last:
            runs.append(each)
    return Scope(
        run, None, list(cameras.values()), _files(store, runs), first, last, f"Footage {' '.join(words)}"
    )


def brings_footage(run: Run) -> bool:
    return any(map(_has_news, run.cameras))


def _has_news(camera: CameraResult) -> bool:
    return bool(camera.new_s or camera.left_files)


def _is_retry(run: Run, earlier: Run) -> bool:
    failed = {camera.camera for camera in earlier.cameras if camera.error or camera.left_files}
    is_soon = run.started - earlier.started < RETRY_WITHIN
    return is_soon and all(camera.camera in failed for camera in run.cameras if _has_news(camera))


def _files(store: Store, runs: Iterable[Run]) -> dict[str, set[str]]:
    files = defaultdict(set)
    for run in runs:
        for camera, own in files_of(store, run.id).items():
            files[camera].update(own)
    return files
