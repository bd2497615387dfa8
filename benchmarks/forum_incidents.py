"""Plants incidents among a Forum day's real walkers, as extra rows for `forum_replay.replay`.

It shares nothing with the judge: each kind is set against what the real walkers do. Places are complex
numbers, x + iy in the Forum's pixels. A route is a list of (place, m/s on the way to it, seconds there).
"""

import numpy as np
import pandas as pd

FPS, METRE = 9, 1 / 0.0247
DOORS = (
    (118 + 446j, 140 + 385j),
    (267 + 453j, 265 + 390j),
    (605 + 449j, 585 + 385j),
    (633 + 25j, 575 + 70j),
    (470 + 4j, 480 + 65j),
    (303 + 7j, 275 + 65j),
)
"""Where real paths end, in order round the room, each with a place inside from which the floor is clear."""
OUT_OF_BOUNDS = (
    (490 + 385j, 480 + 440j, 535 + 442j, 430 + 440j),
    (385 + 80j, 380 + 22j, 435 + 15j, 335 + 20j),
    (135 + 330j, 60 + 365j, 65 + 430j, 20 + 335j),
)
"""Over the railing, the stairs' flank and the spiral's balustrade: a place before each, and three beyond."""
APART_S = 30
"""Kept free before and after each incident, so that no two are taken for one."""


def between(low, high, strength):
    return low + (high - low) * strength


def mid_floor(random):
    return complex(random.uniform(200, 480), random.uniform(160, 290))


def any_direction(random):
    return np.exp(2j * np.pi * random.random())


def opposite_doors(random, strength):
    """A day's strengths are spread evenly, so each incident of a kind gets a pair of its own."""
    pairs = len(DOORS) // 2
    return random.permutation(DOORS[int(strength * pairs) :: pairs])


def visit(random, legs, doors=None):
    """A route that walks in at a door, follows `legs`, and walks out."""
    entrance, way_out = random.choice(DOORS, 2) if doors is None else doors
    pace = random.uniform(1.2, 1.6)
    first, _, pause_s = legs[0]
    inward, outward = ([(place, pace, 0) for place in door] for door in (entrance, way_out[::-1]))
    return [*inward, (first, pace, pause_s), *legs[1:], *outward]


def running(random, strength):
    # Real people jog through at up to 3.3 m/s.
    entrance, way_out = opposite_doors(random, strength)
    return [[(place, between(4.8, 6.5, strength), 0) for place in (*entrance, *way_out[::-1])]]


def standing(random, strength):
    # The longest real stay away from the walls is under four minutes. Nobody keeps to one spot exactly.
    spot, shares = mid_floor(random), random.dirichlet(np.full(8, 2))
    pauses_s = shares * between(420, 780, strength)
    return [visit(random, [(spot + complex(*random.normal(0, 6, 2)), 0.4, pause_s) for pause_s in pauses_s])]


def circling(random, strength):
    # The longest real path is 40 m, and none goes round twice.
    centre, radius, pace = mid_floor(random), random.uniform(1.5, 2.4) * METRE, random.uniform(1, 1.5)
    angles = np.arange(0, 2 * np.pi * between(5, 10, strength), 0.3) * random.choice((-1, 1))
    radii = radius * (1 + 0.1 * drift(random, len(angles), 6))
    places = centre + radii * np.exp(1j * angles) * any_direction(random)
    return [visit(random, [(place, pace, 0) for place in places])]


def pacing(random, strength):
    centre, pace = mid_floor(random), random.uniform(0.9, 1.4)
    reach = random.uniform(1.8, 2.6) * METRE * any_direction(random)
    turns = [
        centre + (-1) ** turn * reach + complex(*random.normal(0, 8, 2))
        for turn in range(round(between(12, 24, strength)))
    ]
    return [visit(random, [(place, pace, random.uniform(0.2, 1.2)) for place in turns])]


def trespassing(random, strength):
    before, *inside = OUT_OF_BOUNDS[int(strength * len(OUT_OF_BOUNDS))]
    legs = [(place, random.uniform(0.5, 0.9), random.uniform(0.5, 2)) for place in (*inside, inside[0])]
    return [visit(random, [(before, 1, 1), *legs, (before, 0.6, 0)])]


def zigzagging(random, strength):
    doors = opposite_doors(random, strength)
    start, end = (inside for _, inside in doors)
    aside = 1j * (end - start) / abs(end - start) * between(1.2, 2, strength) * METRE * random.choice((-1, 1))
    pace, along = random.uniform(1.2, 1.8), np.linspace(start, end, random.integers(9, 12))[1:-1]
    corners = [place + (-1) ** i * aside * random.uniform(0.8, 1.1) for i, place in enumerate(along)]
    return [visit(random, [(place, pace, 0) for place in corners], doors)]


