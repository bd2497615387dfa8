"""Gathers each picture's parts into clusters: parts that lie together and move alike."""

import numpy as np
from numba import njit

from camsift.vision.localization import GRID, boxes_of

CLUSTER = np.dtype(
    [(name, np.float32) for name in ("x0", "y0", "x1", "y1", "area", "radius", "vx", "vy")]
    + [("time_s", np.float64)]
)
"""The parts' common box and area, and their mean radius and velocity."""

TOUCH_PX = 2.0
"""Parts are found at half size, so those this near touch."""
ALIKE_SHARE = 0.5
"""Parts of one object differ in velocity by up to this share of their speed, plus a width a second."""
FIT = 1.2
"""One object is at most this many times the usual height, and the square of it in width: legs swing."""
LOST_UNEXPLAINED, LOST_DWELL_S = 0.75, 1.5
"""Flow is lost on a part that it explains so little of, unless the part has been there for so long."""


def find_clusters(
    parts: np.ndarray, time_s: np.ndarray, usual: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """`CLUSTER` rows in time order, and the cluster of each part.

    `usual` (N, 2) is the usual object's width and height at each part's foot. With it, parts that do not
    touch are gathered too if they fit in one object, as a head and legs do when the coat matches the wall.
    """
    boxes, velocity = boxes_of(parts), np.column_stack([parts["vx"], parts["vy"]])
    velocity[is_flow_lost(parts)] = np.nan
    usual = np.zeros((len(parts), 2)) if usual is None else usual.copy()
    cover = parts["cells"][..., 0].copy()
    roots = _gather(boxes, velocity, parts["radius"].copy(), cover, usual, picture_starts(time_s))
    first, cluster = np.unique(roots, return_inverse=True)
    clusters = np.zeros(len(first), CLUSTER)
    clusters["time_s"], clusters["area"] = time_s[first], np.bincount(cluster, parts["area"])
    for column, name in enumerate(("x0", "y0", "x1", "y1")):
        clusters[name] = boxes[first, column]
    for name in ("radius", "vx", "vy"):
        clusters[name] = np.bincount(cluster, parts[name] * parts["area"]) / clusters["area"]
    return clusters, cluster


def is_flow_lost(parts: np.ndarray) -> np.ndarray:
    """Whether a part's velocity means nothing: it has no texture, or leapt more than its own width."""
    return (parts["unexplained"] > LOST_UNEXPLAINED) & (parts["dwell_s"] < LOST_DWELL_S)


def picture_starts(time_s: np.ndarray) -> np.ndarray:
    """The first row of each picture, and then the number of rows."""
    return np.flatnonzero(np.diff(time_s, prepend=-np.inf, append=np.inf))


@njit(cache=True)
def _gather(
    boxes: np.ndarray,
    velocity: np.ndarray,
    radius: np.ndarray,
    cover: np.ndarray,
    usual: np.ndarray,
    starts: np.ndarray,
) -> np.ndarray:
    """The first part of each part's cluster. Its rows of `boxes` and `usual` become the cluster's."""
    roots, own = np.arange(len(boxes)), boxes.copy()
    for picture in range(len(starts) - 1):
        start, end = starts[picture], starts[picture + 1]
        for a in range(start, end):
            for b in range(start, a):
                first, last = min(roots[a], roots[b]), max(roots[a], roots[b])
                if first == last:
                    continue
                x0, y0 = min(boxes[first, 0], boxes[last, 0]), min(boxes[first, 1], boxes[last, 1])
                x1, y1 = max(boxes[first, 2], boxes[last, 2]), max(boxes[first, 3], boxes[last, 3])
                lower = first if boxes[first, 3] > boxes[last, 3] else last
                fits = x1 - x0 <= FIT * FIT * usual[lower, 0] and y1 - y0 <= FIT * usual[lower, 1]
                if not (fits or (_reaches(own[a], cover[a], own[b]) and _reaches(own[b], cover[b], own[a]))):
                    continue
                speed = max(
                    np.hypot(velocity[a, 0], velocity[a, 1]), np.hypot(velocity[b, 0], velocity[b, 1])
                )
                difference = np.hypot(velocity[a, 0] - velocity[b, 0], velocity[a, 1] - velocity[b, 1])
                swing = usual[lower, 1] if fits else 2 * max(radius[a], radius[b])
                if np.isnan(difference) or difference <= ALIKE_SHARE * speed + swing:
                    usual[first] = usual[lower]
                    boxes[first, 0], boxes[first, 1], boxes[first, 2], boxes[first, 3] = x0, y0, x1, y1
                    for part in range(start, a + 1):
                        if roots[part] == last:
                            roots[part] = first
    return roots


@njit(cache=True)
def _reaches(box: np.ndarray, cover: np.ndarray, other: np.ndarray) -> bool:
    """Whether any cell that a part covers touches another part's box."""
    if max(box[0] - other[2], other[0] - box[2], box[1] - other[3], other[1] - box[3]) > TOUCH_PX:
        return False
    width, height = (box[2] - box[0]) / GRID, (box[3] - box[1]) / GRID
    for row, column in zip(*np.nonzero(cover >= min(cover.max(), 1))):  # noqa: B905
        x, y = box[0] + column * width, box[1] + row * height
        if max(x - other[2], other[0] - x - width, y - other[3], other[1] - y - height) <= TOUCH_PX:
            return True
    return False
