"""Runs the real nightly workflow in this process, with tiny models on a minute of generated footage."""

import shutil
from collections import deque
from datetime import datetime, timedelta
from functools import cache
from itertools import islice
from types import SimpleNamespace
from unittest.mock import patch

import pyarrow.dataset
import pytest

from camsift.engine.flows import Flows
from camsift.engine.tasks import Task, run_task
from camsift.settings import load_settings
from camsift.workflows import score_archive
from scenes.plaza import plaza
from scenes.video import write_video

WIDTH, HEIGHT, FPS, FILE_S = 320, 180, 10, 10
FIRST_NIGHT, SECOND_NIGHT = datetime(2025, 6, 14, 17), datetime(2025, 6, 15, 17)
TINY = """
[run]
shard_s = 30
[archive]
timezone = "UTC"
[vision]
size_px = 192
least_area_px = 12
[sample]
stretches = 6
cubes = 600
snapshots = 120
[lbr_spr]
channels = 4
code_size = 4
textures = 8
steps = 20
batch_size = 16
[synthesis]
count = 400
segmenter = { channels = 8, steps = 100, batch_size = 8, learning_rate = 0.02 }
[bayes_cnn]
size_px = 16
batch_size = 16
first_steps = 10
round_steps = 4
rounds = 1
refit_steps = 4
samples = 2
"""
NO_CLASSIFIER = {"bayes_cnn": {"enabled": False}}
OF_THE_COPY = ("identity", "shards", "model")
"""Columns that depend on where and when the files were stored."""


@cache
def scene(seed, seconds, *anomalies):
    return plaza(seed, seconds, anomalies)


@cache
def frames_of(seed, seconds, *anomalies):
    return list(scene(seed, seconds, *anomalies).frames(WIDTH, HEIGHT, FPS))


FIRST_SCENE, SECOND_SCENE = (1, 60, "fast"), (2, 20, "fast")


def file_at(start, seconds=0, camera="gate"):
    return f"{camera}/{start + timedelta(seconds=seconds):%Y-%m-%d/%H-%M-%S}.mp4"


def record(archive, frames, start, camera="gate", file_s=FILE_S):
    """Writes the frames as a recorder's consecutive files, and returns their names."""
    files, frames = [], iter(frames)
    while part := list(islice(frames, file_s * FPS)):
        files.append(file_at(start, len(files) * file_s, camera))
        write_video(archive / files[-1], part, FPS)
    return files


def rows(out, table, without=()):
    """As a user's tools would read the table's folder, in a fixed order."""
    found = pyarrow.dataset.dataset(out / table, partitioning="hive").to_table().to_pylist()
    kept = [{name: value for name, value in row.items() if name not in without} for row in found]
    return sorted(kept, key=lambda r: (r["camera"], r["file"], r.get("frame", 0), r.get("start_s", 0)))


def tables(out, without=()):
    return {table: rows(out, table, without) for table in ("frames", "tracks", "events", "coverage")}


class DirectEngine:
    """Stands in for Ray: runs each job that is not committed yet, here and now."""

    def __init__(self):
        self.jobs = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def drive(self, flows):
        running = Flows(lambda *_: None)
        ready = deque(pending for flow in flows for pending in running.start(flow))
        while ready:
            pending = ready.popleft()
            self.jobs.append(pending.job)
            ready += running.end(pending, self.run(pending.job))

    def run(self, job):
        return run_task(Task(job))


class Site:
    """An archive, its settings file and its results."""

    def __init__(self, folder):
        self.archive, self.out, self.config = folder / "archive", folder / "out", folder / "tiny.toml"
        self.archive.mkdir(parents=True, exist_ok=True)
        self.config.write_text(TINY)

    def score(self, settings=None, *, cameras=(), since=None, until=None, retrain=False, engine=None):
        """One night, up to where the report and MLflow take over. Also says what work it did."""
        engine, settings = engine or DirectEngine(), dict(settings or {})
        settings["run"] = {"archive": str(self.archive), "out": str(self.out)} | settings.get("run", {})
        with (
            patch.object(score_archive, "Engine", lambda *_: engine),
            patch.object(score_archive, "publish_run", lambda store, run, *_: run),
        ):
            run = score_archive.score_archive(
                load_settings(self.config, settings), cameras, since, until, retrain, lambda *_: None
            )
        shards = [job.shard for job in engine.jobs if hasattr(job, "shard")]
        return SimpleNamespace(
            run=run,
            camera={camera.camera: camera for camera in run.cameras},
            stages={job.output.folder.name for job in engine.jobs},
            scored=sorted({recording.file for shard in shards for recording, _ in shard.owned}),
            jobs=engine.jobs,
        )

    def rows(self, table):
        return rows(self.out, table)

    def copy_to(self, folder):
        """Modification times are kept, so the footage is not new to the copy."""
        shutil.copytree(self.archive.parent, folder, dirs_exist_ok=True)
        return Site(folder)


@pytest.fixture(scope="session")
def first_night(tmp_path_factory):
    """A camera that has been learned and scored once. Tests that change anything take `site`."""
    site = Site(tmp_path_factory.mktemp("first-night"))
    site.files = record(site.archive, frames_of(*FIRST_SCENE), FIRST_NIGHT)
    site.night = site.score()
    return site


@pytest.fixture
def site(first_night, tmp_path):
    return first_night.copy_to(tmp_path / "site")
