"""The normality advantage: as training goes on, normal cubes are rebuilt better than anomalous ones."""

from collections.abc import Mapping

import numpy as np

from camsift.metrics import frame_metrics
from camsift.metrics.outlines import areas_of, intersections
from camsift.metrics.scorecard import ScoredClip

NORMAL, ANOMALOUS, UNKNOWN = 0, 1, -1
LOSSES = ("appearance", "motion", "texture")
"""The columns of a bundle's `probe/losses`."""
LEAST_OVERLAP = 0.5
"""Of the smaller of a cube's box and a true region, so that a whole frame counts as well as a limb."""


def cube_kinds(clips: Mapping[str, ScoredClip], origins: Mapping[str, list]) -> np.ndarray:
    """What each cube shows, from its `file`, `frame` and `box`. With no masks, it is what its frame is."""
    has_masks = any(clip.detections for clip in clips.values())
    kinds = np.full(len(origins["file"]), UNKNOWN)
    for index, (file, frame, box) in enumerate(
        zip(origins["file"], origins["frame"], origins["box"], strict=True)
    ):
        clip = clips.get(file)
        if clip is None or frame >= len(clip.truth):
            continue
        if not clip.truth[frame] or not has_masks:
            kinds[index] = clip.truth[frame]
        elif clip.detections:
            outlines = clip.detections.outlines
            if frame < len(outlines.frames) and (outline := outlines.frames[frame]):
                own = outlines.fitted(np.array([box]), clip.size)
                smaller = np.minimum(areas_of(own), areas_of(outline.boxes))
                kinds[index] = (intersections(own, outline.boxes) >= LEAST_OVERLAP * smaller).any()
    return kinds


def advantage_curves(
    steps: np.ndarray, losses_KNL: np.ndarray, kinds: np.ndarray
) -> dict[str, dict[str, frame_metrics.Points]]:
    """By loss: its mean over `normal` and `anomalous` cubes at each step, and the `auroc` that parts them."""
    known = kinds != UNKNOWN
    truth = kinds[known] == ANOMALOUS
    if not frame_metrics.has_both_kinds(truth):
        return {}
    curves = {}
    for name, losses_KN in zip(LOSSES, np.moveaxis(losses_KNL[:, known], 2, 0), strict=True):
        if not losses_KN.any():  # Not every network has all three.
            continue
        values = {
            "normal": losses_KN[:, ~truth].mean(1).tolist(),
            "anomalous": losses_KN[:, truth].mean(1).tolist(),
            "auroc": [frame_metrics.areas(truth, losses)["auroc"] for losses in losses_KN],
        }
        curves[name] = {line: list(zip(steps.tolist(), own, strict=True)) for line, own in values.items()}
    return curves
