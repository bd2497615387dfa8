"""Counts false `anomaly` events: `python benchmarks/false_alarms.py FOOTAGE DIR [--part real|generated]`.

Each camera learns on a first night. The second brings the same real footage again under each nuisance,
or more generated traffic, some of it with planted anomalies.
FOOTAGE has `traffic/`, `benchmark/ped1` and `benchmark-labels.csv`.
"""

import argparse
import csv
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import av
import pyarrow.parquet as pq

from camsift import api
from scenes import nuisances
from scenes.junction import junction
from scenes.plaza import KINDS, plaza
from scenes.video import write_video

FPS = 10
PED1_CLIPS = ("001", "002", "005", "019", "024", "032")
GENERATED_S, LAYOUT = 600, 8
LASTING = ("clock", "foliage", "rain", "sensor_noise", "shake", "clouds", "exposure_step", "infrared")
FAULTS = ("moved", "covered", "blurred", "frozen")
OVERLAYS = {name: getattr(nuisances, name) for name in LASTING} | {
    name: partial(getattr(nuisances, name), start_s=4, end_s=16) for name in FAULTS
}


def frames_of(video):
    with av.open(str(video)) as container:
        due_s = 0.0
        for frame in container.decode(video=0):
            if frame.time >= due_s - 0.01:
                due_s += 1 / FPS
                width = min(frame.width, 640)
                yield frame.to_ndarray(
                    width=width, height=frame.height * width // frame.width // 2 * 2, format="bgr24"
                )


def real_nights(footage):
    """Each night's {file: frames}. The nuisance is the folder's name."""
    sources = {f"{video.stem}/{{}}/clip.mp4": video for video in sorted(footage.glob("traffic/*.mp4"))}
    clips = {f"ped1/{{}}/{video.stem}.mp4": video for video in sorted(footage.glob("benchmark/ped1/*"))}
    yield {name.format("clean"): partial(frames_of, video) for name, video in (sources | clips).items()}
    sources |= {name: video for name, video in clips.items() if video.stem.endswith(PED1_CLIPS)}
    yield {
        name.format(kind): lambda video=video, overlay=overlay, seed=seed: overlay(
            frames_of(video), FPS, seed
        )
        for kind, overlay in OVERLAYS.items()
        for seed, (name, video) in enumerate(sources.items())
    }


def generated_scenes():
    """Each night's {file: scene}."""
    for seeds in ([70], [71, 72, 73]):
        scenes = {
            f"{make.__name__}/normal/{seed}.mp4": make(seed, GENERATED_S, layout=LAYOUT)
            for make in (plaza, junction)
            for seed in seeds
        }
        if len(seeds) > 1:
            scenes["plaza/planted/80.mp4"] = plaza(80, GENERATED_S, KINDS * 2, LAYOUT)
            scenes["junction/planted/81.mp4"] = junction(81, GENERATED_S / 2, 8, LAYOUT)
        yield scenes


def labelled_ranges(footage):
    """The (start_s, end_s, kind) of each anomaly, by its file's stem."""
    ranges = defaultdict(list)
    for row in csv.DictReader((footage / "benchmark-labels.csv").open()):
        if row["file"].startswith("ped1/"):
            start_s, end_s = (int(row[name]) / FPS for name in ("first_frame", "last_frame"))
            ranges[Path(row["file"]).stem].append((start_s, end_s, None))
    return ranges


def tally(out, ranges):
    events, totals = pq.read_table(out / "events").to_pylist(), defaultdict(Counter)
    for row in pq.read_table(out / "coverage").to_pylist():
        file, total = row["file"], totals[row["file"].split("/")[1]]
        own, truth = [event for event in events if event["file"] == file], ranges.get(Path(file).stem, [])
        total.update(event["kind"] for event in own if event["kind"] != "anomaly")
        total.update(files=1, ranges=len(truth), normal_s=row["analysed_s"] - sum(b - a for a, b, _ in truth))
        found = set()
        for event in (event for event in own if event["kind"] == "anomaly"):
            start_s, end_s = event["start_s"], event["start_s"] + event["duration_s"]
            found |= (hits := {(a, b, kind) for a, b, kind in truth if a < end_s and start_s < b})
            if not hits:
                total["false"] += 1
                print(f"{file} at {start_s:.1f} s, {event['score']:.2f}: {event['reason']}")
        total["found"] += len(found)
        if missed := [kind for *_, kind in set(truth) - found if kind]:
            print(f"{file} missed: {', '.join(sorted(missed))}")
    print(f"{'':14}files  normal min  false  ranges found  lighting  camera")
    for kind, t in totals.items():
        print(
            f"{kind:14}{t['files']:5}{t['normal_s'] / 60:12.1f}{t['false']:7}"
            f"{t['found']:8} of {t['ranges']:2}{t['lighting']:10}{t['camera']:8}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", choices=["real", "generated"], default="real")
    arguments = parser.parse_args()
    folder = arguments.folder / arguments.part
    if arguments.part == "real":
        nights, ranges = real_nights(arguments.footage), labelled_ranges(arguments.footage)
    else:
        scenes = list(generated_scenes())
        nights = [
            {file: partial(own.frames, 480, 270, FPS) for file, own in night.items()} for night in scenes
        ]
        ranges = {
            Path(file).stem: [(p.start_s, p.end_s, p.kind) for p in own.anomalies]
            for file, own in scenes[1].items()
        }
    for number, files in enumerate(nights):
        for file, frames in files.items():
            if not (folder / f"night{number}" / file).exists():
                write_video(folder / f"night{number}" / file, frames(), FPS, crf=20)
        api.score(folder / f"night{number}", folder / "out")
    tally(folder / "out", ranges)


if __name__ == "__main__":
    main()
