"""Runs the synthesis paper's scheme with VGG-19 and ResNet-50 on small crops of a generated junction.

`python benchmarks/published_classifiers.py DIR`. ResNet-50's weights are downloaded.
"""

import argparse
import json
from pathlib import Path

from camsift import api
from scenes.junction import junction
from scenes.video import write_video

SMALL = {"batch_size": 16, "round_steps": 20, "rounds": 3, "refit_steps": 0, "samples": 3}
NETWORKS = {
    "resnet50": {
        "weights": "timm/resnet50.a1_in1k",
        "size_px": 64,
        "learning_rate": 0.0005,
        "first_steps": 250,
    },
    "vgg19": {"size_px": 32, "learning_rate": 0.00005, "first_steps": 500},
}
AS_PUBLISHED = {"count": 1000, "control_pastes": False, "perspective": False}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    video, out = folder / "junction" / "day.mp4", folder / "out"
    write_video(video, junction(1, 90).frames(480, 270, 10), 10)
    for network, own in NETWORKS.items():
        settings = {"bayes_cnn": SMALL | own | {"network": network}, "synthesis": AS_PUBLISHED}
        (camera,) = api.score(video.parent, out, settings=settings).run.cameras
        if camera.error:
            raise SystemExit(camera.error)
        (bundle,) = out.glob(f"models/*/{camera.model}/bundle.json")
        history = json.loads(bundle.read_text())["history"]["bayes_cnn"]
        areas = [round(one["validation_area"], 2) for one in history["rounds"] if one["validation_area"]]
        print(f"{network}: chance {history['chance']:.2f}, validation area by round {areas}", flush=True)


if __name__ == "__main__":
    main()
