"""Sums up where a chain of sightings ends or begins, and prices a link from an end to a beginning."""

import numpy as np
from numba import njit

from camsift.vision.sightings import COLOURS

END = np.dtype(
    [(name, np.float64) for name in ("time_s", "seen_s", "scale", "doubt", "looks")]
    + [(name, np.float64, 2) for name in ("centre", "velocity", "log_extent")]
    + [("colour", np.float64, COLOURS)]
)
"""`scale` is its size, the root of its box's area. `doubt` is the velocity's variance in sizes a second,
and `looks` the weight behind `colour`."""

MOTION_S, COLOUR_S = 0.6, 3.0
"""How far from an end its motion and its colour are averaged: a step, and a turn of the body."""
JITTER = 0.2
"""Sizes by which a sighting's centre is off."""
FLOW_ERROR = 0.7
"""Sizes a second by which flow is off."""
LEAP = 1.2
"""Sizes a picture that an object moves, typically, when flow loses it."""
WANDER = 0.5
"""Sizes a second by which an unseen object strays from its course."""
EXTENT_SPREAD = 0.25
"""Of the logarithm of one object's width or height."""
COLOUR_SPREAD = 8.0
"""Levels by which one object's mean colour varies."""
NOISY_LOOKS = 3.0
"""With so few sightings, noise adds as much again to that."""
GROUP_WEIGHT = 0.2
"""Of a sighting in a group, whose colours are partly its neighbours'."""
EXIT_COST = 4.0
"""For a second outside the picture. Who comes in next is seldom who just went out."""
GREATEST_COST = 8.0
"""Costs are negative log likelihoods. Above this, a new object is the likelier."""


@njit(cache=True)
def ends_of(sightings: np.ndarray, chain: np.ndarray, side: int, step_s: float) -> np.ndarray:
    """An `END` for each chain: its last if `side` is 1, and its first if -1."""
    ends, motion_s = np.zeros(chain.max() + 1, END), max(MOTION_S, step_s)
    for row in np.arange(len(chain))[::side]:
        ends[chain[row]].time_s = sightings[row].time_s
    # Weighted sums of 1, t, t^2 and the flow's error; and for each axis of place, t * place and flow.
    sums, moments = np.zeros((len(ends), 4)), np.zeros((len(ends), 2, 3))
    for row, seen in enumerate(sightings):
        own = chain[row]
        end = ends[own]
        t = seen.time_s - end.time_s
        look = (1.0 if seen.is_alone else GROUP_WEIGHT) / (1 + (t / COLOUR_S) ** 2)
        end.seen_s += step_s
        end.looks += look
        for at in range(COLOURS):
            end.colour[at] += look * seen.colour[at]
        if abs(t) > 3 * motion_s:
            continue
        weight = np.exp(-abs(t) / motion_s)
        sums[own, 0] += weight
        sums[own, 1] += weight * t
        sums[own, 2] += weight * t * t
        sums[own, 3] += weight * (FLOW_ERROR + seen.lost**2 * LEAP / step_s)
        for axis in range(2):
            end.log_extent[axis] += weight * np.log(seen.extent[axis])
            moments[own, axis, 0] += weight * seen.centre[axis]
            moments[own, axis, 1] += weight * t * seen.centre[axis]
            moments[own, axis, 2] += weight * seen.velocity[axis]
    for own, end in enumerate(ends):
        _fit_line(end, sums[own], moments[own])
        for at in range(COLOURS):
            end.colour[at] /= end.looks
    return ends


@njit(cache=True, inline="always")
def _fit_line(end: np.record, sums: np.ndarray, moments: np.ndarray) -> None:
    """Least squares with flow as the prior of its slope, so that even one sighting has a velocity."""
    total, mean_t = sums[0], sums[1] / sums[0]
    prior = (JITTER * total / sums[3]) ** 2
    precision = sums[2] - sums[1] * mean_t + prior
    for axis in range(2):
        place, timed, flow = moments[axis, 0], moments[axis, 1], moments[axis, 2]
        end.velocity[axis] = (timed - mean_t * place + prior * flow / total) / precision
        end.centre[axis] = place / total - end.velocity[axis] * mean_t
        end.log_extent[axis] /= total
    end.scale, end.doubt = np.exp((end.log_extent[0] + end.log_extent[1]) / 2), JITTER**2 / precision


@njit(cache=True, fastmath=True, inline="always")
def link_cost(last: np.record, first: np.record, step_s: float, size: tuple[int, int]) -> float:
    """How unlikely it is that one object ended one chain and began the other."""
    gap_s, scale, cost = first.time_s - last.time_s, max(last.scale, first.scale), 0.0
    for end, onward_s in ((last, min(gap_s, 1)), (first, -min(gap_s, 1))):
        dx = (first.centre[0] - last.centre[0] - end.velocity[0] * gap_s) / scale
        dy = (first.centre[1] - last.centre[1] - end.velocity[1] * gap_s) / scale
        variance = JITTER**2 + (end.doubt + WANDER**2) * gap_s**2
        cost += (dx * dx + dy * dy) / (4 * variance)
        if cost > 2 * GREATEST_COST:
            return cost
        x, y = end.centre[0] + end.velocity[0] * onward_s, end.centre[1] + end.velocity[1] * onward_s
        is_outside = not (0 <= x <= size[0] and 0 <= y <= size[1])
        cost += np.log(variance / JITTER**2) / 2 + is_outside * EXIT_COST * min(gap_s - step_s, 1)
    # Student's t for looks, since an occlusion changes them by any amount.
    for axis in range(2):
        cost += np.log1p(((first.log_extent[axis] - last.log_extent[axis]) / EXTENT_SPREAD) ** 2 / 2)
    change, noise = 0.0, 1 + NOISY_LOOKS / min(first.looks, last.looks)
    for at in range(COLOURS):
        change += ((first.colour[at] - last.colour[at]) / COLOUR_SPREAD) ** 2 / COLOURS
    return cost + 3 * np.log1p(change / noise / 2) + np.log(noise) / 2
