"""Cuts a group into its members, by covering its cells with boxes of the usual size.

Cells are rows of x, y and area. Boxes are rows of centre x, centre y, width and height.
"""

import numpy as np
from numba import njit

LEAST_NEW_COVER = 0.35
"""A group has one more member if that covers this share of a usual object more. A wheel covers less."""
CORE, REACH = 0.4, 0.75
"""From a box's centre, in its own extents: how far it covers, and how far cells pull on it."""
NEIGHBOURHOOD = 1.25
"""In extents too: members this near make room for a new one."""
SEEDS, REFINEMENTS = 16, 4
"""Places tried for a new member, and steps in which it settles. More change nothing."""


@njit(cache=True)
def cut_group(cells: np.ndarray, foot: float, usual: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The members' boxes, and each cell's member. `usual` is `UsualSize.packed`; `foot` is the group's."""
    boxes, member = np.empty((most, 4)), np.zeros(len(cells), np.int64)
    uncovered, count = cells[:, 2].copy(), 0
    while count < most and uncovered.max() > 0:
        boxes[count] = _densest(cells, uncovered, boxes[:count], foot, usual)
        is_near = np.array([_distance(boxes[count], box) < NEIGHBOURHOOD for box in boxes[: count + 1]])
        is_local = is_near[member]
        for at in range(len(cells)):
            is_local[at] |= _distance(cells[at], boxes[count]) < NEIGHBOURHOOD and uncovered[at] > 0
        near, local = np.flatnonzero(is_near), np.flatnonzero(is_local)
        settled = boxes[near]
        their, left = _settle(cells[local], settled, foot, usual)
        whole = _greatest_area(settled[-1], settled, 0.0) * usual[5]
        if count and uncovered[local].sum() - left.sum() < LEAST_NEW_COVER * whole:
            break
        boxes[near], member[local], uncovered[local] = settled, near[their], left
        count += 1
    _assign(cells, boxes[:count], member, uncovered)
    return boxes[:count], member


@njit(cache=True, inline="always")
def _distance(point: np.ndarray, box: np.ndarray) -> float:
    return max(abs(point[0] - box[0]) / box[2], abs(point[1] - box[1]) / box[3])


@njit(cache=True)
def _greatest_area(point: np.ndarray, boxes: np.ndarray, area: float) -> float:
    """A new member is measured against the boxes it lies on, or a head would pass for someone far away."""
    for box in boxes:
        if _distance(point, box) < REACH:
            area = max(area, box[2] * box[3])
    return area


@njit(cache=True)
def _usual_box(x: float, y: float, foot: float, usual: np.ndarray) -> tuple[float, float, float, float]:
    """The usual object centred here, though no nearer than the group's foot."""
    offset, slope, least, greatest, aspect = usual[0], usual[1], usual[2], usual[3], usual[4]
    height = min(offset + slope * foot, (offset + slope * y) / max(1 - slope / 2, 1e-3))
    height = min(max(height, least), greatest)
    return x, y, aspect * height, height


@njit(cache=True, fastmath=True)
def _densest(
    cells: np.ndarray, uncovered: np.ndarray, boxes: np.ndarray, foot: float, usual: np.ndarray
) -> tuple[float, float, float, float]:
    """The box that holds most of what is uncovered."""
    most, best, open_cells = -1.0, (0.0, 0.0, 1.0, 1.0), np.flatnonzero(uncovered)
    for seed in open_cells[:: 1 + len(open_cells) // SEEDS]:
        x, y, width, height = _usual_box(cells[seed, 0], cells[seed, 1], foot, usual)
        cover = 0.0
        for at in open_cells:
            cover += uncovered[at] * (
                (2 * abs(cells[at, 0] - x) < width) & (2 * abs(cells[at, 1] - y) < height)
            )
        share = cover / _greatest_area(cells[seed], boxes, width * height) if len(boxes) else cover
        if share > most:
            most, best = share, (x, y, width, height)
    return best


@njit(cache=True, fastmath=True)
def _settle(
    cells: np.ndarray, boxes: np.ndarray, foot: float, usual: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Moves `boxes` by k-means. Returns each cell's box, and how much of the cell is left uncovered."""
    member, uncovered = np.zeros(len(cells), np.int64), np.zeros(len(cells))
    _assign(cells, boxes, member, uncovered)
    for _ in range(REFINEMENTS):
        sums = np.zeros((len(boxes), 3))
        for at, own in enumerate(member):
            area = cells[at, 2] * (_distance(cells[at], boxes[own]) < REACH)
            sums[own, 0] += area * cells[at, 0]
            sums[own, 1] += area * cells[at, 1]
            sums[own, 2] += area
        for box, (x, y, area) in enumerate(sums):
            if area:
                boxes[box] = _usual_box(x / area, y / area, foot, usual)
        _assign(cells, boxes, member, uncovered)
    return member, uncovered


@njit(cache=True, fastmath=True)
def _assign(cells: np.ndarray, boxes: np.ndarray, member: np.ndarray, uncovered: np.ndarray) -> None:
    for at in range(len(cells)):
        nearest = 1e30
        for own in range(len(boxes)):
            dx = (cells[at, 0] - boxes[own, 0]) / boxes[own, 2]
            dy = (cells[at, 1] - boxes[own, 1]) / boxes[own, 3]
            if dx * dx + dy * dy < nearest:
                nearest, member[at] = dx * dx + dy * dy, own
        # A soft edge, since cells are about a quarter of a box wide.
        outside = 0.5 + 4 * (_distance(cells[at], boxes[member[at]]) - CORE)
        uncovered[at] = min(max(outside, 0), 1) * cells[at, 2]