def scattering(random, strength):
    """A group comes in together, talks, and bolts for different doors at one moment."""
    centre, entrance = mid_floor(random), random.choice(DOORS)
    size, bolt_s, routes = round(between(5, 8, strength)), random.uniform(22, 30), []
    for member in range(size):
        door, inside = DOORS[member % len(DOORS)]
        spot = (
            centre + (inside - centre) / abs(inside - centre) * (0.9 + 0.7 * (member // len(DOORS))) * METRE
        )
        pace, flight = random.uniform(1.25, 1.4), random.uniform(3.5, 5)
        way_in = (entrance[0], entrance[1] + complex(*random.normal(0, 10, 2)), spot)
        delay_s = member * 0.9
        pause_s = bolt_s + random.uniform(0, 0.6) - delay_s - np.abs(np.diff(way_in)).sum() / METRE / pace
        arrival = [(place, pace, pause) for place, pause in zip(way_in, (delay_s, 0, pause_s), strict=True)]
        routes.append([*arrival, (inside, flight, 0), (door, flight, 0)])
    return routes


KINDS = {running: 3, standing: 3, circling: 3, pacing: 3, trespassing: 3, zigzagging: 3, scattering: 2}
"""How many of each a day gets. Each takes a strength from 0 to 1, and gives a route for each walker."""


def smooth(values, sigma):
    reach = int(3 * sigma)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    # Odd reflection keeps a walker's speed up to the door.
    return np.convolve(np.pad(values, reach, "reflect", reflect_type="odd"), kernel / kernel.sum(), "valid")


def drift(random, count, sigma):
    """Noise with a standard deviation of 1, which changes over about `sigma` samples."""
    reach = int(3 * sigma)
    return smooth(random.normal(size=count + 2 * reach), sigma)[reach:-reach] * (4 * np.pi * sigma**2) ** 0.25


def walk(random, route):
    """The frames, and the place in each. A pause at the route's first place is spent out of sight."""
    times, places = [route[0][2]], [route[0][0]]
    for place, speed, pause_s in route[1:]:
        arrival_s = times[-1] + abs(place - places[-1]) / METRE / speed
        times += [arrival_s, arrival_s + pause_s]
        places += [place, place]
    frames = np.arange(round(times[0] * FPS), round(times[-1] * FPS) + 1)
    # An uneven pace, turns that take time, and as much sway and jitter as the real paths have.
    clock = frames / FPS + 0.1 * drift(random, len(frames), FPS)
    path = smooth(np.interp(clock, times, places), 2.5)
    for pixels, sigma in ((2.5, FPS), (0.3, 1.2)):
        path += pixels * (drift(random, len(frames), sigma) + 1j * drift(random, len(frames), sigma))
    return frames, path


def first_frame(random, low, high, length, busy):
    """Where between two frames an incident begins: half of the time, so that it meets a real walker."""
    low, high = low + APART_S * FPS, high - APART_S * FPS - length
    meetings = busy - length // 2
    meetings = meetings[(low <= meetings) & (meetings < high)]
    return int(
        random.choice(meetings) if len(meetings) and random.random() < 0.5 else random.integers(low, high)
    )


def plant(people, seed):
    """The extra rows (person, frame, x, y, area), and the truth.

    Each incident has `kind`, `start` and `end` as frames, and `paths`: [frame, x, y] rows for each walker.
    Planted walkers are numbered after the real ones.
    """
    random = np.random.default_rng(seed)
    plans = [(kind, (i + random.random()) / count) for kind, count in KINDS.items() for i in range(count)]
    busy, areas = people.frame.unique(), people.groupby("person").area.first().to_numpy()
    borders = np.linspace(busy.min(), busy.max(), len(plans) + 1).astype(int)
    walkers, truth = [], []
    for plan, low, high in zip(random.permutation(len(plans)), borders[:-1], borders[1:], strict=True):
        kind, strength = plans[plan]
        walks = [walk(random, route) for route in kind(random, strength)]
        length = int(max(frames[-1] for frames, _ in walks))
        start, paths = first_frame(random, low, high, length, busy), []
        for frames, path in walks:
            rows = pd.DataFrame({"frame": start + frames, "x": path.real, "y": path.imag})
            paths.append(rows.to_numpy().tolist())
            walkers.append(
                rows.assign(person=people.person.max() + 1 + len(walkers), area=random.choice(areas))
            )
        truth.append({"kind": kind.__name__, "start": start, "end": start + length, "paths": paths})
    return pd.concat(walkers, ignore_index=True)[["person", "frame", "x", "y", "area"]], truth
