"""Measures one shard with a camera's bundle, decoding it once."""

import time
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from camsift.detectors.ensemble import Ensemble
from camsift.detectors.timeline import ScoredTimeline, score_timeline
from camsift.judging.conditions import NEW_LIGHT
from camsift.settings import CameraSettings
from camsift.stages.measure.jobs import ShardJob
from camsift.stages.source import Source
from camsift.stages.timeline import Origin, Reading, timelines
from camsift.store.bundles import WEIGHTS, read_arrays, read_description
from camsift.store.location import Location
from camsift.store.tables import CORNERS, FRAMES, REGIONS, SCORES, TIME, write_table
from camsift.vision.sources import observations_of

ANNOUNCEMENT_S = 1.0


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
    """What a shard's readings gave. Its tables have rows only for the readings that the shard owns."""

    readings: list[Reading]
    model: Model
    timelines: list[ScoredTimeline[Origin]]
    seconds: float

    def frames(self) -> pa.Table:
        return pa.concat_tables([FRAMES.empty_table(), *map(self._frames_of, self.timelines)])

    def regions(self) -> pa.Table:
        """Every judged object's box and scores."""
        tables = [REGIONS.empty_table()]
        for timeline in self.timelines:
            if found := timeline.regions:
                origins, scale, owned = self._origins_of(timeline)
                columns = {name: origins[name][found.picture] for name in ("file", "frame")}
                columns |= zip(CORNERS, np.rint(found.boxes * scale[found.picture]).T, strict=True)
                columns |= {SCORES[name]: score for name, score in found.scores.items()}
                tables.append(_filled(REGIONS, columns).filter(owned[found.picture]))
        return pa.concat_tables(tables)

    def _origins_of(self, timeline: ScoredTimeline[Origin]) -> tuple[dict[str, Any], np.ndarray, np.ndarray]:
        """Each picture's origin, its factors from analysis to source pixels, and whether it is owned."""
        number, frame, offset_s = map(np.array, zip(*timeline.tags, strict=True))
        headers = [reading.header for reading in self.readings]
        start_s = np.array([h.start.timestamp() if h and h.start else np.nan for h in headers])[number]
        sizes = np.array([(h.width, h.height) if h else (0, 0) for h in headers])[number]
        origins = {
            "file": np.array([reading.recording.file for reading in self.readings], object)[number],
            "frame": frame,
            "offset_s": offset_s,
            "time": pa.array(np.rint((start_s + offset_s) * 1e6), from_pandas=True)
            .cast(pa.int64())
            .cast(TIME),
        }
        owned = np.array([reading.plan.owned for reading in self.readings])[number]
        return origins, np.tile(sizes / self.model.description["size"], 2), owned

    def _frames_of(self, timeline: ScoredTimeline[Origin]) -> pa.Table:
        (columns, scale, owned), description = self._origins_of(timeline), self.model.description
        # The model of a new view sees nothing wrong with it, but the operator must still hear of the move.
        announced = (columns["file"] == description["moved_in"]) & (columns["offset_s"] < ANNOUNCEMENT_S)
        condition = np.where(announced, "moved", timeline.condition)
        columns |= timeline.details | {
            "condition": pa.array(condition, pa.string(), mask=condition == ""),
            "model": [description["id"] if timeline.scores else None] * len(owned),
        }
        for name, score in timeline.scores.items():
            columns[SCORES[name]] = score
            for corner, values in zip(CORNERS, np.rint(timeline.boxes[name] * scale).T, strict=True):
                columns[corner if name == "fused" else f"{name}_{corner}"] = values
        return _filled(FRAMES, columns).filter(owned)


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
    """Leaves the frames in the camera's work folder, from where `commit_shards` publishes them."""
    frames = measured.frames()
    write_table(job.output.part("parquet"), frames)
    parts = [_account(reading, frames) for reading in measured.readings if reading.plan.owned]
    job.output.commit({"parts": parts, "seconds": measured.seconds})


def _filled(schema: pa.Schema, columns: dict[str, Any]) -> pa.Table:
    """With nulls for the columns that are not given."""
    absent = pa.nulls(len(columns["file"]))
    arrays = [
        (pa.array(columns[f.name], from_pandas=True) if f.name in columns else absent).cast(
            f.type, safe=False
        )
        for f in schema
    ]
    return pa.table(arrays, schema=schema)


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
