"""Turns a measured timeline into rows of the tables, in the source's own files, times and pixels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from camsift.detectors.timeline import ScoredTimeline
from camsift.judging.evidence import evidence_of
from camsift.judging.paths import simplified
from camsift.judging.tracks import EVIDENCE
from camsift.stages.timeline import Origin, Reading
from camsift.store.tables import CORNERS, FRAMES, REGIONS, SCORES, SEGMENTS, TIME, VIEWS, table_of
from camsift.vision.localization import boxes_of


@dataclass(frozen=True)
class TimelineRows:
    """Each table has rows only for the readings that the shard owns."""

    timeline: ScoredTimeline[Origin]
    readings: Sequence[Reading]
    description: dict[str, Any]
    first_track: int
    """Added to the tracks' numbers, which must differ between a shard's timelines."""

    def frames(self) -> pa.Table:
        timeline, condition = self.timeline, self.timeline.condition
        columns = (
            self._origins
            | timeline.details
            | {
                "condition": pa.array(condition, pa.string(), mask=condition == ""),
                "model": [self.description["id"] if timeline.scores else None] * len(condition),
            }
        )
        for name, score in timeline.scores.items():
            columns[SCORES[name]] = score
            for corner, values in zip(CORNERS, np.rint(timeline.boxes[name] * self._scale).T, strict=True):
                columns[corner if name == "fused" else f"{name}_{corner}"] = values
        return table_of(FRAMES, columns).filter(self._owned)

    def regions(self) -> pa.Table:
        """Every judged part's box and scores."""
        if not (parts := self.timeline.parts):
            return REGIONS.empty_table()
        columns = {name: self._origins[name][parts.picture] for name in ("file", "frame")}
        columns |= zip(CORNERS, np.rint(parts.boxes * self._scale[parts.picture]).T, strict=True)
        columns |= {SCORES[name]: score for name, score in parts.scores.by_detector.items()}
        return table_of(REGIONS, columns).filter(self._owned[parts.picture])

    def views(self) -> pa.Table:
        timeline, offset_s = self.timeline, self._origins["offset_s"]
        states = (self._reading, timeline.view, timeline.condition)
        first = np.flatnonzero(np.append(True, np.any([own[1:] != own[:-1] for own in states], axis=0)))
        last = np.append(first[1:], len(offset_s)) - 1
        step_s = np.median(np.diff(timeline.time_s)) if len(offset_s) > 1 else 0
        file_end_s = np.array([reading.end_s for reading in self.readings])[self._reading[last]]
        columns = {
            "file": self._origins["file"][first],
            "start_s": offset_s[first],
            "end_s": np.minimum(offset_s[last] + step_s, file_end_s),
            "view": timeline.view[first],
            "condition": timeline.condition[first],
        }
        return table_of(VIEWS, columns).filter(self._owned[first])

    def segments(self) -> pa.Table:
        return pa.Table.from_pylist(list(self._segments()), SEGMENTS)

    def _segments(self) -> Iterator[dict[str, Any]]:
        """A row for each track in each file."""
        if not (parts := self.timeline.parts):
            return
        seen, count, offset_s = parts.linked.boxes, len(self.readings), self._origins["offset_s"]
        picture = np.searchsorted(self.timeline.time_s, seen["time_s"])
        keys, first = np.unique(seen["track"].astype(int) * count + self._reading[picture], return_index=True)
        own_key = np.where(
            parts.linked.track < 0, -1, parts.linked.track * count + self._reading[parts.picture]
        )
        segment = np.where(np.isin(own_key, keys), np.searchsorted(keys, own_key), -1)
        evidence = {
            cue: evidence_of(
                segment, len(keys), offset_s[parts.picture], score, parts.scores.figures.get(cue)
            )
            for cue, score in parts.scores.by_cue.items()
        }
        boxes = boxes_of(seen) * self._scale[picture]
        for index, rows in enumerate(np.split(np.arange(len(seen)), first)[1:]):
            start, times_s = picture[rows[0]], offset_s[picture[rows]]
            if not self._owned[start]:
                continue
            kept = simplified(times_s, boxes[rows])
            points = np.column_stack([times_s - times_s[0], boxes[rows].round(1)])[kept]
            yield {
                "file": self._origins["file"][start],
                "number": self.first_track + int(seen["track"][rows[0]]),
                "start_s": times_s[0],
                "view": self.timeline.view[start],
                "path": list(map(tuple, points.tolist())),
                "evidence": [
                    {"cue": cue, **dict(zip(EVIDENCE.names or (), own[index].tolist(), strict=True))}
                    for cue, own in evidence.items()
                    if not np.isnan(own["value"][index])
                ],
            }

    @cached_property
    def _reading(self) -> np.ndarray:
        return np.array([origin.reading for origin in self.timeline.tags])

    @cached_property
    def _owned(self) -> np.ndarray:
        return np.array([reading.plan.owned for reading in self.readings])[self._reading]

    @cached_property
    def _scale(self) -> np.ndarray:
        """For each picture, the factors from a box in analysis pixels to one in the source's."""
        sizes = np.array([(r.header.width, r.header.height) if r.header else (0, 0) for r in self.readings])
        return np.tile(sizes / self.description["size"], 2)[self._reading]

    @cached_property
    def _origins(self) -> dict[str, Any]:
        _, frame, offset_s = map(np.array, zip(*self.timeline.tags, strict=True))
        starts = [
            r.header.start.timestamp() if r.header and r.header.start else np.nan for r in self.readings
        ]
        time_us = np.rint((np.array(starts)[self._reading] + offset_s) * 1e6)
        return {
            "file": np.array([reading.recording.file for reading in self.readings], object)[self._reading],
            "frame": frame,
            "offset_s": offset_s,
            "time": pa.array(time_us, from_pandas=True).cast(pa.int64()).cast(TIME),
        }
