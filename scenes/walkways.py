"""The plaza's geometry and its ordinary walkers."""

from dataclasses import dataclass

import numpy as np

from scenes.people import WALKING_SPEED
from scenes.tracks import Track, about, random_sense, route, travel, within_sight
from scenes.view import Points, View

VIEW = View(near_scale=36, far_scale=16)


@dataclass(frozen=True)
class Walkway:
    """A straight path, from where it enters the picture near the camera to where it leaves it far away."""

    near: complex
    far: complex
    half_width: float

    @property
    def direction(self) -> complex:
        return (self.far - self.near) / abs(self.far - self.near)

    def local(self, points: Points) -> Points:
        """Metres along the path, plus 1j times metres to its left."""
        return (points - self.near) * self.direction.conjugate()

    def outside_m(self, points: Points) -> np.ndarray:
        return np.abs(self.local(points).imag) - self.half_width

    def walk(self, rng: np.random.Generator, sense: int, start_s: float = 0.0, room_m: float = 0.5) -> Track:
        """From out of sight to out of sight; away from the camera if `sense` is 1, towards it if -1."""
        lane = rng.uniform(-1, 1) + rng.uniform(-0.4, 0.4, 4)
        sideways = 1j * np.clip(lane, -1, 1) * max(self.half_width - room_m, 0)
        along = np.linspace(-7, abs(self.far - self.near) + 12, 4)
        points = route((self.near + (along + sideways) * self.direction)[::sense], rounding_m=3)
        return travel(rng, within_sight(VIEW, points), about(rng, WALKING_SPEED), start_s)


@dataclass(frozen=True)
class Walkways:
    """Two paths with a lawn between them."""

    two_way: Walkway
    one_way: Walkway
    one_way_sense: int

    def outside_m(self, points: Points) -> np.ndarray:
        return np.minimum(self.two_way.outside_m(points), self.one_way.outside_m(points))


def random_walkways(rng: np.random.Generator) -> Walkways:
    ends = np.array([0.04 + 0.84j, 0.52 + 0.02j, 0.6 + 1j, 0.97 + 0.08j])
    across, down = ends.real + rng.uniform(-0.04, 0.04, 4), ends.imag + rng.uniform(-0.04, 0.04, 4)
    a, b, c, d = VIEW.ground_at(across if rng.random() < 0.5 else 1 - across, down).tolist()
    two_way, one_way = Walkway(a, b, rng.uniform(1.6, 2.0)), Walkway(c, d, rng.uniform(1.0, 1.25))
    return Walkways(two_way, one_way, random_sense(rng))
