"""Things built from boxes: cars, vans and suitcases."""

from dataclasses import dataclass

import numpy as np

from scenes.shapes import SHADOW_PER_METRE, Colour, Polygon, pick, shade
from scenes.tracks import Pose
from scenes.view import View

PAINTS = [
    (226, 226, 224), (176, 174, 170), (58, 54, 52), (48, 46, 170), (140, 84, 40), (120, 116, 112),
    (84, 104, 62), (190, 150, 96), (70, 172, 212),
]  # fmt: skip
GLASS, TYRE, HUB = (74, 60, 48), (24, 24, 24), (150, 150, 150)
CIRCLE = np.exp(2j * np.pi * np.arange(10) / 10)
# Anticlockwise from above, in half-lengths and half-widths.
RECTANGLE = np.array([1 - 1j, 1 + 1j, -1 + 1j, -1 - 1j])
CHAMFERED = np.array([1 - 0.7j, 1 + 0.7j, 0.9 + 1j, -0.92 + 1j, -1 + 0.7j, -1 - 0.7j, -0.92 - 1j, 0.9 - 1j])


@dataclass(frozen=True)
class Vehicle:
    length: float
    width: float
    height: float
    paint: Colour
    boot: float  # the share of the length behind the cabin

    def polygons(self, view: View, pose: Pose) -> list[Polygon]:
        waist, rear = 0.58 * self.height, 2 * self.boot - 1
        body = self._ring(pose, CHAMFERED)
        sill = self._ring(pose, np.array([0.52 - 0.94j, 0.52 + 0.94j, rear + 0.94j, rear - 0.94j]))
        roof = self._ring(pose, np.array([0.2 - 0.8j, 0.2 + 0.8j, rear + 0.2 + 0.8j, rear + 0.2 - 0.8j]))
        cabin = _block(view, sill, roof, (waist, self.height), self.paint)
        windows = [Polygon(0.8 * wall.corners + 0.2 * wall.corners.mean(), GLASS) for wall in cabin[:-1]]
        tail, nose = view.project(self._ring(pose, np.array([-1, 1])))
        near_side = -1j if nose.real > tail.real else 1j
        far_wheels, near_wheels = (self._wheels(view, pose, side) for side in (-0.9 * near_side, near_side))
        return (
            far_wheels + _block(view, body, body, (0.22, waist), self.paint) + near_wheels + cabin + windows
        )

    def shadow(self, pose: Pose) -> np.ndarray:
        return _shadow(self._ring(pose, CHAMFERED * 1.04), 0.7 * self.height)

    def _ring(self, pose: Pose, outline: np.ndarray) -> np.ndarray:
        return (
            pose.position + pose.heading * (outline.real * self.length + 1j * outline.imag * self.width) / 2
        )

    def _wheels(self, view: View, pose: Pose, side: complex) -> list[Polygon]:
        return [
            Polygon(
                view.project(axle + radius * CIRCLE.real * pose.heading, 0.32 + radius * CIRCLE.imag), colour
            )
            for axle in self._ring(pose, np.array([0.6, -0.58]) + side)
            for radius, colour in ((0.32, TYRE), (0.15, HUB))
        ]


@dataclass(frozen=True)
class Suitcase:
    colour: Colour

    def polygons(self, view: View, pose: Pose) -> list[Polygon]:
        return _block(view, self._ring(pose), self._ring(pose), (0.03, 0.62), self.colour)

    def shadow(self, pose: Pose) -> np.ndarray:
        return _shadow(self._ring(pose), 0.62)

    def _ring(self, pose: Pose) -> np.ndarray:
        return pose.position + pose.heading * (0.24 * RECTANGLE.real + 0.14j * RECTANGLE.imag)


def random_car(rng: np.random.Generator) -> Vehicle:
    size = rng.uniform((3.6, 1.6, 1.35), (4.6, 1.8, 1.65))
    return Vehicle(size[0], size[1], size[2], pick(rng, PAINTS), boot=float(rng.choice([0.03, 0.08, 0.18])))


def random_van(rng: np.random.Generator) -> Vehicle:
    return Vehicle(rng.uniform(3.6, 4.4), 1.7, rng.uniform(1.9, 2.2), pick(rng, PAINTS), boot=0.01)


def random_suitcase(rng: np.random.Generator) -> Suitcase:
    return Suitcase(pick(rng, PAINTS[2:5]))


def _block(
    view: View, base: np.ndarray, lid: np.ndarray, heights: tuple[float, float], colour: Colour
) -> list[Polygon]:
    """The walls that face the camera, then the lid."""
    top = view.project(lid, heights[1])
    low, high, ground = view.project(base, heights[0]).tolist(), top.tolist(), base.tolist()
    walls = []
    for i in range(len(low)):
        if ((high[i] - low[i - 1]).conjugate() * (high[i - 1] - low[i])).imag < 0:
            edge = ground[i] - ground[i - 1]
            light = 0.7 - 0.14 * edge.imag / abs(edge)
            walls.append(Polygon(np.array([low[i - 1], low[i], high[i], high[i - 1]]), shade(colour, light)))
    return [*walls, Polygon(top, colour)]


def _shadow(footprint: np.ndarray, height: float) -> np.ndarray:
    return np.append(footprint, footprint + height * SHADOW_PER_METRE)
