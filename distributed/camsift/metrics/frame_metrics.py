"""Frame-level metrics over all of a camera's frames, with no normalisation by clip."""

from collections.abc import Sequence

import numpy as np
from sklearn import metrics
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

CURVE_POINTS = 100
FOLDS = 3
DRAWS = 2000
Points = list[tuple[float, float]]


def nearest(analysed: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """For each frame, the index of the nearest among the rising `analysed` frame numbers."""
    return np.searchsorted((analysed[1:] + analysed[:-1]) / 2, frames)


def areas(truth: np.ndarray, score: np.ndarray) -> dict[str, float]:
    """Under the ROC curve, and under the precision-recall curve as average precision. Both from 0 to 1."""
    return {
        "auroc": float(metrics.roc_auc_score(truth, score)),
        "pr_area": float(metrics.average_precision_score(truth, score)),
    }


def equal_error_rate(truth: np.ndarray, score: np.ndarray) -> float:
    """The false positive rate where the ROC curve makes it equal to the miss rate."""
    false_rate, true_rate, _ = metrics.roc_curve(truth, score)
    return float(np.interp(1, false_rate + true_rate, false_rate))


def has_both_kinds(truth: np.ndarray) -> bool:
    return bool(truth.any() and not truth.all())


def macro_auroc(truths: Sequence[np.ndarray], scores: Sequence[np.ndarray]) -> float | None:
    """The mean over the clips that have frames of both kinds. The others are not padded to count."""
    each = [
        metrics.roc_auc_score(*clip) for clip in zip(truths, scores, strict=True) if has_both_kinds(clip[0])
    ]
    return float(np.mean(each)) if each else None


def clip_draws(clips: int) -> np.ndarray:
    """How often each resample holds each clip. It is the same for every seed and variant, to pair them."""
    return np.random.default_rng(0).multinomial(clips, np.full(clips, 1 / clips), DRAWS)


def resampled_aurocs(truths: Sequence[np.ndarray], scores: Sequence[np.ndarray]) -> np.ndarray:
    """The micro AUROC of each of `clip_draws`, or NaN where a draw has frames of one kind only."""
    draws = clip_draws(len(truths)).astype(float)
    anomalous = np.array([truth.sum() for truth in truths])
    normal = np.array([len(truth) for truth in truths]) - anomalous
    positives = np.concatenate([score[truth] for truth, score in zip(truths, scores, strict=True)])
    holders, owner = np.unique(np.repeat(np.arange(len(truths)), anomalous), return_inverse=True)
    # AUROC is the share of pairs that are ranked rightly, so counting them once by pair of clips will do.
    wins = np.empty((len(holders), len(truths)))
    for clip, (truth, score) in enumerate(zip(truths, scores, strict=True)):
        negatives = np.sort(score[~truth])
        beaten = np.searchsorted(negatives, positives, "left") + np.searchsorted(
            negatives, positives, "right"
        )
        wins[:, clip] = np.bincount(owner, beaten / 2, len(holders))
    with np.errstate(invalid="ignore"):
        return ((draws[:, holders] @ wins) * draws).sum(1) / ((draws @ anomalous) * (draws @ normal))


def curves(truth: np.ndarray, score: np.ndarray) -> dict[str, Points]:
    """(false, true positive rate) and (recall, precision) points."""
    false_rate, true_rate, _ = metrics.roc_curve(truth, score)
    precision, recall, _ = metrics.precision_recall_curve(truth, score)
    return {"roc": thinned(false_rate, true_rate), "pr": thinned(recall, precision)}


def thinned(x: np.ndarray, y: np.ndarray) -> Points:
    kept = np.c_[x, y][np.unique(np.linspace(0, len(x) - 1, CURVE_POINTS).astype(int))]
    return [(x, y) for x, y in kept.round(4).tolist()]


def proxy_a_distance(first: np.ndarray, second: np.ndarray) -> float | None:
    """2(1 - 2e), where e is a kernel SVM's held-out error in telling two sets of features apart."""
    count = min(len(first), len(second))
    if count < 2 * FOLDS:
        return None
    features, side = np.concatenate([first[:count], second[:count]]), np.repeat([0, 1], count)
    accuracy = cross_val_score(
        make_pipeline(StandardScaler(), SVC()), features, side, cv=StratifiedKFold(FOLDS)
    )
    return float(2 * (1 - 2 * (1 - accuracy.mean())))
