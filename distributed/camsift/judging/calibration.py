"""Puts every cue on one scale, on which 0 is ordinary and 1 is worth an operator's time."""

from dataclasses import dataclass

import numpy as np

from camsift.judging.cues import Cue
from camsift.judging.movers import Movers

RECURRENCES = 4
EPISODE_S = 20.0
TAIL_REACH = 5.5
"""From the median to the 80th percentile of frames' maxima, this many times over, is about one in 1,000."""


@dataclass(frozen=True)
class Scale:
    centre: float = 0.0
    spread: float = 1.0
    level: float = 1.0
    recurring: float = 0.0
    """What `RECURRENCES` separate episodes of the sample reach, as a share of the level."""

    @classmethod
    def fit(cls, cue: Cue, values: np.ndarray, movers: Movers) -> Scale:
        """Only the bulk of the sample is trusted, since its tail may be the anomalies."""
        centre, spread = 0.0, 1.0
        if cue.standardised:
            centre, high = np.percentile(values[movers.moving] if movers.moving.any() else values, [50, 84])
            spread = max(high - centre, 0.2 * centre, 1e-6)
        level = cue.least_level
        frames = np.flatnonzero(np.diff(movers.time_s, prepend=-np.inf))
        maxima = np.maximum.reduceat(cls(centre, spread).pooled(cue, values, movers), frames)
        if cue.follows_tail:
            middle, upper = np.percentile(maxima, [50, 80])
            level = max(level, middle + TAIL_REACH * (upper - middle))
        for _ in range(RECURRENCES - 1):
            maxima[np.abs(movers.time_s[frames] - movers.time_s[frames[maxima.argmax()]]) < EPISODE_S] = 0
        return cls(float(centre), float(spread), float(level), float(maxima.max() / level))

    def pooled(self, cue: Cue, values: np.ndarray, movers: Movers) -> np.ndarray:
        """In deviations or the cue's own unit. Dividing by `level` gives the common scale."""
        deviations = np.nan_to_num((values - self.centre) / self.spread)
        return movers.tracks.mean(deviations * movers.travels, cue.reach_s, doubt_s=cue.reach_s / 3)
