"""Measures one shard with a camera's bundle, decoding it once."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from camsift.detectors.ensemble import Ensemble
from camsift.detectors.timeline import ScoredTimeline, score_timeline
from camsift.judging.conditions import NEW_LIGHT
from camsift.settings import CameraSettings
from camsift.stages.measure.jobs import ShardJob
from camsift.stages.measure.rows import TimelineRows
from camsift.stages.source import Source
from camsift.stages.timeline import Origin, Reading, timelines
from camsift.store.bundles import WEIGHTS, read_arrays, read_description
from camsift.store.location import Location
from camsift.store.tables import FRAMES, SEGMENTS, VIEWS, write_table
from camsift.vision.sources import observations_of


@dataclass(frozen=True)
class Model:
    description: dict[str, Any]
    settings: CameraSettings
    ensemble: Ensemble


@lru_cache(maxsize=2)
def load_model(bundle: Location) -> Model:
    description = read_description(bundle)
    settings = CameraSettings(**description["settings"])
    arrays = read_arrays(bundle / WEIGHTS)
    return Model(description, settings, Ensemble.restore(description, arrays, settings))


@dataclass(frozen=True)
class Measured:
    """What a shard's readings gave."""

    readings: list[Reading]
    model: Model
    timelines: list[ScoredTimeline[Origin]]
    seconds: float

    def table(self, schema: pa.Schema, rows_of: Callable[[TimelineRows], pa.Table]) -> pa.Table:
        tables, first_track = [schema.empty_table()], 0
        for timeline in self.timelines:
            tables.append(rows_of(TimelineRows(timeline, self.readings, self.model.description, first_track)))
            first_track += timeline.parts.linked.count if timeline.parts else 0
        return pa.concat_tables(tables)


def measure_shard(job: ShardJob) -> None:
    commit_measured(job, measure_job(job))


def measure_job(job: ShardJob) -> Measured:
    return measure(job.source, [Reading(*span) for span in job.shard.spans], load_model(job.bundle))


def measure(source: Source, readings: list[Reading], model: Model) -> Measured:
    started, source = time.monotonic(), replace(source, size=tuple(model.description["size"]))
    seed, is_still = model.settings.seed, model.description["state"] == "still"
    try:
        scored = [
            score_timeline(
                observations_of(pictures, source.vision, seed), model.ensemble, source.vision, is_still, seed
            )
            for pictures in timelines(source, readings)
        ]
    except Exception as error:
        for reading in [reading for reading in readings if reading.header][-1:]:
            error.add_note(f"The last file opened was {reading.recording.file}, at {reading.end_s:.1f} s.")
        raise
    return Measured(readings, model, scored, time.monotonic() - started)


def commit_measured(job: ShardJob, measured: Measured) -> None:
    """Leaves the rows in the camera's work folder, from where `commit_shards` publishes them."""
    frames = measured.table(FRAMES, TimelineRows.frames)
    write_table(job.output.part("frames.parquet"), frames)
    write_table(job.output.part("segments.parquet"), measured.table(SEGMENTS, TimelineRows.segments))
    write_table(job.output.part("views.parquet"), measured.table(VIEWS, TimelineRows.views))
    parts = [_account(reading, frames) for reading in measured.readings if reading.plan.owned]
    job.output.commit({"parts": parts, "seconds": measured.seconds})


def _account(reading: Reading, frames: pa.Table) -> dict[str, Any]:
    own = frames.select(["file", "condition"]).filter(pc.field("file") == reading.recording.file)
    conditions = own["condition"].to_pylist()
    step_s = reading.seconds / max(len(conditions), 1)
    return {
        "file": reading.recording.file,
        "header": reading.header and asdict(reading.header),
        "frames": reading.frames,
        "seconds": reading.seconds,
        "end_s": reading.end_s,
        "losses": reading.losses,
        "fault": reading.fault,
        "moved_s": conditions.count("moved") * step_s,
        "new_light_s": conditions.count(NEW_LIGHT) * step_s,
    }
