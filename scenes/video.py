"""Writes footage as a recorder would, and labels for it."""

import csv
from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import cv2
import numpy as np

KEYFRAME_INTERVAL_S = 2


def write_video(
    path: Path, frames: Iterable[np.ndarray], fps: float, crf: int = 23, bit_rate: int | None = None
) -> None:
    """H.264 from BGR frames of even width and height. A `bit_rate` in bits a second overrides `crf`."""
    remaining = iter(frames)
    first = next(remaining, None)
    if first is None:
        raise ValueError(f"No frames to write to {path}")
    path.parent.mkdir(parents=True, exist_ok=True)
    interval = max(1, round(KEYFRAME_INTERVAL_S * fps))
    options = {
        "preset": "superfast",
        "threads": "1",
        "x264-params": f"keyint={interval}:scenecut=0:bframes=0",
    }
    options |= {"b": str(bit_rate)} if bit_rate else {"crf": str(crf)}
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", Fraction(fps).limit_denominator(1001), options)
        stream.codec_context.height, stream.codec_context.width = first.shape[:2]
        for frame in chain([first], remaining):
            planes: np.ndarray = cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_I420)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, format="yuv420p")))
        container.mux(stream.encode())


def write_labels(path: Path, labels: Mapping[str, np.ndarray]) -> None:
    """From each file's per-frame flags, a row per anomalous range: counted from 0, both ends included.

    A wholly normal file gets one row with no range.
    """
    with path.open("w", newline="", encoding="utf-8") as output:
        writer = csv.writer(output, lineterminator="\n")
        writer.writerow(["file", "first_frame", "last_frame"])
        for file, anomalous in labels.items():
            edges = np.flatnonzero(np.diff(anomalous, prepend=False, append=False))
            ranges = [(file, first, stop - 1) for first, stop in edges.reshape(-1, 2)]
            writer.writerows(ranges or [(file, "", "")])
