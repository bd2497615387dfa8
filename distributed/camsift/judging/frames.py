"""Gives each frame the score of its oddest object, smoothed over time."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from camsift.judging.constants import ALARM_S, FLOOR, STEADY_S


def frame_scores(score: np.ndarray, frame: np.ndarray, time_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's smoothed score, and its leading object or -1. `frame` is each object's index in `time_s`.

    An empty frame scores 0, and any object scores above that.
    """
    leader = np.full(len(time_s), -1)
    order = np.argsort(score, kind="stable")
    leader[frame[order]] = order
    peaks = np.append(np.logaddexp(0, 12 * score) / 12, 0)[leader]
    step_s = np.median(np.diff(time_s)) if len(time_s) > 1 else ALARM_S
    # A geometric mean is not swayed by a moment's noise, but it would also mute what is brief and glaring.
    steady = np.exp(_smoothed(np.log(peaks + FLOOR), STEADY_S / step_s)) - FLOOR
    brief = _smoothed(peaks, ALARM_S / step_s)
    smoothed = np.where(brief >= 1, brief, steady)
    return np.abs(smoothed.round(5)).astype(np.float32), leader


def _smoothed(values: np.ndarray, steps: float) -> np.ndarray:
    return uniform_filter1d(values.astype(np.float64), max(2 * round((steps - 1) / 2) + 1, 1), mode="nearest")
