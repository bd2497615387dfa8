"""Finds which segments, measured in different shards, belong to one object."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from camsift.judging.constants import LONGEST_HIDDEN_S, STANDING_S
from camsift.judging.paths import Paths, sizes_of


@dataclass(frozen=True)
class Segments:
    paths: Paths
    begin: np.ndarray
    """In seconds, on a clock that recordings share only if their times are known."""
    shard: np.ndarray
    number: np.ndarray
    """Segments of one shard with the same number are one object, seen in several files."""


@dataclass(frozen=True)
class Border:
    """Where unbroken footage passes from one shard to the next."""

    time_s: float
    unbroken_until_s: float


def stitch(segments: Segments, borders: Iterable[Border]) -> np.ndarray:
    """A label for each segment, which is the same for those of one object."""
    paths, begin = segments.paths, segments.begin
    if not len(begin):
        return np.zeros(0, int)
    label = np.unique(np.column_stack([segments.shard, segments.number]), axis=0, return_inverse=True)[1]
    end, everyone = begin + paths.duration_s, np.arange(len(begin))
    last_box, first_box = paths.boxes[paths.last], paths.boxes[paths.first]
    opens, closes = (_is_extreme(label, times) for times in (-begin, end))
    moved = _distance(last_box, paths.boxes_at(everyone, paths.duration_s - STANDING_S))
    stands = (paths.duration_s >= STANDING_S) & (moved < 1)
    speed = _distance(last_box, paths.boxes_at(everyone, paths.duration_s - 1))
    links = [(0, 0)]
    for border in borders:
        earlier = np.flatnonzero(closes & (begin < border.time_s) & (end >= border.time_s - LONGEST_HIDDEN_S))
        # What stands through a shard's start is its background, and shows again only when it moves off.
        reach_s = border.unbroken_until_s if stands[earlier].any() else border.time_s + LONGEST_HIDDEN_S
        later = np.flatnonzero(opens & (begin >= border.time_s) & (begin <= reach_s))
        waited_s = begin[later] - border.time_s
        distance = _distance(last_box[earlier, None], first_box[later])
        gap_s = np.maximum(begin[later] - end[earlier, None], 0)
        fits = (distance < 1 + speed[earlier, None] * gap_s) & (waited_s <= LONGEST_HIDDEN_S)
        fits |= (distance < 1) & stands[earlier, None]
        cost = np.where(fits, distance + np.minimum(waited_s / LONGEST_HIDDEN_S, 1), 1e9)
        for row, column in zip(*linear_sum_assignment(cost), strict=True):
            if fits[row, column]:
                links.append((label[earlier[row]], label[later[column]]))
                closes[earlier[row]] = opens[later[column]] = False
    graph = coo_array((np.ones(len(links)), tuple(np.transpose(links))), (label.max() + 1,) * 2)
    return connected_components(graph, directed=False)[1][label]


def _is_extreme(label: np.ndarray, values: np.ndarray) -> np.ndarray:
    greatest = np.full(label.max() + 1, -np.inf)
    np.maximum.at(greatest, label, values)
    return values == greatest[label]


def _distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Between the centres of boxes, in their own sizes."""
    shift = (a[..., :2] + a[..., 2:] - b[..., :2] - b[..., 2:]) / 2
    return np.hypot(shift[..., 0], shift[..., 1]) / np.maximum(sizes_of(a), sizes_of(b))
