"""CUHK Avenue: `testing_videos/01.avi`, and a mask for each frame in `testing_label_mask/1_label.mat`."""

import io
import re

from scipy.io import loadmat

from camsift.benchmark.datasets.dataset import DataSet, GroundTruth, Place, entries, reading
from camsift.errors import UsageError
from camsift.metrics.outlines import Outlines

NAME, FRAME_RATE = "avenue", 25
MASKS = "testing_label_mask"
_CLIP = re.compile(r"(\d+)\.(?:avi|mp4|mkv)", re.I)


def read(folder: Place) -> DataSet | None:
    clips = list(filter(None, map(_CLIP.fullmatch, entries(folder / "testing_videos"))))
    if not clips:
        return None
    masks, testing = _masks_folder(folder), {}
    for clip in clips:
        file, labels = f"testing_videos/{clip[0]}", masks / f"{int(clip[1])}_label.mat"
        with reading(labels):
            outlines = Outlines.trace(loadmat(io.BytesIO(labels.read()))["volLabel"].ravel())
        testing[file] = GroundTruth(file, outlines.anomalous, outlines)
    training = [
        f"training_videos/{name}" for name in entries(folder / "training_videos") if _CLIP.fullmatch(name)
    ]
    return DataSet(NAME, FRAME_RATE, dict.fromkeys([*training, *testing], NAME), testing)


def _masks_folder(folder: Place) -> Place:
    """The ground truth is a download of its own, which may be unpacked in the videos' folder or beside it."""
    for home in (folder, folder.parent):
        for masks in (home / MASKS, home / "ground_truth_demo" / MASKS):
            if masks.exists():
                return masks
    raise UsageError(
        f"{folder} looks like CUHK Avenue, but has no {MASKS}. "
        "Unpack ground_truth_demo.zip in it or beside it."
    )
