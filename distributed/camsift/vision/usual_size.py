"""Learns the size of a camera's most common object, which grows toward the bottom of the picture."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from camsift.vision.clusters import find_clusters
from camsift.vision.tracking import ARRIVAL_PX

LEAST_CLUSTERS, MOST_CLUSTERS = 30, 2000
"""Fewer sightings than one short walk's tell nothing, and more than the most only take longer."""
HEIGHT_SPREAD = 0.12
"""How much objects of one kind differ in height, as a share of it."""
HEIGHTS_TRIED = 48
"""At each end of the line: steps finer than `HEIGHT_SPREAD`."""
BRISK_QUANTILE = 0.75
"""Above those who dawdle or come head on, and below the few who run."""


@dataclass(frozen=True)
class UsualSize:
    """All zeros where too little was seen. Then nothing is joined or cut by size."""

    line: np.ndarray
    """Its height in pixels is `line[0] + line[1] * row`, by the row of its foot."""
    limits: np.ndarray
    """The least and greatest height, so that the line holds outside the rows that it was fitted on."""
    aspect: np.ndarray
    """Its width as a share of its height. This and the rest have no axes."""
    radius: np.ndarray
    """As a share of its height."""
    brisk_speed: np.ndarray
    """In heights a second."""
    fill: np.ndarray
    """The share of its box that it covers."""

    @classmethod
    def fit(cls, parts: np.ndarray, time_s: np.ndarray, size: tuple[int, int]) -> Self:
        """From `OBJECT` rows in time order, with each one's time, in pictures of (width, height)."""
        clusters, cluster = find_clusters(parts, time_s)
        has_arrived = np.bincount(cluster, parts["travel"] >= ARRIVAL_PX) > 0
        is_inside = (clusters["x0"] > 0) & (clusters["x1"] < size[0])
        is_inside &= (clusters["y0"] > 0) & (clusters["y1"] < size[1])
        is_moving = np.hypot(clusters["vx"], clusters["vy"]) > clusters["radius"]
        seen = clusters[has_arrived & is_inside & is_moving]
        if len(seen) < LEAST_CLUSTERS:
            return cls(np.zeros(2), np.zeros(2), *(np.zeros(()) for _ in range(4)))
        seen = seen[:: 1 + len(seen) // MOST_CLUSTERS]
        width, height = seen["x1"] - seen["x0"], seen["y1"] - seen["y0"]
        line = _densest_line(seen["y1"], height)
        is_usual = _likeness(height, np.maximum(line[0] + line[1] * seen["y1"], 1)) > np.exp(-2)
        shape = [
            np.median((width / height)[is_usual]),
            np.median((seen["radius"] / height)[is_usual]),
            np.quantile((np.hypot(seen["vx"], seen["vy"]) / height)[is_usual], BRISK_QUANTILE),
            np.median((seen["area"] / (width * height))[is_usual]),
        ]
        return cls(
            line,
            np.array([height[is_usual].min(), size[1]], float),
            *(np.array(value, float) for value in shape),
        )

    @property
    def packed(self) -> np.ndarray:
        """For compiled code: the line, the limits, the aspect and the fill."""
        return np.concatenate([self.line, self.limits, [self.aspect, self.fill]], dtype=np.float64)

    def at(self, foot: np.ndarray) -> np.ndarray:
        """(N, 2) the width and height of the usual object that stands on each row."""
        height = np.clip(self.line[0] + self.line[1] * foot.astype(float), *self.limits)
        return np.column_stack([self.aspect * height, height])


def _densest_line(foot: np.ndarray, height: np.ndarray) -> np.ndarray:
    """The line that most heights lie near. A mean would fall between people and cars."""
    far, near = np.quantile(foot, [0.1, 0.9]) + np.array([-1, 1])
    tried = np.geomspace(np.quantile(height, 0.02), np.quantile(height, 0.98), HEIGHTS_TRIED)
    best, line = -1.0, np.zeros(2)
    for index, far_height in enumerate(tried):
        slopes = (tried[index:] - far_height) / (near - far)
        expected = np.maximum(far_height + slopes[:, None] * (foot - far), 1)
        # By height, or else an object's many crumbs would outvote it.
        votes = _likeness(height, expected) @ height
        if votes.max() > best:
            best, slope = votes.max(), slopes[votes.argmax()]
            line = np.array([far_height - slope * far, slope])
    return line


def _likeness(height: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return np.exp(-((np.log(height / expected) / HEIGHT_SPREAD) ** 2) / 2)
