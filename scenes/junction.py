"""A road junction whose anomalies differ from its normal traffic only in place."""

import numpy as np

from scenes.ground import Ground, layout_rng
from scenes.incidents import Incident, spread, while_seen
from scenes.parties import party
from scenes.people import WALKING_SPEED, random_person
from scenes.roads import ARM_M, PAVEMENT_M, VIEW, ZEBRA_HALF_WIDTH_M, Roads, random_roads, through
from scenes.scene import Actor, Scene
from scenes.tracks import Track, about, arrivals, random_sense, route, travel, within_sight
from scenes.traffic import Traffic
from scenes.vehicles import random_car

DRIVING_SPEED = 5.5
ASPHALT, ROAD_PAINT = (92, 88, 86), (214, 218, 220)


def junction(seed: int, duration_s: float, anomalies: int = 0, layout: int = 0) -> Scene:
    """`layout` decides the place and `seed` what happens in it. An anomaly lasts about 4 s."""
    place_rng = layout_rng(layout)
    rng, incident_rng = np.random.default_rng(seed).spawn(2)
    roads = random_roads(place_rng)
    traffic = Traffic(
        actor
        for start_s in arrivals(rng, duration_s, mean_gap_s=7)
        for actor in party(rng, _walk(rng, _footway(rng, roads), start_s))
    )
    for start_s in arrivals(rng, duration_s, mean_gap_s=2.2):
        car = _drive(rng, _lane(rng, roads), start_s)
        if not traffic.collisions(car):
            traffic.add(car)
    acts = [_pedestrian_in_road, _car_on_pavement][:: random_sense(incident_rng)]
    incidents = [acts[index % 2](incident_rng, roads) for index in range(anomalies)]
    culprits, planted = spread(incident_rng, incidents, duration_s, traffic)
    return Scene(seed, duration_s, VIEW, _background(place_rng, roads), traffic.actors + culprits, planted)


def _walk(rng: np.random.Generator, corners: list[complex], start_s: float = 0.0) -> Track:
    return travel(rng, within_sight(VIEW, route(corners)), about(rng, WALKING_SPEED), start_s)


def _drive(rng: np.random.Generator, corners: list[complex], start_s: float = 0.0) -> Actor:
    points = within_sight(VIEW, route(route(corners, rounding_m=4.5), rounding_m=2))
    return Actor(random_car(rng), travel(rng, points, about(rng, DRIVING_SPEED), start_s, sway_m=0.03))


def _from_kerb_m(rng: np.random.Generator) -> float:
    return rng.uniform(0.8, PAVEMENT_M - 0.8)


def _footway(rng: np.random.Generator, roads: Roads) -> list[complex]:
    if rng.random() < 0.55:
        return roads.pavement(roads.arms[rng.integers(len(roads.arms))], random_sense(rng), _from_kerb_m(rng))
    arm, zebra_m, halves = roads.main[0], roads.zebra_m + rng.uniform(-0.7, 0.7), []
    for side in (1, -1)[:: random_sense(rng)]:
        start, corner, end = roads.pavement(arm, side, _from_kerb_m(rng))
        approach = [start] if rng.random() < 0.5 else [end, corner]
        halves.append([*approach, arm.point(zebra_m, arm.local(start).imag)])
    return halves[0] + halves[1][::-1]


def _lane(rng: np.random.Generator, roads: Roads) -> list[complex]:
    arms = roads.main if rng.random() < 0.5 else roads.arms
    entry, onward = (arms[index] for index in rng.permutation(len(arms))[:2])
    drift = rng.uniform(-0.25, 0.25)
    return through(entry, entry.half_width / 2 + drift, onward, -onward.half_width / 2 - drift)


def _pedestrian_in_road(rng: np.random.Generator, roads: Roads) -> tuple[str, Incident]:
    """On the arm without the crossing, someone crosses over or walks a stretch in the lane."""
    arm, side, from_kerb_m = roads.main[1], random_sense(rng), _from_kerb_m(rng)
    start, corner, end = roads.pavement(arm, side, from_kerb_m)
    inner_m, left_m = max(arm.local(corner).real, 4.0) + rng.uniform(0.5, 1.5), arm.local(start).imag
    if rng.random() < 0.5:
        detour = [arm.point(ARM_M, -left_m), arm.point(inner_m + rng.uniform(0, 3), -left_m)]
    else:
        lane_m = side * (arm.half_width - rng.uniform(1.4, 2.2))
        steps = ((5.2, left_m), (4.0, lane_m), (1.0, lane_m))
        detour = [start, *(arm.point(inner_m + along_m, aside_m) for along_m, aside_m in steps)]
    corners = [*detour, arm.point(inner_m, left_m), corner, end][:: random_sense(rng)]
    walker = Actor(random_person(rng), _walk(rng, corners))
    return "pedestrian_in_road", while_seen(VIEW, walker, lambda points: roads.outside_m(points) < -0.1)


def _car_on_pavement(rng: np.random.Generator, roads: Roads) -> tuple[str, Incident]:
    """A car arrives on the pavement and joins its lane, or leaves its lane and drives off on the pavement."""
    arm, other = roads.main[:: random_sense(rng)]
    side = random_sense(rng)
    pavement_m, lane_m = side * (arm.half_width + PAVEMENT_M / 2), side * arm.half_width / 2
    mounted_m = rng.uniform(5.5, 7.0)
    corners = [
        arm.point(ARM_M, pavement_m),
        arm.point(mounted_m, pavement_m),
        arm.point(mounted_m - 6, lane_m),
    ]
    car = _drive(rng, [*corners, other.point(ARM_M, -lane_m)][::side])
    # With its middle this near the kerb, a car has two wheels well over it.
    return "car_on_pavement", while_seen(VIEW, car, lambda points: roads.outside_m(points) > -0.4)


def _background(rng: np.random.Generator, roads: Roads) -> np.ndarray:
    ground = Ground(VIEW, rng)
    outside_m = roads.outside_m(ground.points)
    ground.pave(outside_m - PAVEMENT_M, roads.main[0].direction, slab_m=0.9)
    ground.paint(outside_m - 0.2, (196, 200, 202))
    ground.paint(outside_m, ASPHALT, 1 - 0.2 * np.exp(3 * np.minimum(outside_m, 0)))
    markings = []
    for arm in roads.arms:
        local = arm.local(ground.points)
        first_m = roads.zebra_m + 2.5 if arm is roads.main[0] else 5.5
        dashes = np.abs((local.real - first_m) % 4 - 1) - 1
        markings.append(np.maximum(np.maximum(dashes, first_m - local.real), np.abs(local.imag) - 0.07))
    zebra = roads.main[0].local(ground.points) - roads.zebra_m
    stripes = np.maximum(np.abs(zebra.imag % 1 - 0.5) - 0.25, outside_m + 0.25)
    markings.append(np.maximum(stripes, np.abs(zebra.real) - ZEBRA_HALF_WIDTH_M))
    ground.paint(np.min(markings, axis=0), ROAD_PAINT)
    return ground.planted(lambda points: roads.outside_m(points) - PAVEMENT_M, attempts=130)
