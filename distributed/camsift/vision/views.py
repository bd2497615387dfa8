"""A small description of the whole picture, to tell a change of light from a change of view."""

import cv2
import numpy as np

THUMBNAIL = (96, 64)
GLANCE_EVERY_S = 0.99
UNKNOWN = 255.0
"""The change and flicker of a first glance."""
GLANCE = np.dtype(
    [("thumbnail", np.uint8, THUMBNAIL[::-1])]
    + [(name, np.float32) for name in ("brightness", "colour", "contrast", "sharpness", "change", "flicker")]
)


class Glancer:
    """Takes a glance about once a second. Its `change` is that of the most changed spot since the last.

    Its `flicker` is the noise: how much pictures in a row differ where nothing moves.
    """

    def __init__(self) -> None:
        self._thumbnail: np.ndarray | None = None
        self._due_s = -np.inf
        self._planes: np.ndarray | None = None
        self._steps: list[float] = []

    def take(self, planes: np.ndarray, time_s: float, urgent: bool) -> np.ndarray | None:
        """A scalar `GLANCE` of a (3, H, W) YUV picture, if one is due."""
        if self._planes is not None:
            self._steps.append(0.0 if planes is self._planes else _flicker(planes[0], self._planes[0]))
        self._planes = planes
        if time_s < self._due_s and not urgent:
            return None
        thumbnail = cv2.resize(planes[0], THUMBNAIL, interpolation=cv2.INTER_AREA)
        coarse, fine = (
            cv2.norm(cv2.Laplacian(image, cv2.CV_16S), cv2.NORM_L1) / image.size
            for image in (thumbnail, planes[0])
        )
        colour = planes[1:, ::8, ::8].std(axis=(1, 2)).sum()
        change = UNKNOWN
        if self._thumbnail is not None:
            change = cv2.blur(cv2.absdiff(thumbnail, self._thumbnail).astype(np.float32), (3, 3)).max().item()
        flicker = np.median(self._steps or [UNKNOWN])
        self._thumbnail, self._due_s, self._steps = thumbnail, time_s + GLANCE_EVERY_S, []
        sharpness = fine / (coarse + 0.5)
        return np.array((thumbnail, thumbnail.mean(), colour, coarse, sharpness, change, flicker), GLANCE)


def _flicker(luma: np.ndarray, before: np.ndarray) -> float:
    change = cv2.absdiff(luma[::2], before[::2]).astype(np.float32)
    blocks = cv2.resize(change, (8, 6), interpolation=cv2.INTER_AREA).ravel()
    return float(np.partition(blocks, len(blocks) // 3)[len(blocks) // 3])


def structure(thumbnail: np.ndarray) -> np.ndarray:
    """A unit vector of where edges lie and which way they run, whichever side of them is brighter.

    The dot product of two is near 1 for one view in any light, and near 0 for different views.
    """
    gx, gy = (cv2.Sobel(thumbnail, cv2.CV_32F, dx, 1 - dx) for dx in (1, 0))
    energy = gx * gx + gy * gy
    doubled_angle = (
        np.dstack([gx * gx - gy * gy, 2 * gx * gy]) / (energy + 0.25 * energy.mean() + 1)[..., None]
    )
    local = (doubled_angle - cv2.blur(doubled_angle, (9, 9))).ravel()
    return local / (np.linalg.norm(local) + 1e-6)


def to_bgr(planes: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(cv2.merge([planes[0], planes[2], planes[1]]), cv2.COLOR_YCrCb2BGR)


def from_bgr(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb).transpose(2, 0, 1)[[0, 2, 1]]


def light_of(glances: np.ndarray) -> np.ndarray:
    """(..., 2) coordinates in which a distance of 1 is the difference between day and night."""
    return np.stack([np.log2(glances["brightness"] + 8), np.log2(glances["colour"] + 1) / 1.5], axis=-1)
