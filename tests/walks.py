"""Tracks with known paths, for the code that judges them."""

import numpy as np

from camsift.judging.paths import Paths

PICTURE, SIDE = (640, 480), 20


def walk(*points, speed=40.0):
    """Rows of time, x and y through those points. A plain number among them is a stop of so many seconds."""
    rows = [(0.0, *points[0])]
    for point in points[1:]:
        time_s, *at = rows[-1]
        if np.isscalar(point):
            rows.append((time_s + point, *at))
        else:
            rows.append((time_s + np.hypot(*np.subtract(point, at)) / speed, *point))
    return np.array(rows)


def circle(x, y, radius, turns):
    return [(x + radius * np.cos(a), y + radius * np.sin(a)) for a in np.arange(0, 2 * np.pi * turns, 0.1)]


def paths_of(walks):
    rows, lengths = np.concatenate(walks), np.array([len(own) for own in walks])
    boxes = np.hstack([rows[:, 1:] - SIDE / 2, rows[:, 1:] + SIDE / 2])
    return Paths(np.cumsum(lengths) - lengths, rows[:, 0], boxes, np.tile(PICTURE, (len(walks), 1)))
