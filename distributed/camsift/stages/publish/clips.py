"""Chooses the footage that shows an event: its peak, and a padded clip that may span files."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from typing import Any

from camsift.store.ledger import Coverage, Ledger

PADDING_S = 2.0
LONGEST_CLIP_S = 24.0
LONGEST_SCENE_CLIP_S = 8.0
"""A covered lens or a change of light is understood at once."""


@dataclass(frozen=True)
class ClipSegment:
    row: Coverage
    start_s: float
    end_s: float
    event_s: tuple[float, float]
    """Where the event begins and ends by this file's own clock. Either may lie outside the file."""


@dataclass(frozen=True)
class ClipPlan:
    peak: Coverage
    peak_s: float
    segments: list[ClipSegment]
    track_id: str | None
    """Of the object that the box follows."""
    ledger: Ledger


class ClipPlanner:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._timed = sorted((r for r in ledger.values() if r.time_in_name and r.duration_s), key=place_of)

    def cut(self, event: dict[str, Any]) -> ClipPlan:
        """`event` is a row of `events`. A long one is shown around its peak."""
        peak = self._ledger[event["peak_file"]]
        begin = place_of(self._ledger[event["file"]]) + event["start_s"]
        end = begin + event["duration_s"]
        longest_s = LONGEST_CLIP_S if event["x0"] is not None else LONGEST_SCENE_CLIP_S
        first = max(
            begin - PADDING_S,
            min(place_of(peak) + event["peak_s"] - longest_s / 2, end + PADDING_S - longest_s),
        )
        last = min(end + PADDING_S, first + longest_s)
        segments, reached = [], first
        for row in self._around(peak, first, last):
            place = place_of(row)
            start_s, end_s = max(reached - place, 0.0), min(last - place, row.duration_s)
            if end_s > start_s:
                segments.append(
                    ClipSegment(row, round(start_s, 3), round(end_s, 3), (begin - place, end - place))
                )
                reached = place + end_s
        return ClipPlan(
            peak, event["peak_s"], segments, next(iter(event["track_ids"] or ()), None), self._ledger
        )

    def _around(self, peak: Coverage, first: float, last: float) -> list[Coverage]:
        if not peak.time_in_name or (place_of(peak) <= first and last <= place_of(peak) + peak.duration_s):
            return [peak]
        start = bisect_right(self._timed, first, key=place_of) - 1
        return self._timed[max(start, 0) : bisect_left(self._timed, last, key=place_of)]


def place_of(row: Coverage) -> float:
    return row.start_time.timestamp() if row.time_in_name and row.start_time else 0.0
