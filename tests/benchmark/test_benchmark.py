import csv
import json
import os
import shutil
import signal
from collections import Counter
from contextlib import nullcontext, redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import camsift.mlflow_log  # noqa: F401  It silences MLflow's telemetry before MLflow is imported.
from camsift import cli
from camsift.benchmark import run as workflow
from camsift.benchmark.variants import ABLATIONS, variants_of
from camsift.errors import CamsiftError
from camsift.settings import load_settings
from data_sets import write_avenue, write_shanghaitech, write_ucsd
from nights import FIRST_SCENE, FPS, HEIGHT, TINY, WIDTH, DirectEngine, frames_of, rows, scene
from scenes.video import write_labels

QUICK = TINY.replace("[bayes_cnn]\n", "[bayes_cnn]\nenabled = false\n")
VARIANTS = ("--ablate", "no-spr,no-motion", "--sweep", "lbr_spr.appearance_weight=0.25,1")


def run(data_set, out, *arguments, settings=QUICK, engine=None, logs=False):
    """The command, in this process. MLflow is left out unless it `logs`."""
    engine, config, output = engine or DirectEngine(), out.parent / "settings.toml", StringIO()
    config.write_text(settings)
    with (
        patch.object(workflow, "Engine", lambda *_: engine),
        nullcontext() if logs else patch("camsift.mlflow_log.benchmark.log_benchmark"),
        patch.object(signal, "signal"),
        patch.dict(os.environ, MLFLOW_TRACKING_URI=""),
        redirect_stdout(output),
        redirect_stderr(output),
        pytest.raises(SystemExit) as stop,
    ):
        cli.main(["benchmark", *map(str, [data_set, "--out", out, "--config", config, *arguments])])
    written = out / "benchmark.json"
    found = json.loads(written.read_text())["data_sets"] if written.exists() else []
    return SimpleNamespace(
        status=stop.value.code,
        output=output.getvalue(),
        jobs=engine.jobs,
        stages=Counter(job.output.folder.name for job in engine.jobs),
        data_set=found and found[0],
        variants={variant["name"]: variant for each in found for variant in each["variants"]},
        out=out,
    )


@pytest.fixture(scope="module")
def clips():
    """Two with a part of the anomaly each, a normal one, and the frames of another to train on."""
    story, frames = scene(*FIRST_SCENE), frames_of(*FIRST_SCENE)
    masks = np.zeros((len(frames), HEIGHT, WIDTH), np.uint8)
    for number, mask in enumerate(masks):
        if box := story.box(number / FPS, WIDTH, HEIGHT):
            x0, y0, x1, y1 = map(round, box)
            mask[y0:y1, x0:x1] = 1
    middle = int(np.flatnonzero(masks.any((1, 2))).mean())
    early, late, normal, spare = (
        np.arange(middle + at, middle + at + 100) % 600 for at in (-100, 0, 100, 200)
    )
    tests = [([frames[n] for n in part], masks[part]) for part in (early, late, normal)]
    return SimpleNamespace(tests=tests, training=[frames[n] for n in spare])


