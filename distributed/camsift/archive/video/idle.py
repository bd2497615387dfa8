"""Shows, without decoding them, that nothing changes in a run of packets.

Both must agree: the keyframe looks like the one before it, and the packets are no larger than
those of this stream's idle scene. The first catches what is slow, the second what comes and goes
between two keyframes. While all is idle, a keyframe of the usual size is looked at only now and then.
"""

from collections import deque
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

import av
import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from camsift.archive.video.planes import upright_planes

THUMBNAIL = (192, 108)
CHANGE = 12
SPOT = np.ones((3, 5), np.uint8)
WINDOW_S = 0.28
"""Sizes are judged by their median over this long, which passes over a burned-in clock's tick."""
LOOK_EVERY_S = 5.9
KEYFRAME_SLACK = 0.02
PEEKS, PEEK_EVERY_S = 4, 0.19
"""A clock's digits change in only one of these steps. Someone who moves on the spot does in more."""
LEAST_GROUPS = 2
BLOCK_PIXELS = 256
GREATEST_IDLE_BYTES_PER_BLOCK = 0.15
"""Larger packets are mostly noise or padding, and rate control may pay for an object out of them."""
GREATEST_RESTLESS_SHARE = 0.015


class Idleness:
    """What one camera's idle scene looks like. It may be carried from file to file."""

    def __init__(self) -> None:
        self._shape: tuple[int, int] | None = None
        self._thumbnail = np.zeros((3, *THUMBNAIL[::-1]), np.uint8)
        self._changes: deque[np.ndarray] = deque(maxlen=8)
        self._idle_bytes: deque[float] = deque(maxlen=8)
        self._idle_groups: deque[np.ndarray] = deque(maxlen=5)
        self._key_bytes, self._unseen_s, self._was_idle = 0, 0.0, False
        self._sizes: list[int] = []
        self._is_unchanged = self._stirs = False
        self._peeks: list[np.ndarray] = []

    @property
    def may_be_idle(self) -> bool:
        """Of the group whose keyframe was seen last."""
        if not self._is_unchanged or len(self._idle_bytes) < LEAST_GROUPS:
            return False
        return median(self._idle_bytes) <= 60 + GREATEST_IDLE_BYTES_PER_BLOCK * self._blocks

    def may_skip_keyframe(self, size: int) -> bool:
        """If the rest of its group turns out to be idle too."""
        is_usual = abs(size - self._key_bytes) <= KEYFRAME_SLACK * self._key_bytes
        return self._was_idle and is_usual and self._unseen_s < LOOK_EVERY_S

    def see_keyframe(self, picture: av.VideoFrame, size: int) -> None:
        self._key_bytes, self._unseen_s, self._was_idle = size, 0.0, False
        thumbnail, is_quiet = upright_planes(picture, *THUMBNAIL), True
        if self._shape != (picture.width, picture.height):
            self._shape, self._is_unchanged = (picture.width, picture.height), False
            self._changes.clear()
            self._idle_bytes.clear()
            self._idle_groups.clear()
        else:
            changed = _changed(thumbnail, self._thumbnail)
            self._is_unchanged = bool(np.sum(changed & ~self._restless()) < 2) and not self._stirs
            is_quiet = bool(changed.mean() < GREATEST_RESTLESS_SHARE)
            self._changes.append(_widened(changed))
            if self._is_unchanged and self._sizes:
                self._idle_bytes.append(median(self._sizes))
                self._idle_groups.append(np.array(self._sizes) - median(self._sizes))
        self._thumbnail, self._sizes = thumbnail, []
        self._peeks, self._stirs = [thumbnail] * is_quiet, False

    def see_packet(self, picture: av.VideoFrame, size: int, duration_s: float) -> None:
        """One of a group that is decoded whole."""
        if len(self._sizes) < 1000:
            self._sizes.append(size)
        if 0 < len(self._peeks) <= min(PEEKS, len(self._sizes) * duration_s / PEEK_EVERY_S):
            self._peeks.append(upright_planes(picture, *THUMBNAIL))
            steps = [_widened(_changed(*pair)) for pair in pairwise(self._peeks)]
            self._stirs = bool(np.sum(np.sum(steps, axis=0) > 1) > SPOT.size)

    def see_rest(self, sizes: Sequence[int], needed: int, seconds: float) -> None:
        """The packets after a keyframe, of which so many were decoded."""
        self._sizes, self._stirs = list(sizes), needed > len(sizes) / 2
        self._unseen_s, self._was_idle = self._unseen_s + seconds, not needed

    def needed(self, sizes: Sequence[int], frame_s: float) -> int:
        """How many of the packets after the keyframe must be decoded. The rest change nothing."""
        width = 2 * int(WINDOW_S / max(frame_s, 0.01) / 2) + 1
        if len(sizes) < 2 * width:
            return len(sizes)
        usual = min(median(self._idle_bytes), median(sizes))
        medians = np.median(sliding_window_view(sizes - self._settling(len(sizes)), width), axis=1)
        active = np.flatnonzero(medians > usual + np.clip(self._blocks / 90, 8, 40))
        # One large packet is a sudden change, such as of the light.
        sudden = np.flatnonzero(np.array(sizes) > usual + max(self._blocks, 200))
        last = int(np.r_[active, sudden].max(initial=-2 * width))
        return min(len(sizes), last + 2 * width)

    @property
    def _blocks(self) -> float:
        return float(np.prod(self._shape or 0)) / BLOCK_PIXELS

    def _settling(self, count: int) -> np.ndarray:
        """The bytes with which the encoder usually touches up a keyframe in the packets after it."""
        extra = np.zeros(count)
        reach = min(count // 2, *map(len, self._idle_groups))
        if len(self._idle_groups) >= LEAST_GROUPS + 1:
            extra[:reach] = np.median([group[:reach] for group in self._idle_groups], axis=0)
        return np.clip(extra, 0, median(self._idle_bytes))

    def _restless(self) -> np.ndarray:
        """The small spots that differ at most keyframes, as a clock's digits do."""
        restless = np.sum([np.zeros(THUMBNAIL[::-1], np.uint8), *self._changes], axis=0) >= 3
        return restless & (restless.mean() < GREATEST_RESTLESS_SHARE)


def _changed(thumbnail: np.ndarray, before: np.ndarray) -> np.ndarray:
    return np.asarray((np.abs(thumbnail.astype(np.int16) - before) > CHANGE).any(0))


def _widened(changed: np.ndarray) -> np.ndarray:
    return cv2.dilate(changed.view(np.uint8), SPOT)
