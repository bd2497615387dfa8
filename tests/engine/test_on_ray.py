"""The few tests that start a real Ray, which takes seconds each time."""

import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import pytest

from deadly import deadly_path
from nights import (
    NO_CLASSIFIER,
    OF_THE_COPY,
    SECOND_NIGHT,
    SECOND_SCENE,
    TINY,
    frames_of,
    record,
    rows,
    tables,
)
from processes import needs_proc, watched
from s3 import ACCESS_KEY, SECRET_KEY, download, upload
from servers import free_ports

pytestmark = needs_proc

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent


@pytest.fixture
def ray_folder(monkeypatch):
    """Keeps this Ray apart from any other on the machine. Its sockets need a short path."""
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        for name in ("RAY_ADDRESS", "MLFLOW_TRACKING_URI"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("RAY_TMPDIR", folder)
        monkeypatch.setenv("TMPDIR", folder)
        yield Path(folder)


@pytest.fixture
def score(site, tmp_path, ray_folder):
    command = [BIN / "camsift", "score", site.archive, "--out", site.out, "--config", site.config]
    return lambda *more: watched([*command, *more], tmp_path / "log", cwd=tmp_path)


def stayed_on_loopback(run):
    return run.addresses and all(address.is_loopback for address in run.addresses)


def commits(site):
    return {path: path.stat().st_mtime_ns for path in site.out.glob("work/*/sample/*.json")}


def test_the_command_is_killed_while_it_trains_and_then_finishes(site, first_night, score):
    shutil.rmtree(site.out)
    with score() as run:
        run.wait_until(lambda: any(site.out.glob("work/*/detectors/*.json")))
        run.process.kill()
        assert run.finish() == -signal.SIGKILL
        assert len(run.seen) > 4
    sampled = commits(site)
    assert len(sampled) == 6
    (log,) = site.out.glob("runs/*.log")
    assert "Camera gate: Sampling, 6 job(s), took" in log.read_text()

    with score() as run:
        assert run.finish() == 0, run.output
    assert stayed_on_loopback(run), run.addresses
    assert commits(site) == sampled
    assert tables(site.out) == tables(first_night.out)
    assert all(word in run.output for word in ("gate", "0:01:00", "UTC", str(site.out / "report/index.html")))
    assert "could not" not in run.output


def test_a_file_that_kills_its_worker_is_the_only_one_lost(site, score, tmp_path, monkeypatch):
    sound, fatal = record(site.archive, frames_of(*SECOND_SCENE), SECOND_NIGHT)
    (site.archive / fatal).rename(site.archive / (fatal := fatal.replace(".mp4", ".mov")))
    monkeypatch.setenv("PYTHONPATH", deadly_path(tmp_path / "hook", crashes=[fatal]))
    with score() as run:
        assert run.finish() == 0, run.output
    coverage = {row["file"]: (row["status"], row["frames"]) for row in site.rows("coverage")}
    assert (coverage[sound], coverage[fatal]) == (("ok", 100), ("failed", 0))
    assert f"{fatal}: It crashes the decoder" in run.output
    assert f"Log:     {max(site.out.glob('runs/*.log'))}" in run.output


@pytest.mark.skipif(os.cpu_count() < 2, reason="two workers need two cores")
def test_two_workers_train_one_model_together(site, first_night, score):
    settings = TINY.replace("[run]", "[run]\ntrain_workers = 2").replace(
        "first_steps = 10", "first_steps = 11"
    )
    site.config.write_text(settings)
    with score("--until", "2025-06-14 17:00:10") as run:
        assert run.finish() == 0, run.output
    assert stayed_on_loopback(run), run.addresses
    before, after = ([row["score_bayes_cnn"] for row in s.rows("frames")[:100]] for s in (first_night, site))
    assert None not in after
    assert after != before


@pytest.mark.parametrize(
    ("stop", "options", "under_way"),
    [
        (lambda pid: os.killpg(pid, signal.SIGINT), ["--retrain"], "camsift-*/*/.validate_storage_marker"),
        (lambda pid: os.kill(pid, signal.SIGTERM), [], "work/*/scored/*.attempts"),
    ],
    ids=["Ctrl-C in training", "SIGTERM in scoring"],
)
def test_a_stopped_run_says_so_and_leaves_no_process(site, score, ray_folder, stop, options, under_way):
    record(site.archive, frames_of(*SECOND_SCENE), SECOND_NIGHT)
    with score(*options) as run:
        run.wait_until(lambda: [*site.out.glob(under_way), *ray_folder.glob(under_way)])
        stop(run.process.pid)
        assert run.finish() == 130, run.output
    assert run.output.endswith("camsift: Stopped. The same command goes on from here.\n")
    assert "Traceback" not in run.output
    assert "worker died" not in run.output


def test_the_ray_job_scores_a_bucket_with_keys_from_the_users_home(site, s3_bucket, ray_folder, tmp_path):
    project, home = tmp_path / "project", tmp_path / "home"
    for folder in ("cluster", "jobs"):
        shutil.copytree(ROOT / folder, project / folder)
    paths = f'[run]\narchive = "{s3_bucket}/archive"\nout = "{s3_bucket}/out"'
    settings = TINY.replace("[run]", paths).replace("[bayes_cnn]", "[bayes_cnn]\nenabled = false")
    (project / "camsift.toml").write_text(settings)
    upload(site.archive, f"{s3_bucket}/archive")
    (home / ".aws").mkdir(parents=True)
    keys = f"[default]\naws_access_key_id = {ACCESS_KEY}\naws_secret_access_key = {SECRET_KEY}\n"
    (home / ".aws" / "credentials").write_text(keys)
    hidden = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SHARED_CREDENTIALS_FILE", "XDG_DATA_HOME")
    user = {name: value for name, value in os.environ.items() if name not in hidden}
    user |= {"HOME": str(home), "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    names = "port", "dashboard-port", "dashboard-agent-listen-port", "ray-client-server-port"
    ports = [f"--{name}={port}" for name, port in zip(names, free_ports(4), strict=True)]

    with watched([project / "cluster/local-head.sh", *ports], tmp_path / "head.log", env=user) as head:
        head.wait_until(lambda: "Ray runtime started" in head.output)
        # Or the `ray` command itself would probe for the machine's address.
        user["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
        command = ["ray", "job", "submit", "jobs/score_archive.py"]
        with watched(command, tmp_path / "job.log", env=user, cwd=project) as job:
            head.wait_until(lambda: job.process.poll() is not None)
            assert job.finish() == 0, job.output
        head.process.terminate()
        head.finish()
    assert stayed_on_loopback(head), head.addresses

    out = download(f"{s3_bucket}/out", tmp_path / "out")
    site.score(NO_CLASSIFIER)
    assert tables(out, OF_THE_COPY) == tables(site.out, OF_THE_COPY)
    assert "The exit status is 0." in next(out.glob("runs/*.log")).read_text()
    assert rows(out, "cubes") == site.rows("cubes")
    (database,) = home.glob(".local/share/camsift/*/mlflow.db")
    assert str(database) in job.output
    written = [
        *tmp_path.glob("*.log"),
        *(p for f in (out, database.parent, ray_folder) for p in f.rglob("*")),
    ]
    assert [path for path in written if path.is_file() and ACCESS_KEY.encode() in path.read_bytes()] == []
