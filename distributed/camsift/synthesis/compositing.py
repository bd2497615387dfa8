"""Cuts an object out, fills its hole and pastes it elsewhere. Pictures are uint8 (3, H, W)."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from camsift.synthesis.snapshot import Snapshot

MARGIN = 8
HALO = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))


@dataclass(frozen=True)
class Cutout:
    region: tuple[slice, slice]
    mask: np.ndarray
    planes: np.ndarray
    centre: np.ndarray
    """(x, y) in the picture."""

    @classmethod
    def of(
        cls, planes: np.ndarray, blobs: np.ndarray, blob: int, box: np.ndarray, centre: np.ndarray
    ) -> Cutout:
        left, top, width, height = box
        region = np.s_[
            max(top - MARGIN, 0) : top + height + MARGIN, max(left - MARGIN, 0) : left + width + MARGIN
        ]
        return cls(region, (blobs[region] == blob).astype(np.uint8), planes[:, *region], centre)


def without(
    cutout: Cutout, snapshot: Snapshot, foreground: np.ndarray, earlier: Sequence[Snapshot]
) -> np.ndarray:
    """The picture with the hole filled from the earlier one that has the least foreground there.

    The hole is wider than the object, to take its soft edge and faint shadow too, but spares its neighbours.
    """
    region = cutout.region
    hole = cv2.dilate(cutout.mask, HALO) & ((foreground[region] == 0) | cutout.mask)
    filling = snapshot.background[:, *region]
    if earlier:
        clearest = min(reversed(earlier), key=lambda other: np.count_nonzero(other.mask[region]))
        # Where even that one has an object, the background estimate stands in.
        filling = np.where(cv2.dilate(clearest.mask[region], HALO), filling, clearest.planes[:, *region])
    around = cv2.dilate(foreground[region] | hole, HALO[2:-2, 2:-2]) == 0
    if around.any():
        filling = (
            filling
            + np.median(cutout.planes[:, around] - filling[:, around].astype(np.float32), 1)[:, None, None]
        )
    planes = snapshot.planes.copy()
    _blend(
        planes[:, *region], filling, np.maximum(cv2.blur(hole.astype(np.float32), (5, 5)) * hole, cutout.mask)
    )
    return planes


@dataclass(frozen=True)
class Placement:
    region: tuple[slice, slice]
    planes: np.ndarray
    alpha: np.ndarray
    scale: float

    @classmethod
    def of(cls, cutout: Cutout, centre: np.ndarray, scale: float, shape: tuple[int, ...]) -> Placement | None:
        """None when the object would not be wholly in the picture."""
        layers = np.dstack([*cutout.planes, cutout.mask * 255])
        layers = cv2.resize(
            layers, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        )
        alpha = cv2.GaussianBlur(layers[..., 3].astype(np.float32) / 255, (3, 3), 0.7)
        # The soft edge lies inside the outline, or the old ground would come along as a fringe.
        alpha = np.clip(alpha * 1.6 - 0.6, 0, 1)
        x, y, width, height = cv2.boundingRect((alpha > 0).astype(np.uint8))
        origin = np.array([cutout.region[1].start, cutout.region[0].start])
        left, top = np.rint(centre - (cutout.centre - origin) * scale + (x, y)).astype(int)
        if not width or left < 0 or top < 0 or left + width > shape[1] or top + height > shape[0]:
            return None
        inside = np.s_[y : y + height, x : x + width]
        return cls(
            np.s_[top : top + height, left : left + width],
            layers[inside][..., :3].transpose(2, 0, 1),
            alpha[inside],
            scale,
        )

    def onto(self, planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The new picture, and the pasted object's mask."""
        pasted, mask = planes.copy(), np.zeros_like(planes[0])
        _blend(pasted[:, *self.region], self.planes, self.alpha)
        mask[self.region] = self.alpha > 0.25
        return pasted, mask


def _blend(target: np.ndarray, source: np.ndarray, alpha: np.ndarray) -> None:
    target[:] = np.clip(target * (1 - alpha) + source * alpha + 0.5, 0, 255)
