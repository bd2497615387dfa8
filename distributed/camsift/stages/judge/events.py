"""Brings a camera's `tracks`, `history` and `events` up to date with what is measured. It reads no video."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa

from camsift.detectors.registry import CUES
from camsift.judging.config import EventsConfig
from camsift.judging.constants import WINDOW_DAYS
from camsift.judging.scene import REASONS, SCORES, Showing, compacted, scene_events
from camsift.stages.judge.days import Day, days_of
from camsift.store.commits import keep_only, key_of
from camsift.store.history import DaySummary, read_summaries, summarised_days, write_summary
from camsift.store.layout import CameraStore
from camsift.store.ledger import Ledger
from camsift.store.tables import EVENTS, read_events, write_table

VERSION = 1
"""Raise it when a change alters what the judge writes. Every day is then judged again."""


def judge_camera(camera: CameraStore, ledger: Ledger, config: EventsConfig, timezone: str) -> pa.Table:
    """Judges each day whose footage has changed against the history up to its end. Returns all events."""
    zone, output = ZoneInfo(timezone), camera.output("judged", "days")
    days, record, events = days_of(camera, ledger, zone), output.record() or {}, read_events(camera)
    settings, keys = key_of(VERSION, config, timezone), {day.name: day.key for day in days}
    judged = (
        record["days"] if record.get("settings") == settings and camera.table("events").exists() else None
    )
    if judged == keys and all(row in ledger and ledger[row].shards for row in events["file"].to_pylist()):
        return events

    due = [day for day in days if (judged or {}).get(day.name) != keys[day.name]]
    # A run that is killed from here on must not leave these days as done.
    output.commit(
        {
            "settings": settings,
            "days": {name: key for name, key in (judged or {}).items() if keys.get(name) == key},
        }
    )
    stored = summarised_days(camera)
    known = sorted({*stored, *keys})
    wanted = {name for last in (*(day.name for day in due), *known[-1:]) for name in _window(known, last)}
    summaries = read_summaries(camera, sorted(wanted.intersection(stored)))
    new = [row for day in due for row in _judge_day(camera, day, summaries, config, zone)]
    keep_only(camera.folder("tracks"), set(keys))

    recent = _window(sorted(summaries), known[-1]) if known else []
    showings = [showing for name in recent for showing in summaries[name].showings]
    tracked = {own.row.file: day.name for day in days for own in day.files}
    scene = [
        _scene_row(camera.name, event, ledger) for event in scene_events(showings) if event.file in tracked
    ]
    renewed = {"anomaly": {day.name for day in due}, "scene": set(recent)}
    kept = [
        row
        for row in events.to_pylist()
        if all(row[name] in ledger and ledger[row[name]].shards for name in ("file", "peak_file"))
        and tracked.get(row["file"]) not in renewed["scene" if row["kind"] in SCORES else "anomaly"]
    ]
    rows = {row["event_id"]: row for row in (*kept, *new, *scene)}.values()
    table = pa.Table.from_pylist(
        sorted(rows, key=lambda row: (-row["score"], row["file"], row["start_s"])), EVENTS
    )
    write_table(camera.table("events"), table)
    output.commit({"settings": settings, "days": keys})
    return table


def _window(days: list[str], last: str) -> list[str]:
    """The days that are history to `last`, itself included."""
    return [name for name in days if name <= last][-WINDOW_DAYS:]


def _judge_day(
    camera: CameraStore, day: Day, summaries: dict[str, DaySummary], config: EventsConfig, zone: ZoneInfo
) -> Iterator[dict[str, Any]]:
    """Writes the day's summary and tracks, and gives its anomalies and recurring events."""
    # These load SciPy, which a run with nothing new does without.
    from camsift.judging.history import History
    from camsift.judging.judge import judge, summarise, with_track_cues
    from camsift.stages.judge.track_rows import event_rows, track_table
    from camsift.stages.judge.whole_tracks import read_day

    found, window = read_day(camera, day, zone), _window(sorted({*summaries, day.name}), day.name)
    earlier = History.total(summaries[name].history for name in window[:-1])
    shards = frozenset(shard for own in day.files for shard in own.row.shards.split())
    # What is left of a day after pruning does not replace its summary.
    if day.name not in summaries or not shards < summaries[day.name].shards:
        history = summarise(found.tracks, day.footage(), earlier)
        summaries[day.name] = DaySummary(history, compacted(found.showings), shards)
        write_summary(camera, day.name, summaries[day.name])
    history = History.total([earlier, summaries[day.name].history])
    tracks = with_track_cues(found.tracks, history)
    verdicts = judge(tracks, history, [name for name, cue in CUES.items() if not cue.is_local])
    table = track_table(camera.name, day, found, tracks, verdicts)
    write_table(camera.table("tracks", day.name), table)
    return event_rows(camera.name, found, table["track_id"].to_pylist(), verdicts, history.extent, config)


def _scene_row(camera: str, event: Showing, ledger: Ledger) -> dict[str, Any]:
    row = ledger[event.file]
    longest_s = event.end - event.begin if row.time_in_name else row.duration_s - event.start_s
    return {
        "event_id": key_of(camera, event.kind, event.file, round(event.start_s, 1)),
        "kind": event.kind,
        "file": event.file,
        "start_s": event.start_s,
        "duration_s": round(min(event.end - event.begin, longest_s), 3),
        "start_time": row.start_time and row.start_time + timedelta(seconds=event.start_s),
        "score": SCORES[event.kind],
        "reason": REASONS[event.condition],
        "cue": event.condition,
        "peak_file": event.file,
        "peak_s": event.start_s,
        "model": row.model,
    }
