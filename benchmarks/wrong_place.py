"""The Bayesian CNN on generated junctions: `python benchmarks/wrong_place.py DIR [VARIANT ...]`.

`paper-protocol` trains on footage named as normal, and tests on anomalous frames with a held-out
quarter of the normal.
"""

import argparse
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from sklearn.metrics import average_precision_score

from camsift import api
from scenes.junction import junction
from scenes.video import write_video

FPS, SECONDS, ANOMALIES = 10, 420, 12
VARIANTS = {
    "default": {},
    "no-selection": {"bayes_cnn": {"rounds": 0}},
    "whole-frames": {"bayes_cnn": {"view": "frame", "size_px": 96}},
    "paper-protocol": {"synthesis": {"normal": ["*/normal.mp4"]}},
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("variants", nargs="*", default=["default"], metavar="|".join(VARIANTS))
    parser.add_argument("--layouts", type=int, nargs="+", default=[31, 32, 33])
    arguments = parser.parse_args()
    for variant in arguments.variants:
        for layout in arguments.layouts:
            scene = junction(100 + layout, SECONDS, ANOMALIES, layout)
            truth, counted = scene.labels(FPS), np.ones(SECONDS * FPS, bool)
            scenes, folder = {"mixed.mp4": scene}, arguments.folder / str(layout)
            if variant == "paper-protocol":
                normal_s = round(0.75 * (~truth).sum() / FPS)
                scenes["normal.mp4"], folder = junction(200 + layout, normal_s, 0, layout), folder / variant
                counted = truth | (np.cumsum(~truth) % 4 == 0)
            for name, own in scenes.items():
                if not (video := folder / "archive" / "junction" / name).exists():
                    write_video(video, own.frames(480, 270, FPS), FPS)
            api.score(folder / "archive", folder / "out", settings=VARIANTS[variant])
            frames = pq.read_table(
                folder / "out/frames", filters=[("file", "=", "junction/mixed.mp4")]
            ).sort_by("frame")
            areas = [
                average_precision_score(truth[counted], frames[column].to_numpy()[counted])
                for column in ("score_bayes_cnn", "score")
            ]
            print(
                f"{variant}, layout {layout}, {truth[counted].mean():.0%} anomalous: "
                f"bayes_cnn {areas[0]:.2f}, fused {areas[1]:.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
