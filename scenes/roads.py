"""The junction's geometry and the routes through it. Traffic keeps to the right."""

from dataclasses import dataclass

import numpy as np

from scenes.view import Points, View

VIEW = View(near_scale=18, far_scale=12)
PAVEMENT_M, ARM_M, ZEBRA_HALF_WIDTH_M = 2.8, 36.0, 1.5


@dataclass(frozen=True)
class Arm:
    """A road leading out from the junction's centre."""

    centre: complex
    direction: complex
    half_width: float

    def point(self, along_m: float, left_m: float) -> complex:
        return self.centre + complex(along_m, left_m) * self.direction

    def local(self, points: Points) -> Points:
        return (points - self.centre) * self.direction.conjugate()

    def outside_m(self, points: Points) -> np.ndarray:
        local = self.local(points)
        return np.maximum(np.abs(local.imag) - self.half_width, -local.real - 0.5)


@dataclass(frozen=True)
class Roads:
    arms: list[Arm]  # anticlockwise
    main: tuple[Arm, Arm]  # the zebra crossing is on the first
    zebra_m: float

    def outside_m(self, points: Points) -> np.ndarray:
        return np.min([arm.outside_m(points) for arm in self.arms], axis=0)

    def neighbour(self, arm: Arm, side: int) -> Arm:
        """The arm that shares this one's left (1) or right (-1) pavement, looking outwards."""
        return self.arms[(self.arms.index(arm) + side) % len(self.arms)]

    def pavement(self, arm: Arm, side: int, from_kerb_m: float) -> list[complex]:
        """In along one side of an arm, round the corner and out along its neighbour."""
        other = self.neighbour(arm, side)
        return through(
            arm, side * (arm.half_width + from_kerb_m), other, -side * (other.half_width + from_kerb_m)
        )


def through(entry: Arm, entry_left_m: float, onward: Arm, onward_left_m: float) -> list[complex]:
    """The start, corner and end of a route in along one arm and out along another."""
    start, end = entry.point(ARM_M, entry_left_m), onward.point(ARM_M, onward_left_m)
    turn = (onward.direction * entry.direction.conjugate()).imag
    if abs(turn) < 1e-6:
        return [start, (start + end) / 2, end]
    return [start, end + onward.direction * (entry_left_m - entry.local(end).imag) / turn, end]


def random_roads(rng: np.random.Generator) -> Roads:
    centre = complex(VIEW.ground_at(rng.uniform(0.4, 0.6), rng.uniform(0.42, 0.58)))
    along = complex(np.exp(1j * rng.uniform(-0.3, 0.3)))
    across = along * complex(np.exp(1j * (np.pi / 2 + rng.uniform(-0.3, 0.3))))
    main_half_width, side_half_width = rng.uniform(3.2, 4.2), rng.uniform(2.8, 3.5)
    east, west = Arm(centre, along, main_half_width), Arm(centre, -along, main_half_width)
    north, south = Arm(centre, across, side_half_width), Arm(centre, -across, side_half_width)
    arms = [[east, north, west, south], [east, north, west], [east, west, south]][
        rng.choice(3, p=[0.4, 0.3, 0.3])
    ]
    main = (east, west) if rng.random() < 0.5 else (west, east)
    return Roads(arms, main, zebra_m=side_half_width + rng.uniform(4.6, 6.2))
