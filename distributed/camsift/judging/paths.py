"""Tracks' paths as flat arrays, and what a whole path shows: time in view, turning and route."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from camsift.judging.constants import GRID, HEADINGS, LEG_SIZES, PATH_TOLERANCE

ROUTE_STEPS = GRID[0] * GRID[1] * HEADINGS
"""How many kinds of step there are: a cell of the picture, crossed with a heading."""


def key_points(time_s: np.ndarray, values: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
    """The indices of the points between which straight lines in time stay within each point's tolerance.

    It is the algorithm of Douglas and Peucker, with the error taken at equal times, so that stops are kept.
    """
    kept, spans = [0, len(time_s) - 1], [(0, len(time_s) - 1)]
    while spans:
        first, last = spans.pop()
        if last - first < 2:
            continue
        inner = slice(first + 1, last)
        share = (time_s[inner, None] - time_s[first]) / (time_s[last] - time_s[first])
        line = values[first] + share * (values[last] - values[first])
        error = np.abs(values[inner] - line).max(1) / tolerance[inner]
        if error.max() > 1:
            kept.append(worst := first + 1 + int(error.argmax()))
            spans += [(first, worst), (worst, last)]
    return np.unique(kept)


def simplified(time_s: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The indices of the boxes that a stored path keeps."""
    return key_points(time_s, boxes, np.maximum(PATH_TOLERANCE * sizes_of(boxes), 1))


def sizes_of(boxes: np.ndarray) -> np.ndarray:
    """The side of a square of each box's area."""
    return np.sqrt(np.maximum(boxes[..., 2:] - boxes[..., :2], 1).prod(-1))


@dataclass(frozen=True)
class Paths:
    """The points of many tracks, one track after another."""

    first: np.ndarray
    """The index of each track's first point."""
    time_s: np.ndarray
    """Since the track began."""
    boxes: np.ndarray
    """(N, 4) x0, y0, x1, y1 in source pixels."""
    picture: np.ndarray
    """(tracks, 2) the source's width and height."""

    @cached_property
    def last(self) -> np.ndarray:
        return np.append(self.first[1:], len(self.time_s))[: len(self.first)] - 1

    @cached_property
    def track(self) -> np.ndarray:
        """Each point's."""
        return np.repeat(np.arange(len(self.first)), self.last - self.first + 1)

    @property
    def duration_s(self) -> np.ndarray:
        return self.time_s[self.last]

    def boxes_at(self, track: np.ndarray, time_s: np.ndarray) -> np.ndarray:
        """(N, 4), between the points in a straight line."""
        shift = np.cumsum(self.duration_s + 1) - self.duration_s - 1
        wanted, known = (
            shift[track] + np.clip(time_s, 0, self.duration_s[track]),
            shift[self.track] + self.time_s,
        )
        return np.column_stack([np.interp(wanted, known, corner) for corner in self.boxes.T])

    @cached_property
    def legs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The track, time and centre (x + iy) each time that an object has got `LEG_SIZES` from the last one.

        Swaying on the spot, and the jitter of a box, make no legs.
        """
        centres = (self.boxes[:, :2] + self.boxes[:, 2:]) @ np.array([0.5, 0.5j])
        reach = LEG_SIZES * sizes_of(self.boxes)
        legs: list[tuple[int, float, complex]] = []
        before_s, before = 0.0, 0j
        for track, time_s, centre, length in zip(
            *(a.tolist() for a in (self.track, self.time_s, centres, reach)), strict=True
        ):
            if not legs or legs[-1][0] != track:
                legs.append((track, time_s, centre))
            while abs(centre - legs[-1][2]) > length:
                # Where the line from the point before leaves the circle around the last leg's end.
                step = centre - before
                start = (before - legs[-1][2]) / step if step else 0j
                share = min(
                    max(max((length / abs(step or 1)) ** 2 - start.imag**2, 0) ** 0.5 - start.real, 0), 1
                )
                before_s, before = before_s + share * (time_s - before_s), before + share * step
                legs.append((track, before_s, before))
            before_s, before = time_s, centre
        tracks, times_s, ends = zip(*legs, strict=True) if legs else ((), (), ())
        return np.array(tracks, int), np.array(times_s, float), np.array(ends, complex)

    def turning(self) -> np.ndarray:
        """How far each track has turned in all, in full circles.

        Slight bends are added up with their signs, so a wavering walk cancels out and a wide circle counts.
        """
        track, _, centre = self.legs
        steps = np.diff(centre)
        angle = np.angle(steps[1:] * steps[:-1].conj()) * (track[2:] == track[:-2])
        sharp = angle * np.minimum(np.abs(angle), 1)
        turns, bends = (
            np.bincount(track[2:], own, len(self.first)) for own in (np.abs(sharp), angle - sharp)
        )
        return (turns + np.abs(bends)) / (2 * np.pi)

    def route(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The track, kind and time of each step. No track has a kind of step twice."""
        track, time_s, centre = self.legs
        is_leg = track[1:] == track[:-1]
        track, time_s = track[1:][is_leg], (time_s[1:] + time_s[:-1])[is_leg] / 2
        middle, step = (centre[1:] + centre[:-1])[is_leg] / 2, np.diff(centre)[is_leg]
        shares = np.column_stack([middle.real, middle.imag]) / self.picture[track]
        column, row = np.clip(shares * GRID, 0, np.subtract(GRID, 1)).astype(int).T
        heading = np.rint(np.angle(step) * HEADINGS / (2 * np.pi)).astype(int) % HEADINGS
        kind = np.ravel_multi_index((column, row, heading), (*GRID, HEADINGS))
        distinct = np.sort(np.unique(track * ROUTE_STEPS + kind, return_index=True)[1])
        return track[distinct], kind[distinct], time_s[distinct]
