"""Undoes changes of exposure, clouds' shadows and slight shake, so that none becomes foreground."""

import cv2
import numpy as np

from camsift.vision.flow import refine_shifts

LEAST_SHIFT_PX = 0.2
GREATEST_SHAKE_CHANGE = 40
LEAST_GAIN = 0.03
PEDESTAL = 16  # keeps the ratio of two dark pixels from being noise
SPOTS = np.s_[4::8, 4::8]
SHADE_STEP = 0.08
"""Light changes by less than this from one picture to the next. An object's arrival is more."""
BLOCKS = (4, 3)
REFOCUS = 2.2


def exposure_gain(luma: np.ndarray, background: np.ndarray) -> float:
    """How much brighter than the background most of the picture is."""
    ratios = _ratios(luma, background).ravel()
    return float(np.partition(ratios, len(ratios) // 2)[len(ratios) // 2])


def is_upheaval(picture: np.ndarray, before: np.ndarray) -> bool:
    """Whether two (3, H, W) pictures differ all over, by more than exposure. Objects change only a part."""
    edges = [
        cv2.norm(cv2.Laplacian(planes[0, ::4, ::4], cv2.CV_16S), cv2.NORM_L1) for planes in (picture, before)
    ]
    if max(edges) > REFOCUS * min(edges):
        return True
    now, then = (
        np.stack([cv2.resize(plane[::2, ::2], (48, 36), interpolation=cv2.INTER_AREA) for plane in planes])
        for planes in (picture, before)
    )
    luma = (now[0] + np.float32(PEDESTAL)) / exposure_gain(picture[0], before[0]) - PEDESTAL - then[0]
    chroma = np.abs(now[1:].astype(np.float32) - then[1:]).sum(0)
    changed = ((np.abs(luma) > 14) | (chroma > 9)).astype(np.float32)
    return bool((cv2.resize(changed, BLOCKS, interpolation=cv2.INTER_AREA) > 0.15).mean() > 0.6)


class Steadier:
    """Follows the shade: the smooth logarithm of gain that is left over the picture after exposure."""

    def __init__(self, luma: np.ndarray, background: np.ndarray) -> None:
        levels = 128 + 100 * np.log(_ratios(luma, background) / exposure_gain(luma, background))
        rough = cv2.medianBlur(np.clip(levels + 0.5, 0, 255).astype(np.uint8), 15)
        self._shade = (rough - np.float32(128)) / 100

    def __call__(
        self, picture: np.ndarray, background: np.ndarray, gain: float, busy: np.ndarray
    ) -> np.ndarray:
        """`picture` (3, H, W) in the background's light and position. `busy` (H, W) marks objects."""
        left = np.log(_ratios(picture[0], background) / np.float32(gain)) - self._shade
        trusted = (np.abs(left) < np.where(busy[SPOTS], SHADE_STEP / 2, 2 * SHADE_STEP)).astype(np.float32)
        total, weight = (cv2.GaussianBlur(values, (0, 0), 2.5) for values in (left * trusted, trusted))
        self._shade = cv2.GaussianBlur(self._shade + total / (weight + 0.2), (0, 0), 1.0)
        gains = np.exp(self._shade) * np.float32(gain)
        return _aligned(without_gain(picture, gains), background, busy)


def without_gain(picture: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """`picture` (3, H, W) as it would be without a coarse float32 map of gains."""
    if np.abs(gains - 1).max() <= LEAST_GAIN:
        return picture
    luma = cv2.multiply(picture[0] + np.float32(PEDESTAL), cv2.resize(1 / gains, picture.shape[:0:-1]))
    return np.stack([cv2.convertScaleAbs(luma, beta=-PEDESTAL), picture[1], picture[2]])


def _ratios(luma: np.ndarray, background: np.ndarray) -> np.ndarray:
    return (luma[SPOTS] + np.float32(PEDESTAL)) / (background[SPOTS] + np.float32(PEDESTAL))


def _aligned(picture: np.ndarray, background: np.ndarray, busy: np.ndarray) -> np.ndarray:
    height, width = busy.shape
    shift = np.zeros((1, 2), np.float32)
    # An object that has only just come is not yet known to be busy.
    is_near = cv2.absdiff(picture[0, ::2, ::2], background[::2, ::2]) < GREATEST_SHAKE_CHANGE
    still = (is_near & (busy[::2, ::2] == 0)).astype(np.int16)
    refine_shifts(background, picture[0], still, np.array([[0, 0, width, height]], np.int32), shift)
    if np.hypot(*shift[0]) < LEAST_SHIFT_PX:
        return picture
    move = np.array([[1, 0, -shift[0, 0]], [0, 1, -shift[0, 1]]])
    return np.stack(
        [cv2.warpAffine(plane, move, (width, height), borderMode=cv2.BORDER_REPLICATE) for plane in picture]
    )
