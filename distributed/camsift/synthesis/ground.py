"""Where objects can be put, and how large they are there."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from camsift.judging.movers import Movers

LEAST_SCALE = 0.4


@dataclass(frozen=True)
class Ground:
    motion_map: np.ndarray
    """Boolean (H, W): where anything has moved."""
    growth: float
    """How much the logarithm of an object's height grows for each pixel that it comes down the picture."""

    @classmethod
    def fit(cls, masks: Iterable[np.ndarray], movers: Movers, width: int, height: int) -> Ground:
        moved = np.zeros((height, width), bool)
        for mask in masks:
            moved |= mask > 0
        # Clocks and leaves make foreground too, but nothing travels through them.
        crossed = np.zeros_like(moved)
        for item in movers.objects[movers.arrives]:
            crossed[int(item["y0"]) : int(item["y1"]), int(item["x0"]) : int(item["x1"])] = True
        return cls(moved & crossed, _growth(movers, width, height))

    def scale(self, from_y: float, to_y: float) -> float:
        return float(np.clip(np.exp(self.growth * (to_y - from_y)), LEAST_SCALE, 1 / LEAST_SCALE))


def _growth(movers: Movers, width: int, height: int) -> float:
    """Measured within tracks, so that a lane of large cars is not taken for nearness."""
    o = movers.objects
    whole = o[movers.moving & (o["x0"] > 0) & (o["y0"] > 0) & (o["x1"] < width) & (o["y1"] < height)]
    whole = whole[np.argsort(whole["track"], kind="stable")]
    slopes, spans = [], []
    for track in np.split(whole, np.flatnonzero(np.diff(whole["track"])) + 1):
        if len(track) >= 5 and np.ptp(track["y"]) > 12:
            slopes.append(np.polyfit(track["y"], np.log(track["area"]) / 2, 1)[0])
            spans.append(np.ptp(track["y"]) ** 2)
    if len(slopes) < 3:
        return 0.0
    return max(0.0, float(np.quantile(slopes, 0.5, weights=spans, method="inverted_cdf")))
