"""Gathers one camera's part of a report from its `coverage` and `events`."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from zoneinfo import ZoneInfo

from camsift.judging.config import EventsConfig
from camsift.report.contents import CameraReport, Event
from camsift.stages.publish.clips import ClipPlan, ClipPlanner
from camsift.stages.publish.scope import Scope
from camsift.stages.publish.timelines import Axis
from camsift.store.layout import CameraStore
from camsift.store.ledger import Coverage, Ledger, read_ledger
from camsift.store.runs import CameraResult
from camsift.store.tables import CORNERS, read_events

MOST_DAMAGE_TOLD = 50


@dataclass(frozen=True)
class CameraSection:
    camera: CameraReport
    axis: Axis
    events: list[Event]
    cuts: dict[str, ClipPlan]
    """By event id."""
    model: str | None
    backdrop: Coverage | None
    """A file that shows the view which that model knows."""


def gather(store: CameraStore, result: CameraResult, scope: Scope) -> CameraSection:
    ledger, zone = read_ledger(store), ZoneInfo(scope.run.timezone)
    rows = [row for row in ledger.values() if scope.holds(store.name, row)]
    axis, damaged = Axis.of(rows, scope.since, scope.until), [row for row in rows if row.is_damaged]
    ends = [
        row.start_time + timedelta(seconds=row.duration_s)
        for row in ledger.values()
        if row.start_time and row.analysed_s and row.start_time.timestamp() < scope.until
    ]
    camera = CameraReport(
        name=store.name,
        error=result.error,
        note=result.note if rows else "",
        alarm=EventsConfig(**result.settings.get("events", {})).alarm,
        files=len(rows),
        left_files=result.left_files,
        damaged_files=len(damaged),
        damage={row.file: row.message for row in damaged[:MOST_DAMAGE_TOLD]},
        recorded_before=bool(ends) or any(row.analysed_s and not row.start_time for row in ledger.values()),
        last_footage=max(ends).astimezone(zone) if ends else None,
    )
    events, cuts, planner = [], {}, ClipPlanner(ledger)
    for row, at in _events_on(axis, store, ledger, scope):
        cuts[row["event_id"]] = cut = planner.cut(row)
        events.append(
            Event(
                id=row["event_id"],
                camera=store.name,
                score=round(row["score"], 3),
                time=row["start_time"] and row["start_time"].astimezone(zone),
                at=at,
                per_day=row["per_day"] and round(row["per_day"], 3),
                group=row["group_id"],
                box=None if row["x0"] is None else tuple(row[corner] for corner in CORNERS),
                size=(cut.peak.width or 1, cut.peak.height or 1),
                **{name: row[name] for name in ("kind", "reason", "file", "start_s", "duration_s")},
            )
        )
    judged = [row for row in rows if row.model]
    model = judged[-1].model if judged else result.model
    clear = [row for row in judged if row.model == model and not row.moved_s]
    return CameraSection(camera, axis, events, cuts, model, clear[len(clear) // 2] if clear else None)


def _events_on(
    axis: Axis, store: CameraStore, ledger: Ledger, scope: Scope
) -> Iterator[tuple[dict[str, Any], float]]:
    """With where each begins. One that began before this footage and runs on into it counts too."""
    rows = read_events(store).to_pylist() if axis.rows else []
    named = [axis.interval_of(row) for row in axis.rows if row.time_in_name and row.duration_s]
    for row in rows:
        start, first = row["start_time"], ledger.get(row["file"])
        if (
            not first
            or row["peak_file"] not in ledger
            or (start and not scope.meets(start, row["duration_s"]))
        ):
            continue
        if row["file"] in axis.places:
            yield row, axis.places[row["file"]] + row["start_s"]
        elif axis.is_timed and first.time_in_name:
            begin = start.timestamp()
            # Its end is rounded, so it must reach past a file's first frame.
            end = begin + row["duration_s"] - 0.01
            if end > axis.begin and any(a < end and begin < b for a, b in named):
                yield row, begin
