"""Tells what has stopped, and stays an object, from ghosts and patches of light, which become background."""

import numpy as np

from camsift.vision.background import LEAST_OUTLINE_GAIN
from camsift.vision.tracking import ARRIVAL_PX

STILL_PX_PER_S = 3.0
"""Slower than this is within the noise of the flow."""
DOUBT_S, DOUBT_IF_ARRIVED_S = 0.5, 2.0
"""How long a part may lack an outline. What came by itself may just be bending down or half hidden."""
UNEXPLAINED_DWELL_S = 4.0
"""What appeared on its spot, such as a clock's digit, is background after this long."""


class StillParts:
    def __init__(self, ahead_s: float) -> None:
        """The background was made of the first `ahead_s`, so what covers it at the start leaves by then."""
        self._ahead_s, self._age_s = ahead_s, 0.0
        self._doubted_s: dict[int, float] = {}

    def judge(self, parts: np.ndarray, gains: np.ndarray, elapsed_s: float) -> tuple[np.ndarray, ...]:
        """Which parts are unreal now, which become background, and which are held out of it.

        `gains` are the parts' outline gains. Only a lasting lack of outline counts, so that one bad
        picture does not end a long stay.
        """
        still = np.hypot(parts["vx"], parts["vy"]) < STILL_PX_PER_S
        arrived = parts["travel"] >= ARRIVAL_PX
        faint = gains < LEAST_OUTLINE_GAIN
        tracks = parts["track"].tolist()
        doubted_s = faint * (np.array([self._doubted_s.get(track, 0.0) for track in tracks]) + elapsed_s)
        self._doubted_s = dict(zip(tracks, doubted_s.tolist(), strict=True))
        dwell_s = parts["dwell_s"]
        self._age_s += elapsed_s
        is_from_start = (self._age_s < self._ahead_s) & (dwell_s > self._age_s / 2)
        absorbed = np.where(
            arrived,
            np.minimum(doubted_s, dwell_s) > DOUBT_IF_ARRIVED_S,
            np.where(faint, dwell_s > DOUBT_S, (dwell_s > UNEXPLAINED_DWELL_S) & ~is_from_start),
        )
        return still & faint, still & absorbed, still & arrived & ~faint
