"""Scores tracks against people's true boxes, by the identity measures of Ristani et al. (2016)."""

from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

LEAST_IOU = 0.5
CORNERS = ("x0", "y0", "x1", "y1")
ROUNDING_FRAMES = 0.1
"""A path's end may miss its frame by this much, since stored times are rounded."""


def identity_scores(tracks: list[dict], people_csv: str | Path, fps: float) -> dict:
    """IDF1, recall and precision of boxes whoever they belong to, and the number of tracks.

    A track has `start_s` and a `path` of {t, x0, y0, x1, y1}, in seconds since it began and source pixels.
    The file has the columns frame, person, x0, y0, x1, y1. Frames outside its range are left out.
    """
    people = np.atleast_1d(np.genfromtxt(people_csv, delimiter=",", names=True))
    true_boxes = np.column_stack([people[name] for name in CORNERS])
    persons, person = np.unique(people["person"], return_inverse=True)
    frame, track, boxes = boxes_by_frame(tracks, fps)
    counted = (people["frame"].min() <= frame) & (frame <= people["frame"].max())
    frame, track, boxes = frame[counted], track[counted], boxes[counted]
    shared, found = np.zeros((len(persons), len(tracks))), 0
    for now in np.unique(frame):
        ours, theirs = frame == now, people["frame"] == now
        matches = _iou(true_boxes[theirs], boxes[ours]) >= LEAST_IOU
        shared[np.ix_(person[theirs], track[ours])] += matches
        found += matches[linear_sum_assignment(matches, maximize=True)].sum()
    identified = shared[linear_sum_assignment(shared, maximize=True)].sum()
    return {
        "idf1": float(2 * identified / (len(people) + len(frame))),
        "recall": float(found / len(people)),
        "precision": float(found / max(len(frame), 1)),
        "tracks": len(np.unique(track)),
    }


def boxes_by_frame(tracks: list[dict], fps: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The frame, the track's index and the (N, 4) box for every frame that each path spans."""
    rows = [np.zeros((0, 6))]
    for index, track in enumerate(tracks):
        at = (track["start_s"] + np.array([point["t"] for point in track["path"]])) * fps
        frames = np.arange(np.ceil(at[0] - ROUNDING_FRAMES), at[-1] + ROUNDING_FRAMES)
        corners = [np.interp(frames, at, [point[name] for point in track["path"]]) for name in CORNERS]
        rows.append(np.column_stack([frames, np.full(len(frames), index), *corners]))
    table = np.concatenate(rows)
    return table[:, 0].astype(int), table[:, 1].astype(int), table[:, 2:]


def _iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    a, b = first[:, None], second[None]
    common = (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0).prod(-1)
    return common / ((a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1) - common)
