"""Makes a report from the stored tables. Nothing is scored again."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from zoneinfo import ZoneInfo

from camsift.archive.config import ArchiveConfig
from camsift.progress import Progress
from camsift.report.contents import Event, Report
from camsift.stages.publish.camera import CameraSection, gather
from camsift.stages.publish.folder import ReportFolder
from camsift.stages.publish.media import MediaMaker
from camsift.stages.publish.scope import Scope, brings_footage
from camsift.stages.publish.timelines import aligned, timeline_of
from camsift.store.layout import Store
from camsift.store.location import Location
from camsift.store.runs import Run

RANKS = {"lighting": 1, "recurring": 2}
"""These kinds come after the anomalies and the cameras' faults."""
MOST_CLIPS = 300
MOST_THUMBNAILS = 10_000
MOST_THREADS = 8


@dataclass(frozen=True)
class Published:
    report: Report
    warnings: list[str]


def publish(store: Store, scope: Scope, progress: Progress, archive: Location | None = None) -> Published:
    """Puts the report on show, and keeps it if it is a night's. `archive` is where the footage has moved."""
    report_folder, run, zone = ReportFolder(store), scope.run, ZoneInfo(scope.run.timezone)
    gathered = [gather(store.camera(result.camera), result, scope) for result in scope.cameras]
    axes = aligned({each.camera.name: each.axis for each in gathered})
    events = [event for each in gathered for event in each.events]
    events.sort(key=lambda event: (RANKS.get(event.kind, 0), -event.score, event.camera, event.at))
    marks = report_folder.marks()
    for event in events:
        event.mark = marks.get(event.id)

    media_maker = MediaMaker(
        store, archive or Location(run.archive), ArchiveConfig(**run.archive_settings), report_folder.media
    )

    def draw(each: CameraSection) -> None:
        camera = each.camera
        camera.lane = timeline_of(store.camera(camera.name), axes[camera.name], zone)
        if each.model:
            media_maker.draw_normal(camera, each.model, each.backdrop)

    cuts, clipped = {key: cut for each in gathered for key, cut in each.cuts.items()}, _clipped(events)
    for event in events:
        event.no_clip = "" if event.id in clipped else f"Clips are made for {MOST_CLIPS} events in a report."
    tasks = [partial(draw, each) for each in gathered] + [
        partial(media_maker.add_thumbnail_and_clip, event, cuts[event.id], event.id in clipped)
        for rank, event in enumerate(events)
        if rank < MOST_THUMBNAILS or event.id in clipped
    ]
    _run(tasks, progress)

    night = scope.night or run
    report = Report(
        night=scope.night_id,
        scored=night.started.astimezone(zone),
        checked=run.started.astimezone(zone) if night is not run and not brings_footage(run) else None,
        expected_s=_expected_s(report_folder, scope.night) if scope.night else 0.0,
        period=scope.period,
        timezone=run.timezone,
        archive=media_maker.archive.url,
        notes=run.notes,
        cameras=[each.camera for each in gathered],
        events=events,
    )
    if report.night:
        report_folder.keep(report)
    report_folder.show(report)
    failures = media_maker.failures
    warning = f"{len(failures):,} of the report's pictures and clips could not be made. "
    return Published(report, [warning + failures[0]] if failures else [])


def _expected_s(report_folder: ReportFolder, night: Run) -> float:
    """The span of the night before, but no more than has passed since: a first run may cover months."""
    earlier = max((kept for kept in report_folder.nights() if kept < night.id), default=None)
    before = report_folder.read(earlier) if earlier else None
    return min(before.span_s, (night.started - before.scored).total_seconds()) if before else 0.0


def _clipped(events: Sequence[Event]) -> set[str]:
    """The highest ranked, but after the first third each camera's own highest has the next claim."""
    leaders = {event.camera: event.id for event in reversed(events)}
    claims = [*events[: MOST_CLIPS // 3], *(e for e in events if leaders[e.camera] == e.id), *events]
    return set(list(dict.fromkeys(event.id for event in claims))[:MOST_CLIPS])


def _run(tasks: Sequence[Callable[[], None]], progress: Progress) -> None:
    """Threads are enough: decoding, encoding and Parquet all release the interpreter's lock."""
    progress("Writing the report", 0, len(tasks))
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS))
    try:
        for done, future in enumerate([pool.submit(copy_context().run, task) for task in tasks], 1):
            future.result()
            progress("Writing the report", done, len(tasks))
    finally:
        pool.shutdown(cancel_futures=True)
