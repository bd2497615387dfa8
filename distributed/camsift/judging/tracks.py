"""A day's whole tracks as parallel arrays, with each cue's evidence on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from camsift.judging.paths import Paths

EVIDENCE = np.dtype([(name, np.float32) for name in ("value", "measure", "peak_s", "first_s", "last_s")])
"""What one cue shows of one track. `value` is its peak, and NaN if the cue was not measured. `measure` is
the figure that a reason gives. The times, since the track began, are of the peak and of its odd stretch."""


@dataclass(frozen=True)
class Tracks:
    paths: Paths
    hour: np.ndarray
    """A number for the hour in which each began. Footage with no known time is counted off in hours."""
    hour_of_day: np.ndarray
    """By the local clock, or -1 where the time is unknown."""
    aim: np.ndarray
    """The name of the direction that the camera was pointing in."""
    evidence: dict[str, np.ndarray]

    def __len__(self) -> int:
        return len(self.hour)

    @cached_property
    def route(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.paths.route()

    def spots(self, cue: str, chosen: np.ndarray) -> np.ndarray:
        """(N, 2): where those tracks were at the cue's peak, in shares of the picture."""
        boxes = self.paths.boxes_at(chosen, self.evidence[cue]["peak_s"][chosen])
        return (boxes[:, :2] + boxes[:, 2:]) / 2 / self.paths.picture[chosen]
