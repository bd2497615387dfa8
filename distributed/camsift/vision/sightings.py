"""Finds the whole objects in each picture: a cluster is one, unless it is a group of usual ones."""

import numpy as np
from numba import njit

from camsift.vision.clusters import FIT, is_flow_lost
from camsift.vision.groups import cut_group
from camsift.vision.localization import GRID
from camsift.vision.tracking import ARRIVAL_PX
from camsift.vision.usual_size import UsualSize

BANDS = 3
"""Colour is kept for the top, middle and bottom: head, coat and legs."""
COLOURS = 3 * BANDS
SIGHTING = np.dtype(
    [("time_s", np.float64), ("lost", np.float32)]
    + [(name, np.float32, 2) for name in ("centre", "extent", "velocity")]
    + [("colour", np.float32, COLOURS), ("is_alone", np.bool_), ("has_arrived", np.bool_)],
    align=True,
)
"""One object in one picture, in analysis pixels. It is alone unless it was cut out of a group.

`lost` is the share of it on which flow is lost, and `velocity` is that of the rest.
"""

CHROMA_GAIN = 3.0
"""Chroma varies about this much less than luma, between objects and on one."""


def find_sightings(
    parts: np.ndarray, clusters: np.ndarray, cluster: np.ndarray, usual: UsualSize, may_be_group: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`SIGHTING` rows in time order, and the sighting that holds most of each part.

    `cluster` is each part's. Only the clusters that `may_be_group` are cut.
    """
    order = np.argsort(cluster, kind="stable")
    starts = np.searchsorted(cluster[order], np.arange(len(clusters) + 1))
    # Room for the members: twice as many as the area holds, and no more than the cells can tell apart.
    smallest = np.maximum(usual.at(clusters["y0"]).prod(1) * usual.fill, 1)
    most = np.minimum(2 + 2 * clusters["area"] // smallest, np.diff(starts) * GRID).astype(int) * may_be_group
    sightings, sighting = np.zeros(np.maximum(most, 1).sum(), SIGHTING), np.zeros(len(parts), np.int64)
    count = _sight(
        parts, is_flow_lost(parts), order, starts, clusters, most, usual.packed, sightings, sighting
    )
    sightings = sightings[:count]
    sightings["velocity"] /= np.maximum(1 - sightings["lost"], 1e-3)[:, None]
    return sightings, sighting


@njit(cache=True)
def _sight(
    parts: np.ndarray,
    is_lost: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    clusters: np.ndarray,
    most: np.ndarray,
    usual: np.ndarray,
    sightings: np.ndarray,
    sighting: np.ndarray,
) -> int:
    """Fills the last two, and returns the number of sightings. `most` is 0 for what may not be cut."""
    count = 0
    for index, cluster in enumerate(clusters):
        own = order[starts[index] : starts[index + 1]]
        cells = _cells(parts, own)
        boxes, member = np.zeros((1, 4)), np.zeros(len(cells), np.int64)
        x0, y0, x1, y1 = float(cluster.x0), float(cluster.y0), float(cluster.x1), float(cluster.y1)
        if most[index]:
            boxes, member = cut_group(cells, y1, usual, most[index])
            # Crumbs and a neighbour's limbs are trimmed off.
            x, y, reach_x, reach_y = boxes[0, 0], boxes[0, 1], FIT * boxes[0, 2] / 2, FIT * boxes[0, 3] / 2
            x0, y0, x1, y1 = (
                max(x0, x - reach_x),
                max(y0, y - reach_y),
                min(x1, x + reach_x),
                min(y1, y + reach_y),
            )
        if len(boxes) == 1:
            boxes[0] = (x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0
        shares = _describe(sightings[count : count + len(boxes)], boxes, cells, member, parts, is_lost, own)
        for at, part in enumerate(own):
            sighting[part] = count + shares[at].argmax()
        for row in sightings[count : count + len(boxes)]:
            row.time_s, row.is_alone = cluster.time_s, len(boxes) == 1
        count += len(boxes)
    return count


@njit(cache=True)
def _cells(parts: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Rows of x, y, area, Y, U, V and the part's place in `own`. A part with no cells fills its box."""
    cells, count = np.empty((len(own) * GRID * GRID, 7)), 0
    for at, index in enumerate(own):
        part = parts[index]
        total = part.cells[:, :, 0].sum()
        for row in range(GRID):
            for column in range(GRID):
                share = part.cells[row, column, 0] / total if total else 1 / GRID**2
                if share:
                    cells[count, 0] = part.x0 + (part.x1 - part.x0) * (column + 0.5) / GRID
                    cells[count, 1] = part.y0 + (part.y1 - part.y0) * (row + 0.5) / GRID
                    cells[count, 2], cells[count, 6] = part.area * share, at
                    for plane in range(3):
                        cells[count, 3 + plane] = part.cells[row, column, 1 + plane]
                    count += 1
    return cells[:count]


@njit(cache=True)
def _describe(
    rows: np.ndarray,
    boxes: np.ndarray,
    cells: np.ndarray,
    member: np.ndarray,
    parts: np.ndarray,
    is_lost: np.ndarray,
    own: np.ndarray,
) -> np.ndarray:
    """Fills a row for each box from its cells. Returns the area that each part gives to each box."""
    shares, colours = np.zeros((len(own), len(boxes))), np.full((len(boxes), BANDS, 4), 1e-9)
    for at, box in enumerate(member):
        shares[int(cells[at, 6]), box] += cells[at, 2]
        place = BANDS * ((cells[at, 1] - boxes[box, 1]) / boxes[box, 3] + 0.5) - 0.5
        for band in range(BANDS):
            weight = cells[at, 2] * max(1e-3, 1 - abs(place - band))  # an empty band takes the mean
            colours[box, band, 3] += weight
            for plane in range(3):
                colours[box, band, plane] += weight * cells[at, 3 + plane] * (CHROMA_GAIN if plane else 1)
    for box, row in enumerate(rows):
        row.centre[0], row.centre[1], row.extent[0], row.extent[1] = boxes[box]
        for at in range(COLOURS):
            row.colour[at] = colours[box, at // 3, at % 3] / colours[box, at // 3, 3]
        total = shares[:, box].sum() + 1e-9
        for at, index in enumerate(own):
            part, share = parts[index], shares[at, box] / total
            row.lost += share * is_lost[index]
            row.velocity[0] += share * part.vx * (not is_lost[index])
            row.velocity[1] += share * part.vy * (not is_lost[index])
            row.has_arrived |= share > 0 and part.travel >= ARRIVAL_PX
    return shares
