"""Chains sightings: the sure links first, then ever longer gaps, then a second look at changes of colour.

A chain is a number for each sighting. Chains count from 0 in order of beginning.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.ndimage import maximum_filter1d

from camsift.vision.ends import COLOUR_S, GREATEST_COST, GROUP_WEIGHT, NOISY_LOOKS, ends_of, link_cost
from camsift.vision.paths import Paths


class Round(NamedTuple):
    gap_s: float
    """How long an object may go unseen. Never longer than either chain was seen, or specks would link."""
    margin: float
    """By how much a link must beat its rivals. Close calls wait until the chains are longer."""
    least_seen_s: float = 0.0
    """Scraps take no part in long gaps, where they would steal links."""


LONGEST_GAP_S = 6.0
"""Someone who passes behind a van, or behind a group."""
SURE_ROUNDS = (Round(0, 2), Round(0.3, 2), Round(0.6, 2))
CLOSE_ROUNDS = (Round(1, 1), Round(1, 0))
LONG_ROUNDS = (Round(2, 1, 0.5), Round(4, 1, 0.5), Round(LONGEST_GAP_S, 0, 0.5), Round(LONGEST_GAP_S, 0, 0.5))
SUSPECT_CHANGE = 10.0
"""Levels of colour. A chain that changes more for good may have passed to another object."""


def associate(sightings: np.ndarray, step_s: float, size: tuple[int, int]) -> np.ndarray:
    """The chains of `SIGHTING` rows in time order, `step_s` apart, in pictures of (width, height)."""
    rounds = SURE_ROUNDS + CLOSE_ROUNDS + LONG_ROUNDS
    paths = Paths.of(sightings, _linked(sightings, np.arange(len(sightings)), rounds, step_s, size))
    # People who meet swap chains easily. Now that chains are long, colour tells who left as whom.
    return _mended(_linked(sightings, _cut_at_changes(paths, step_s), LONG_ROUNDS, step_s, size), paths)


def sure_chains(sightings: np.ndarray, step_s: float, size: tuple[int, int]) -> np.ndarray:
    """Short chains that end at any doubt."""
    return _linked(sightings, np.arange(len(sightings)), SURE_ROUNDS, step_s, size)


def _linked(
    sightings: np.ndarray, chain: np.ndarray, rounds: Sequence[Round], step_s: float, size: tuple[int, int]
) -> np.ndarray:
    for each in rounds:
        firsts, lasts = (ends_of(sightings, chain, side, step_s) for side in (-1, 1))
        gap_s, margin, least_s = map(float, each)
        chain = _joined(_best_links(lasts, firsts, gap_s, margin, least_s, step_s, size))[chain]
    return chain


@njit(cache=True)
def _best_links(
    lasts: np.ndarray,
    firsts: np.ndarray,
    gap_s: float,
    margin: float,
    least_seen_s: float,
    step_s: float,
    size: tuple[int, int],
) -> np.ndarray:
    """The chain that follows each chain, or -1. The two must be each other's best, by the margin."""
    following, preceding = np.full(len(lasts), -1), np.full(len(lasts), -1)
    onward, backward = np.full((len(lasts), 2), np.inf), np.full((len(lasts), 2), np.inf)
    begins_s = np.array([first.time_s for first in firsts])
    for a, last in enumerate(lasts):
        if last.seen_s < least_seen_s:
            continue
        for b in range(np.searchsorted(begins_s, last.time_s, side="right"), len(firsts)):
            unseen_s = begins_s[b] - last.time_s - 1.5 * step_s
            if unseen_s > min(gap_s, last.seen_s):
                break
            if firsts[b].seen_s >= max(unseen_s, least_seen_s):
                cost = link_cost(last, firsts[b], step_s, size)
                if _is_best(cost, onward, a):
                    following[a] = b
                if _is_best(cost, backward, b):
                    preceding[b] = a
    for a, b in enumerate(following):
        if preceding[b] != a or onward[a, 0] + margin > min(onward[a, 1], backward[b, 1], GREATEST_COST):
            following[a] = -1
    return following


@njit(cache=True, inline="always")
def _is_best(cost: float, lowest: np.ndarray, row: int) -> bool:
    """Also enters the cost among the row's two lowest."""
    best = lowest[row, 0]
    lowest[row, 0], lowest[row, 1] = min(cost, best), min(max(cost, best), lowest[row, 1])
    return cost < best


@njit(cache=True)
def _joined(following: np.ndarray) -> np.ndarray:
    """The new chain of each old one."""
    chain, count = np.full(len(following), -1), 0
    for piece, after in enumerate(following):
        if chain[piece] < 0:
            chain[piece], count = count, count + 1
        if after >= 0:
            chain[after] = chain[piece]
    return chain


def _cut_at_changes(paths: Paths, step_s: float) -> np.ndarray:
    weight = np.where(paths.rows["is_alone"], 1, GROUP_WEIGHT)[:, None]
    before, after = paths.sums_around(np.hstack([weight, weight * paths.rows["colour"]]), COLOUR_S)
    looks_before, looks_after = before[:, :1] + 1e-6, after[:, :1]
    squares = (before[:, 1:] / looks_before - after[:, 1:] / looks_after) ** 2
    change = np.sqrt((squares / (1 + NOISY_LOOKS / np.minimum(looks_before, looks_after))).mean(1))
    is_peak = change == maximum_filter1d(change, 2 * round(COLOUR_S / step_s / 2) + 1)
    begins = paths.begins | (is_peak & (change > SUSPECT_CHANGE))
    first_row = np.empty(len(begins), int)
    first_row[paths.order] = paths.order[begins][np.cumsum(begins) - 1]
    return np.unique(first_row, return_inverse=True)[1]


def _mended(chain: np.ndarray, former: Paths) -> np.ndarray:
    """Restores the former links whose two ends found nothing better. A car changes colour as it leaves."""
    rows = np.arange(len(chain))
    first, last = np.unique(chain, return_index=True)[1], np.zeros(chain.max() + 1, int)
    np.maximum.at(last, chain, rows)
    a, b = former.order[:-1], former.order[1:]
    is_open = ~former.begins[1:] & (last[chain[a]] == a) & (first[chain[b]] == b)
    following = np.full(len(last), -1)
    following[chain[a[is_open]]] = chain[b[is_open]]
    return _joined(following)[chain]
