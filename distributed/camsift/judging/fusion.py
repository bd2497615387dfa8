"""Combines the cues' scores into one for each object, and the objects' scores into one for each frame."""

from collections.abc import Mapping

import numpy as np
from scipy.ndimage import uniform_filter1d

from camsift.judging.calibration import Scale

MOTION_SAY, PACE_SAY, GREATEST_DISSENT = 0.45, 0.25, 0.5
ALARM_S, STEADY_S = 0.9, 1.3
FLOOR = 0.03


def attenuated(score: np.ndarray, steepness: float) -> np.ndarray:
    """Unchanged from the alarm level up, and falling steeply below it."""
    return np.minimum(score, 1 - steepness * (1 - score))


def short_of_alarm(score: np.ndarray, doubtful: np.ndarray) -> np.ndarray:
    """The `doubtful` scores keep their order, but stay below the alarm level."""
    return np.where(doubtful & (score > 0.6), 0.6 + 0.35 * np.tanh((score - 0.6) / 0.7), score)


def blended_speed(scores: Mapping[str, np.ndarray], scales: Mapping[str, Scale]) -> np.ndarray:
    """The views of motion err apart, so their blend beats each, if no wild value carries it."""
    speed = scores["speed"]
    # Errors of the network that keep coming back with no speed to match are its own failing on this camera.
    unmatched = max(scales["motion"].recurring - scales["speed"].recurring, 0)
    by_motion = np.clip(scores["motion"] - speed, -GREATEST_DISSENT, max(GREATEST_DISSENT - 2 * unmatched, 0))
    by_pace = np.clip(scores["pace"] - speed, -GREATEST_DISSENT, GREATEST_DISSENT)
    return speed + MOTION_SAY * by_motion + PACE_SAY * by_pace


def loudest(scores: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each object's highest score, and the name of the cue that gave it."""
    stacked = np.stack(list(scores.values()))
    return stacked.max(0), np.array(list(scores))[stacked.argmax(0)]


def frame_scores(score: np.ndarray, frame: np.ndarray, time_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's smoothed score, and its leading object or -1. `frame` is each object's index in `time_s`.

    An empty frame scores 0, and any object scores above that.
    """
    leader = np.full(len(time_s), -1)
    order = np.argsort(score, kind="stable")
    leader[frame[order]] = order
    peaks = np.append(np.logaddexp(0, 12 * score) / 12, 0)[leader]
    step_s = np.median(np.diff(time_s)) if len(time_s) > 1 else ALARM_S
    # A geometric mean is not swayed by a moment's noise, but it would also hush what is brief and glaring.
    steady = np.exp(_smoothed(np.log(peaks + FLOOR), STEADY_S / step_s)) - FLOOR
    brief = _smoothed(peaks, ALARM_S / step_s)
    smoothed = np.where(brief >= 1, brief, steady)
    return np.abs(smoothed.round(5)).astype(np.float32), leader


def _smoothed(values: np.ndarray, steps: float) -> np.ndarray:
    return uniform_filter1d(values.astype(np.float64), max(2 * round((steps - 1) / 2) + 1, 1), mode="nearest")
