"""The camera's perspective.

Points are complex numbers. On the ground they are metres: real to the right, imaginary away from the
camera. In the picture they are pixels of a 480x270 frame, whatever size is rendered in the end.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

WIDTH, HEIGHT = 480, 270
GROUND_FORESHORTENING, HEIGHT_FORESHORTENING = 0.68, 0.88

Points = Any  # one complex number or an array of them


@dataclass(frozen=True)
class View:
    """A camera looking down at flat ground, by its pixels per metre at the bottom and top edges."""

    near_scale: float
    far_scale: float

    def scale(self, ground: Points) -> Any:
        shrink_per_metre = (self.near_scale - self.far_scale) * GROUND_FORESHORTENING / HEIGHT
        return self.near_scale / (1 + shrink_per_metre * ground.imag)

    def project(self, ground: Points, height: Any = 0.0) -> Points:
        rise = ground.imag * GROUND_FORESHORTENING + height * HEIGHT_FORESHORTENING
        return WIDTH / 2 + 1j * HEIGHT + (ground.real - 1j * rise) * self.scale(ground)

    def ground_at(self, across: Any, down: Any) -> Points:
        """The ground seen at these fractions of the picture's width and height."""
        scale = self.far_scale + (self.near_scale - self.far_scale) * down
        return ((across - 0.5) * WIDTH + 1j * (1 - down) * HEIGHT / GROUND_FORESHORTENING) / scale

    def shows(self, ground: Points, height: float = 0.0, margin_m: float = 0.0) -> np.ndarray:
        return in_picture(self.project(ground, height), margin_m * self.scale(ground))


def in_picture(points: Points, margin: Any) -> np.ndarray:
    across, down = np.abs(points.real - WIDTH / 2), np.abs(points.imag - HEIGHT / 2)
    return (across < WIDTH / 2 + margin) & (down < HEIGHT / 2 + margin)
