"""Whether anomalies are found where they are: pixel-level AUROC, RBDC and TBDC."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from camsift.metrics import frame_metrics
from camsift.metrics.outlines import Outline, iou

COVERED_SHARE = 0.4
LEAST_IOU = 0.1
TRACK_SHARE = 0.1
NOTHING = np.finfo(np.float32).min
"""The score of a normal frame with no detection, which still ranks above an anomaly that is never found."""

Frame = tuple[Outline | None, np.ndarray, np.ndarray]
"""A frame's truth, and the boxes and scores of its detections."""


@dataclass(frozen=True)
class Matches:
    """The highest threshold at which each thing is still found. It is -inf for what never is."""

    anomalous: np.ndarray
    frames: np.ndarray
    regions: np.ndarray
    tracks: np.ndarray
    false_regions: np.ndarray

    @classmethod
    def of(cls, clips: Iterable[Iterable[Frame]]) -> Matches:
        anomalous, frames, false_regions = [], [], [np.zeros(0)]
        tracks: dict[tuple[int, int], list[float]] = defaultdict(list)
        for number, clip in enumerate(clips):
            for outline, boxes, scores in clip:
                anomalous.append(outline is not None)
                if outline is None:
                    frames.append(scores.max(initial=NOTHING))
                    false_regions.append(scores)
                    continue
                frames.append(_covering_score(outline, boxes, scores))
                meets = iou(outline.boxes, boxes) >= LEAST_IOU
                false_regions.append(scores[~meets.any(0)])
                for track, met in zip(outline.tracks, meets, strict=True):
                    tracks[number, track].append(scores[met].max(initial=-np.inf))
        return cls(
            np.array(anomalous, bool),
            np.array(frames),
            np.array([score for scores in tracks.values() for score in scores]),
            np.array([_reached_by(np.array(scores), TRACK_SHARE) for scores in tracks.values()]),
            np.sort(np.concatenate(false_regions)),
        )

    def figures(self) -> tuple[dict[str, float], dict[str, frame_metrics.Points]]:
        """The areas and their curves."""
        areas, curves = {}, {}
        if frame_metrics.has_both_kinds(self.anomalous):
            ranks = rankdata(self.frames)
            areas["pixel_auroc"] = frame_metrics.areas(self.anomalous, ranks)["auroc"]
            curves["pixel_auroc"] = frame_metrics.curves(self.anomalous, ranks)["roc"]
        for name, found_at in (("rbdc", self.regions), ("tbdc", self.tracks)) if len(self.regions) else ():
            false = len(self.false_regions) - np.searchsorted(self.false_regions, found_at)
            # Each is found from the rate that it costs onwards, so that much of the area is its own.
            cost = np.sort(np.where(found_at > -np.inf, false / len(self.frames), np.inf))
            areas[name] = float((1 - cost.clip(max=1)).mean())
            rates = np.linspace(0, 1, frame_metrics.CURVE_POINTS)
            curves[name] = frame_metrics.thinned(rates, np.searchsorted(cost, rates, "right") / len(cost))
        return areas, curves


def _covering_score(outline: Outline, boxes: np.ndarray, scores: np.ndarray) -> float:
    mask, order = outline.mask, np.argsort(scores)
    painted = np.full(mask.shape, -np.inf, scores.dtype)
    within = (boxes[order] - np.tile(outline.extent[:2], 2)).clip(0)
    for (x0, y0, x1, y1), score in zip(within.tolist(), scores[order], strict=True):
        painted[y0:y1, x0:x1] = score
    return _reached_by(painted[mask], COVERED_SHARE)


def _reached_by(scores: np.ndarray, share: float) -> float:
    """The highest threshold that at least this share of the scores reach."""
    needed = math.ceil(round(share * len(scores), 6))
    return float(np.partition(scores, -needed)[-needed])
