"""UCSD Ped1 and Ped2: `Test/Test001/001.tif`, masks in `Test/Test001_gt`, and ranges in `Test/UCSDped1.m`."""

import re

import cv2
import numpy as np

from camsift.benchmark.datasets.dataset import DataSet, GroundTruth, Place, entries, reading
from camsift.errors import CamsiftError, UsageError
from camsift.metrics.outlines import Outlines

FRAME_RATE = 10
_SCRIPT = re.compile(r"UCSD(ped\d)\.m", re.I)
_CLIP = re.compile(r"(?:Test|Train)(\d+)(?:\.\w+)?")
_RANGES = re.compile(r"^[^%\n]*gt_frame\s*=\s*\[([^\]]*)\]", re.M)


def read(folder: Place) -> DataSet | None:
    test = folder / "Test"
    script = next(filter(None, map(_SCRIPT.fullmatch, entries(test))), None)
    if script is None:
        return None
    with reading(test / script[0]):
        flags = [_flags(ranges) for ranges in _RANGES.findall((test / script[0]).read().decode("latin-1"))]
    testing = {}
    for clip in filter(None, map(_CLIP.fullmatch, entries(test))):
        file, number = f"Test/{clip[0]}", int(clip[1])
        if not 1 <= number <= len(flags):
            raise UsageError(f"{test / script[0]} has ranges for {len(flags)} clips, and none for {clip[0]}.")
        outlines = _outlines(test / f"Test{clip[1]}_gt")
        testing[file] = GroundTruth(file, flags[number - 1], outlines, is_open_ended=True)
    training = [f"Train/{name}" for name in entries(folder / "Train") if _CLIP.fullmatch(name)]
    name = script[1].lower()
    return DataSet(name, FRAME_RATE, dict.fromkeys([*training, *testing], name), testing)


def _flags(ranges: str) -> np.ndarray:
    """From MATLAB's `5:90, 140:200`, which counts from 1 and includes both ends."""
    frames: list[int] = []
    for text in re.sub(r"\s*:\s*", ":", ranges).replace(",", " ").split():
        ends = re.fullmatch(r"([1-9]\d{0,6})(?::(\d{1,7}))?", text)
        if not ends or int(ends[2] or ends[1]) < int(ends[1]):
            raise CamsiftError(f"{text!r} is not a range of frames")
        frames += range(int(ends[1]) - 1, int(ends[2] or ends[1]))
    return np.bincount(np.array(frames, int)) > 0


def _outlines(folder: Place) -> Outlines | None:
    def mask(name: str) -> np.ndarray:
        data = np.frombuffer((folder / name).read(), np.uint8)
        if not len(data) or (image := cv2.imdecode(data, cv2.IMREAD_GRAYSCALE)) is None:
            raise CamsiftError(f"{name} is damaged")
        return image

    names = [name for name in entries(folder) if name.lower().endswith(".bmp")]
    with reading(folder):
        return Outlines.trace(map(mask, names)) if names else None