@pytest.fixture(scope="module")
def ped2(clips, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ucsd")
    write_ucsd(folder / "UCSDped2", clips.tests, [clips.training], unmasked=[3])
    return folder


@pytest.fixture(scope="module")
def first(ped2, tmp_path_factory):
    return run(ped2, tmp_path_factory.mktemp("first") / "out", *VARIANTS, logs=True)


@pytest.fixture
def out(first, tmp_path):
    return Path(shutil.copytree(first.out, tmp_path / "out"))


def frames_in(variant, seed="0"):
    return rows(Path(variant["folders"][seed]), "frames", without=("model",))


def test_the_figures_are_those_of_the_stored_scores_and_the_ground_truth(first, clips):
    assert first.status == 0, first.output
    truth = np.concatenate([masks.any((1, 2)) for _, masks in clips.tests])
    assert [first.data_set[count] for count in ("clips", "frames", "anomalous_frames")] == [
        3,
        300,
        truth.sum(),
    ]
    for variant in first.variants.values():
        assert list(variant["figures"]) == ["fused", "place", "lbr_spr"]
        for detector, column in (("fused", "score"), ("lbr_spr", "score_lbr_spr"), ("place", "score_place")):
            expected = roc_auc_score(truth, [row[column] for row in frames_in(variant)])
            assert variant["figures"][detector]["micro_auroc"] == pytest.approx(expected)
    # Boxes in the wrong pixels or frames would find nothing.
    assert (
        min(first.variants["default"]["figures"]["place"][m] for m in ("pixel_auroc", "rbdc", "tbdc")) > 0.5
    )


def test_the_table_and_the_csv_set_them_beside_the_published_ones(first):
    fused = first.variants["default"]["figures"]["fused"]
    lines = [line.split() for line in first.output.splitlines()]
    printed = next(line for line in lines if line[:2] == ["default", "fused"])
    assert (printed[2], printed[-3]) == (f"{100 * fused['micro_auroc']:.1f}", f"{100 * fused['tbdc']:.1f}")
    assert ["LBR-SPR", "95.7"] in lines
    assert "Not comparable with the published figures: 3 test clips were scored" in first.output
    assert "RBDC and TBDC are over the 2 of 3 clips" in first.output
    written = csv.DictReader((first.out / "benchmark.csv").read_text().splitlines())
    table = {(row["variant"], row["detector"]): row for row in written}
    assert float(table["default", "fused"]["rbdc"]) == pytest.approx(fused["rbdc"], abs=1e-5)
    assert [table["published", "LBR, without SPR"][c] for c in ("micro_auroc", "comparable")] == [
        "0.909",
        "False",
    ]


def test_variants_share_the_sample_and_only_other_training_trains_again(first):
    # The sweep's first value is the default, so four of the five variants are scored.
    assert first.stages == {"sample": 3, "detectors": 2, "scored": 4 * 3}
    assert {job.recording.file for job in first.jobs if hasattr(job, "stretches")} == {
        f"Test/Test00{number}" for number in (1, 2, 3)
    }
    scores = {tuple(row["score_lbr_spr"] for row in frames_in(each)) for each in first.variants.values()}
    assert len(scores) == 4


def test_mlflow_has_the_figures_the_curves_and_the_pictures(first, tmp_path):
    from mlflow import MlflowClient

    client = MlflowClient(f"sqlite:///{first.out}/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("camsift-benchmark").experiment_id])
    logged = {run.data.tags.get("variant"): run for run in runs}
    assert logged.keys() == {None, *first.variants}
    plain, variant = logged["no-spr"], first.variants["no-spr"]
    assert plain.data.params["lbr_spr.refinement"] == "False"
    assert plain.data.metrics["eer_place"] == variant["figures"]["place"]["eer"]
    assert plain.data.metrics["published/LBR-SPR"] == 0.957
    history = client.get_metric_history(plain.info.run_id, "advantage/ped2/motion_anomalous")
    curves = variant["advantage"]["ped2"]["motion"]
    assert [[point.step, point.value] for point in history] == curves["anomalous"]
    assert curves["anomalous"][-1][1] > curves["normal"][-1][1]

    for run in (plain, logged[None]):
        client.download_artifacts(run.info.run_id, "", str(tmp_path))
    drawn = {str(path.relative_to(tmp_path)): ElementTree.parse(path) for path in tmp_path.rglob("*.svg")}
    assert drawn.keys() >= {
        *("roc.svg", "pixel_roc.svg", "rbdc.svg", "events.svg", "advantage/ped2/auroc.svg"),
        "ped2/sweep-lbr_spr.appearance_weight.svg",
    }
    assert cv2.imread(str(tmp_path / "ped2/reconstructions-ped2.jpg")).std() > 10
    assert (tmp_path / "rbdc.svg").read_bytes() == (first.out / "figures/ped2/no-spr/rbdc.svg").read_bytes()


def test_other_ground_truth_changes_the_figures_and_nothing_that_was_learned(first, ped2, out, tmp_path):
    copy = Path(shutil.copytree(ped2, tmp_path / "ucsd"))
    (copy / "UCSDped2/Test/UCSDped2.m").write_text("x.gt_frame = [1:30];\n" * 3)
    again = run(copy, out)
    assert (again.status, again.jobs, again.data_set["anomalous_frames"]) == (0, [], 90)
    assert again.variants["default"]["figures"] != first.variants["default"]["figures"]


def test_more_seeds_add_only_their_own_work(first, ped2, out):
    both = run(ped2, out, "--seeds", 2)
    variant = both.variants["default"]
    assert both.stages == {"sample": 3, "detectors": 1, "scored": 3}
    assert variant["seeds"]["0"] == first.variants["default"]["seeds"]["0"]
    each = [variant["seeds"][seed]["lbr_spr"]["micro_auroc"] for seed in "01"]
    assert frames_in(variant, "0") != frames_in(variant, "1")
    assert variant["figures"]["lbr_spr"]["micro_auroc"] == pytest.approx(np.mean(each))


def test_a_failure_gives_no_figures_and_the_same_command_makes_up_for_it(ped2, out):
    class Failing(DirectEngine):
        def run(self, job):
            return CamsiftError("The worker is lost.") if len(self.jobs) == 2 else super().run(job)

    sweep = ("--sweep", "lbr_spr.motion_weight=2")
    failed = run(ped2, out, *sweep, engine=Failing())
    assert (failed.status, failed.variants["lbr_spr.motion_weight=2"]["figures"]) == (1, {})
    assert "lbr_spr.motion_weight=2 failed. ped2: The worker is lost." in failed.output
    again = run(ped2, out, *sweep, "--tracking-uri", f"sqlite:///{out}/benchmark.csv/mlflow.db", logs=True)
    assert (again.status, again.stages) == (0, {"scored": 1})
    assert "MLflow could not be reached" in again.output


def test_merge_mode_learns_from_the_training_videos_and_scores_only_the_test_ones(clips, tmp_path):
    def at_20_fps(frames):
        return np.repeat(frames, 2, axis=0)

    tests = [tuple(map(at_20_fps, clip)) for clip in clips.tests[:2]]
    write_avenue(tmp_path / "avenue", tests, [at_20_fps(clips.training)], fps=20)
    merged = run(tmp_path / "avenue", tmp_path / "out", "--mode", "merge")
    variant = merged.variants["default"]
    assert "training_videos/01.avi" in {
        job.recording.file for job in merged.jobs if hasattr(job, "stretches")
    }
    assert Counter(row["file"] for row in frames_in(variant)) == {
        f"testing_videos/0{n}.avi": 100 for n in "12"
    }
    assert (merged.data_set["frames"], merged.data_set["published"]["LBR-SPR"]) == (400, 0.907)
    assert variant["figures"]["place"]["rbdc"] > 0.5


def test_scenes_have_a_model_each_and_one_figure_in_which_every_frame_counts(clips, tmp_path):
    (early, late, (frames, masks)), folder = clips.tests, tmp_path / "shanghaitech"
    write_shanghaitech(folder, {"01_0001": early, "01_0002": late, "07_0001": (frames[:20], masks[:20])})
    # The scene's own rate. At ShanghaiTech's, so few frames would be too short to learn from.
    found = run(
        folder, tmp_path / "out", settings=QUICK.replace("[archive]\n", "[archive]\nframe_rate = 10\n")
    )
    variant = found.variants["default"]
    stored = frames_in(variant)
    assert Counter((row["camera"], row["score"] is None) for row in stored) == {
        ("scene01", False): 200,
        ("scene07", True): 20,
    }
    truth = np.concatenate([own.any((1, 2)) for own in (early[1], late[1], masks[:20])])
    expected = roc_auc_score(truth, [row["score"] or 0 for row in stored])
    assert variant["figures"]["fused"]["micro_auroc"] == pytest.approx(expected)
    assert "fused did not judge 9.1% of the frames" in found.output


def test_an_archive_gets_the_very_scores_that_the_nightly_run_gives(first_night, tmp_path):
    labels = dict(zip(first_night.files, scene(*FIRST_SCENE).labels(FPS).reshape(6, -1), strict=True))
    write_labels(tmp_path / "labels.csv", labels)
    arguments = (first_night.archive, tmp_path / "out", "--labels", tmp_path / "labels.csv")
    found = run(*arguments, settings=TINY)
    variant = found.variants["default"]
    assert frames_in(variant) == rows(first_night.out, "frames", without=("model",))
    assert list(variant["figures"]) == ["fused", "place", "lbr_spr", "bayes_cnn"]
    assert (found.data_set["name"], found.data_set["published"]) == ("gate", {})
    assert "rbdc" not in variant["figures"]["fused"]

    class Unscored(DirectEngine):
        def run(self, job):
            return CamsiftError("Not needed here.") if hasattr(job, "shard") else super().run(job)

    # A variant with syntheses of its own must not cost the default those that other weights reuse.
    other = run(*arguments, "--sweep", "synthesis.count=100", settings=TINY, engine=Unscored())
    weighed = run(*arguments, "--ablate", "no-motion", settings=TINY, engine=Unscored())
    assert (other.stages.keys(), weighed.stages.keys()) == (
        {"synthesis", "classifiers", "scored"},
        {"scored"},
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--mode", "whole"], "Choose partial or merge"),
        (["--seeds", "0"], "must be 1 or more"),
        (["--ablate", "no-sp"], "Choose from no-spr"),
        (["--sweep", "lbr_spr.steps"], "such as lbr_spr.steps=400,800"),
        (["--sweep", "shrink_rate=1,2"], "Did you mean lbr_spr.shrink_rate?"),
        (["--sweep", "lbr_spr.shrink_rate=1,-2"], "greater than or equal to 0"),
        (["--sweep", "run.shard_s=10,20"], "cannot be swept"),
        (["--labels", "absent.csv"], "absent.csv cannot be read"),
    ],
)
def test_mistakes_are_told_before_any_work(ped2, tmp_path, arguments, message):
    refused = run(ped2, tmp_path / "out", *arguments)
    assert (refused.status, refused.jobs, refused.out.exists()) == (2, [], False)
    assert message in refused.output


def test_somebody_elses_figures_are_not_replaced(ped2, tmp_path):
    (tmp_path / "paper/figures/ped2").mkdir(parents=True)
    refused = run(ped2, tmp_path / "paper")
    assert (refused.status, os.listdir(refused.out)) == (2, ["figures"])


def test_every_named_variant_is_valid_and_overrides_a_cameras_own_settings(tmp_path):
    config = tmp_path / "settings.toml"
    config.write_text("seed = 5\n[cameras.ped1.lbr_spr]\nshrink_rate = 0.5\nsteps = 7")
    variants = variants_of(lambda own: load_settings(config, own), {}, ["all"], ["shrink-rate", "weights"], 2)
    ped1 = {variant.name: variant.seeds[1].of("ped1") for variant in variants}
    assert len(ped1) == 1 + len(ABLATIONS) + 10
    assert {(own.seed, own.lbr_spr.steps) for own in ped1.values()} == {(6, 7)}
    assert [ped1[name].lbr_spr.shrink_rate for name in ("default", "lbr_spr.shrink_rate=0.01")] == [0.5, 0.01]
