"""ViBe background subtraction (Barnich and Van Droogenbroeck, 2011)."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from camsift.vision.background import empty_scene

SAMPLES = 20
MATCHES = 2
SECONDS_PER_UPDATE = 1.6  # the paper's one frame in 16, at 10 fps
CHROMA_WEIGHT = 2
RUN = 64
HOLD_PX = 2  # boxes are found at half size, and an update spreads by one more


class ViBe:
    """Pictures are uint8 (3, H, W) YUV; masks are uint8 (H, W), 1 on foreground."""

    def __init__(self, pictures: Sequence[np.ndarray], threshold: int, seed: int) -> None:
        """Start from pictures spread over some seconds, so that what moves in them leaves no ghost."""
        chosen = np.linspace(0, len(pictures) - 1, SAMPLES).round().astype(int)
        samples = np.stack([pictures[index] for index in chosen])
        self.background: np.ndarray = empty_scene(samples, threshold)
        self._samples = samples
        self._threshold = threshold
        self._held: list[np.ndarray] = []
        self._random = np.random.default_rng(seed)
        _replace_outliers(samples, self.background, threshold)

    def segment(self, picture: np.ndarray) -> np.ndarray:
        flat = _segment(self._samples.reshape(SAMPLES, 3, -1), picture.reshape(3, -1), self._threshold)
        return flat.reshape(picture.shape[1:])

    def update(self, picture: np.ndarray, protected: np.ndarray, elapsed_s: float) -> None:
        """Learn from the pixels that are not `protected`, and spread them to their neighbours."""
        count = int(protected.size * min(1.0, elapsed_s / SECONDS_PER_UPDATE))
        draws = self._random.integers(0, 2**32, count, dtype=np.uint32)
        protected = protected.copy() if self._held else protected
        while self._held:
            x0, y0, x1, y1 = self._held.pop()
            protected[max(y0 - HOLD_PX, 0) : y1 + HOLD_PX, max(x0 - HOLD_PX, 0) : x1 + HOLD_PX] = 1
        _update(self._samples, self.background, picture, protected, draws)

    def hold(self, box: np.ndarray) -> None:
        """Keep the next update out of a box (x0, y0, x1, y1). Spreading would wear a faint object away."""
        self._held.append(box)

    def absorb(self, picture: np.ndarray, box: np.ndarray) -> None:
        """Make what is in a box (x0, y0, x1, y1) background at once. What it hid stays background too."""
        region = np.s_[..., box[1] : box[3], box[0] : box[2]]
        self._samples[: SAMPLES // 2][region] = self.background[region] = picture[region]


@njit(cache=True, inline="always")
def _distance(a: np.ndarray, b: np.ndarray, y: int, x: int) -> np.int16:
    luma = abs(np.int16(a[0, y, x]) - np.int16(b[0, y, x]))
    chroma = abs(np.int16(a[1, y, x]) - np.int16(b[1, y, x])) + abs(
        np.int16(a[2, y, x]) - np.int16(b[2, y, x])
    )
    return max(luma, CHROMA_WEIGHT * chroma - 4)


@njit(cache=True)
def _replace_outliers(samples: np.ndarray, median: np.ndarray, threshold: int) -> None:
    for sample in samples:
        for y in range(median.shape[1]):
            for x in range(median.shape[2]):
                if 2 * _distance(sample, median, y, x) > threshold:
                    for plane in range(3):
                        sample[plane, y, x] = median[plane, y, x]


@njit(cache=True)
def _segment(samples: np.ndarray, picture: np.ndarray, threshold: int) -> np.ndarray:
    """Both have flat planes. Runs of pixels are compared at once, with as many samples as they need."""
    size = picture.shape[1]
    mask, matches = np.empty(size, np.uint8), np.empty(RUN, np.uint8)
    least_chroma = np.int16((threshold + 4 + CHROMA_WEIGHT - 1) // CHROMA_WEIGHT)
    for start in range(0, size, RUN):
        first = np.uint64(min(start, size - RUN))
        matches[:] = 0
        for index in range(SAMPLES):
            fewest = np.uint8(MATCHES)
            for at in range(np.uint64(RUN)):
                luma = _difference(samples[index, 0, first + at], picture[0, first + at])
                chroma = np.int16(
                    _difference(samples[index, 1, first + at], picture[1, first + at])
                    + _difference(samples[index, 2, first + at], picture[2, first + at])
                )
                matches[at] += (luma < np.int16(threshold)) & (chroma < least_chroma)
                fewest = min(fewest, matches[at])
            if fewest == MATCHES:
                break
        for at in range(np.uint64(RUN)):
            mask[first + at] = matches[at] < MATCHES
    return mask


@njit(cache=True, inline="always")
def _difference(a: np.uint8, b: np.uint8) -> np.int16:
    return np.int16(max(a, b) - min(a, b))


@njit(cache=True)
def _update(
    samples: np.ndarray, background: np.ndarray, picture: np.ndarray, protected: np.ndarray, draws: np.ndarray
) -> None:
    height, width = protected.shape
    stride = protected.size / max(1, len(draws))
    for turn, draw in enumerate(draws):
        y, x = divmod(int((turn + (draw & 255) / 256) * stride), width)
        if protected[y, x]:
            continue
        near_y = min(max(y + (draw >> 8 & 15) % 3 - 1, 0), height - 1)
        near_x = min(max(x + (draw >> 12 & 15) % 3 - 1, 0), width - 1)
        # Pixels in a row replace the same sample, and so share its cache lines.
        shared = draws[turn & ~15]
        own, neighbours = (shared >> 16 & 255) % SAMPLES, (shared >> 24) % SAMPLES
        for plane in range(3):
            value = picture[plane, y, x]
            samples[own, plane, y, x] = value
            samples[neighbours, plane, near_y, near_x] = value
            background[plane, y, x] = (3 * np.int32(background[plane, y, x]) + value + 2) // 4
