"""A model that was really learned, from its run's pictures to scoring a video out of the registry."""

import shutil
import subprocess
import sys
from xml.etree import ElementTree

import cv2
import numpy as np
import pyarrow.parquet as pq
import pytest

from camsift.mlflow_log.address import tracking_address
from camsift.mlflow_log.registry import model_name, register
from camsift.mlflow_log.sync import sync
from camsift.store.bundles import read_description
from camsift.store.layout import Store
from camsift.store.location import Location
from camsift.store.runs import files_of, write_run
from camsift.workflows.publish_run import publish_run
from mlflow_log.logged import Logged
from nights import FIRST_SCENE, FPS, SECOND_NIGHT, SECOND_SCENE, frames_of, record, scene
from report.stored import quiet

PREDICT = """
import sys, mlflow
uri, name, video, result = sys.argv[1:]
mlflow.set_tracking_uri(uri)
mlflow.pyfunc.load_model(f"models:/{name}@champion").predict(video).to_parquet(result)
"""


def shown(site, night):
    store = Store.open(Location.parse(site.out))
    assert publish_run(store, night.run, None, quiet).warnings == []
    return Logged(store)


def test_the_champion_scores_a_video_in_a_new_process_as_the_night_did(first_night, tmp_path):
    site = first_night.copy_to(tmp_path / "sité #1 100%")
    (file,) = record(site.archive, frames_of(*SECOND_SCENE)[:100], SECOND_NIGHT)
    shown(site, site.score())
    # Results are moved, as from a server to a laptop.
    logged = Logged(Store(Location.parse(shutil.copytree(site.out, tmp_path / "copy é 50%"))))
    sync(logged.store, tracking_address(logged.store.root, None))
    nightly = [row["score"] for row in site.rows("frames") if row["file"] == file]
    shutil.rmtree(site.out)
    video = (site.archive / file).rename(tmp_path / "it's a [clip] #1.mp4")
    command = [sys.executable, "-c", PREDICT, logged.uri, "camsift-gate", video, tmp_path / "scores.parquet"]
    subprocess.run(command, check=True, cwd=tmp_path, timeout=120)
    assert len(set(nightly)) > 20
    assert pq.read_table(tmp_path / "scores.parquet")["score"].to_pylist() == pytest.approx(nightly, abs=1e-3)


def test_a_model_is_pictured_once_and_the_champion_is_the_one_in_use(site, first_night, tmp_path):
    seconds = np.flatnonzero(scene(*FIRST_SCENE).labels(FPS)) // FPS
    (tmp_path / "labels.csv").write_text(
        f"camera,start,end\ngate,2025-06-14 17:00:{seconds[0]:02},2025-06-14 17:00:{seconds[-1]:02}\n"
    )
    shown(site, first_night.night)
    labelled = site.score({"run": {"labels": str(tmp_path / "labels.csv")}})
    logged = shown(site, labelled)
    learning, later = logged.runs("gate")
    files = logged.artifacts(learning, tmp_path)
    for name in ("normal", "learned/reconstructions", "learned/syntheses", "learned/motion_map"):
        assert cv2.imdecode(np.frombuffer(files[f"{name}.jpg"], np.uint8), cv2.IMREAD_GRAYSCALE).std() > 5
    assert len(ElementTree.fromstring(files["learned/tsne.svg"]).findall(".//{*}circle")) > 50
    bundle = logged.store.camera("gate").folder("models") / labelled.camera["gate"].model
    history = logged.client.get_metric_history(learning.info.run_id, "bayes_cnn/round_admitted")
    rounds = read_description(bundle)["history"]["bayes_cnn"]["rounds"]
    assert [(point.step, point.value) for point in history] == [
        (0, rounds[0]["admitted"]),
        (1, rounds[1]["admitted"]),
    ]
    assert learning.data.metrics["lbr_spr/motion_loss"] > 0
    assert learning.data.params["lbr_spr.steps"] == "20"

    files = logged.artifacts(later, tmp_path)
    assert sorted(files) == ["evaluation/precision_recall.svg", "evaluation/roc.svg"]
    assert f"fused {100 * later.data.metrics['auroc_fused']:.1f}".encode() in files["evaluation/roc.svg"]
    assert learning.info.run_id in later.data.tags["mlflow.note.content"]

    def champion(camera="gate"):
        return int(logged.client.get_model_version_by_alias(model_name(camera), "champion").version)

    assert champion() == 1
    retrained = site.score({"bayes_cnn": {"enabled": False}})
    shown(site, retrained)
    assert champion() == 2
    # Going back to the first model moves the alias back, and registers nothing.
    back = labelled.run.model_copy(
        update={"id": f"{retrained.run.id}-again", "started": retrained.run.finished}
    )
    write_run(logged.store, back, files_of(logged.store, labelled.run.id))
    assert publish_run(logged.store, back, None, quiet).warnings == []
    assert champion() == 1

    for camera in ("site/a: 50%", "site%2Fa: 50%", 'Café\'s <b>"yard"'):
        register(logged.client, later.info.run_id, camera, bundle)
        assert champion(camera) == 1
