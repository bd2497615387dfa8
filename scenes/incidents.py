"""Anomalies acted out on their own clock, and their placing in a scene's time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from scenes.scene import Actor, Planted
from scenes.traffic import Traffic
from scenes.view import Points, View, in_picture

LEAST_GAP_S = 2.0


@dataclass(frozen=True)
class Incident:
    start_s: float
    end_s: float
    culprits: Sequence[Actor]
    bystanders: Sequence[Actor] = ()


def while_seen(view: View, actor: Actor, is_wrong: Callable[[Points], np.ndarray] = np.isfinite) -> Incident:
    """Lasts while the actor is somewhere wrong (anywhere, by default) and part of it is in the picture."""

    def is_seen(time_s: float) -> bool:
        polygons = actor.look.polygons(view, actor.track.pose(time_s))
        return any(in_picture(polygon.corners, margin=-1).any() for polygon in polygons)

    times = np.arange(actor.track.times[0], actor.track.times[-1], 0.02)
    wrong_times = times[is_wrong(actor.track.at(times))].tolist()
    return Incident(next(filter(is_seen, wrong_times)), next(filter(is_seen, wrong_times[::-1])), [actor])


def spread(
    rng: np.random.Generator,
    incidents: Sequence[tuple[str, Incident]],
    duration_s: float,
    traffic: Traffic,
) -> tuple[list[Actor], list[Planted]]:
    """Give each incident a slot of its own, and in it a moment with the fewest collisions."""
    lengths = [incident.end_s - incident.start_s for _, incident in incidents]
    needed_s = sum(lengths) + LEAST_GAP_S * len(lengths)
    if needed_s > duration_s:
        raise ValueError(f"These anomalies need {needed_s:.0f} s; plant fewer or make the scene longer")
    actors, anomalies, slot_start = [], [], 0.0
    for (kind, incident), length in zip(incidents, lengths, strict=True):
        slack = (duration_s - needed_s) / len(incidents)
        starts = slot_start + LEAST_GAP_S / 2 + slack * rng.uniform(0.15, 0.85, 24)
        options = [
            (start, _delayed(incident.culprits, start - incident.start_s)) for start in starts.tolist()
        ]
        start, culprits = min(options, key=lambda option: sum(map(traffic.collisions, option[1])))
        actors += [*culprits, *_delayed(incident.bystanders, start - incident.start_s)]
        anomalies.append(Planted(kind, start, start + length, culprits))
        slot_start += length + LEAST_GAP_S + slack
    return actors, anomalies


def _delayed(actors: Sequence[Actor], delay_s: float) -> tuple[Actor, ...]:
    return tuple(Actor(actor.look, actor.track.shifted(delay_s)) for actor in actors)
