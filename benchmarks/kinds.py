"""Event recall for each kind of anomaly, on generated plazas: `python benchmarks/kinds.py DIR`.

Each frame rate is a camera with a layout of its own. It learns on a first night that has one anomaly of
each kind, and the second has three. Both nights are counted.
"""

import argparse
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pyarrow.parquet as pq

from camsift import api
from scenes.plaza import KINDS, plaza
from scenes.video import write_video

FIRST_LAYOUT = 51
RATES = (30, 10, 5)
NIGHTS = ((480, 1), (720, 3))
"""Seconds, and anomalies of each kind."""


def scene_of(layout, night):
    seconds, repeats = NIGHTS[night]
    return plaza(1000 * layout + night, seconds, KINDS * repeats, layout)


def render(video, layout, night, fps):
    if not video.exists():
        write_video(video, scene_of(layout, night).frames(480, 270, fps), fps, crf=20)


def measure(folder, first_layout=FIRST_LAYOUT):
    """How many were found by (kind, rate), of how many each, and how many events were false, of how many."""
    files = {}
    for night in range(len(NIGHTS)):
        for layout, fps in enumerate(RATES, first_layout):
            files[folder / f"night{night}/{fps}fps/{night}.mp4"] = layout, night, fps
    with ProcessPoolExecutor() as pool:
        list(pool.map(render, files, *zip(*files.values(), strict=True)))
    for night in range(len(NIGHTS)):
        api.score(folder / f"night{night}", folder / "out")

    events = pq.read_table(folder / "out/events", filters=[("kind", "=", "anomaly")]).to_pylist()
    found, true = Counter(), set()
    for layout, night, fps in files.values():
        own = [event for event in events if event["file"] == f"{fps}fps/{night}.mp4"]
        for planted in scene_of(layout, night).anomalies:
            hits = {
                event["event_id"]
                for event in own
                if planted.start_s < event["start_s"] + event["duration_s"]
                and event["start_s"] < planted.end_s
            }
            found[planted.kind, fps] += bool(hits)
            true |= hits
    return found, sum(repeats for _, repeats in NIGHTS), len(events) - len(true), len(events)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--first-layout", type=int, default=FIRST_LAYOUT)
    arguments = parser.parse_args()
    found, each, false, events = measure(arguments.folder, arguments.first_layout)
    print(f"Found, of {each} at each rate".ljust(28), *(f"{fps:3} fps" for fps in RATES))
    for kind in KINDS:
        print(kind.ljust(28), *(f"{found[kind, fps]:7}" for fps in RATES))
    print(f"{false} of {events} events are false.")


if __name__ == "__main__":
    main()
