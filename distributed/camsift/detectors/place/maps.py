"""What speed, direction and size are usual at each spot of the scene."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates, maximum_filter, uniform_filter
from scipy.spatial import KDTree

from camsift.detectors.place.stops import stays_of
from camsift.judging.movers import Movers

CELL_PX = 8
HEADINGS = 12
AXES = 8
SIZES = 12
MOST_REFERENCES = 4000
NEIGHBOUR_SHARE = 0.06
LEAST_NEIGHBOURS = 60
AXIS_PX = 80.0
"""A right angle between two headings parts objects as twice this many pixels would."""
VISIT_S = 5.0
LANE_VISITS = 6
MOST_LANE_VISITS = 400
OTHER_TRAFFIC = 1.4
"""A lane this much faster or larger than its surroundings has a normal of its own."""
OWN_VISITS = 2
"""An anomaly is in the sample that it is judged by, so this many visits count for nothing."""


@dataclass(frozen=True)
class PlaceMaps:
    """Maps over (rows, columns) of cells. Visits count the distinct stretches of `VISIT_S` with an object."""

    speed: np.ndarray
    """(AXES, rows, columns): the usual speed along each axis, in pixels a second."""
    log_area: np.ndarray
    log_heft: np.ndarray
    """That of the larger objects."""
    visits_by_heading: np.ndarray
    visits_by_size: np.ndarray
    visits: np.ndarray

    @classmethod
    def fit(cls, movers: Movers, width: int, height: int) -> PlaceMaps:
        shape = (height // CELL_PX + 1, width // CELL_PX + 1)
        moving = np.flatnonzero(movers.moving)
        # Counted by time alone, slow walkers would outvote the cars beside them.
        weight = np.cumsum(np.abs(movers.velocity[moving]) ** 0.7, dtype=np.float64)
        draws = np.linspace(0, weight[-1], min(len(moving), MOST_REFERENCES), endpoint=False)
        chosen = moving[np.searchsorted(weight, draws)]
        count = min(len(chosen), max(LEAST_NEIGHBOURS, round(NEIGHBOUR_SHARE * len(chosen))))
        x, y, velocity = movers.objects["x"][chosen], movers.objects["y"][chosen], movers.velocity[chosen]
        axis, row, column = np.indices((AXES, *shape)).reshape(3, -1)
        references = _coordinates(x, y, np.angle(velocity))
        cells = _coordinates(column * CELL_PX, row * CELL_PX, axis * np.pi / AXES)
        along = KDTree(references).query(cells, count)[1]
        around = KDTree(references[:, :2]).query(cells[axis == 0, :2], count)[1]
        log_area = np.percentile(movers.log_area[chosen][around], 60, axis=1)
        log_heft = np.percentile(movers.log_heft[chosen][around], 90, axis=1)
        speed = np.percentile(np.abs(velocity)[along], 55, axis=1).reshape(AXES, *shape)
        lane_speed = _in_lanes(movers, np.abs(movers.velocity), shape)
        lane_area = _in_lanes(movers, movers.log_area, shape).max(0)
        is_larger = lane_area > log_area.reshape(shape) + 2 * np.log(OTHER_TRAFFIC)
        real = movers.travels
        return cls(
            speed=np.where(lane_speed > OTHER_TRAFFIC * speed, lane_speed, speed).astype(np.float32),
            log_area=np.where(is_larger, lane_area, log_area.reshape(shape)).astype(np.float32),
            log_heft=log_heft.reshape(shape).astype(np.float32),
            visits_by_heading=_visits(
                movers, movers.moving, _heading(movers), (HEADINGS, *shape), (3, 5, 5), "wrap"
            ),
            visits_by_size=_visits(movers, real, _size(movers), (SIZES, *shape), (3, 3, 3)),
            visits=_visits(movers, movers.moving, np.zeros(len(movers)), (1, *shape), (1, 5, 5))[0],
        )

    def usual_speed(self, objects: np.ndarray, velocity: np.ndarray) -> np.ndarray:
        axis = np.angle(velocity) % np.pi * AXES / np.pi
        return _look_up(np.concatenate([self.speed, self.speed[:1]]), objects, axis)

    def measure(self, movers: Movers) -> dict[str, np.ndarray]:
        """Speed, bulk and size as multiples of the usual, direction and position as one in so many."""
        objects = movers.objects
        speed = np.abs(movers.velocity) / self.usual_speed(objects, movers.velocity)
        others = np.maximum(_look_up(self.visits_by_size, objects, _size(movers)) - OWN_VISITS, 0)
        busiest = self.visits_by_size.max(axis=(1, 2))[np.rint(_size(movers)).astype(int)]
        headings = np.concatenate([self.visits_by_heading, self.visits_by_heading[:1]])
        same_way = np.maximum(_look_up(headings, objects, _heading(movers)) - OWN_VISITS, 0)
        any_way = np.maximum(_look_up(self.visits, objects) - OWN_VISITS, 0)
        return {
            "speed": speed,
            "bulk": np.exp(np.log(objects["area"]) - _look_up(self.log_area, objects)),
            "size": np.exp(movers.log_heft - _look_up(self.log_heft, objects)),
            "direction": np.where(movers.moving & (speed > 0.4), (any_way + 1) / (same_way + 1), 1),
            "position": (busiest + 1) / (others + 1),
            "stay_s": stays_of(movers, speed),
        }


def _coordinates(x: np.ndarray, y: np.ndarray, angle: np.ndarray) -> np.ndarray:
    # Perspective changes with y far more than with x.
    return np.column_stack([x / 2, y, AXIS_PX * np.cos(2 * angle), AXIS_PX * np.sin(2 * angle)])


def _heading(movers: Movers) -> np.ndarray:
    return np.angle(movers.velocity) % (2 * np.pi) * HEADINGS / (2 * np.pi)


def _size(movers: Movers) -> np.ndarray:
    return np.clip((movers.log_area - np.log(40)) / np.log(1.8), 0, SIZES - 1)


def _cells(objects: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.rint(objects["y"] / CELL_PX).astype(int), np.rint(objects["x"] / CELL_PX).astype(int)


def _look_up(grid: np.ndarray, objects: np.ndarray, *layer: np.ndarray) -> np.ndarray:
    return map_coordinates(
        grid, [*layer, objects["y"] / CELL_PX, objects["x"] / CELL_PX], order=1, mode="nearest"
    )


def _by_visit(movers: Movers, chosen: np.ndarray) -> list[np.ndarray]:
    indices = np.flatnonzero(chosen)
    return np.split(indices, np.flatnonzero(np.diff(movers.time_s[indices] // VISIT_S)) + 1)


def _visits(
    movers: Movers,
    chosen: np.ndarray,
    layer: np.ndarray,
    shape: tuple[int, ...],
    reach: tuple[int, ...],
    ends: str = "constant",
) -> np.ndarray:
    rows, columns = _cells(movers.objects)
    layers = np.rint(layer).astype(int) % shape[0]
    total = np.zeros(shape, np.float32)
    for visit in _by_visit(movers, chosen):
        seen = np.zeros((shape[0], shape[1] + 1, shape[2] + 1), np.uint8)
        seen[layers[visit], rows[visit], columns[visit]] = 1
        total += maximum_filter(seen, reach, mode=(ends, "constant", "constant"))[:, :-1, :-1]
    return total


def _in_lanes(movers: Movers, values: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """(AXES, rows, columns): what half of the visits reach, and 0 where visits are few.

    Nearest neighbours would judge a narrow road by the pavements on both sides of it.
    """
    rows, columns = _cells(movers.objects)
    axes = np.rint(np.angle(movers.velocity) * AXES / np.pi).astype(int) % AXES
    visits = _by_visit(movers, movers.moving & movers.travels)
    visits = visits[:: len(visits) // MOST_LANE_VISITS + 1]
    means = np.zeros((len(visits) + LANE_VISITS, AXES, *shape), np.float32)
    for mean, visit in zip(means, visits, strict=False):
        sums = np.zeros((2, AXES, shape[0] + 1, shape[1] + 1))
        for plane, added in zip(sums, (values[visit], 1), strict=True):
            np.add.at(plane, (axes[visit], rows[visit], columns[visit]), added)
        total, count = uniform_filter(sums, 3, mode=("wrap", "constant", "constant"), axes=(1, 2, 3))[
            ..., :-1, :-1
        ]
        np.divide(total, count, out=mean, where=count > 0.01)
    rank = np.maximum(np.count_nonzero(means, axis=0) // 2 + 1, LANE_VISITS)
    return np.take_along_axis(np.sort(means, axis=0), -rank[None], axis=0)[0]
