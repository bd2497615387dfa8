"""A paved yard where nothing ever happens."""

import numpy as np

from scenes.ground import Ground, layout_rng
from scenes.scene import Scene
from scenes.view import Points, View

VIEW = View(near_scale=30, far_scale=17)


def yard(seed: int, duration_s: float, layout: int = 0) -> Scene:
    rng = layout_rng(layout)
    ground, direction = Ground(VIEW, rng), complex(np.exp(1j * rng.uniform(-0.4, 0.4)))

    def outside_m(points: Points) -> np.ndarray:
        local = points * direction.conjugate()
        return np.maximum(np.abs(local.real) - 5, local.imag - 11)

    ground.pave(outside_m(ground.points), direction, slab_m=1.0)
    return Scene(seed, duration_s, VIEW, ground.planted(outside_m, attempts=70), actors=[], anomalies=[])
