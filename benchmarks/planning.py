"""Times planning 100,000 Frigate files, and counts those opened: `python benchmarks/planning.py DIR`.

The files are sparse and hold no video. The first plan has all of them to score; the second has none.
"""

import argparse
import sys
import time
from datetime import datetime, timedelta
from pathlib import Path

from camsift.archive.discovery import select
from camsift.settings import Settings, load_settings
from camsift.stages.jobs import identity, settings_key
from camsift.stages.learn.choose_sample import choose_sample
from camsift.stages.measure.jobs import ShardJob
from camsift.stages.measure.plan import may_be_long, shards_of
from camsift.store.bundles import Current, write_current
from camsift.store.layout import Store
from camsift.store.ledger import Coverage, revise
from camsift.workflows.camera_run import CameraRun
from camsift.workflows.inputs import cameras_of, open_archive
from camsift.workflows.prepare import prepare
from camsift.workflows.retraining import training_due

CAMERAS, FILES_EACH, FILE_S, FILE_BYTES = 10, 10_000, 10, 3_000_000


def write_archive(folder: Path) -> None:
    for number in range(FILES_EACH):
        start = datetime(2025, 6, 14) + timedelta(seconds=number * FILE_S)
        for camera in range(CAMERAS):
            path = folder / f"{start:%Y-%m-%d/%H}/camera{camera}/{start:%M.%S}.mp4"
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                file.truncate(FILE_BYTES)


def plan(settings: Settings) -> tuple[list[CameraRun], int]:
    """All that a run does to know its jobs and their keys."""
    whole, out = open_archive(settings)
    cameras, keys = cameras_of(select(whole), whole, Store.create(out), settings), set()
    for camera in cameras:
        prepare(camera, retrain=False)
        if need := training_due(camera, retrain=False):
            choose_sample(need.footage, camera.settings)
        due = camera.due()
        assert not may_be_long(due, settings.run.shard_s)
        for shard in shards_of(due, camera.everything, {}, settings.run.shard_s):
            keys.add(ShardJob(camera.store, camera.source, "run", out / "model", shard).output.key)
    return cameras, len(keys)


def mark_as_scored(camera: CameraRun) -> None:
    key = settings_key(camera.settings)
    write_current(camera.store, Current("model", "learned", key, [], "", time.time()))
    rows = [
        Coverage(
            r.file, "ok", FILE_S, model="model", identity=identity(r, camera.source.archive), settings=key
        )
        for r in camera.recordings
    ]
    revise(camera.store, camera.ledger, rows)


def main(folder: Path) -> None:
    folder.mkdir(parents=True)
    write_archive(folder / "recordings")
    settings = load_settings(
        None, {"run": {"archive": str(folder / "recordings"), "out": str(folder / "out")}}
    )
    opened = []

    def watch(event: str, arguments: tuple) -> None:
        if event == "open" and str(arguments[0]).endswith(".mp4"):
            opened.append(arguments[0])

    sys.addaudithook(watch)
    for night in ("All new", "None new"):
        started = time.monotonic()
        cameras, shards = plan(settings)
        print(f"{night}: {time.monotonic() - started:.1f} s, {shards:,} shards, {len(opened)} videos opened")
        for camera in cameras:
            mark_as_scored(camera)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="A new folder to work in.")
    main(parser.parse_args().folder)
