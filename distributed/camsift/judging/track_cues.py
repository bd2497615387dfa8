"""The cues that only a whole track shows. They need no pixels, so the judge measures them from paths."""

from functools import cache

import numpy as np
from scipy.ndimage import maximum_filter
from scipy.sparse import csr_array

from camsift.judging.constants import GRID, HEADINGS, USUAL_STEP_TRACKS
from camsift.judging.history import History
from camsift.judging.paths import ROUTE_STEPS
from camsift.judging.tracks import EVIDENCE, Tracks


def count_habits(tracks: Tracks) -> dict[str, np.ndarray]:
    """What `measure_track_cues` needs a day's history to hold."""
    track, kind, _ = tracks.route
    known = tracks.hour_of_day[tracks.hour_of_day >= 0]
    counts = {"busy_hours": _with_neighbours(np.bincount(known, minlength=24) > 0).astype(int)}
    taken = (
        csr_array((np.ones(len(track), bool), (track, kind)), (len(tracks), ROUTE_STEPS)) @ _nearby_steps()
    )
    for aim in np.unique(tracks.aim):
        counts[f"route/{aim}"] = taken[tracks.aim == aim].count_nonzero(axis=0)
    return counts


def measure_track_cues(tracks: Tracks, history: History) -> dict[str, np.ndarray]:
    """`history` includes these tracks' own day."""
    duration_s, turning = tracks.paths.duration_s, tracks.paths.turning()
    busy_days = history.counts["busy_hours"]
    other_days = np.maximum(busy_days[tracks.hour_of_day] - 1, 0)
    hour = np.where(tracks.hour_of_day >= 0, np.log(max(busy_days.max(), 1) / (other_days + 1)), np.nan)
    return {
        "stay": _stay(tracks),
        "time_in_view": _whole(np.log1p(duration_s), duration_s, duration_s),
        "turning": _whole(np.log1p(turning), turning, duration_s),
        "route": _route(tracks, history),
        "hour": _whole(hour, tracks.hour_of_day, duration_s),
    }


def _whole(value: np.ndarray, measure: np.ndarray, duration_s: np.ndarray) -> np.ndarray:
    evidence = np.zeros(len(value), EVIDENCE)
    evidence["value"], evidence["measure"] = value, measure
    evidence["peak_s"], evidence["last_s"] = duration_s / 2, duration_s
    return evidence


def _stay(tracks: Tracks) -> np.ndarray:
    """The longest that a track kept to one spot, or the stop that a detector saw there, if that is longer."""
    track, begin_s, _ = tracks.paths.legs
    has_next = np.diff(track, append=-1) == 0
    end_s = np.where(has_next, np.roll(begin_s, -1), tracks.paths.duration_s[track])
    legs = np.zeros(len(track), EVIDENCE)
    legs["measure"], legs["first_s"], legs["last_s"] = end_s - begin_s, begin_s, end_s
    legs["peak_s"] = (begin_s + end_s) / 2
    longest, order = np.zeros(len(tracks), EVIDENCE), np.argsort(legs["measure"], kind="stable")
    longest[track[order]] = legs[order]
    if (seen := tracks.evidence.get("stay")) is not None:
        longest = np.where(seen["measure"] > longest["measure"], seen, longest)
    longest["value"] = np.log1p(longest["measure"])
    return longest


def _route(tracks: Tracks, history: History) -> np.ndarray:
    """Adds up how much rarer than the usual step each of a track's steps is."""
    (track, kind, time_s), surprise = tracks.route, np.zeros(len(tracks.route[0]))
    for aim in np.unique(tracks.aim):
        counts, own = history.counts[f"route/{aim}"], (tracks.aim == aim)[track]
        usual = (counts**2).sum() / max(counts.sum(), 1)
        # Each count includes the track itself.
        surprise[own] = np.log(np.maximum(usual / USUAL_STEP_TRACKS / np.maximum(counts[kind[own]], 1), 1))
    total = np.bincount(track, surprise, len(tracks))
    evidence = _whole(np.log1p(total), total, tracks.paths.duration_s)
    order = np.argsort(surprise, kind="stable")
    evidence["peak_s"][track[order]] = time_s[order]
    return evidence


@cache
def _nearby_steps() -> csr_array:
    """Pairs each kind of step with itself, and with those one cell or one heading away."""
    shape, kinds = (*GRID, HEADINGS), np.arange(ROUTE_STEPS)
    cells = np.array(np.unravel_index(kinds, shape))[:, None] + np.indices((3, 3, 3)).reshape(3, -1, 1) - 1
    nearby = np.ravel_multi_index(tuple(cells), shape, ("clip", "clip", "wrap"))
    return csr_array((np.ones(nearby.size, bool), (np.tile(kinds, len(nearby)), nearby.ravel())))


def _with_neighbours(hours: np.ndarray) -> np.ndarray:
    return maximum_filter(hours, 3, mode="wrap")
