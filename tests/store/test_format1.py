"""`format1` is what e567f40 stored for the first night of `nights.py`, less its cubes and most of `work`."""

import json
import shutil
from pathlib import Path

import pytest

from camsift import api
from camsift.stages.measure.shard import load_model
from camsift.store.location import Location
from nights import FIRST_NIGHT, FIRST_SCENE, NO_CLASSIFIER, SECOND_NIGHT, Site, frames_of, record, rows

FORMAT_1 = Path(__file__).with_name("format1")


@pytest.fixture
def old(tmp_path):
    site = Site(tmp_path)
    shutil.copytree(FORMAT_1, site.out)
    return site


def test_what_was_stored_stays_whole_beside_a_new_night(old):
    new = record(old.archive, frames_of(*FIRST_SCENE), SECOND_NIGHT)
    night = old.score(NO_CLASSIFIER)
    assert (night.run.exit_status, night.scored) == (0, new)
    assert json.loads((old.out / "camsift-store.json").read_text()) == {"format": 2}
    for table in ("frames", "events", "coverage"):
        before = rows(FORMAT_1, table)
        kept = [row for row in old.rows(table) if row["file"] not in new]
        assert [{name: row[name] for name in before[0]} for row in kept] == before
    assert any(event["track_ids"] for event in old.rows("events"))
    assert old.score(NO_CLASSIFIER).jobs == []


def test_footage_that_is_still_there_gets_tracks_and_each_incident_stays_one_event(old):
    files = record(old.archive, frames_of(*FIRST_SCENE), FIRST_NIGHT)
    assert old.score(NO_CLASSIFIER).scored == files
    (before,), (after,) = rows(FORMAT_1, "events"), old.rows("events")
    assert abs((after["start_time"] - before["start_time"]).total_seconds()) < 3
    assert set(after["track_ids"]) <= {track["track_id"] for track in old.rows("tracks")}
    assert len(old.rows("frames")) == 600


def test_its_report_is_written_and_its_model_loads_before_any_new_night(old):
    api.report(old.out)
    (event,) = rows(FORMAT_1, "events")
    assert event["event_id"] in (old.out / "report/events.csv").read_text()
    model = load_model(Location.parse(old.out / "models/camera=gate" / event["model"]))
    assert set(model.ensemble.models) == {"place", "lbr_spr"}
