"""Gives each track an oddness and a rate, by one rule for all cues."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from camsift.judging.constants import (
    AS_ODD,
    BULK_SHARES,
    CLEARLY_ODD,
    FEW_TRACKS,
    FIRST_DOUBT,
    HOLD,
    INCIDENTS_ALIKE,
    LOG_TAIL_REACH,
    MOST_INCIDENTS_SHARE,
    NEAR_SHARE,
    TAIL_FITS,
    TAIL_RANKS,
    TAIL_SHARES,
    TRACK_CUES,
)
from camsift.judging.history import PRECEDENT, Distribution, History
from camsift.judging.track_cues import count_habits, measure_track_cues
from camsift.judging.tracks import EVIDENCE, Tracks


@dataclass(frozen=True)
class Verdicts:
    """A row for each track, about the cue that speaks most against it."""

    cue: np.ndarray
    score: np.ndarray
    """0 is the bulk of the camera's tracks, and 1 is odd."""
    per_day: np.ndarray
    precedents: np.ndarray
    """In how many other hours something like it, and at least as odd, was seen."""
    evidence: np.ndarray


def summarise(tracks: Tracks, footage: Mapping[str, float], earlier: History) -> History:
    """A day's own history. `footage` has its `days`, `hours` and `seconds`."""
    day = History({name: np.array(amount) for name, amount in footage.items()} | count_habits(tracks))
    tracks = with_track_cues(tracks, History.total([earlier, day]))
    for cue, evidence in tracks.evidence.items():
        day.counts[f"values/{cue}"] = Distribution.of(evidence["value"]).histogram
    history = History.total([earlier, day])
    for cue, evidence in tracks.evidence.items():
        centre, level = _scale_of(cue, history)
        odd = np.flatnonzero(evidence["value"] >= centre + HOLD * (level - centre))
        odd = odd[np.argsort(-evidence["value"][odd], kind="stable")]
        found = np.zeros(len(odd), PRECEDENT)
        found["hour"], found["value"], found["spot"] = (
            tracks.hour[odd],
            evidence["value"][odd],
            tracks.spots(cue, odd),
        )
        cells = np.column_stack([found["hour"], found["spot"] // NEAR_SHARE])
        day.precedents[cue] = found[np.unique(cells, axis=0, return_index=True)[1]]
    return day


def with_track_cues(tracks: Tracks, history: History) -> Tracks:
    return replace(tracks, evidence=tracks.evidence | measure_track_cues(tracks, history))


def judge(tracks: Tracks, history: History, anywhere: Collection[str] = ()) -> Verdicts:
    """A track's rarest odd cue counts, or else its highest. `history` includes the tracks' own day.

    The cues in `anywhere` have precedents all over the picture, and the others only nearby.
    """
    cues, count = list(tracks.evidence), len(tracks)
    score, per_day, precedents = np.zeros((3, len(cues), count))
    for row, cue in enumerate(cues):
        value, (centre, level) = tracks.evidence[cue]["value"], _scale_of(cue, history)
        score[row] = np.nan_to_num((value - centre) / (level - centre), nan=-np.inf)
        odd = np.flatnonzero(score[row] >= HOLD)
        as_odd = centre + AS_ODD * (value[odd] - centre)
        reach = np.inf if cue in anywhere else NEAR_SHARE
        today, before = _hours_alike(history.precedents.get(cue), tracks, cue, odd, as_odd, reach)
        precedents[row, odd] = today + before
        # An incident is not its own precedent, so one hour of history tells nothing of rarity.
        expected = _expected_above(_distribution(cue, history), value) * (history.counts["hours"] > 1)
        forgiven = INCIDENTS_ALIKE * (score[row, odd] >= CLEARLY_ODD)
        expected[odd] = np.maximum(expected[odd], before + np.maximum(today - forgiven, 0))
        per_day[row] = expected / history.counts["days"]
    best = np.lexsort((-score, np.where(score >= 1, per_day.round(2), np.inf)), axis=0)[0]
    chosen = best, np.arange(count)
    evidence = np.array(list(tracks.evidence.values()), EVIDENCE)[chosen]
    return Verdicts(
        np.array(cues)[best],
        np.maximum(score[chosen], 0),
        per_day[chosen],
        precedents[chosen].astype(int),
        evidence,
    )


def _distribution(cue: str, history: History) -> Distribution:
    counts = history.counts.get(f"values/{cue}")
    return Distribution.of(np.zeros(0)) if counts is None else Distribution(counts)


def _scale_of(cue: str, history: History) -> tuple[float, float]:
    """The values that score 0 and 1. A detector's cues come scaled by the sample that it learned from."""
    spread = _distribution(cue, history)
    doubt = 1 + FIRST_DOUBT * FEW_TRACKS / (FEW_TRACKS + spread.count)
    if cue not in TRACK_CUES:
        return 0.0, doubt
    centre, upper = (
        spread.value_at_rank(max(share * spread.count, INCIDENTS_ALIKE)) for share in BULK_SHARES
    )
    return centre, centre + doubt * max(TRACK_CUES[cue].least_level, LOG_TAIL_REACH * (upper - centre))


def _expected_above(spread: Distribution, values: np.ndarray) -> np.ndarray:
    """How many of the history's tracks should reach each value.

    The highest few may be the incidents, so an exponential tail through those below takes their place. Tracks
    beyond the tail's reach are then set aside, and it is fitted again: a bad day must not look normal.
    """
    if not spread.count:
        return np.zeros(len(values))
    ranks, beyond = np.minimum(TAIL_RANKS, np.multiply(TAIL_SHARES, spread.count)), 0.0
    most_beyond = min(ranks[0], MOST_INCIDENTS_SHARE * spread.count)
    for _ in range(TAIL_FITS):
        high, low = map(spread.value_at_rank, ranks + beyond)
        step = max(high - low, 1e-6) / np.log(ranks[1] / ranks[0])
        reach = high + step * np.log(max(ranks[0], 1))
        beyond = float(np.clip(spread.count_above(np.array(reach)) - 1, 0, most_beyond))
    tail = ranks[0] * np.exp(-np.maximum(values - high, 0) / step)
    return np.where(values <= high, spread.count_above(values), tail)


def _hours_alike(
    precedents: np.ndarray | None,
    tracks: Tracks,
    cue: str,
    chosen: np.ndarray,
    values: np.ndarray,
    reach: float,
) -> np.ndarray:
    """(2, N) the other hours, of its own day and of earlier ones, in which a cue was as high nearby."""
    counts = np.zeros((2, len(chosen)))
    if precedents is None:
        return counts
    ordered = precedents[np.argsort(-precedents["value"], kind="stable")]
    hours, hour = np.unique(ordered["hour"], return_inverse=True)
    (x, y), is_earlier = np.ascontiguousarray(ordered["spot"].T), ~np.isin(hours, tracks.hour)
    reaching = np.searchsorted(-ordered["value"], -values, "right")
    for index, (own_x, own_y) in enumerate(tracks.spots(cue, chosen).astype(np.float32)):
        high = slice(reaching[index])
        is_near = (x[high] - own_x) ** 2 + (y[high] - own_y) ** 2 <= reach**2
        is_alike = np.bincount(hour[high].compress(is_near), minlength=len(hours)) > 0
        is_alike &= hours != tracks.hour[chosen[index]]
        counts[:, index] = np.count_nonzero(is_alike & ~is_earlier), np.count_nonzero(is_alike & is_earlier)
    return counts
