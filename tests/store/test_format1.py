"""Opens what the release of format 1 stores. That release is taken from git, and scores a first night."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from camsift import api
from camsift.stages.measure.shard import load_model
from camsift.store.location import Location
from nights import FIRST_NIGHT, FIRST_SCENE, NO_CLASSIFIER, SECOND_NIGHT, Site, frames_of, record, rows

RELEASE = "e567f40ed4af2f378e044ba0fd5928707197836d"
NIGHT = """
from pathlib import Path
from nights import FIRST_NIGHT, FIRST_SCENE, NO_CLASSIFIER, Site, frames_of, record
site = Site(Path("site").resolve())
record(site.archive, frames_of(*FIRST_SCENE), FIRST_NIGHT)
site.score(NO_CLASSIFIER)
"""


@pytest.fixture(scope="module")
def format_1(tmp_path_factory):
    """Its `--out`. The recorder has since deleted the footage."""
    folder = tmp_path_factory.mktemp("release")
    archiving = subprocess.run(
        ["git", "archive", "-o", folder / "source.zip", RELEASE], cwd=Path(__file__).parents[2]
    )
    if archiving.returncode:
        pytest.skip("this copy lacks the git history")
    shutil.unpack_archive(folder / "source.zip", folder)
    paths = os.pathsep.join(str(folder / name) for name in ("distributed", "tests"))
    subprocess.run(
        [sys.executable, "-c", NIGHT], cwd=folder, env=os.environ | {"PYTHONPATH": paths}, check=True
    )
    shutil.rmtree(folder / "site/archive")
    assert json.loads((folder / "site/out/camsift-store.json").read_text()) == {"format": 1}
    return folder / "site/out"


@pytest.fixture
def old(format_1, tmp_path):
    site = Site(tmp_path)
    shutil.copytree(format_1, site.out)
    return site


def test_what_was_stored_stays_whole_beside_a_new_night(old, format_1):
    new = record(old.archive, frames_of(*FIRST_SCENE), SECOND_NIGHT)
    night = old.score(NO_CLASSIFIER)
    assert (night.run.exit_status, night.scored) == (0, new)
    assert json.loads((old.out / "camsift-store.json").read_text()) == {"format": 2}
    for table in ("frames", "events", "coverage"):
        before = rows(format_1, table)
        kept = [row for row in old.rows(table) if row["file"] not in new]
        assert [{name: row[name] for name in before[0]} for row in kept] == before
    assert any(event["track_ids"] for event in old.rows("events"))
    assert old.score(NO_CLASSIFIER).jobs == []


def test_footage_that_is_still_there_gets_tracks_and_each_incident_stays_one_event(old, format_1):
    files = record(old.archive, frames_of(*FIRST_SCENE), FIRST_NIGHT)
    assert old.score(NO_CLASSIFIER).scored == files
    (before,), (after,) = rows(format_1, "events"), old.rows("events")
    assert abs((after["start_time"] - before["start_time"]).total_seconds()) < 3
    assert set(after["track_ids"]) <= {track["track_id"] for track in old.rows("tracks")}
    assert len(old.rows("frames")) == 600


def test_its_report_is_written_and_its_model_loads_before_any_new_night(old, format_1):
    api.report(old.out)
    (event,) = rows(format_1, "events")
    assert event["event_id"] in (old.out / "report/events.csv").read_text()
    model = load_model(Location.parse(old.out / "models/camera=gate" / event["model"]))
    assert set(model.ensemble.models) == {"place", "lbr_spr"}
