"""The summary of a camera's tracks that the judge reads. Its size does not grow with their number."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from camsift.judging.constants import BINS, GREATEST_VALUE

PRECEDENT = np.dtype([("hour", np.int64), ("value", np.float32), ("spot", np.float32, 2)])
EDGES = np.linspace(0, GREATEST_VALUE, BINS + 1)


@dataclass
class History:
    """One day's summary, or several days' together."""

    counts: dict[str, np.ndarray] = field(default_factory=dict)
    """Added up over days: `days`, `hours` and `seconds` of footage, `busy_hours` (days with a track in each
    hour of the day), `route/AIM` (tracks for each kind of step) and `values/CUE` (a histogram)."""
    precedents: dict[str, np.ndarray] = field(default_factory=dict)
    """By cue, the oddest track of each hour in each part of the picture."""

    @classmethod
    def total(cls, days: Iterable[History]) -> History:
        counts: dict[str, np.ndarray] = {}
        precedents: dict[str, list[np.ndarray]] = {}
        for day in days:
            for name, count in day.counts.items():
                counts[name] = counts.get(name, 0) + count
            for cue, own in day.precedents.items():
                precedents.setdefault(cue, []).append(own)
        return cls(counts, {cue: np.concatenate(own) for cue, own in precedents.items()})

    @property
    def extent(self) -> str:
        """How much history there is, in words."""
        days, hours, minutes = (
            int(self.counts["days"]),
            int(self.counts["hours"]),
            self.counts["seconds"] / 60,
        )
        if days > 1 or hours > 2:
            return f"{days} days" if days > 1 else f"{hours} hours"
        return f"{minutes:.0f} minutes" if minutes >= 1.5 else f"{60 * minutes:.0f} seconds"


@dataclass(frozen=True)
class Distribution:
    """How one cue's values are spread over a history's tracks."""

    histogram: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> Distribution:
        return cls(np.histogram(np.clip(values[~np.isnan(values)], 0, GREATEST_VALUE), EDGES)[0])

    @cached_property
    def _above(self) -> np.ndarray:
        return np.append(np.cumsum(self.histogram[::-1])[::-1], 0)

    @property
    def count(self) -> int:
        return int(self._above[0])

    def count_above(self, values: np.ndarray) -> np.ndarray:
        return np.interp(values, EDGES, self._above)

    def value_at_rank(self, rank: float) -> float:
        """The value that so many tracks reach."""
        return float(np.interp(-rank, -self._above, EDGES))
