"""Every metric of one detector on one data set, and their summary over seeds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from camsift.metrics import frame_metrics
from camsift.metrics.event_metrics import Incidents
from camsift.metrics.outlines import Outlines
from camsift.metrics.region_metrics import Frame, Matches

CONFIDENCE = 0.95
METRICS = (
    *("micro_auroc", "macro_auroc", "eer", "average_precision", "pixel_auroc", "rbdc", "tbdc"),
    *("event_recall", "false_alarms_per_hour", "event_recall_at_1_per_hour"),
)


@dataclass(frozen=True)
class Detections:
    """A clip's judged objects, in order of their frames. Boxes are in the pixels of its `outlines`."""

    frame: np.ndarray
    boxes: np.ndarray
    scores: dict[str, np.ndarray]
    outlines: Outlines


@dataclass(frozen=True)
class ScoredClip:
    """A row for each frame, whether or not it was analysed."""

    file: str
    truth: np.ndarray
    time_s: np.ndarray
    analysed: np.ndarray
    """The nearest analysed frame, whose scores it takes."""
    scores: dict[str, np.ndarray]
    """NaN where a detector gave none."""
    alarm: float = 1.0
    size: tuple[int, int] = (1, 1)
    """Of the footage, where objects are to be placed in it."""
    detections: Detections | None = None


@dataclass(frozen=True)
class Scorecard:
    figures: dict[str, float]
    """Those of `METRICS` that the ground truth allows."""
    curves: dict[str, frame_metrics.Points]
    resampled: np.ndarray


def scorecard(clips: Sequence[ScoredClip], detector: str) -> Scorecard:
    """The clips must hold frames of both kinds. What the detector did not judge has the lowest score."""
    truths, scores = [clip.truth for clip in clips], [np.nan_to_num(clip.scores[detector]) for clip in clips]
    truth, score = np.concatenate(truths), np.concatenate(scores)
    areas, lines = frame_metrics.areas(truth, score), frame_metrics.curves(truth, score)
    figures = {
        "micro_auroc": areas["auroc"],
        "eer": frame_metrics.equal_error_rate(truth, score),
        "average_precision": areas["pr_area"],
    }
    curves = {"micro_auroc": lines["roc"], "average_precision": lines["pr"]}
    if (macro := frame_metrics.macro_auroc(truths, scores)) is not None:
        figures["macro_auroc"] = macro

    incidents = Incidents.of(
        (clip.truth, clip.time_s, own / clip.alarm) for clip, own in zip(clips, scores, strict=True)
    )
    figures["event_recall"] = incidents.recall(1)
    if incidents.normal_s:
        figures["false_alarms_per_hour"] = incidents.false_alarms_per_hour(1)
        figures["event_recall_at_1_per_hour"] = incidents.recall_within(1)
        curves["event_recall"] = incidents.curve()

    placed = Matches.of(_frames(c.analysed, c.detections, detector) for c in clips if c.detections).figures()
    return Scorecard(figures | placed[0], curves | placed[1], frame_metrics.resampled_aurocs(truths, scores))


def _frames(analysed: np.ndarray, found: Detections, detector: str) -> Iterator[Frame]:
    judged = ~np.isnan(found.scores[detector])
    frame, boxes, scores = found.frame[judged], found.boxes[judged], found.scores[detector][judged]
    firsts, stops = np.searchsorted(frame, analysed), np.searchsorted(frame, analysed, "right")
    for outline, first, stop in zip(found.outlines.frames, firsts, stops, strict=False):
        yield outline, boxes[first:stop], scores[first:stop]


def summary(cards: Sequence[Scorecard]) -> dict[str, float]:
    """The means over seeds, with micro AUROC's deviation between seeds and its interval over clips."""
    means = {
        name: float(np.mean([card.figures[name] for card in cards]))
        for name in METRICS
        if all(name in card.figures for card in cards)
    }
    if len(cards) > 1:
        means["micro_auroc_sd"] = float(np.std([card.figures["micro_auroc"] for card in cards], ddof=1))
    resampled = np.mean([card.resampled for card in cards], axis=0)
    low, high = np.nanquantile(resampled, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    # Draws that all agree, as those of a single clip must, are no evidence of certainty.
    return means | ({"micro_auroc_low": float(low), "micro_auroc_high": float(high)} if low < high else {})
