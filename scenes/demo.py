"""Renders a small labelled archive: `python -m scenes.demo DIR`."""

import argparse
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

from scenes.junction import junction
from scenes.nuisances import clock
from scenes.plaza import plaza
from scenes.video import write_labels, write_video
from scenes.yard import yard

WIDTH, HEIGHT, FPS, FILE_S = 480, 270, 10, 30
START = datetime(2025, 6, 14, 17, 0)


def write_demo(directory: Path) -> None:
    """Writes `archive/<camera>/<date>/<time>.mp4` and `labels.csv`."""
    cameras = {
        "plaza": plaza(1, 180, ["fast", "odd_look", "wrong_way", "wrong_place"]),
        "junction": junction(1, 180, anomalies=4),
        "yard": yard(1, 60),
    }
    labels = {}
    for camera, scene in cameras.items():
        frames = clock(scene.frames(WIDTH, HEIGHT, FPS), FPS, scene.seed, START)
        for index, anomalous in enumerate(scene.labels(FPS).reshape(-1, FILE_S * FPS)):
            file = f"{camera}/{START + timedelta(seconds=index * FILE_S):%Y-%m-%d/%H-%M-%S}.mp4"
            write_video(directory / "archive" / file, islice(frames, len(anomalous)), FPS)
            labels[file] = anomalous
    write_labels(directory / "labels.csv", labels)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Render a small archive with planted, labelled anomalies.")
    parser.add_argument("directory", type=Path)
    write_demo(parser.parse_args().directory)
