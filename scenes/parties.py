"""People who walk alone or together."""

import numpy as np

from scenes.people import random_person
from scenes.scene import Actor
from scenes.tracks import Track
from scenes.vehicles import random_suitcase


def party(rng: np.random.Generator, track: Track) -> list[Actor]:
    """One to three people along a track, now and then with luggage."""
    size = rng.choice([1, 2, 3], p=[0.7, 0.22, 0.08])
    if size == 1:
        luggage = [Actor(random_suitcase(rng), towed(track))] if rng.random() < 0.08 else []
        return [Actor(random_person(rng), track), *luggage]
    places = [(0.0, 0.28), (rng.uniform(-0.2, 0.2), -0.28), (rng.uniform(0.6, 1.0), 0.0)]
    return [Actor(random_person(rng), track.shifted(delay_s).beside(left)) for delay_s, left in places[:size]]


def towed(owner: Track) -> Track:
    return owner.shifted(0.25).beside(0.36)
