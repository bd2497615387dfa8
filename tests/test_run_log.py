import logging
import re
import signal
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from camsift import cli, run_log
from camsift.errors import without_credentials
from camsift.run_log import RunLog
from camsift.store.location import Location
from nights import SECOND_NIGHT, SECOND_SCENE, DirectEngine, frames_of, record

SECRET = "hunter2-secret"


@pytest.fixture
def score(site, capsys, monkeypatch):
    """Runs the command, and gives its exit status, all that it printed, and its log."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr("camsift.workflows.score_archive.Engine", lambda *_: DirectEngine())
    monkeypatch.setattr("camsift.workflows.publish_run.log_runs", lambda *_: [])
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)

    def run(*more):
        with pytest.raises(SystemExit) as stop:
            cli.main(
                ["score", str(site.archive), "--out", str(site.out), "--config", str(site.config), *more]
            )
        return stop.value.code, "".join(capsys.readouterr()), max(site.out.glob("runs/*.log"))

    return run


def explode(*_):
    raise ZeroDivisionError(f"key {SECRET} at https://me:p/w@example.com/a")


def test_a_log_has_times_versions_the_reason_for_training_and_timings(first_night):
    text = (first_night.out / "runs" / f"{first_night.night.run.id}.log").read_text()
    assert all(
        re.match(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}\+00:00 INFO ", line) for line in text.splitlines()
    )
    assert re.search(r"Python 3\.\d+\.\d+, camsift \d.*, ray \d.*, torch \d", text)
    assert "Camera gate is trained because it has no model." in text
    assert re.search(r"Camera gate: Scoring, 2 job\(s\), took \d+\.\d s", text)


def test_a_failed_shard_is_logged_with_its_traceback_camera_and_file(site, score, monkeypatch):
    first, last = record(site.archive, frames_of(*SECOND_SCENE), SECOND_NIGHT)
    monkeypatch.setattr("camsift.detectors.batches.Batches.finish", explode)
    status, output, log = score()
    text = log.read_text()
    assert (status, f"Log:     {log}" in output, "Traceback" in output) == (1, True, False)
    assert re.search(rf"Scoring failed for camera gate, shard \w{{16}} \({first} to {last}\)", text)
    assert "in explode" in text
    assert f"The last file opened was {last}" in text
    assert not re.search(f"{SECRET}|me:p/w", text + output)


def test_a_crash_leaves_its_traceback_in_the_log_and_names_it(score, monkeypatch):
    monkeypatch.setattr("camsift.workflows.score_archive.write_run", explode)
    status, output, log = score()
    assert (status, output.splitlines()[-1]) == (1, f"Log: {log}")
    assert "in explode" in log.read_text()
    assert not re.search(f"{SECRET}|me:p/w", log.read_text() + output)


def test_an_archive_that_has_gone_is_logged_too(site, score):
    site.archive.rename(site.archive.with_name("unmounted"))
    assert "does not exist" in score()[2].read_text()


def test_only_verbose_shows_the_log(score):
    _, output, log = score("--verbose")
    assert all(line in output for line in log.read_text().splitlines())
    _, output, log = score()
    assert "INFO" not in output
    assert log.name not in output


def test_a_log_reaches_s3_while_the_run_goes_on(s3_bucket, monkeypatch):
    monkeypatch.setattr(run_log, "UPLOAD_EVERY_S", 0.5)
    with RunLog("score", Location(s3_bucket)) as log:
        log.open()
        logging.getLogger("camsift.test").info("Halfway.")
        deadline = time.monotonic() + 30
        while not log.location.exists() or b"Halfway." not in log.location.read():
            assert time.monotonic() < deadline
            time.sleep(0.1)
    assert b"The run took" in log.location.read()


@given(st.text("abc/:@%#?!", min_size=1), st.sampled_from(["http", "postgresql+psycopg"]))
def test_no_password_in_an_address_is_shown(password, scheme):
    assert without_credentials(f"at {scheme}://me:{password}@host:5/db now") == f"at {scheme}://host:5/db now"
