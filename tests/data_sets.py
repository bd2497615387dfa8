"""Writes clips and ground truth in the layouts that the public data sets' authors distribute."""

import cv2
import numpy as np
from scipy.io import savemat

from scenes.video import write_video


def write_frames(folder, frames, suffix, first):
    folder.mkdir(parents=True)
    for number, frame in enumerate(frames, first):
        cv2.imwrite(str(folder / f"{number:03}.{suffix}"), frame)


def write_ucsd(folder, tests, training=(), name="UCSDped2", unmasked=()):
    """`tests` are (frames, masks). The clips whose numbers are in `unmasked` get ranges only."""
    lines = ["TestVideoFile = {};"]
    for number, (frames, masks) in enumerate(tests, 1):
        write_frames(folder / f"Test/Test{number:03}", [frame[..., 1] for frame in frames], "tif", 1)
        if number not in unmasked:
            write_frames(folder / f"Test/Test{number:03}_gt", 255 * masks, "bmp", 1)
        edges = np.flatnonzero(np.diff(masks.any((1, 2)), prepend=False, append=False)).reshape(-1, 2)
        lines.append(f"TestVideoFile{{end+1}}.gt_frame = [{', '.join(f'{a + 1}:{b}' for a, b in edges)}];")
    for number, frames in enumerate(training, 1):
        write_frames(folder / f"Train/Train{number:03}", [frame[..., 1] for frame in frames], "tif", 1)
    (folder / f"Test/{name}.m").write_text("\n".join(lines))
    for litter in (f"Test/._{name}.m", f"Test/{name}.m~", "Test/.DS_Store", "Test/Test001/._.DS_Store"):
        (folder / litter).write_bytes(b"\0\5\26\7")


def write_avenue(folder, tests, training=(), fps=25):
    """The videos and the ground truth are two downloads, unpacked side by side."""
    labels = folder / "ground_truth_demo/testing_label_mask"
    labels.mkdir(parents=True)
    for number, (frames, masks) in enumerate(tests, 1):
        write_video(folder / f"Avenue Dataset/testing_videos/{number:02}.avi", frames, fps)
        cells = np.empty((1, len(masks)), object)
        cells[0] = list(masks)
        savemat(labels / f"{number}_label.mat", {"volLabel": cells}, do_compression=True)
    for number, frames in enumerate(training, 1):
        write_video(folder / f"Avenue Dataset/training_videos/{number:02}.avi", frames, fps)


def write_shanghaitech(folder, tests, training=(), fps=24):
    """Both are by the clip's name."""
    for kind in ("frame", "pixel"):
        (folder / f"testing/test_{kind}_mask").mkdir(parents=True)
    for name, (frames, masks) in tests.items():
        write_frames(folder / "testing/frames" / name, frames, "jpg", 0)
        np.save(folder / "testing/test_frame_mask" / name, masks.any((1, 2)).astype(np.uint8))
        np.save(folder / "testing/test_pixel_mask" / name, masks)
    for name, frames in dict(training).items():
        write_video(folder / f"training/videos/{name}.avi", frames, fps)
