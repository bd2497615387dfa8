"""A run is stopped after each of its writes and deletions in turn, and the same command must finish it."""

import errno
import os
import shutil
from contextlib import contextmanager
from itertools import count
from unittest.mock import patch

import pytest

from camsift.errors import CamsiftError, describe
from camsift.stages.measure.jobs import ShardJob
from camsift.store.location import Location
from nights import (
    FIRST_SCENE,
    FPS,
    NO_CLASSIFIER,
    SECOND_NIGHT,
    SECOND_SCENE,
    DirectEngine,
    file_at,
    frames_of,
    record,
    tables,
)
from scenes.nuisances import moved
from scenes.video import write_video


@contextmanager
def before_each(method, action):
    original = getattr(Location, method)

    def preceded(location, *arguments):
        action(location, *arguments)
        return original(location, *arguments)

    with patch.object(Location, method, preceded):
        yield


class Replaying(DirectEngine):
    """Computes each job once, and repeats its writes after that, so that hundreds of runs are affordable."""

    def __init__(self, known):
        super().__init__()
        self._known = known

    def run(self, job):
        if job.output.key not in self._known:
            writes = []
            with before_each("write", lambda location, data: writes.append((location, data))):
                assert super().run(job) is None
            self._known[job.output.key] = [write for write in writes if not write[0].url.endswith("attempts")]
            return None
        try:
            for location, data in self._known[job.output.key]:
                location.write(data)
        except OSError as error:
            return CamsiftError(describe(error))
        return None


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".log"}


def restore(folder, files):
    shutil.rmtree(folder, ignore_errors=True)
    for path, data in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)


def first_run(site):
    shutil.rmtree(site.out)
    return {}


def busy_night(site):
    """New, changed, deleted and unreadable files, all at once."""
    record(site.archive, frames_of(*SECOND_SCENE), SECOND_NIGHT)
    changed, deleted = sorted(site.archive.glob("gate/2025-06-14/*"))[1:3]
    write_video(changed, frames_of(*FIRST_SCENE)[100:150], FPS)
    deleted.unlink()
    (site.archive / file_at(SECOND_NIGHT, 30)).with_suffix(".bvr").write_bytes(b"BVR")
    return {}


def retraining(site):
    return {"retrain": True}


def new_setting(site):
    return {"settings": NO_CLASSIFIER}


def new_view(site):
    record(site.archive, moved(frames_of(*FIRST_SCENE)[:300], FPS, 1, start_s=0), SECOND_NIGHT)
    return {}


@pytest.mark.parametrize("arrange", [first_run, busy_night, retraining, new_setting, new_view])
def test_a_run_killed_at_any_moment_is_finished_by_the_same_command(site, arrange, monkeypatch):
    monkeypatch.setattr("camsift.workflows.retraining.LEAST_NEW_VIEW_S", 25)
    monkeypatch.setattr(os, "fsync", lambda _: None)
    options, known, moments = arrange(site), {}, []

    def remember(*_):
        files = {path: data for path, data in snapshot(site.out).items() if path.suffix != ".attempts"}
        if not moments or files != moments[-1][0]:
            moments.append((files, [job.output for job in unbroken.jobs]))

    unbroken = Replaying(known)
    with before_each("write", remember), before_each("remove", remember):
        site.score(**options, engine=unbroken)
    expected = tables(site.out)
    assert len(moments) > 10
    for number, (files, begun) in enumerate(moments):
        restore(site.out, files)
        night = site.score(**options, engine=Replaying(known))
        assert night.run.exit_status == 0, number
        assert tables(site.out) == expected, number
        assert not {job.output for job in night.jobs} & set(begun[:-1]), number
        leftovers = [job.output.folder.names() for job in unbroken.jobs if isinstance(job, ShardJob)]
        assert leftovers, number
        assert not any(leftovers), number


def test_what_a_killed_run_scored_is_reported_by_the_next(site):
    record(site.archive, frames_of(*SECOND_SCENE), SECOND_NIGHT)

    def die(location, _):
        if location.parent.name == "runs":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), before_each("write", die):
        site.score()
    night = site.score()
    assert (night.jobs, night.camera["gate"].new_files) == ([], 2)


@pytest.mark.parametrize("arrange", [busy_night, new_setting])
def test_a_disk_that_fills_at_any_moment_is_named_and_loses_nothing(site, arrange, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    options, known, start = arrange(site), {}, snapshot(site.out)
    before = {row["file"] for row in site.rows("coverage")}
    site.score(**options, engine=Replaying(known))
    expected = tables(site.out)
    for room in count():
        restore(site.out, start)
        writes, errors = count(), []

        def flush(_, room=room, writes=writes):
            if next(writes) >= room:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        with patch.object(os, "fsync", flush):
            try:
                errors += [
                    camera.error for camera in site.score(**options, engine=Replaying(known)).run.cameras
                ]
            except OSError as error:
                errors.append(describe(error))
        if next(writes) <= room:
            break
        assert all(error and "disk is full" in error for error in errors), room
        assert not list(site.out.rglob("*.draft"))
        for table in ("coverage", "frames"):
            assert {row["file"] for row in site.rows(table)} >= before, room
        site.score(**options, engine=Replaying(known))
        assert tables(site.out) == expected, room
    assert room > 5


def test_a_second_run_is_turned_away_and_touches_nothing(site):
    record(site.archive, frames_of(*SECOND_SCENE), SECOND_NIGHT)

    class Rival(DirectEngine):
        def run(self, job):
            before = snapshot(site.out)
            with pytest.raises(CamsiftError, match="Another camsift run"):
                site.score(retrain=True)
            assert snapshot(site.out) == before
            return super().run(job)

    assert site.score(engine=Rival()).camera["gate"].new_files == 2
