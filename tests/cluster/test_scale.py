"""Slow runs of the command as users install and start it."""

import shutil
import subprocess
import sys
import sysconfig
import time
from collections import Counter
from datetime import timedelta

import pytest

from nights import FIRST_NIGHT, FIRST_SCENE, SECOND_NIGHT, TINY, file_at, frames_of, record, tables
from nodes import BIN, ROOT

pytestmark = pytest.mark.slow


def score(site, *more, program=BIN / "camsift"):
    command = [program, "score", site.archive, "--out", site.out, "--config", site.config, *more]
    done = subprocess.run(command, cwd=site.archive.parent, capture_output=True, text=True, timeout=1800)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def test_100_small_cameras_finish(site):
    shutil.rmtree(site.out)
    shutil.rmtree(site.archive / "gate")
    site.config.write_text(TINY.replace("[bayes_cnn]", "[bayes_cnn]\nenabled = false"))
    (first,) = record(site.archive, frames_of(*FIRST_SCENE)[:250], FIRST_NIGHT, "c0", file_s=25)
    for number in range(1, 100):
        copy(site.archive / first, site.archive / file_at(FIRST_NIGHT, camera=f"c{number}"))
    score(site)
    judged = Counter(row["camera"] for row in site.rows("frames") if row["score_lbr_spr"] is not None)
    assert judged == {f"c{number}": 250 for number in range(100)}


def test_the_deadline_is_kept_and_shared_and_the_next_run_does_the_rest(site, first_night):
    cameras, files = ("gate", "lane", "yard"), 150
    for camera in cameras[1:]:
        shutil.copytree(site.archive / "gate", site.archive / camera)
    site.score()
    for camera in cameras:
        for number in range(files):
            start = SECOND_NIGHT + timedelta(seconds=10 * number)
            copy(site.archive / first_night.files[number % 6], site.archive / file_at(start, camera=camera))
    started = time.monotonic()
    output = score(site, "--deadline", "50s")
    assert time.monotonic() - started < 50
    done = Counter(row["camera"] for row in site.rows("coverage") if "06-15" in row["file"])
    assert set(done) == set(cameras)
    assert max(done.values()) - min(done.values()) <= 6  # two shards
    for camera in cameras:
        assert f"{camera}: The deadline left {files - done[camera]} files" in output
    assert "Out of time" in (site.out / "report/index.html").read_text()

    assert "The deadline" not in score(site)
    assert len({(row["camera"], row["file"], row["frame"]) for row in site.rows("frames")}) == 3 * 156 * 100
    assert len(site.rows("frames")) == 3 * 156 * 100


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installation_outside_the_checkout_runs_the_main_job(site, first_night, tmp_path, source):
    """It borrows this environment's dependencies, but not its camsift."""
    venv, pip = tmp_path / "venv", [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (packages,) = venv.glob("lib/*/site-packages")
    target = f"git+file://{ROOT}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT], check=True)
        (target,) = tmp_path.glob("camsift-*.whl")
    subprocess.run([*pip, "--python", venv / "bin/python", "install", "--no-deps", target], check=True)
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    shutil.rmtree(site.out)
    assert not list(packages.rglob("scenes"))
    assert "could not" not in score(site, program=venv / "bin/camsift")
    assert list(packages.glob("camsift/vision/__pycache__/*.nbi"))
    assert tables(site.out) == tables(first_night.out)
    assert list(site.out.glob("report/media/*.jpg"))
