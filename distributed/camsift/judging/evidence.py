"""Reduces a cue's scores along tracks to one piece of evidence for each track."""

import numpy as np

from camsift.judging.constants import HOLD
from camsift.judging.tracks import EVIDENCE


def evidence_of(
    track: np.ndarray, count: int, time_s: np.ndarray, score: np.ndarray, figure: np.ndarray | None
) -> np.ndarray:
    """From a row for each moment of each track. Rows whose `track` is -1 are left out."""
    rows = np.zeros(len(track), EVIDENCE)
    rows["value"], rows["measure"] = score, score if figure is None else figure
    rows["peak_s"] = rows["first_s"] = rows["last_s"] = time_s
    return combined(rows[track >= 0], track[track >= 0], count)


def combined(evidence: np.ndarray, track: np.ndarray, count: int) -> np.ndarray:
    """Each track's highest evidence. Its odd stretch takes in the rest that comes near the alarm level."""
    is_known = ~np.isnan(evidence["value"])
    evidence, track = evidence[is_known], track[is_known]
    result = np.zeros(count, EVIDENCE)
    result["value"] = result["measure"] = np.nan
    order = np.argsort(evidence["value"], kind="stable")
    result[track[order]] = evidence[order]
    held = evidence["value"] >= HOLD * np.minimum(result["value"][track], 1)
    np.minimum.at(result["first_s"], track[held], evidence["first_s"][held])
    np.maximum.at(result["last_s"], track[held], evidence["last_s"][held])
    return result
