"""What an operator feels: how many incidents are caught, at how many false alarms an hour."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from camsift.metrics.frame_metrics import CURVE_POINTS, Points

MARGIN_S = 1.0
"""Where an anomaly begins and ends is a matter of opinion, so an alarm this near to one is not false."""
ALARM_S = 10.0
"""A longer false alarm counts again. Otherwise one that never stops would be a single mistake."""


@dataclass(frozen=True)
class Incidents:
    peaks: np.ndarray
    """The highest score in each unbroken run of anomalous frames."""
    normal_time_s: np.ndarray
    """Of the normal frames, on one clock that keeps the clips apart."""
    normal_scores: np.ndarray
    normal_s: float

    @classmethod
    def of(cls, clips: Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> Incidents:
        """From each clip's truth, frame times and scores."""
        peaks, times, scores, normal_s, clock_s = [], [], [], 0.0, 0.0
        for truth, time_s, score in clips:
            normal = ~truth
            for first, stop in np.flatnonzero(np.diff(truth, prepend=False, append=False)).reshape(-1, 2):
                peaks.append(score[first:stop].max())
                normal &= (time_s < time_s[first] - MARGIN_S) | (time_s > time_s[stop - 1] + MARGIN_S)
            times.append(clock_s + time_s[normal])
            scores.append(score[normal])
            normal_s += normal.sum() * float(np.median(np.diff(time_s))) if len(time_s) > 1 else 0
            clock_s += time_s[-1] + 2 * ALARM_S
        return cls(np.array(peaks), np.concatenate(times), np.concatenate(scores), normal_s)

    def recall(self, threshold: float) -> float:
        return float((self.peaks >= threshold).mean())

    def false_alarms_per_hour(self, threshold: float) -> float:
        raised_s = self.normal_time_s[self.normal_scores >= threshold]
        alarms = at = 0
        while at < len(raised_s):
            alarms, at = alarms + 1, int(np.searchsorted(raised_s, raised_s[at] + ALARM_S - 1e-6))
        return 3600 * alarms / self.normal_s

    def curve(self) -> Points:
        """(false alarms per hour, recall), at the thresholds where recall rises."""
        thresholds = np.unique(np.quantile(self.peaks, np.linspace(0, 1, CURVE_POINTS), method="nearest"))
        return [(self.false_alarms_per_hour(level), self.recall(level)) for level in thresholds[::-1]]

    def recall_within(self, false_alarms_per_hour: float) -> float:
        """The best that any threshold does without going over that rate."""
        affordable = 0.0
        for level in np.unique(self.peaks)[::-1]:
            if self.false_alarms_per_hour(level) > false_alarms_per_hour:
                break
            affordable = self.recall(level)
        return affordable
