"""Means and peaks along tracks."""

import numpy as np


class Pooling:
    """Groups objects, which are in time order, by track."""

    def __init__(self, track: np.ndarray, time_s: np.ndarray) -> None:
        self._order = np.argsort(track, kind="stable")
        span = np.ptp(time_s) + 1000 if len(time_s) else 0
        self._track = np.unique(track, return_inverse=True)[1]
        self._position = (self._track * span + time_s)[self._order]
        steps = np.diff(self._position)
        self.step_s = float(np.median(steps[steps < 10])) if (steps < 10).any() else 0.1

    def mean(self, values: np.ndarray, reach_s: float, doubt_s: float = 0.0) -> np.ndarray:
        """The mean within `reach_s` on each track. `doubt_s` of zeros count too, to damp brief tracks."""
        first, last = self._window(reach_s)
        sums = np.concatenate([[0], np.cumsum(values[self._order], dtype=np.float64)])
        return self._unsorted((sums[last] - sums[first]) / (last - first + doubt_s / self.step_s))

    def peak(self, values: np.ndarray) -> np.ndarray:
        """The greatest value on each object's whole track."""
        peaks = np.full(len(values), -np.inf, np.float32)
        np.maximum.at(peaks, self._track, values)
        return peaks[self._track]

    def peak_beside(self, values: np.ndarray, steps: int) -> np.ndarray:
        """The greatest of the other values within so many pictures on each track, and at least 0."""
        ordered, track, peaks = values[self._order], self._track[self._order], np.zeros(len(values))
        for step in range(1, steps + 1):
            is_same = track[step:] == track[:-step]
            peaks[step:] = np.maximum(peaks[step:], ordered[:-step] * is_same)
            peaks[:-step] = np.maximum(peaks[:-step], ordered[step:] * is_same)
        return self._unsorted(peaks)

    def filled(self, values: np.ndarray, reach_s: float) -> np.ndarray:
        """Rows of NaN take the nearest known row within `reach_s` on their track, if there is one."""
        known = np.flatnonzero((~np.isnan(values[self._order, :1])).any(1))
        if not len(known):
            return values
        places = self._position[known]
        nearest = np.searchsorted((places[1:] + places[:-1]) / 2, self._position)
        near = np.abs(places[nearest] - self._position) <= reach_s
        filled = values.copy()
        filled[self._order[near]] = values[self._order[known[nearest[near]]]]
        return filled

    def seen_s(self, reach_s: float) -> np.ndarray:
        """For how long each object is followed, counting `reach_s` each way at the most."""
        first, last = self._window(reach_s)
        return self._unsorted(self._position[last - 1] - self._position[first])

    def _window(self, reach_s: float) -> tuple[np.ndarray, np.ndarray]:
        return (
            np.searchsorted(self._position, self._position - reach_s, "left"),
            np.searchsorted(self._position, self._position + reach_s, "right"),
        )

    def _unsorted(self, values: np.ndarray) -> np.ndarray:
        result = np.empty(len(values), np.float32)
        result[self._order] = values
        return result
