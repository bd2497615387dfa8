"""Finds stops by their spot and not by track, since passers-by take over the track of what stands still."""

import numpy as np

from camsift.judging.movers import Movers
from camsift.vision.tracking import ARRIVAL_PX

STOPPED_SPEED = 0.35
LEAST_STOP_S = 2.0
LEAST_STILL_SHARE = 0.5
LONG_STOP_S, LEAST_STILL_SHARE_IF_LONG = 15.0, 0.2
"""Far from the camera, passers-by hide someone who stands for much of the time."""


def stays_of(movers: Movers, speed: np.ndarray) -> np.ndarray:
    """The whole length, in seconds, of the stop that each part makes or hides.

    `speed` is a multiple of the usual. A stop is as odd at its start as it turns out to be.
    """
    objects, time_s = movers.objects, movers.time_s
    dwell_s = objects["dwell_s"]
    is_still = speed < STOPPED_SPEED
    stopped = np.flatnonzero((objects["travel"] >= ARRIVAL_PX) & is_still & (dwell_s > LEAST_STOP_S))
    stay_s = np.zeros(len(movers), np.float32)
    for end in stopped[np.argsort(-dwell_s[stopped], kind="stable")]:
        if stay_s[end]:
            continue
        during = slice(*np.searchsorted(time_s, [time_s[end] - dwell_s[end], time_s[end] + 0.5]))
        then, x, y, margin = objects[during], *(objects[name][end] for name in ("x", "y", "radius"))
        there = (then["x0"] - margin < x) & (x < then["x1"] + margin) & (then["y0"] < y) & (y < then["y1"])
        # A stream of people keeps a spot covered too, but seldom stands.
        least = LEAST_STILL_SHARE if dwell_s[end] < LONG_STOP_S else LEAST_STILL_SHARE_IF_LONG
        if is_still[during][there].mean() < least:
            continue
        stay_s[during] = np.maximum(stay_s[during], there * dwell_s[end])
    return stay_s
