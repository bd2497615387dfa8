import signal
import subprocess
import sys

import pytest

from camsift import api, cli
from nights import FIRST_NIGHT, DirectEngine, file_at

HEAVY = {"ray", "torch", "mlflow", "cv2", "av", "pyarrow", "numpy", "fsspec"}
LOADED = """
import sys
from camsift.cli import main
try:
    main(sys.argv[1:])
except SystemExit as stop:
    print("\\n", stop.code, *sys.modules)
"""


@pytest.fixture
def camsift(capsys, tmp_path, monkeypatch):
    """Runs the command in this process, and gives its exit status, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr("camsift.workflows.score_archive.Engine", lambda *_: DirectEngine())

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            cli.main(list(map(str, arguments)))
        return stop.value.code, *capsys.readouterr()

    return run


def run_in_subprocess(folder, *arguments):
    """The exit status and the modules that were loaded, which are what makes a command slow to answer."""
    command = [sys.executable, "-c", LOADED, *map(str, arguments)]
    status, *modules = subprocess.check_output(command, cwd=folder, text=True).splitlines()[-1].split()
    return int(status), set(modules)


@pytest.mark.parametrize(
    ("arguments", "expected"), [(["--help"], 0), (["score", "--help"], 0), (["score"], 2)]
)
def test_help_and_mistakes_in_settings_load_nothing_heavy(tmp_path, arguments, expected):
    (tmp_path / "camsift.toml").write_text("sead = 1")
    status, modules = run_in_subprocess(tmp_path, *arguments)
    assert (status, modules & HEAVY) == (expected, set())


def test_inspect_needs_no_ray(first_night, tmp_path):
    status, modules = run_in_subprocess(tmp_path, "inspect", first_night.archive)
    assert (status, modules & {"ray", "torch", "mlflow"}) == (0, set())


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["score", "missing", "--out", "out"], 1, "does not exist"),
        (["score", "empty", "--out", "out"], 1, "There are no videos"),
        (["score", "empty"], 2, "--out"),
        (["score", "empty", "--out", "gs://bucket"], 2, "gs:// is not supported"),
        (["score", "empty", "--out", "out", "--config", "none.toml"], 2, "none.toml cannot be read"),
        (["score", "empty", "--out", "out", "--timezone", "Paris"], 2, "Europe/Paris"),
        (["inspect"], 2, "Give an archive"),
        (["inspect", "missing"], 1, "does not exist"),
        (["synthesize", "empty", "--out", "out", "--count", "1"], 2, "synthesis.count"),
        (["report"], 2, "Give the folder of results"),
        (["report", "empty"], 1, "holds no camsift results"),
        (["ui", "empty"], 1, "holds no camsift results"),
        (["prune", "missing"], 1, "holds no camsift results"),
    ],
)
def test_a_mistake_gets_one_clear_line_and_makes_nothing(camsift, tmp_path, arguments, status, message):
    (tmp_path / "empty").mkdir()
    code, output, errors = camsift(*arguments)
    assert (code, output, errors.count("\n")) == (status, "", 1)
    assert message in errors
    assert [path.name for path in tmp_path.rglob("*")] == ["empty"]


def test_inspect_shows_spans_gaps_and_suspect_files(camsift, site):
    (site.archive / file_at(FIRST_NIGHT, 20)).write_bytes(b"")
    status, output, _ = camsift(
        "inspect", site.archive, "--timezone", "Asia/Tokyo", "--until", "2025-06-14 17:00:45"
    )
    assert status == 0
    assert "320x180 2025-06-14 17:00:00 2025-06-14 17:00:50 0:00:40 1 1" in " ".join(output.split())
    assert "gate: no footage from 2025-06-14 17:00:20 to 2025-06-14 17:00:30." in output
    assert f"{file_at(FIRST_NIGHT, 20)}: The file is empty." in output
    assert "Asia/Tokyo" in output


def test_the_summary_report_and_prune_say_what_they_did(camsift, site):
    (site.archive / file_at(FIRST_NIGHT, 60)).touch()
    (labels := site.out.parent / "labels.csv").write_text("file,start_s,end_s\n17-00-10.mp4,0,3")
    status, output, _ = camsift(
        "score", site.archive, "--out", site.out, "--config", site.config, "--labels", labels
    )
    assert status == 0
    page = site.out / "report" / "index.html"
    for part in ("gate 0:01:00", "1 of 7", "AUROC", "17-01-00.mp4: The file is empty.", f"Report: {page}"):
        assert part in " ".join(output.split())

    page.unlink()
    assert camsift("report", site.out, "--since", "2025-06-14")[:2] == (0, f"Report: {page}\n")
    assert page.exists()
    status, output, _ = camsift("prune", site.out, "--before", "2025-06-14 17:00:20")
    assert (status, len(site.rows("coverage"))) == (0, 5)
    assert "gate 2 0 These were removed" in " ".join(output.split())


def test_synthesize_says_how_many_images_it_wrote_and_where(camsift, first_night, tmp_path, monkeypatch):
    monkeypatch.setattr("camsift.workflows.export_syntheses.Engine", lambda *_: DirectEngine())
    options = ["--config", first_night.config, "--count", 10, "--camera", "gate"]
    status, output, _ = camsift("synthesize", first_night.archive, "--out", "set", *options)
    images = [path for path in (tmp_path / "set" / "images").rglob("*") if path.is_file()]
    assert (status, 0 < len(images) <= 20) == (0, True)
    assert f"gate {len(images)} Data set: {tmp_path / 'set'}" in " ".join(output.split())


def test_the_file_in_this_folder_lends_its_results_and_labels_only_to_its_own_archive(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("camsift.workflows.score_archive.score_archive", lambda settings, *_: settings)
    (tmp_path / "camsift.toml").write_text('seed = 7\n[run]\narchive = "a"\nout = "o"\nlabels = "l.csv"')
    for own in (api.score(), api.score("./a/"), api.score("b", config="camsift.toml")):
        assert (own.run.out, own.run.labels) == (str(tmp_path / "o"), str(tmp_path / "l.csv"))
    other = api.score("b")
    assert (other.seed, other.run.archive, other.run.out, other.run.labels) == (7, "b", None, None)
