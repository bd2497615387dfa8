"""Parts of objects, with what their own short tracks tell of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from camsift.judging.pooling import Pooling
from camsift.vision.tracking import ARRIVAL_PX

VELOCITY_REACH_S = 0.35
MOVING_PX_PER_S = 3.0
STEADY_S = 0.4
GREATEST_LEAP, CREDIBLE_PX_PER_S, GREATEST_UNEXPLAINED = 1.5, 40.0, 0.9


@dataclass(frozen=True)
class Movers:
    objects: np.ndarray
    """`OBJECT` rows in time order. No track number serves two timelines."""
    time_s: np.ndarray

    def __len__(self) -> int:
        return len(self.objects)

    def __getitem__(self, chosen: np.ndarray) -> Movers:
        return Movers(self.objects[chosen], self.time_s[chosen])

    @cached_property
    def tracks(self) -> Pooling:
        return Pooling(self.objects["track"], self.time_s)

    @cached_property
    def velocity(self) -> np.ndarray:
        """As complex numbers, x + iy. A leap in one picture, as after a glitch or a freeze, is cut down."""
        speed = np.hypot(self.objects["vx"], self.objects["vy"])
        sound = speed * (self.objects["unexplained"] < GREATEST_UNEXPLAINED)
        credible = GREATEST_LEAP * self.tracks.peak_beside(sound, 2) + CREDIBLE_PX_PER_S
        share = credible / np.maximum(speed, credible)
        vx, vy = (self.tracks.mean(self.objects[name] * share, VELOCITY_REACH_S) for name in ("vx", "vy"))
        return vx + 1j * vy

    @cached_property
    def log_area(self) -> np.ndarray:
        return self.tracks.mean(np.log(self.objects["area"]), 1.0)

    @cached_property
    def log_heft(self) -> np.ndarray:
        """An area that goes mostly by thickness. A group of people is as wide as a van, but less solid."""
        return self.tracks.mean(1.5 * np.log(self.objects["radius"]), 1.0) + self.log_area / 4

    @cached_property
    def travels(self) -> np.ndarray:
        """Whether its track ever gets anywhere, unlike swaying leaves and a clock's digits."""
        far = self.objects["travel"] > np.maximum(6, 1.5 * self.objects["radius"])
        return np.isin(self.objects["track"], self.objects["track"][far])

    @cached_property
    def arrives(self) -> np.ndarray:
        """Whether its track gets farther than even a branch in a gust does."""
        return self.tracks.peak(self.objects["travel"]) >= ARRIVAL_PX

    @cached_property
    def moving(self) -> np.ndarray:
        """Steadily followed and on its way: what usual speeds and directions are learned from."""
        return (np.abs(self.velocity) > MOVING_PX_PER_S) & (
            self.tracks.seen_s(max(1.0, 1.5 * self.tracks.step_s)) >= STEADY_S
        )
