"""Nights of made-up scores, against a plain record of what each file should hold."""

import os
import tempfile
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count
from unittest.mock import patch

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from camsift.archive.config import ArchiveConfig
from camsift.archive.recording import Recording
from camsift.judging.config import EventsConfig
from camsift.stages.judge.events import judge_camera
from camsift.stages.measure.commit import KEPT, commit_shards
from camsift.stages.measure.jobs import ShardJob
from camsift.stages.measure.plan import is_new, shards_of
from camsift.stages.source import Source
from camsift.store.bundles import Current
from camsift.store.layout import CameraStore
from camsift.store.ledger import delete_unlisted_rows, read_ledger
from camsift.store.location import Location
from camsift.store.tables import FRAMES, SEGMENTS, VIEWS, read_table, write_table
from camsift.vision.config import VisionConfig

CONFIG = ArchiveConfig()
CURRENT = Current("model", "learned", "settings", [], "", 0)
START = datetime(2025, 6, 14, tzinfo=UTC)
FILES = [Recording("gate", f"{n}.mp4", 1, "0", START + timedelta(seconds=10 * n)) for n in range(7)]
STALL = {"cause": "It stalled.", "is_transient": True}


class Killed(BaseException):
    pass


def jobs_for(camera, due, archive):
    source = Source(camera.root, CONFIG, VisionConfig())
    return [ShardJob(camera, source, camera.root / "model", s) for s in shards_of(due, archive, {}, 30)]


def commit(job, frames=2, fault=None):
    """Each frame's score is its file's version."""
    files = [recording for recording, _ in job.shard.owned]
    rows = [
        {"file": r.file, "frame": frame, "offset_s": frame, "score": float(r.version), "cue": "speed"}
        for r in files
        for frame in range(frames)
    ]
    box = {"x0": 0, "y0": 0, "x1": 1, "y1": 1}
    whole = {"start_s": 0, "end_s": frames, "view": "a.a", "condition": "", "number": 0}
    whole["path"] = [box | {"t": 0}, box | {"t": frames}]
    whole["evidence"] = [
        {"cue": "speed", "value": 9, "measure": 9, "peak_s": 0, "first_s": 0, "last_s": frames}
    ]
    wholes = [whole | {"file": r.file} for r in files]
    for table, own, schema in (
        ("frames", rows, FRAMES),
        ("segments", wholes, SEGMENTS),
        ("views", wholes, VIEWS),
    ):
        write_table(job.output.part(f"{table}.parquet"), pa.Table.from_pylist(own, schema))
    part = {
        "frames": frames,
        "seconds": frames,
        "end_s": frames,
        "moved_s": 0,
        "new_light_s": 0,
        "losses": [],
    }
    parts = [
        part
        | {"file": r.file, "header": {"width": 4, "height": 3, "start": r.start.isoformat()}, "fault": fault}
        for r in files
    ]
    job.output.commit({"parts": parts, "seconds": 1})


def stored(camera):
    folder = camera.folder("frames")
    rows = [row for name in folder.names() for row in read_table(folder / name).to_pylist()]
    return sorted((row["file"], row["frame"], row["score"]) for row in rows)


def dying(method, steps, last):
    original = getattr(Location, method)

    def step(*arguments):
        if next(steps) >= last:
            raise Killed
        return original(*arguments)

    return patch.object(Location, method, step)


indices = st.sets(st.integers(0, len(FILES) - 1), max_size=4)
nights = st.tuples(indices, indices, st.none() | st.integers(0, 2), st.none() | st.integers(0, 12))


@given(st.lists(nights, min_size=2, max_size=6))
def test_frames_always_hold_each_files_latest_committed_rows_once(history):
    with tempfile.TemporaryDirectory() as folder, patch.object(os, "fsync"):
        camera, files, known = CameraStore(Location(folder), "gate"), list(FILES), set()
        for changed, absent, failing, killed_at in history:
            for index in changed:
                files[index] = replace(files[index], version=str(int(files[index].version) + 1))
            archive, ledger = [r for i, r in enumerate(files) if i not in absent], read_ledger(camera)
            jobs = jobs_for(camera, [r for r in archive if is_new(r, ledger.get(r.file), CONFIG)], archive)
            for number, job in enumerate(jobs):
                if number != failing and not job.output.is_committed():
                    commit(job)
            steps, last = count(), 99 if killed_at is None else killed_at
            with suppress(Killed), dying("write", steps, last), dying("remove", steps, last):
                commit_shards(camera, ledger, jobs, CONFIG, CURRENT)

            ledger = read_ledger(camera)
            delete_unlisted_rows(camera, ledger)
            versions = {file: float(row.identity.split()[0]) for file, row in ledger.items()}
            assert stored(camera) == [(file, n, versions[file]) for file in sorted(ledger) for n in range(2)]
            assert known <= ledger.keys()
            known = set(ledger)
            if failing is None and killed_at is None:
                assert not any(is_new(r, ledger.get(r.file), CONFIG) for r in archive)


def score_one(camera, ledger, version, frames, fault=None):
    recording = replace(FILES[0], version=version)
    (job,) = jobs_for(camera, [recording], [recording])
    commit(job, frames, fault)
    commit_shards(camera, ledger, [job], CONFIG, CURRENT)
    return recording


def test_a_stall_keeps_the_fuller_earlier_results_and_says_so(tmp_path):
    camera, ledger = CameraStore(Location.parse(tmp_path), "gate"), {}
    score_one(camera, ledger, "1", frames=3)
    recording = score_one(camera, ledger, "2", frames=1, fault=STALL)
    (row,) = read_ledger(camera).values()
    assert (row.status, row.message) == ("partial", f"It stalled. {KEPT}")
    assert stored(camera) == [("0.mp4", frame, 1.0) for frame in range(3)]
    assert is_new(recording, row, CONFIG)


def test_a_file_that_reads_further_on_its_next_try_gets_its_events_anew(tmp_path):
    camera, ledger = CameraStore(Location.parse(tmp_path), "gate"), {}
    score_one(camera, ledger, "9", frames=1, fault=STALL)
    (before,) = judge_camera(camera, ledger, EventsConfig(), "UTC").to_pylist()
    score_one(camera, ledger, "9", frames=3)
    (after,) = judge_camera(camera, ledger, EventsConfig(), "UTC").to_pylist()
    assert after["duration_s"] > before["duration_s"] + 1
