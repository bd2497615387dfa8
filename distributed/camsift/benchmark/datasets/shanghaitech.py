"""ShanghaiTech: `testing/frames/01_0014/000.jpg` and `training/videos/01_001.avi`, where 01 is the scene."""

import io
import re

import numpy as np

from camsift.benchmark.datasets.dataset import DataSet, GroundTruth, Place, entries, reading
from camsift.errors import CamsiftError
from camsift.metrics.outlines import Outlines

NAME, FRAME_RATE = "shanghaitech", 24
_CLIP = re.compile(r"(?P<stem>(?P<scene>\d\d)_\d+)(?:\.(?:avi|mp4|mkv))?", re.I)


def read(folder: Place) -> DataSet | None:
    test = folder / "testing"
    if not (test / "test_frame_mask").exists():
        return None
    cameras, testing = {}, {}
    for part in ("training/videos", "testing/frames"):
        for clip in filter(None, map(_CLIP.fullmatch, entries(folder / part))):
            file = f"{part}/{clip[0]}"
            cameras[file] = f"scene{clip['scene']}"
            if part == "testing/frames":
                name = f"{clip['stem']}.npy"
                flags, outlines = _flags(test / "test_frame_mask" / name), _outlines(test, name)
                testing[file] = GroundTruth(file, flags, outlines)
    return DataSet(NAME, FRAME_RATE, cameras, testing)


def _flags(place: Place) -> np.ndarray:
    with reading(place):
        flags = np.load(io.BytesIO(place.read()))
        if flags.ndim != 1 or not np.isin(flags, (0, 1)).all():
            raise CamsiftError("it is not one 0 or 1 for each frame")
        return flags > 0


def _outlines(test: Place, name: str) -> Outlines | None:
    place = test / "test_pixel_mask" / name
    with reading(place):
        return Outlines.trace(np.load(io.BytesIO(place.read()))) if place.exists() else None
