"""Decides what may be cut into usual objects, and undoes the cuts that time does not bear out."""

import numpy as np

from camsift.vision.clusters import picture_starts
from camsift.vision.usual_size import UsualSize

THICKEST_GROUP = 2.05
"""Times the usual radius: two abreast. What is thicker is one solid thing, such as a van among people."""
FASTEST_GROUP = 1.3
"""Times a brisk usual speed. What is faster is one thing of another kind, such as a bicycle."""
UNEQUAL_AREAS = 1.5
"""Two people side by side differ by less."""
TOGETHER_SHARE = 0.9
"""Of a piece's sightings. Most people who walk together come apart more often than this allows."""


def are_of_the_usual_kind(clusters: np.ndarray, chain: np.ndarray, usual: UsualSize) -> np.ndarray:
    """For each cluster, by the mean of its chain. In any one picture, a grey van may be full of holes."""
    height = np.bincount(chain, usual.at(clusters["y1"])[:, 1])
    radius = np.bincount(chain, clusters["radius"])
    speed = np.bincount(chain, np.hypot(clusters["vx"], clusters["vy"]))
    is_slender = radius < THICKEST_GROUP * usual.radius * height
    return (is_slender & (speed < FASTEST_GROUP * usual.brisk_speed * height))[chain]


def hosts(sightings: np.ndarray, chain: np.ndarray, is_object: np.ndarray) -> np.ndarray:
    """For each chain, the object that it is never seen apart from, or itself. A van may pass for two cars."""
    count, host = np.bincount(chain), np.arange(len(is_object))
    rows = np.flatnonzero(is_object[chain])
    seen, pairs = sightings[rows], [np.zeros((0, 2), int)]
    for step in range(1, np.diff(picture_starts(seen["time_s"])).max(initial=0)):
        a = np.flatnonzero(seen["time_s"][step:] == seen["time_s"][:-step])
        a = a[_are_together(seen, a, a + step)]
        pairs.append(np.sort(np.column_stack([chain[rows[a]], chain[rows[a + step]]])))
    found, times = np.unique(np.concatenate(pairs), axis=0, return_counts=True)
    is_taken = np.zeros(len(host), bool)
    for pair in found[times >= TOGETHER_SHARE * count[found].min(1)]:
        piece, whole = sorted(pair, key=count.__getitem__)
        # No piece of a piece, or a whole traffic jam would become one object.
        if host[whole] == whole and not is_taken[piece]:
            host[piece], is_taken[pair] = whole, True
    return host


def _are_together(seen: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Cut apart and touching, or unequal and near: a bonnet may lie off its car by half its own length."""
    first, second = seen["extent"][a], seen["extent"][b]
    gap = np.abs(seen["centre"][a] - seen["centre"][b]) - (first + second) / 2
    is_cut = ~seen["is_alone"][a] & ~seen["is_alone"][b]
    is_unequal = np.abs(np.log(first.prod(1) / second.prod(1))) > np.log(UNEQUAL_AREAS)
    return (is_cut & (gap < 0).all(1)) | (is_unequal & (gap < np.minimum(first, second) / 2).all(1))
