"""Reads a capped sample of a camera's footage: objects, cubes and snapshots to learn from."""

import io
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

import cv2
import numpy as np
import pyarrow as pa

from camsift.stages.learn.jobs import SampleJob
from camsift.stages.spans import Spread
from camsift.stages.timeline import Origin, Reading, timelines
from camsift.store.tables import CORNERS, CUBES, SNAPSHOTS, write_table
from camsift.vision.cubes import DEPTH, PIXELS, cut_cubes, with_neighbours
from camsift.vision.localization import boxes_of
from camsift.vision.observer import NO_OBJECTS, Observation
from camsift.vision.sources import observations_of
from camsift.vision.views import GLANCE, Glancer

CHUNK_S = 4.0
"""Cubes are kept for this long at a time, so that their scores can be pooled along tracks."""
SNAPSHOT_EVERY_S = 0.19


@dataclass
class _Collector:
    job: SampleJob
    reading: Reading
    objects: list[np.ndarray] = field(default_factory=lambda: [NO_OBJECTS])
    frames: list[tuple[float, int, bool, int]] = field(default_factory=list)
    """Each picture's time, count of objects, whether they have cubes, and latest glance."""
    glances: list[np.ndarray] = field(default_factory=list)
    cubes: list[dict[str, Any]] = field(default_factory=list)
    snapshots: list[dict[str, Any]] = field(default_factory=list)
    size: tuple[int, ...] = ()
    read_s: float = 0.0
    next_track: int = 0

    def add_timeline(self, observations: Iterable[Observation[Origin]]) -> None:
        glancer, first_track, began_s = Glancer(), self.next_track, None
        chunk_end_s = cubes_due_s = snapshot_due_s = -np.inf
        keeping, read_before_s = False, self.read_s
        for neighbours in with_neighbours(observations):
            now: Observation[Origin] = neighbours[DEPTH // 2]
            time_s, self.size = now.source.time_s, now.mask.shape[::-1]
            began_s = time_s if began_s is None else began_s
            self.read_s = read_before_s + time_s - began_s + 1 / self.job.source.vision.rate_fps
            if (glance := glancer.take(now.source.planes, time_s, now.upset)) is not None:
                self.glances.append(glance)
            if time_s >= chunk_end_s:
                chunk_end_s, keeping = (
                    time_s + CHUNK_S,
                    len(self.cubes) <= self._allowance(self.job.settings.sample.cubes),
                )
            objects = now.objects.copy()
            objects["track"] += first_track
            self.next_track = max(self.next_track, objects["track"].max(initial=-1) + 1)
            self.objects.append(objects)
            has_cubes = keeping and len(objects) > 0 and time_s >= cubes_due_s
            self.frames.append((time_s, len(objects), has_cubes, len(self.glances) - 1))
            if has_cubes:
                cubes_due_s = time_s + self.job.source.vision.cube_every_s
                self._add_cubes(neighbours)
            has_room = len(self.snapshots) <= self._allowance(self.job.settings.sample.snapshots)
            if len(objects) and has_room and time_s >= snapshot_due_s:
                snapshot_due_s = time_s + SNAPSHOT_EVERY_S
                self._add_snapshot(now)

    def _allowance(self, quota: int) -> float:
        """How much of a quota may be spent by now. What an idle stretch leaves is carried on."""
        config, header = self.job.settings.sample, self.reading.header
        planned_s = min(self.job.stretches * config.stretch_s, (header and header.duration_s) or np.inf)
        return quota * self.job.stretches / config.stretches * self.read_s / planned_s

    def _origin(self, now: Observation[Origin]) -> dict[str, Any]:
        return {
            "file": self.reading.recording.file,
            "frame": now.source.tag.frame,
            "offset_s": now.source.tag.offset_s,
        }

    def _add_cubes(self, neighbours: list[Observation[Origin]]) -> None:
        now, header = neighbours[DEPTH // 2], self.reading.header
        assert header
        origin = self._origin(now) | {
            "time": header.start and header.start + timedelta(seconds=now.source.tag.offset_s)
        }
        boxes = np.rint(
            boxes_of(now.objects) * np.tile(np.divide((header.width, header.height), self.size), 2)
        )
        for cube, box in zip(
            cut_cubes(neighbours, now.objects, self.job.source.vision),
            boxes.astype(int).tolist(),
            strict=True,
        ):
            pixels = {name: cube[name].tobytes() for name in PIXELS}
            self.cubes.append(origin | dict(zip(CORNERS, box, strict=True)) | pixels)

    def _add_snapshot(self, now: Observation[Origin]) -> None:
        quality = [cv2.IMWRITE_JPEG_QUALITY, 95]
        images = {
            "planes": cv2.imencode(".jpg", np.vstack(list(now.planes)), quality),
            "background": cv2.imencode(".jpg", np.vstack(list(now.background)), quality),
            "mask": cv2.imencode(".png", now.mask),
        }
        encoded = {name: data.tobytes() for name, (_, data) in images.items()}
        self.snapshots.append(self._origin(now) | {"time_s": now.source.time_s} | encoded)


def sample_recording(job: SampleJob) -> None:
    reading = Reading(job.recording, Spread(job.stretches, job.settings.sample.stretch_s))
    found, output = _Collector(job, reading), job.output
    for pictures in timelines(job.source, [reading]):
        found.add_timeline(observations_of(pictures, job.source.vision, job.settings.seed))
    time_s, counts, has_cubes, glance = np.array(found.frames).reshape(-1, 4).T
    frame = np.repeat(np.arange(len(counts)), counts.astype(int))
    arrays = io.BytesIO()
    np.savez(
        arrays,
        objects=np.concatenate(found.objects),
        time_s=time_s[frame],
        has_cube=has_cubes[frame] > 0,
        glance=glance[frame].astype(int),
        glances=np.array(found.glances, GLANCE),
    )
    output.part("npz").write(arrays.getvalue())
    write_table(output.part("parquet"), pa.Table.from_pylist(found.snapshots, SNAPSHOTS))
    write_table(job.camera.table("cubes", output.key), pa.Table.from_pylist(found.cubes, CUBES))
    record = {
        "file": job.recording.file,
        "size": found.size,
        "seconds": found.read_s,
        "end_s": reading.end_s,
    }
    output.commit(record | {"snapshots": len(found.snapshots), "fault": reading.fault})
