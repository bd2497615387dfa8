"""Sightings in order of chain and then time, with sums and smoothing along each chain."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit


@dataclass(frozen=True)
class Paths:
    rows: np.ndarray
    """`SIGHTING` rows."""
    chain: np.ndarray
    """Each row's chain."""
    order: np.ndarray
    """Each row's place in time order."""

    @classmethod
    def of(cls, sightings: np.ndarray, chain: np.ndarray) -> Self:
        order = np.argsort(chain, kind="stable")
        return cls(sightings[order], chain[order], order)

    @property
    def begins(self) -> np.ndarray:
        """Whether each row is its chain's first."""
        return np.diff(self.chain, prepend=-1) != 0

    def mean(self, values: np.ndarray) -> np.ndarray:
        """For each chain, of (N,) values."""
        return np.bincount(self.chain, values) / np.bincount(self.chain)

    def range(self, values: np.ndarray) -> np.ndarray:
        """For each chain, the greatest less the least."""
        starts = np.flatnonzero(self.begins)
        return np.maximum.reduceat(values, starts) - np.minimum.reduceat(values, starts)

    def sums_around(self, values: np.ndarray, reach_s: float) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the sums of (N, C) values within reach on its chain: before it, and from it on."""
        at = self.rows["time_s"] + self.chain * (np.ptp(self.rows["time_s"]) + 2 * reach_s)
        sums = np.cumsum(np.vstack([np.zeros_like(values[0]), values]), axis=0, dtype=np.float64)
        first, last = np.searchsorted(at, [at - reach_s, at + reach_s])
        return sums[:-1] - sums[first], sums[last] - sums[:-1]

    def fused(self) -> Self:
        """With one row for each chain and picture, whose box holds all the chain's boxes there."""
        first = np.flatnonzero(self.begins | (np.diff(self.rows["time_s"], prepend=0) != 0))
        low = np.minimum.reduceat(self.rows["centre"] - self.rows["extent"] / 2, first)
        high = np.maximum.reduceat(self.rows["centre"] + self.rows["extent"] / 2, first)
        rows = self.rows[first]
        rows["centre"], rows["extent"] = (low + high) / 2, high - low
        return type(self)(rows, self.chain[first], self.order[first])

    def smoothed(self, values: np.ndarray, reach_s: float) -> np.ndarray:
        """(N, 2) values by a local straight line, which unlike a mean does not shorten a path's ends."""
        return _local_lines(values.astype(np.float64), self.rows["time_s"].copy(), self.chain, reach_s)


@njit(cache=True)
def _local_lines(values: np.ndarray, time_s: np.ndarray, chain: np.ndarray, reach_s: float) -> np.ndarray:
    smoothed, first = np.empty_like(values), 0
    for at in range(len(values)):
        while chain[first] != chain[at] or time_s[at] - time_s[first] > reach_s:
            first += 1
        for axis in range(values.shape[1]):
            total, sum_t, sum_tt, sum_v, sum_tv = 0.0, 0.0, 1e-9, 0.0, 0.0
            for other in range(first, len(values)):
                t, value = time_s[other] - time_s[at], values[other, axis]
                if chain[other] != chain[at] or t > reach_s:
                    break
                weight = 1 - abs(t) / reach_s
                total, sum_t, sum_tt = total + weight, sum_t + weight * t, sum_tt + weight * t * t
                sum_v, sum_tv = sum_v + weight * value, sum_tv + weight * t * value
            smoothed[at, axis] = (sum_tt * sum_v - sum_t * sum_tv) / (total * sum_tt - sum_t**2)
    return smoothed
