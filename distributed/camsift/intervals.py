"""Merges intervals of time."""

import math
from collections.abc import Callable, Iterable

type Interval = tuple[float, float]


def clusters[Item](
    items: Iterable[Item], interval_of: Callable[[Item], Interval], gap: float
) -> list[list[Item]]:
    """Groups the items whose intervals overlap or lie within `gap` of each other, in order of time."""
    groups: list[list[Item]] = []
    reached = -math.inf
    for item in sorted(items, key=interval_of):
        begin, end = interval_of(item)
        if begin - reached > gap:
            groups.append([])
        groups[-1].append(item)
        reached = max(reached, end)
    return groups


def merged(intervals: Iterable[Interval], gap: float) -> list[Interval]:
    """One interval for each cluster."""
    return [
        (group[0][0], max(end for _, end in group)) for group in clusters(intervals, lambda own: own, gap)
    ]
