"""Splits foreground into objects, also where they touch in a crowd.

The thickest foreground left claims what is connected to it, moves with it and lies within a few of
its own radii. Reach so follows the object's size, which takes care of perspective.
"""

import cv2
import numpy as np
from numba import njit

GRID = 6
"""Cells along each side of a part's box: enough to tell two people abreast apart."""
OBJECT = np.dtype(
    [(name, np.float32) for name in ("x0", "y0", "x1", "y1", "x", "y", "area", "radius")]
    + [(name, np.float32) for name in ("vx", "vy", "unexplained", "travel", "dwell_s")]
    + [("track", np.int32), ("cells", np.uint8, (GRID, GRID, 4))]
)
"""A part of an object. Box, centroid and sizes are in analysis pixels, velocity in pixels a second.

`tracking` fills `travel`, `dwell_s` and `track`. `cells` is a coarse picture of it: see `describe_cells`.
"""

MOST_OBJECTS = 128


def boxes_of(objects: np.ndarray) -> np.ndarray:
    """(N, 4) x0, y0, x1, y1."""
    return np.stack([objects[name] for name in ("x0", "y0", "x1", "y1")], axis=-1)


def localize(mask: np.ndarray, flow: np.ndarray, least_area: int) -> tuple[np.ndarray, np.ndarray]:
    """Objects with their shift per frame as velocity, and the (H/2, W/2) map of owners, counted from 1."""
    half = np.ascontiguousarray(mask[::2, ::2])
    depth = cv2.distanceTransform(np.pad(half, 1), cv2.DIST_L2, 3)[1:-1, 1:-1].ravel()
    seeds = np.flatnonzero(depth)
    seeds = seeds[np.argsort(-depth[seeds], kind="stable")]
    owners = np.zeros(half.shape, np.int16)
    found = _claim(half, depth, seeds, flow, owners, least_area / 4)
    objects = np.zeros(len(found), OBJECT)
    for column, name in enumerate(("x0", "y0", "x1", "y1", "x", "y", "area", "radius", "vx", "vy")):
        objects[name] = found[:, column]
    return objects, owners


@njit(cache=True)
def _claim(
    mask: np.ndarray, depth: np.ndarray, seeds: np.ndarray, flow: np.ndarray, owners: np.ndarray, least: float
) -> np.ndarray:
    height, width = mask.shape
    found = np.zeros((MOST_OBJECTS, 10), np.float32)
    ys, xs = np.empty(len(seeds), np.int32), np.empty(len(seeds), np.int32)
    count = 0
    for seed in seeds:
        seed_y, seed_x = divmod(seed, width)
        if owners[seed_y, seed_x] or count == MOST_OBJECTS:
            continue
        radius = depth[seed]
        reach_x, reach_y = 2.0 * radius + 2, 3.5 * radius + 5
        u, v = flow[seed_y, seed_x, 0], flow[seed_y, seed_x, 1]
        tolerance = 0.8 + 0.5 * np.hypot(u, v)
        ys[0], xs[0], owners[seed_y, seed_x] = seed_y, seed_x, count + 1
        size, at, beside = 1, 0, 0
        while at < size:
            for dy, dx in ((0, 1), (1, 0), (0, -1), (-1, 0)):
                y, x = ys[at] + dy, xs[at] + dx
                if not (0 <= y < height and 0 <= x < width and mask[y, x]):
                    continue
                if owners[y, x]:
                    if 0 < owners[y, x] <= count and (not beside or owners[y, x] < beside):
                        beside = owners[y, x]
                elif (
                    abs(x - seed_x) <= reach_x
                    and abs(y - seed_y) <= reach_y
                    and (flow[y, x, 0] - u) ** 2 + (flow[y, x, 1] - v) ** 2 < tolerance**2
                ):
                    ys[size], xs[size], owners[y, x] = y, x, count + 1
                    size += 1
            at += 1
        own_y, own_x = ys[:size], xs[:size]
        box = 2 * own_x.min(), 2 * own_y.min(), 2 * own_x.max() + 2, 2 * own_y.max() + 2
        is_limb = beside and 4 * size < 0.3 * found[beside - 1, 6]
        if size < least or is_limb:
            for index in range(size):
                owners[ys[index], xs[index]] = -1
            continue
        row = found[count]
        row[0], row[1], row[2], row[3] = box
        row[4], row[5], row[6], row[7] = 2 * own_x.mean() + 0.5, 2 * own_y.mean() + 0.5, 4 * size, 2 * radius
        for index in range(size):
            row[8] += flow[ys[index], xs[index], 0] / size
            row[9] += flow[ys[index], xs[index], 1] / size
        count += 1
    return found[:count]


@njit(cache=True)
def outline_gain(
    luma: np.ndarray, background: np.ndarray, mask: np.ndarray, owners: np.ndarray, boxes: np.ndarray
) -> np.ndarray:
    """How much sharper each object's outline is in the picture than in the background, in grey levels.

    It is about zero for a cloud's shadow, and negative for the ghost of something that has left.
    """
    height, width = luma.shape
    gains = np.zeros(len(boxes), np.float32)
    for index, (x0, y0, x1, y1) in enumerate(boxes):
        total, count = 0.0, 1
        for y in range(max(y0, 4), min(y1, height - 4), 2):
            for x in range(max(x0, 4), min(x1, width - 4), 2):
                if owners[y // 2, x // 2] != index + 1:
                    continue
                for dy, dx in ((0, 1), (1, 0), (0, -1), (-1, 0)):
                    if not mask[y + 2 * dy, x + 2 * dx]:
                        inner, outer = (y - dy, x - dx), (y + 3 * dy, x + 3 * dx)
                        total += abs(float(luma[inner]) - float(luma[outer]))
                        total -= abs(float(background[inner]) - float(background[outer]))
                        count += 1
        gains[index] = total / count
    return gains


@njit(cache=True)
def describe_cells(planes: np.ndarray, owners: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """(N, GRID, GRID, 4): the share of each cell that its part covers, out of 255, and its Y, U and V."""
    cells = np.zeros((len(boxes), GRID, GRID, 4), np.uint8)
    for index, (x0, y0, x1, y1) in enumerate(boxes):
        for row in range(GRID):
            top, bottom = _cell_range(y0, y1, row)
            for column in range(GRID):
                left, right = _cell_range(x0, x1, column)
                count = luma = blue = red = 0
                for y in range(top, bottom):
                    for x in range(left, right):
                        if owners[y, x] == index + 1:
                            count += 1
                            luma += int(planes[0, 2 * y, 2 * x])
                            blue += int(planes[1, 2 * y, 2 * x])
                            red += int(planes[2, 2 * y, 2 * x])
                if count:
                    cell = cells[index, row, column]
                    cell[0] = 255 * count // ((bottom - top) * (right - left))
                    cell[1], cell[2], cell[3] = luma // count, blue // count, red // count
    return cells


@njit(cache=True, inline="always")
def _cell_range(start: int, end: int, cell: int) -> tuple[int, int]:
    """The half-size pixels of a cell along one axis: at least one, however small the box."""
    length = (end - start) // 2
    first = start // 2 + length * cell // GRID
    return first, max(start // 2 + length * (cell + 1) // GRID, first + 1)
