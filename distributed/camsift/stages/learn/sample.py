"""Reads a committed sample back as one whole, on one clock."""

import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import pyarrow as pa

from camsift.judging.movers import Movers
from camsift.stages.learn.jobs import TrainingPlan
from camsift.store.commits import Output
from camsift.store.tables import CORNERS, read_table
from camsift.synthesis.snapshot import Snapshot
from camsift.vision.cubes import PIXELS, cube_type

LEAST_FOOTAGE_S = 15.0
LEAST_MOVING = 150
RARE_MOTION_S = 45
RARE_MOTION_SHARE = 0.2


@dataclass(frozen=True)
class Part:
    output: Output
    record: dict[str, Any]
    shift_s: float


@dataclass(frozen=True)
class Sample:
    plan: TrainingPlan
    parts: list[Part]
    size: tuple[int, int]
    movers: Movers
    has_cube: np.ndarray
    glances: np.ndarray
    glance: np.ndarray
    """Each object's index in `glances`."""

    @classmethod
    def load(cls, plan: TrainingPlan) -> Sample | None:
        """None when nothing could be decoded. Footage of another shape than most is left out."""
        outputs = [plan.camera.output("sample", key) for key in plan.sample]
        records = [output.record() for output in outputs]
        seconds: Counter[tuple[int, int]] = Counter()
        for record in records:
            seconds[tuple(record["size"])] += record["seconds"]
        if not seconds.total():
            return None
        size = seconds.most_common(1)[0][0]
        parts, loaded, shift_s, tracks, glances = [], [], 0.0, 0, 0
        for output, record in zip(outputs, records, strict=True):
            if tuple(record["size"]) != size:
                continue
            arrays = dict(np.load(io.BytesIO(output.part("npz").read())))
            arrays["time_s"] += shift_s
            arrays["objects"]["track"] += tracks
            arrays["glance"] += glances
            parts.append(Part(output, record, shift_s))
            loaded.append(arrays)
            shift_s += 60 * (record["end_s"] // 60 + 1)
            tracks, glances = (
                arrays["objects"]["track"].max(initial=tracks) + 1,
                glances + len(arrays["glances"]),
            )
        whole = {name: np.concatenate([arrays[name] for arrays in loaded]) for name in loaded[0]}
        movers = Movers(whole["objects"], whole["time_s"])
        return cls(plan, parts, size, movers, whole["has_cube"], whole["glances"], whole["glance"])

    @property
    def seconds(self) -> float:
        return float(sum(part.record["seconds"] for part in self.parts))

    @property
    def state(self) -> str:
        """`learned` if there is enough to learn from, `still` if almost nothing moves, or else `scarce`."""
        if self.seconds < LEAST_FOOTAGE_S:
            return "scarce"
        active = self.movers.moving & self.movers.travels
        if len(np.unique(self.movers.time_s[active] // 1)) < min(
            RARE_MOTION_S, RARE_MOTION_SHARE * self.seconds
        ):
            return "still"
        return "learned" if can_learn(self.movers, self.has_cube) else "scarce"

    def cubes(self) -> np.ndarray:
        """Those of the objects that have one, in their order."""
        cubes, at = np.empty(self.has_cube.sum(), cube_type(self.plan.settings.vision)), 0
        cubes["row"] = self.movers.objects["y"][self.has_cube] / self.size[1]
        for part in self.parts:
            table = read_table(self.plan.camera.table("cubes", part.output.key), PIXELS)
            for name in table.column_names:
                values = cubes[name][at : at + len(table)]
                values[:] = np.frombuffer(b"".join(table[name].to_pylist()), values.dtype).reshape(
                    values.shape
                )
            at += len(table)
        return cubes

    def origins(self, chosen: np.ndarray) -> dict[str, list]:
        """The `file`, `frame` and source `box` of the cubes with those numbers."""
        tables = [
            read_table(self.plan.camera.table("cubes", part.output.key), ("file", "frame", *CORNERS))
            for part in self.parts
        ]
        columns = pa.concat_tables(tables).take(chosen).to_pydict()
        boxes = list(zip(*map(columns.pop, CORNERS), strict=True))
        return columns | {"box": boxes}

    @property
    def snapshot_count(self) -> int:
        return int(sum(part.record["snapshots"] for part in self.parts))

    def snapshots(self, chosen: range) -> Iterator[tuple[dict[str, Any], Snapshot]]:
        """The snapshots with those numbers, each after its `file`, `frame` and `offset_s`."""
        first = 0
        for part in self.parts:
            own = [number - first for number in chosen if 0 <= number - first < part.record["snapshots"]]
            first += part.record["snapshots"]
            for row in read_table(part.output.part("parquet")).take(own).to_pylist() if own else ():
                planes, background, mask = (
                    np.asarray(cv2.imdecode(np.frombuffer(row.pop(name), np.uint8), cv2.IMREAD_GRAYSCALE))
                    for name in ("planes", "background", "mask")
                )
                shape = (3, *mask.shape)
                yield (
                    row,
                    Snapshot(
                        row.pop("time_s") + part.shift_s,
                        planes.reshape(shape),
                        background.reshape(shape),
                        mask,
                    ),
                )


def can_learn(movers: Movers, has_cube: np.ndarray) -> bool:
    return bool(movers.moving.sum() >= LEAST_MOVING and (movers.moving & has_cube).sum() >= LEAST_MOVING / 5)
