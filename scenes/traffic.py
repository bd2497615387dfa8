"""Remembers who is where, so that vehicles need not drive through anyone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from scenes.scene import Actor
from scenes.vehicles import Vehicle

TICK_S, VEHICLE_RADIUS_M, PERSON_RADIUS_M = 0.2, 1.3, 0.35


class Traffic:
    def __init__(self, actors: Iterable[Actor]) -> None:
        self.actors: list[Actor] = []
        self._taken: defaultdict[int, list[tuple[complex, float]]] = defaultdict(list)
        for actor in actors:
            self.add(actor)

    def add(self, actor: Actor) -> None:
        self.actors.append(actor)
        for tick, centre, radius in self._discs(actor):
            self._taken[tick].append((centre, radius))

    def collisions(self, actor: Actor) -> int:
        """How often this actor would touch another. People brushing past each other do not count."""
        return sum(
            abs(centre - other) < radius + other_radius and VEHICLE_RADIUS_M in (radius, other_radius)
            for tick, centre, radius in self._discs(actor)
            for other, other_radius in self._taken[tick]
        )

    @staticmethod
    def _discs(actor: Actor) -> Iterator[tuple[int, complex, float]]:
        ticks = np.arange(int(actor.track.times[0] / TICK_S), int(actor.track.times[-1] / TICK_S))
        leads_s, radius = (
            ((-0.25, 0.25), VEHICLE_RADIUS_M)
            if isinstance(actor.look, Vehicle)
            else ((0.0,), PERSON_RADIUS_M)
        )
        for lead_s in leads_s:
            for tick, centre in zip(
                ticks.tolist(), actor.track.at(ticks * TICK_S + lead_s).tolist(), strict=True
            ):
                yield tick, centre, radius
