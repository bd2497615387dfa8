"""Makes events of odd tracks: the rare ones are anomalies, and the others recur."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from camsift.intervals import clusters
from camsift.judging.config import EventsConfig


@dataclass(frozen=True)
class OddTrack:
    id: str
    begin: float
    end: float
    """Of its odd stretch, in seconds on a clock that recordings share only if their times are known."""
    cue: str
    score: float
    per_day: float
    area: tuple[float, float, float, float]
    """The box around its odd stretch."""


@dataclass(frozen=True)
class Incident:
    kind: str
    tracks: list[OddTrack]
    """The one that describes it comes first."""

    @property
    def begin(self) -> float:
        return min(track.begin for track in self.tracks)

    @property
    def end(self) -> float:
        return max(track.end for track in self.tracks)


def incidents_of(tracks: Sequence[OddTrack], config: EventsConfig) -> list[Incident]:
    """Tracks that are odd at one time are one incident, if they are odd in one way or in one place."""
    incidents = []
    odd = (track for track in tracks if track.score >= config.alarm)
    for together in clusters(odd, lambda track: (track.begin, track.end), config.join_s):
        labels = _related(together, config.join_s)
        for label in np.unique(labels):
            members = [together[index] for index in np.flatnonzero(labels == label)]
            members.sort(key=lambda track: (track.per_day > config.most_per_day, -track.score))
            is_rare = members[0].per_day <= config.most_per_day
            incidents.append(Incident("anomaly" if is_rare else "recurring", members))
    return incidents


def rarity_in_words(per_day: float, precedents: int, extent: str) -> str:
    if per_day >= 1.5:
        return f"to be expected about {per_day:.0f} times a day, going by {extent}"
    if precedents:
        return f"something like it on {precedents:,} other occasion{'s' * (precedents > 1)} in {extent}"
    if per_day >= 0.1:
        rate = f"every {1 / per_day:.0f} days" if per_day < 0.67 else "once a day"
        return f"to be expected about {rate}, going by {extent}"
    return f"nothing like it in {extent}"


def _related(tracks: Sequence[OddTrack], join_s: float) -> np.ndarray:
    begin, end, cue, area = (
        np.array([getattr(own, name) for own in tracks]) for name in ("begin", "end", "cue", "area")
    )
    reaches = (begin[:, None] <= end + join_s), (area[:, None, :2] <= area[:, 2:]).all(2)
    same_time, same_place = (own & own.T for own in reaches)
    return connected_components(same_time & (same_place | (cue[:, None] == cue)), directed=False)[1]
