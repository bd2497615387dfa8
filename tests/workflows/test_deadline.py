from datetime import UTC, datetime, time

import pytest

from camsift.deadline import OutOfTimeError, parse_deadline, stopping_at
from camsift.engine.tasks import Task, run_task
from camsift.errors import UsageError
from camsift.report.troubles import silence, troubles_of
from camsift.stages.learn.jobs import DetectorsJob
from camsift.stages.measure.jobs import ShardJob
from camsift.stages.publish.report import publish
from camsift.stages.publish.scope import night_of
from camsift.store.layout import Store
from camsift.store.location import Location
from nights import FIRST_SCENE, NO_CLASSIFIER, SECOND_NIGHT, DirectEngine, frames_of, record, tables

EVE_OF_SUMMER_TIME = datetime(2025, 3, 29, 22, tzinfo=UTC)


@pytest.mark.parametrize(
    ("given", "hours"),
    [
        ("06:00", 6),
        ("6:00", 6),
        (time(6), 6),
        ("6 AM", 6),
        ("23:30", 0.5),
        ("23:00", 23),
        ("5h", 5),
        ("90 min", 1.5),
    ],
)
def test_a_deadline_is_the_next_such_time_in_the_archives_zone(given, hours):
    found = parse_deadline(given, "Europe/Paris", EVE_OF_SUMMER_TIME)
    assert found == EVE_OF_SUMMER_TIME.timestamp() + hours * 3600


@pytest.mark.parametrize("given", ["6", "25:00", "6.30", "", "dawn"])
def test_what_is_no_time_is_refused(given):
    with pytest.raises(UsageError, match="such as 06:00"):
        parse_deadline(given, "UTC", EVE_OF_SUMMER_TIME)


class Late(DirectEngine):
    """The deadline comes after so many shards."""

    def __init__(self, shards):
        super().__init__()
        self._shards = shards

    def run(self, job):
        is_late = sum(hasattr(job, "shard") for job in self.jobs) > self._shards
        return run_task(Task(job, stop_at=0)) if is_late else super().run(job)


def report_of(site, night):
    store = Store.open(Location.parse(site.out))
    with stopping_at(0):
        return publish(store, night_of(store, night.run), lambda *_: None)


@pytest.mark.parametrize(("file_s", "shards", "left"), [(10, 0, 6), (10, 1, 3), (60, 1, 1)])
def test_what_is_left_is_told_and_the_next_run_makes_it_whole(
    site, tmp_path, monkeypatch, file_s, shards, left
):
    monkeypatch.setattr("camsift.stages.measure.plan.LARGE_BYTES", 0)
    record(site.archive, frames_of(*FIRST_SCENE), SECOND_NIGHT, file_s=file_s)
    unbroken = site.copy_to(tmp_path / "unbroken")
    night = site.score(engine=Late(shards))
    gate = night.camera["gate"]
    assert (gate.error, gate.left_files, gate.new_s, gate.problems) == (None, left, 30 * shards, {})
    assert len(site.rows("frames")) == 600 + 300 * shards
    published = report_of(site, night)
    assert [trouble.kind for trouble in troubles_of(published.report)] == ["left"]
    assert silence(published.report) + published.warnings == []

    night = site.score()
    assert sum(hasattr(job, "shard") for job in night.jobs) == 2 - shards
    assert report_of(site, night).report.cameras[0].judged_s == pytest.approx(60)
    unbroken.score()
    assert tables(site.out) == tables(unbroken.out)


def test_scoring_again_with_a_new_model_goes_on_after_the_deadline(site):
    site.score(NO_CLASSIFIER, retrain=True, engine=Late(1))
    assert len({row["model"] for row in site.rows("frames")}) == 2
    assert site.score(NO_CLASSIFIER).stages == {"scored"}
    assert len({row["model"] for row in site.rows("frames")}) == 1


def test_a_retraining_that_the_deadline_cut_short_is_done_by_a_plain_run(site, first_night):
    record(site.archive, frames_of(*FIRST_SCENE)[:100], SECOND_NIGHT)
    night = site.score(retrain=True, engine=Late(-1))
    assert (night.run.exit_status, night.camera["gate"].model) == (0, first_night.night.camera["gate"].model)
    assert site.score().camera["gate"].model != night.camera["gate"].model
    assert site.score().jobs == []


def test_training_and_scoring_stop_in_their_midst(site, first_night, monkeypatch):
    monkeypatch.setattr("camsift.engine.tasks.check_time", lambda: None)
    for kind in (DetectorsJob, ShardJob):
        job = next(job for job in first_night.night.jobs if isinstance(job, kind))
        assert isinstance(run_task(Task(job, stop_at=0)), OutOfTimeError)
