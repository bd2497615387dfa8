"""F-measure of ViBe and of the segmenter on CDnet's highway: `python benchmarks/segmentation.py FOOTAGE`."""

import argparse
from pathlib import Path

import av
import numpy as np
from sklearn.metrics import f1_score

from camsift.archive.video.planes import upright_planes
from camsift.learning.loop import Session
from camsift.synthesis.config import SegmenterConfig
from camsift.synthesis.segmenter import train_segmenter
from camsift.synthesis.snapshot import Snapshot
from camsift.vision.config import VisionConfig
from camsift.vision.observer import Picture, observe

MOVING, IGNORED = 255, (85, 170)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    footage, config = parser.parse_args().footage, VisionConfig()
    with av.open(str(footage / "traffic/highway_240p.mp4")) as container:
        pictures = (
            Picture(index, frame.time, upright_planes(frame, frame.width, frame.height))
            for index, frame in enumerate(container.decode(video=0))
        )
        snapshots = [
            Snapshot(now.source.time_s, now.planes, now.background, now.mask)
            for now in observe(pictures, config, seed=0)
        ]
    segmenter, _ = train_segmenter(snapshots[::6], config.least_area_px, SegmenterConfig(), Session(0))
    labelled = np.load(footage / "ground-truth/highway_masks.npz")
    counted = ~np.isin(labelled["mask"], IGNORED)
    for name, segment in (("ViBe", lambda snapshot: snapshot.mask), ("segmenter", segmenter.segment)):
        masks = np.stack([segment(snapshots[index]) for index in labelled["frame"]])
        print(f"{name}: {f1_score(labelled['mask'][counted] == MOVING, masks[counted] > 0):.3f}")


if __name__ == "__main__":
    main()
