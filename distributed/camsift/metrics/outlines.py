"""Where a clip's anomalies are: its pixel masks, kept small, and the regions and tracks in them."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment


@dataclass(frozen=True)
class Outline:
    """One anomalous frame. Boxes are (x0, y0, x1, y1), with the far edges left out."""

    boxes: np.ndarray
    """One for each connected region of the mask."""
    tracks: np.ndarray
    bits: np.ndarray

    @property
    def extent(self) -> np.ndarray:
        return np.r_[self.boxes[:, :2].min(0), self.boxes[:, 2:].max(0)]

    @property
    def mask(self) -> np.ndarray:
        """The part within `extent`."""
        x0, y0, x1, y1 = self.extent
        return np.unpackbits(self.bits, count=(y1 - y0) * (x1 - x0)).reshape(y1 - y0, -1).view(bool)


@dataclass(frozen=True)
class Outlines:
    frames: list[Outline | None]
    size: tuple[int, int]

    @classmethod
    def trace(cls, masks: Iterable[np.ndarray]) -> Outlines:
        """A region goes on with the track of the region that it best overlaps in the frame before."""
        frames: list[Outline | None] = []
        size, new_tracks = (0, 0), count()
        for mask in masks:
            if mask.ndim != 2 or (frames and mask.shape[::-1] != size):
                raise ValueError(f"mask {len(frames) + 1} has the shape {mask.shape}")
            marked, size = np.ascontiguousarray(mask > 0), mask.shape[::-1]
            if not marked.any():
                frames.append(None)
                continue
            stats = np.asarray(cv2.connectedComponentsWithStats(marked.view(np.uint8))[2])[1:]
            boxes = np.c_[stats[:, :2], stats[:, :2] + stats[:, 2:4]]
            tracks = np.array([next(new_tracks) for _ in boxes])
            if frames and (before := frames[-1]):
                overlap = iou(boxes, before.boxes)
                for own, earlier in zip(*linear_sum_assignment(overlap, maximize=True), strict=True):
                    if overlap[own, earlier]:
                        tracks[own] = before.tracks[earlier]
            (x0, y0), (x1, y1) = boxes[:, :2].min(0), boxes[:, 2:].max(0)
            frames.append(Outline(boxes, tracks, np.packbits(marked[y0:y1, x0:x1])))
        return cls(frames, size)

    @property
    def anomalous(self) -> np.ndarray:
        return np.array([outline is not None for outline in self.frames], bool)

    def fitted(self, boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """Boxes from footage of that size, in the masks' pixels."""
        return np.rint(boxes * np.tile(np.divide(self.size, size), 2)).astype(int)


def areas_of(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 2:] - boxes[:, :2]).prod(1)


def intersections(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The shared areas, with a row for each of the `first` boxes."""
    sides = np.minimum(first[:, None, 2:], second[:, 2:]) - np.maximum(first[:, None, :2], second[:, :2])
    return sides.clip(0).prod(2)


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    shared = intersections(first, second)
    return shared / np.maximum(areas_of(first)[:, None] + areas_of(second) - shared, 1)
