"""Estimates the empty scene from pictures in which objects may stand for most of the time."""

import cv2
import numpy as np

from camsift.vision.localization import outline_gain
from camsift.vision.steadying import exposure_gain, without_gain

LEAST_OUTLINE_GAIN = 3.0
"""Grey levels by which a real object's outline is sharper than the background there: above noise."""
SQUARE = np.ones((3, 3), np.uint8)


def empty_scene(pictures: np.ndarray, threshold: int) -> np.ndarray:
    """The median of (N, 3, H, W) pictures, mended wherever the first or the last shows the ground.

    Someone who stands through most of a clip is in its median. Their outline gives them away.
    """
    scene = temporal_median(pictures)
    for end in (pictures[-1], pictures[0]):
        # A dimmer picture has softer outlines all over, and would pass for the ground.
        picture = without_gain(end, np.full((1, 1), exposure_gain(end[0], scene[0]), np.float32))
        change = (np.maximum(picture, scene) - np.minimum(picture, scene)).max(0)
        mask = clean((change >= threshold).view(np.uint8))
        _, owners, stats, _ = cv2.connectedComponentsWithStats(mask[::2, ::2], ltype=cv2.CV_16U)
        boxes = 2 * np.hstack([stats[1:, :2], stats[1:, :2] + stats[1:, 2:4]])
        owners = owners.astype(np.int16)
        is_ground = outline_gain(picture[0], scene[0], mask, owners, boxes) < -LEAST_OUTLINE_GAIN
        if is_ground.any():
            ground = np.append(False, is_ground)[owners].view(np.uint8)
            scene = np.where(cv2.dilate(ground, SQUARE).repeat(2, 0).repeat(2, 1), picture, scene)
    return scene


def clean(mask: np.ndarray) -> np.ndarray:
    """Drop specks and close small holes."""
    return cv2.morphologyEx(cv2.medianBlur(mask, 3), cv2.MORPH_CLOSE, SQUARE, iterations=2)


def temporal_median(pictures: np.ndarray) -> np.ndarray:
    """The median over the first axis, by a sorting network: far faster than numpy's on short axes."""
    rows = list(pictures)
    for turn in range(len(rows)):
        for at in range(turn % 2, len(rows) - 1, 2):
            rows[at], rows[at + 1] = np.minimum(rows[at], rows[at + 1]), np.maximum(rows[at], rows[at + 1])
    return np.array(rows[len(rows) // 2])
