"""Scores each moment of each object by each cue, on one scale: 0 is the bulk of the sample, and 1 is odd."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from camsift.judging.constants import (
    BULK_SHARES,
    FALLOFF,
    FEW_TRACKS,
    GREATEST_SUPPORT,
    LEAST_SPREAD_SHARE,
    SPREAD_DEVIATIONS,
    SPREAD_PERCENTILE,
    TAIL_REACH,
)
from camsift.judging.cues import Cue
from camsift.judging.objects import Objects


@dataclass(frozen=True)
class Scale:
    """What a camera's sample shows of one cue."""

    centre: float = 0.0
    spread: float = 1.0
    level: float = 0.0
    """Where the bulk of the sample says that its own tail ends."""

    @classmethod
    def fit(cls, cue: Cue, values: np.ndarray, objects: Objects) -> Self:
        """Only the bulk is trusted, since the tail may be the anomalies. NaN is for unseen parts."""
        is_seen = ~np.isnan(values)
        if not is_seen.any():
            return cls()
        centre, spread, moving = 0.0, 1.0, is_seen & objects.parts.moving
        if cue.standardised:
            centre, high = np.percentile(
                values[moving if moving.any() else is_seen], [50, SPREAD_PERCENTILE]
            ).tolist()
            spread = max((high - centre) / SPREAD_DEVIATIONS, LEAST_SPREAD_SHARE * centre, 1e-6)
        spread *= (1 + FEW_TRACKS / max(len(np.unique(objects.track[objects.track >= 0])), 1)) ** 0.5
        pooled, time_s = (
            cls(centre, spread).pooled(cue, values, objects)[is_seen],
            objects.parts.time_s[is_seen],
        )
        maxima = np.maximum.reduceat(pooled, np.flatnonzero(np.diff(time_s, prepend=-np.inf)))
        middle, upper = np.quantile(maxima, np.subtract(1, BULK_SHARES)).tolist()
        return cls(centre, spread, middle + TAIL_REACH * (upper - middle))

    def pooled(self, cue: Cue, values: np.ndarray, objects: Objects) -> np.ndarray:
        """In deviations or the cue's own unit. An anomaly stays odd along its track, and noise does not."""
        return objects.mean((values - self.centre) / self.spread, cue.reach_s, with_doubt=True)

    def scores(self, cue: Cue, values: np.ndarray, objects: Objects) -> np.ndarray:
        return self.pooled(cue, values, objects) / max(cue.least_level, self.level * cue.follows_tail)


def witnessed(scores: Mapping[str, np.ndarray], cues: Mapping[str, Cue]) -> dict[str, np.ndarray]:
    """The scores of the cues that speak alone, each drawn toward its witnesses'."""
    heard = {name: score for name, score in scores.items() if cues[name].speaks_alone}
    for name in heard:
        for witness in filter(scores.__contains__, cues[name].witnesses):
            support = np.minimum(scores[witness] - scores[name], GREATEST_SUPPORT)
            heard[name] = heard[name] + cues[name].witnesses[witness] * support
    return heard


def loudest(scores: Mapping[str, np.ndarray], cues: Mapping[str, Cue]) -> tuple[np.ndarray, np.ndarray]:
    """Each part's highest score, and the cue that gave it.

    Adding scores up would let the others' noise drown the one cue that is right. For the same reason, a
    score below 1 falls off steeply, unless its cue `ranks_ordinary`.
    """
    stacked = np.stack(
        [
            own if cues[name].ranks_ordinary else np.minimum(own, 1 - FALLOFF * (1 - own))
            for name, own in scores.items()
        ]
    )
    return stacked.max(0), np.array(list(scores))[stacked.argmax(0)]
