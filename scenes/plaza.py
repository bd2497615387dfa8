"""Pedestrians on a two-way path and a one-way path, beside a lawn that nobody walks on."""

from collections.abc import Sequence

import numpy as np

from scenes.ground import Ground, layout_rng
from scenes.incidents import spread
from scenes.parties import party
from scenes.plaza_incidents import INCIDENTS
from scenes.scene import Scene
from scenes.tracks import arrivals
from scenes.traffic import Traffic
from scenes.walkways import VIEW, Walkways, random_walkways

KINDS = tuple(INCIDENTS)


def plaza(seed: int, duration_s: float, anomalies: Sequence[str] = (), layout: int = 0) -> Scene:
    """`layout` decides the place and `seed` what happens in it. `anomalies` are `KINDS`, in order of time."""
    if unknown := set(anomalies) - set(KINDS):
        raise ValueError(f"Cannot plant {', '.join(sorted(unknown))}; choose from {', '.join(KINDS)}")
    place_rng = layout_rng(layout)
    traffic_rng, incident_rng = np.random.default_rng(seed).spawn(2)
    ways = random_walkways(place_rng)
    walkers = [
        actor
        for way, sense in ((ways.two_way, 1), (ways.two_way, -1), (ways.one_way, ways.one_way_sense))
        for start_s in arrivals(traffic_rng, duration_s, mean_gap_s=9 if way is ways.two_way else 7)
        for actor in party(traffic_rng, way.walk(traffic_rng, sense, start_s))
    ]
    incidents = [(kind, INCIDENTS[kind](incident_rng, ways)) for kind in anomalies]
    involved, planted = spread(incident_rng, incidents, duration_s, Traffic(walkers))
    return Scene(seed, duration_s, VIEW, _background(place_rng, ways), walkers + involved, planted)


def _background(rng: np.random.Generator, ways: Walkways) -> np.ndarray:
    ground = Ground(VIEW, rng)
    ground.pave(ways.two_way.outside_m(ground.points), ways.two_way.direction, slab_m=0.8)
    ground.pave(ways.one_way.outside_m(ground.points), ways.one_way.direction, slab_m=0.45)
    local = ways.one_way.local(ground.points)
    chevrons = np.abs((ways.one_way_sense * local.real + np.abs(local.imag)) % 5 - 2.5) - 0.14
    ground.paint(np.maximum(chevrons, np.abs(local.imag) - 0.45), (222, 226, 228))

    def clearance_m(points: np.ndarray) -> np.ndarray:
        between = ways.two_way.local(points).imag * ways.one_way.local(points).imag < 0
        return np.where(between, 0, ways.outside_m(points))

    return ground.planted(clearance_m, attempts=70)
