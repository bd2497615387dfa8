"""Where things are on the ground over time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scenes.view import Points, View

STEP_M = 0.2


class Pose(NamedTuple):
    position: complex
    heading: complex  # of length 1
    speed: float
    travelled_m: float


@dataclass(frozen=True, eq=False)
class Track:
    times: np.ndarray
    points: np.ndarray

    def at(self, time_s: float | np.ndarray) -> Points:
        return np.interp(time_s, self.times, self.points)

    def pose(self, time_s: float) -> Pose:
        before, here, after = self.at(time_s + np.array([-0.15, 0, 0.15])).tolist()
        steps = np.diff(self.points[: max(2, int(np.searchsorted(self.times, time_s)) + 1)])
        travelled = np.abs(steps).sum() - abs(self.points[len(steps)] - here)
        # Whoever stands still keeps facing the way of the last step.
        facing = after - before or complex(steps[np.flatnonzero(steps)[-1]])
        return Pose(here, facing / abs(facing), abs(after - before) / 0.3, float(travelled))

    def shifted(self, delay_s: float) -> Track:
        return Track(self.times + delay_s, self.points)

    def beside(self, left_m: float) -> Track:
        return Track(self.times, self.points + left_m * _leftwards(self.points))

    def until(self, time_s: float) -> Track:
        times = np.append(self.times[self.times < time_s], time_s)
        return Track(times, self.at(times))

    def since(self, time_s: float) -> Track:
        times = np.append(time_s, self.times[self.times > time_s])
        return Track(times, self.at(times))

    def then(self, other: Track) -> Track:
        """This track, a straight move or a wait until the other begins, and the other."""
        later = other.times > self.times[-1]
        return Track(np.append(self.times, other.times[later]), np.append(self.points, other.points[later]))


def route(corners: Sequence[complex] | np.ndarray, rounding_m: float = 1.0) -> np.ndarray:
    """Closely spaced points along a polyline, with its corners rounded."""
    along = np.append(0, np.cumsum(np.abs(np.diff(corners))))
    points = np.interp(np.linspace(0, along[-1], int(along[-1] / STEP_M) + 2), along, corners)
    reach = int(rounding_m / STEP_M / 2)
    padded = np.pad(points, reach, mode="reflect", reflect_type="odd")
    return np.convolve(padded, np.ones(2 * reach + 1) / (2 * reach + 1), mode="valid")


def within_sight(view: View, points: np.ndarray) -> np.ndarray:
    """A route cut to where even a van or its shadow could show, so that nothing pops into view."""
    seen = np.flatnonzero(view.shows(points, height=0.85, margin_m=3.2))
    return points[seen[0] : seen[-1] + 1]


def travel(
    rng: np.random.Generator, points: np.ndarray, speed: float, start_s: float = 0.0, sway_m: float = 0.12
) -> Track:
    """Follow a route the way people do: never quite straight, never at quite one speed."""
    along = np.arange(len(points)) * STEP_M
    drift, surge = np.sin(along / rng.uniform(1.5, 3.5, (2, 1)) + rng.uniform(0, 2 * np.pi, (2, 1)))
    points = points + sway_m * (drift - drift[0]) * _leftwards(points)
    durations = np.abs(np.diff(points)) / (speed * (1 + 0.05 * surge[1:]))
    return Track(start_s + np.append(0, np.cumsum(durations)), points)


def about(rng: np.random.Generator, usual: float) -> float:
    """A value within 20% of the usual one."""
    return usual * rng.triangular(0.8, 1.0, 1.2)


def random_sense(rng: np.random.Generator) -> int:
    return 1 if rng.random() < 0.5 else -1


def arrivals(rng: np.random.Generator, duration_s: float, mean_gap_s: float) -> np.ndarray:
    """Random times with busy and quiet spells, from early enough that the scene opens populated."""
    phase, times = rng.uniform(0, 2 * np.pi), [-60.0]
    while times[-1] < duration_s:
        times.append(times[-1] + rng.exponential(mean_gap_s / 2))
    candidates = np.array(times)
    return candidates[rng.random(len(times)) < 0.5 + 0.4 * np.sin(candidates / 13 + phase)]


def _leftwards(points: np.ndarray) -> np.ndarray:
    return 1j * np.exp(1j * np.angle(np.gradient(points)))
