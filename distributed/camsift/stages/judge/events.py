"""Turns a camera's frames into events. Each shard is read once, and its stretches are kept."""

from collections.abc import Iterator
from dataclasses import astuple, replace
from datetime import timedelta

import pyarrow as pa
import pyarrow.compute as pc

from camsift.detectors.registry import CUES
from camsift.judging.config import EventsConfig
from camsift.judging.events import CAMERA_FAULTS, CAMERA_SCORE, HOLD, LIGHTING_SCORE, Episode, events_of, join
from camsift.store.commits import key_of
from camsift.store.layout import CameraStore
from camsift.store.ledger import Coverage, Ledger, files_by_shard
from camsift.store.tables import CORNERS, EVENTS, read_table, write_table

COLUMNS = ("file", "offset_s", "score", *CORNERS, "cue", "measure", "condition")
FRAME_S = 0.1
VERSION = 1


def find_events(camera: CameraStore, ledger: Ledger, config: EventsConfig) -> pa.Table:
    """Bring the `events` table up to date with `ledger`, and return it."""
    shards = files_by_shard(ledger.values())
    output = camera.output("events", "stretches")
    settings, state = key_of(VERSION, config), key_of(shards)
    record = output.record() or {}
    known = record["shards"] if record.get("settings") == settings else {}
    if known and record["state"] == state and camera.table("events").exists():
        return read_table(camera.table("events"))
    found = {
        shard: known[shard]
        if shard in known
        else [astuple(s) for s in _stretches(camera, shard, ledger, config)]
        for shard in shards
    }
    stretches = [
        Episode(*values) for shard, files in shards.items() for values in found[shard] if values[4] in files
    ]
    stretches = [replace(s, box=s.box and tuple(s.box)) for s in stretches]  # type: ignore[arg-type]
    rows = [_row(camera.name, event, ledger) for event in events_of(stretches, config.alarm, config.join_s)]
    table = pa.Table.from_pylist(rows, EVENTS)
    output.part("json").remove()
    write_table(camera.table("events"), table)
    output.commit({"settings": settings, "state": state, "shards": found})
    return table


def _stretches(camera: CameraStore, shard: str, ledger: Ledger, config: EventsConfig) -> Iterator[Episode]:
    """Joined within each file only, since a file's rows may be replaced while its neighbours' stay."""
    frames = read_table(camera.table("frames", shard), COLUMNS)
    raised = frames.filter((pc.field("score") >= HOLD * config.alarm) | pc.field("condition").is_valid())
    by_file: dict[str, list[Episode]] = {}
    for frame in raised.to_pylist():
        if frame["file"] in ledger and (frame["condition"] or frame["cue"]):
            by_file.setdefault(frame["file"], []).append(_stretch(frame, ledger[frame["file"]]))
    for stretches in by_file.values():
        yield from join(stretches, config.join_s)


def _stretch(frame: dict, row: Coverage) -> Episode:
    file, offset_s, condition = row.file, frame["offset_s"], frame["condition"]
    timeline, begin = (
        ("", row.start_time.timestamp() + offset_s)
        if row.time_in_name and row.start_time
        else (file, offset_s)
    )
    where = timeline, begin, begin + min(FRAME_S, row.duration_s - offset_s), file, offset_s
    if condition:
        kind, score = ("camera", CAMERA_SCORE) if condition in CAMERA_FAULTS else ("lighting", LIGHTING_SCORE)
        return Episode(kind, *where, score, file, offset_s, condition, None, None)
    box = frame["x0"], frame["y0"], frame["x1"], frame["y1"]
    return Episode("anomaly", *where, frame["score"], file, offset_s, frame["cue"], frame["measure"], box)


def _row(camera: str, event: Episode, ledger: Ledger) -> dict[str, object]:
    start = ledger[event.file].start_time
    return {
        "event_id": key_of(camera, event.kind, event.file, round(event.start_s, 1)),
        "kind": event.kind,
        "file": event.file,
        "start_s": event.start_s,
        "duration_s": round(event.end - event.begin, 3),
        "start_time": start and start + timedelta(seconds=event.start_s),
        "score": event.score,
        **dict(zip(CORNERS, event.box or (), strict=False)),
        "reason": event.reason(CUES),
        "cue": event.cue,
        "peak_file": event.peak_file,
        "peak_s": event.peak_s,
        "model": ledger[event.peak_file].model,
    }
