"""Links a timeline's parts into one track for each whole object. It looks ahead, and needs no pixels.

parts -> clusters (what lies together) -> sightings (an object in a picture) -> chains -> tracks
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from camsift.vision.association import associate, sure_chains
from camsift.vision.clusters import find_clusters, picture_starts
from camsift.vision.kinds import are_of_the_usual_kind, hosts
from camsift.vision.paths import Paths
from camsift.vision.screening import are_objects
from camsift.vision.sightings import find_sightings
from camsift.vision.usual_size import UsualSize

__all__ = ["BOX", "NO_TRACK", "Linked", "UsualSize", "link"]

NO_TRACK = -1
CORNERS = ("x0", "y0", "x1", "y1")
BOX = np.dtype([("track", np.int32), ("time_s", np.float64)] + [(name, np.float32) for name in CORNERS])
CENTRE_REACH_S, EXTENT_REACH_S = 0.8, 2.0
"""Boxes are smoothed this far each way: the centre over a stride, the size over a passing occlusion."""
LONGEST_STEP_S = 1.0
"""Between pictures: that of the lowest `rate_fps`."""


@dataclass(frozen=True)
class Linked:
    track: np.ndarray
    """(N,) each part's track, counted from 0, or `NO_TRACK`."""
    boxes: np.ndarray
    """`BOX` rows in analysis pixels, by track and then time. A hidden object has none."""

    @property
    def count(self) -> int:
        """Of tracks. One that always shares a part with its neighbour has boxes, but no part of its own."""
        return int(self.boxes["track"].max(initial=NO_TRACK)) + 1


def link(parts: np.ndarray, time_s: np.ndarray, usual_size: UsualSize, size: tuple[int, int]) -> Linked:
    """Tracks of `OBJECT` rows in time order, with each one's time, in pictures of (width, height).

    No track crosses a jump in time of more than `association.LONGEST_GAP_S` and two pictures.
    """
    time_s = np.asarray(time_s, np.float64)
    steps_s = np.diff(np.unique(time_s))
    if not len(steps_s):
        return Linked(np.full(len(parts), NO_TRACK), np.zeros(0, BOX))
    # Pictures without parts are unknown here, so where parts are sparse most steps seem too long.
    step_s = min(round(float(np.quantile(steps_s, 0.25)), 6), LONGEST_STEP_S)
    size = int(size[0]), int(size[1])
    clusters, cluster = find_clusters(parts, time_s, usual_size.at(parts["y1"]))
    uncut, _ = find_sightings(parts, clusters, cluster, usual_size, np.zeros(len(clusters), bool))
    may_be_group = are_of_the_usual_kind(clusters, sure_chains(uncut, step_s, size), usual_size)
    sightings, sighting = find_sightings(parts, clusters, cluster, usual_size, may_be_group)

    chain = associate(sightings, step_s, size)
    paths = Paths.of(sightings, chain)
    # Over two pictures each way at the least, or at a low rate anything would seem steady.
    centre = paths.smoothed(paths.rows["centre"], max(CENTRE_REACH_S, 2.5 * step_s))
    is_object = are_objects(paths, centre, step_s)
    host = hosts(sightings, chain, is_object)
    number = np.full(len(host), NO_TRACK)
    number[is_object] = np.unique(host[is_object], return_inverse=True)[1]
    track = number[chain]

    boxes = _boxes(Paths.of(sightings[track != NO_TRACK], track[track != NO_TRACK]).fused(), size)
    track = track[sighting]
    _adopt(track, np.column_stack([parts["x"], parts["y"]]), time_s, picture_starts(time_s), boxes)
    return Linked(track, boxes)


def _boxes(paths: Paths, size: tuple[int, int]) -> np.ndarray:
    centre = paths.smoothed(paths.rows["centre"], CENTRE_REACH_S)
    extent = np.exp(paths.smoothed(np.log(paths.rows["extent"]), EXTENT_REACH_S))
    corners = np.hstack([centre - extent / 2, centre + extent / 2]).clip(0, np.tile(size, 2))
    boxes = np.zeros(len(centre), BOX)
    boxes["track"], boxes["time_s"] = paths.chain, paths.rows["time_s"]
    for name, column in zip(CORNERS, corners.T, strict=True):
        boxes[name] = column
    return boxes


@njit(cache=True)
def _adopt(
    track: np.ndarray, centroids: np.ndarray, time_s: np.ndarray, starts: np.ndarray, boxes: np.ndarray
) -> None:
    """Gives each stray part to the track in whose box it lies most centrally, be that box in a gap."""
    picture_s, nearest, is_stray = time_s[starts[:-1]], np.ones(len(track)), track == NO_TRACK
    for row in range(len(boxes)):
        a = boxes[row]
        b = boxes[row + 1] if row + 1 < len(boxes) and boxes[row + 1].track == a.track else a
        first = np.searchsorted(picture_s, a.time_s)
        for part in range(starts[first], starts[max(np.searchsorted(picture_s, b.time_s), first + 1)]):
            if not is_stray[part]:
                continue
            share = (time_s[part] - a.time_s) / max(b.time_s - a.time_s, 1e-9)
            x0, x1 = a.x0 + share * (b.x0 - a.x0), a.x1 + share * (b.x1 - a.x1)
            y0, y1 = a.y0 + share * (b.y0 - a.y0), a.y1 + share * (b.y1 - a.y1)
            off = max(
                abs(2 * centroids[part, 0] - x0 - x1) / max(x1 - x0, 1),
                abs(2 * centroids[part, 1] - y0 - y1) / max(y1 - y0, 1),
            )
            if off < nearest[part]:
                nearest[part], track[part] = off, a.track
