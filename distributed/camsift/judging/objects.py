"""Whole objects, each of which is one or more parts in every picture that shows it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from camsift.judging.constants import DOUBT_SHARE
from camsift.judging.movers import Movers
from camsift.judging.pooling import Pooling


@dataclass(frozen=True)
class Objects:
    parts: Movers
    track: np.ndarray
    """Each part's whole track, or -1 for leaves, water and the like."""

    def __len__(self) -> int:
        return len(self.track)

    def __getitem__(self, chosen: np.ndarray) -> Objects:
        return Objects(self.parts[chosen], self.track[chosen])

    @cached_property
    def picture(self) -> np.ndarray:
        """Each part's, counted from 0 among those that have any."""
        return np.cumsum(np.diff(self.parts.time_s, prepend=self.parts.time_s[:1]) > 0)

    def median_in_picture(self, values: np.ndarray, least_count: int) -> np.ndarray:
        """For each part, the median over its picture's objects. NaN with too few, or with no track."""
        first = self._moments[0][self.track[self._moments[0]] >= 0]
        ordered = values[first][np.lexsort((values[first], self.picture[first]))]
        count = np.bincount(self.picture[first], minlength=self.picture.max(initial=0) + 1)
        middle = np.where(count >= least_count, np.cumsum(count) - count + count // 2, -1)
        return np.append(ordered, np.nan)[np.where(self.track >= 0, middle[self.picture], -1)]

    def mean(self, values: np.ndarray, reach_s: float, with_doubt: bool = False) -> np.ndarray:
        """For each part, the mean over its object, by area, and then along its track. 0 with no track.

        NaN counts as 0. `with_doubt` draws the mean of a brief track toward 0.
        """
        (_, moment, pooling), area = self._moments, self.parts.objects["area"]
        means = np.bincount(moment, np.nan_to_num(values) * area) / np.bincount(moment, area)
        return pooling.mean(means, reach_s, DOUBT_SHARE * reach_s * with_doubt)[moment] * (self.track >= 0)

    @cached_property
    def _moments(self) -> tuple[np.ndarray, np.ndarray, Pooling]:
        """A moment is an object in a picture. Gives a part of each, each part's moment, and their pooling."""
        keys = self.picture * (self.track.max(initial=0) + 2) + self.track + 1
        _, first, moment = np.unique(keys, return_index=True, return_inverse=True)
        return first, moment, Pooling(self.track[first], self.parts.time_s[first])
