"""Times the judge on a camera-day against a year's history: `python benchmarks/judging.py DIR`.

The tracks are generated. Three days are summarised, and their summaries repeated to fill the year.
"""

import argparse
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa

from camsift.detectors.registry import CUES
from camsift.judging.config import EventsConfig
from camsift.judging.constants import WINDOW_DAYS
from camsift.stages.judge.events import judge_camera
from camsift.store.history import read_summaries, summarised_days, write_summary
from camsift.store.layout import Store
from camsift.store.ledger import Coverage
from camsift.store.location import Location
from camsift.store.tables import CORNERS, SEGMENTS, VIEWS, write_table

LAST_DAY, SHARD_S, SIZE, POINTS = datetime(2025, 12, 31, tzinfo=UTC), 300, (1280, 720), 12
SHARDS, REACH = 86_400 // SHARD_S, np.array([15, 35])


def segment(file, number, random):
    """A wavering walk across the picture. Each cue is odd for about one in 300."""
    seconds, ends = random.lognormal(2.4, 0.4), random.normal((0, 300, 1280, 420), 60).reshape(2, 2)
    centres = np.linspace(*ends, POINTS) + random.normal(0, 8, (POINTS, 2))
    rows = np.column_stack([np.linspace(0, seconds, POINTS), centres - REACH, centres + REACH])
    start_s = random.uniform(0, SHARD_S - seconds)
    peak_s = start_s + random.uniform(0, seconds)
    times = {"peak_s": peak_s, "first_s": peak_s, "last_s": peak_s}
    return {
        "file": file,
        "number": number,
        "start_s": start_s,
        "view": "a.a",
        "path": [dict(zip(("t", *CORNERS), row, strict=True)) for row in rows.tolist()],
        "evidence": [{"cue": cue, "value": random.exponential(0.175), "measure": 1} | times for cue in CUES],
    }


def write_day(camera, day, tracks):
    """Returns its rows of `coverage`."""
    ledger, random = {}, np.random.default_rng(day.toordinal())
    for index, numbers in enumerate(np.array_split(range(tracks), SHARDS)):
        start = day + timedelta(seconds=index * SHARD_S)
        shard = file = f"{start:%Y%m%d%H%M}"
        view = {"file": file, "start_s": 0, "end_s": SHARD_S, "view": "a.a", "condition": ""}
        segments = [segment(file, number, random) for number in numbers]
        write_table(camera.table("segments", shard), pa.Table.from_pylist(segments, SEGMENTS))
        write_table(camera.table("views", shard), pa.Table.from_pylist([view], VIEWS))
        row = Coverage(file, "ok", SHARD_S, duration_s=SHARD_S, start_time=start, time_in_name=True)
        ledger[file] = replace(row, width=SIZE[0], height=SIZE[1], shards=shard)
    return ledger


def write_year(store, tracks):
    source, camera = store.camera("source"), store.camera("plaza")
    ledger = {}
    for ago in (6, 4, 2):
        ledger |= write_day(source, LAST_DAY - timedelta(days=ago), tracks)
    judge_camera(source, ledger, EventsConfig(), "UTC")
    summaries = list(read_summaries(source, summarised_days(source)).values())
    for ago in range(1, WINDOW_DAYS):
        summary, day = summaries[ago % len(summaries)], LAST_DAY - timedelta(days=ago)
        for precedents in summary.history.precedents.values():
            precedents["hour"] = day.timestamp() // 3600 + precedents["hour"] % 24
        write_summary(camera, f"{day:%Y-%m-%d}", summary)
    return camera


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tracks", type=int, default=20_000)
    arguments = parser.parse_args()
    camera = write_year(Store.create(Location.parse(arguments.folder)), arguments.tracks)
    ledger = write_day(camera, LAST_DAY, arguments.tracks)
    for sensitivity in ("normal", "high", "low"):
        started = time.perf_counter()
        kinds = judge_camera(camera, ledger, EventsConfig(sensitivity=sensitivity), "UTC")["kind"].to_pylist()
        seconds = time.perf_counter() - started
        print(f"{sensitivity}: {seconds:.1f} s, {kinds.count('anomaly')} anomalies of {len(kinds)} events")
    size = sum(file.stat().st_size for file in Path(camera.folder("history").url).iterdir())
    print(f"The year's history takes {size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
