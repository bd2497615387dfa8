"""What can go wrong on the plaza. Odd looks and sizes last a whole walk; the rest happen near or far."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from scenes.incidents import Incident, while_seen
from scenes.parties import towed
from scenes.people import WALKING_SPEED, random_person
from scenes.scene import Actor
from scenes.tracks import Track, about, random_sense, route, travel, within_sight
from scenes.vehicles import random_suitcase, random_van
from scenes.walkways import VIEW, Walkway, Walkways


def fast(rng: np.random.Generator, ways: Walkways) -> Incident:
    walk, middle = _walk_past_a_spot(rng, ways.two_way, random_sense(rng))
    start, end = _time_in_view(walk, middle - 4.5, middle + 4.5)
    saved_s = (end - start) * (1 - 1 / rng.uniform(2.5, 3.2))
    run = Track(walk.times - np.interp(walk.times, [start, end], [0, saved_s]), walk.points)
    return Incident(start, end - saved_s, [Actor(random_person(rng), run)])


def wrong_way(rng: np.random.Generator, ways: Walkways) -> Incident:
    """Someone turns round, walks back against the flow, and turns again."""
    walk, middle = _walk_past_a_spot(rng, ways.one_way, ways.one_way_sense)
    back_to, turn = _time_in_view(walk, middle - 3, middle + 3)
    stretch, length = walk.since(back_to).until(turn), turn - back_to
    back = Track(2 * turn - stretch.times[::-1], stretch.points[::-1])
    track = walk.until(turn).then(back).then(walk.since(back_to).shifted(2 * length))
    return Incident(turn, turn + length, [Actor(random_person(rng), track)])


def wrong_place(rng: np.random.Generator, ways: Walkways) -> Incident:
    """A short cut over the lawn, from one path to the other."""
    sense, start = ways.one_way_sense, rng.uniform(0.2, 0.65)
    first, second = (
        [way.near + share * (way.far - way.near) for share in shares[::sense]]
        for way, shares in (
            (ways.two_way, (-0.4, start, 1.7)),
            (ways.one_way, (-0.4, start + 0.1 * sense, 1.7)),
        )
    )
    points = within_sight(VIEW, route([*first[:2], *second[1:]]))
    walker = Actor(random_person(rng), travel(rng, points, about(rng, WALKING_SPEED)))
    return while_seen(VIEW, walker, lambda points: ways.outside_m(points) > 0.2)


def loiter(rng: np.random.Generator, ways: Walkways) -> Incident:
    walk, stop = _walk_past_a_spot(rng, ways.two_way, random_sense(rng))
    stay_s = rng.uniform(18, 24)
    times = np.arange(stop + 2, stop + stay_s - 1, 1.5)
    # Each place is held for a while before a shuffle to the next.
    shuffles = np.repeat(rng.normal(0, 0.13, (len(times), 2)) @ [1, 1j], 2)[: len(times)]
    track = (
        walk.until(stop).then(Track(times, walk.at(stop) + shuffles)).then(walk.since(stop).shifted(stay_s))
    )
    return Incident(stop, stop + stay_s, [Actor(random_person(rng), track)])


def left_object(rng: np.random.Generator, ways: Walkways) -> Incident:
    """A suitcase stays behind until someone else takes it along."""
    walk, drop = _walk_past_a_spot(rng, ways.two_way, random_sense(rng))
    stay_s = rng.uniform(18, 24)
    track = towed(walk).until(drop).then(towed(walk).since(drop).shifted(stay_s))
    owners = [Actor(random_person(rng), walk), Actor(random_person(rng), walk.shifted(stay_s))]
    return Incident(drop, drop + stay_s, [Actor(random_suitcase(rng), track)], owners)


def large(rng: np.random.Generator, ways: Walkways) -> Incident:
    """A van at walking pace."""
    track = ways.two_way.walk(rng, random_sense(rng), room_m=1.4)
    return while_seen(VIEW, Actor(random_van(rng), track))


def odd_look(rng: np.random.Generator, ways: Walkways) -> Incident:
    person = replace(random_person(rng), in_costume=True)
    return while_seen(VIEW, Actor(person, ways.two_way.walk(rng, random_sense(rng))))


def scatter(rng: np.random.Generator, ways: Walkways) -> Incident:
    """People who happen to pass each other all run off in different directions."""
    share, runners = rng.uniform(0.25, 0.7), []
    for angle in rng.uniform(0, 2 * np.pi) + np.linspace(0, 2 * np.pi, 7, endpoint=False):
        walk = ways.two_way.walk(rng, random_sense(rng))
        alarm = _time_passing(walk, ways.two_way, share + rng.uniform(-0.12, 0.12))
        away = within_sight(VIEW, route(walk.at(alarm) + np.array([0, 40]) * np.exp(1j * angle)))
        track = walk.until(alarm).shifted(-alarm).then(travel(rng, away, about(rng, 3.8)))
        runners.append(Actor(random_person(rng), track))
    return Incident(0.0, max(while_seen(VIEW, runner).end_s for runner in runners), runners)


INCIDENTS: dict[str, Callable[[np.random.Generator, Walkways], Incident]] = {
    act.__name__: act for act in (fast, wrong_way, wrong_place, loiter, left_object, large, odd_look, scatter)
}


def _walk_past_a_spot(rng: np.random.Generator, way: Walkway, sense: int) -> tuple[Track, float]:
    walk = way.walk(rng, sense)
    return walk, _time_passing(walk, way, rng.choice([0.22, 0.68]) + rng.uniform(-0.05, 0.05))


def _time_passing(walk: Track, way: Walkway, share: float) -> float:
    return float(walk.times[np.abs(walk.points - way.near - share * (way.far - way.near)).argmin()])


def _time_in_view(walk: Track, start_s: float, end_s: float) -> tuple[float, float]:
    seen = walk.times[VIEW.shows(walk.points, height=0.85)]
    return max(start_s, float(seen[0])), min(end_s, float(seen[-1]))
