"""Nights on a head and two worker nodes, through `ray job submit`. `make faults` runs the slow ones too."""

import json
import shutil
import time
from contextlib import ExitStack
from itertools import count

import pytest
import safetensors.torch
import torch

from camsift.store.layout import Store
from camsift.store.location import Location
from camsift.store.runs import run_ids
from mlflow_log.logged import Logged
from nights import (
    FIRST_NIGHT,
    FIRST_SCENE,
    OF_THE_COPY,
    SECOND_NIGHT,
    TINY,
    frames_of,
    record,
    tables,
)
from nodes import cluster_in
from processes import needs_proc
from s3 import download, minio, new_bucket, upload
from servers import free_ports, mlflow_server

pytestmark = needs_proc
slow = pytest.mark.slow
TASK, TRAINER = "Map(_task)", "RayTrainWorker"


class Night:
    """The site's footage in a bucket, with no results yet, and a cluster that has not been started."""

    def __init__(self, site, folder, held, monkeypatch):
        self._site, self._folder, self._copies = site, folder, count()
        (self._port,) = free_ports(1)
        self.s3 = held.enter_context(ExitStack())
        self._bucket = new_bucket(self.start_s3(), monkeypatch)
        self.out, self.cluster = Location(f"{self._bucket}/out"), held.enter_context(cluster_in(folder))

    def start_s3(self):
        return self.s3.enter_context(minio(self._port, self._folder / "minio"))

    def submit(self, *more, **options):
        upload(self._site.archive, archive := f"{self._bucket}/archive")
        return self.cluster.submit(
            archive, "--out", self.out, "--config", self._site.config, *more, **options
        )

    def has(self, pattern):
        return self.out.fs.glob(f"{self.out}/{pattern}")

    def tables(self):
        return tables(download(self.out.url, self._folder / f"out{next(self._copies)}"), OF_THE_COPY)

    def assert_same_as_embedded(self):
        self._site.score()
        assert self.tables() == tables(self._site.out, OF_THE_COPY)


@pytest.fixture
def night(site, tmp_path, monkeypatch):
    with ExitStack() as held:
        yield Night(site, tmp_path, held, monkeypatch)


def without_classifier(site, *changes):
    text = TINY.replace("[bayes_cnn]", "[bayes_cnn]\nenabled = false")
    for old, new in changes:
        text = text.replace(old, new)
    site.config.write_text(text)


def test_a_task_a_trainer_and_then_a_node_are_killed_in_one_night(site, night):
    without_classifier(site)
    cluster = night.cluster.start()
    job = night.submit()
    job.wait_until(lambda: night.has("work/*/sample/*.attempts"))
    job.wait_until(lambda: cluster.busy(TASK))[0][1].kill()
    job.wait_until(lambda: cluster.busy(TRAINER))[0][1].kill()
    job.wait_until(lambda: night.has("work/*/scored/*.attempts"))
    cluster.kill(job.wait_until(lambda: cluster.busy(TASK))[0][0])
    assert cluster.finish(job) == 0, job.output
    night.assert_same_as_embedded()
    for node in (cluster.head, *cluster.workers):
        assert all(address.is_loopback for address in node.addresses), node.addresses


@slow
def test_uploaded_code_gives_the_embedded_tables_and_outlasts_an_mlflow_outage(site, night, tmp_path):
    cluster, (port,) = night.cluster.start(), free_ports(1)
    with (cluster.checkout / "distributed/camsift/stages/measure/shard.py").open("a") as source:
        source.write(f"\nopen({str(tmp_path / 'ran')!r}, 'w').write(__file__)\n")
    tracking = "--tracking-uri", f"http://127.0.0.1:{port}"
    job = night.submit(*tracking, upload=True)
    assert cluster.finish(job) == 0, job.output
    assert "MLflow could not be reached" in job.output
    assert "working_dir_files" in (tmp_path / "ran").read_text()
    night.assert_same_as_embedded()

    record(site.archive, frames_of(*FIRST_SCENE)[:100], SECOND_NIGHT)
    with mlflow_server(port, tmp_path / "mlflow") as uri:
        job = night.submit(*tracking)
        assert cluster.finish(job) == 0, job.output
        store = Store.open(night.out)
        assert len(run_ids(store)) == 2
        assert sorted(run.data.tags["camsift.run"] for run in Logged(store, uri).runs()) == run_ids(store)
    night.assert_same_as_embedded()

    job = cluster.submit(site.archive, "--out", "results", upload=True)
    assert cluster.finish(job) != 0
    assert "lies in Ray's working folder" in job.output


@slow
def test_a_killed_trainer_resumes_from_its_checkpoint(site, night):
    without_classifier(site, ("steps = 20", "steps = 10000"))
    cluster = night.cluster.start()
    job = night.submit()
    job.wait_until(lambda: night.has("work/*/detectors/*.checkpoints/*"))
    ((_, trainer),) = cluster.busy(TRAINER)
    trainer.suspend()
    # Only a trainer that reads this checkpoint will know of the extra curve.
    checkpoint = Location(f"s3://{night.has('work/*/detectors/*.checkpoints/*')[0]}")
    state = safetensors.torch.load(checkpoint.read())
    step, curves = json.loads(state["progress"].numpy().tobytes())
    progress = json.dumps([step, curves | {"resumed": [[step, 1]]}])
    state["progress"] = torch.frombuffer(bytearray(progress.encode()), dtype=torch.uint8)
    checkpoint.write(safetensors.torch.save(state))
    trainer.kill()
    assert cluster.finish(job) == 0, job.output
    (commit,) = night.has("work/*/detectors/*.json")
    assert json.loads(night.out.fs.cat_file(commit))["history"]["lbr_spr"]["curves"]["resumed"] == [[step, 1]]
    night.assert_same_as_embedded()


@slow
def test_s3_is_away_for_30_seconds(site, night):
    without_classifier(site)
    cluster = night.cluster.start()
    job = night.submit()
    job.wait_until(lambda: night.has("work/*/scored/*.attempts"))
    night.s3.close()
    time.sleep(30)
    assert job.process.poll() is None, job.output
    night.start_s3()
    assert cluster.finish(job) == 0, job.output
    night.assert_same_as_embedded()


@slow
def test_the_head_is_killed_and_the_job_is_submitted_again(site, night):
    without_classifier(site)
    cluster = night.cluster.start()
    job = night.submit()
    job.wait_until(lambda: night.has("work/*/scored/*.attempts"))
    trained = [night.out.fs.info(path) for path in night.has("work/*/detectors/*.json")]
    cluster.kill(cluster.head)
    cluster.start()
    job = night.submit()
    assert cluster.finish(job) == 0, job.output
    assert [night.out.fs.info(path) for path in night.has("work/*/detectors/*.json")] == trained
    night.assert_same_as_embedded()


@slow
def test_two_nodes_train_one_model_and_one_of_its_ranks_is_killed(site, night):
    without_classifier(site, ("[run]", "[run]\ntrain_workers = 2"), ("steps = 20", "steps = 1000"))
    cluster = night.cluster.start()
    job = night.submit()
    job.wait_until(lambda: len(found := cluster.busy(TRAINER)) == 2 and found[1][1].cpu_times().user > 9)
    ranks = cluster.busy(TRAINER)
    assert ranks[0][0] is not ranks[1][0]
    ranks[1][1].kill()
    assert cluster.finish(job) == 0, job.output
    site.score()
    found, alone = night.tables()["frames"], site.rows("frames")
    assert [row["score"] for row in found] == pytest.approx([row["score"] for row in alone], abs=0.05)


@slow
def test_cameras_share_a_gpu_and_tasks_are_shown_none(site, tmp_path):
    without_classifier(site)
    shutil.rmtree(site.out)
    record(site.archive, frames_of(*FIRST_SCENE), FIRST_NIGHT, "lane")
    with cluster_in(tmp_path) as cluster:
        for stage, module in {"score": "measure/shard", "train": "learn/train"}.items():
            with (cluster.checkout / f"distributed/camsift/stages/{module}.py").open("a") as source:
                source.write(TELL_PLACE.format(stage=stage, folder=str(tmp_path)))
        cluster.start(1).add_worker(cpus=2, gpus=1)
        job = cluster.submit(site.archive, "--out", site.out, "--config", site.config, upload=True)
        assert cluster.finish(job) == 0, job.output
        trainers, tasks = ([path.read_text() for path in tmp_path.glob(f"{s}-*")] for s in ("train", "score"))
        assert (trainers, set(tasks)) == (["'0' [0]"] * 2, {"'' []"})

        without_classifier(site, ("[run]", "[run]\ntrain_workers = 2"))
        job = cluster.submit(site.archive, "--out", site.out, "--config", site.config, "--retrain")
        assert cluster.finish(job) != 0
        assert "Training needs 2 worker(s) with 1 CPU and 1 GPU each" in job.output


TELL_PLACE = """
import os, pathlib, ray
if ray.is_initialized() and ray.get_runtime_context().worker.mode == ray.WORKER_MODE:
    told = f"{{os.environ.get('CUDA_VISIBLE_DEVICES')!r}} {{ray.get_gpu_ids()}}"
    pathlib.Path({folder!r}, f"{stage}-{{os.getpid()}}").write_text(told)
"""


@slow
def test_training_waits_for_a_node_that_an_autoscaler_can_add_and_holds_up_no_scoring(site, tmp_path):
    groups = "[run]\nnode_groups = [{count = 1, cpus = 1}, {count = 1, cpus = 1, gpus = 1}]"
    site.config.write_text(TINY.replace("[run]", groups) + "\n[cameras.lane.bayes_cnn]\nenabled = false")
    record(site.archive, frames_of(*FIRST_SCENE), FIRST_NIGHT, "lane")
    (new,) = record(site.archive, frames_of(*FIRST_SCENE)[:100], SECOND_NIGHT)
    with cluster_in(tmp_path) as cluster:
        job = cluster.start(0).submit(site.archive, "--out", site.out, "--config", site.config)
        job.wait_until(lambda: "Sampling" in job.output)
        time.sleep(5)
        cluster.add_worker()
        job.wait_until(lambda: len(list(site.out.glob("work/*lane/sample/*.json"))) == 6)
        job.wait_until(lambda: new in {row["file"] for row in site.rows("coverage")})
        time.sleep(5)
        assert not list(site.out.glob(trained := "work/*lane/detectors/*"))
        cluster.add_worker(gpus=1)
        assert cluster.finish(job) == 0, job.output
    assert list(site.out.glob(trained))
    assert sum(row["camera"] == "lane" for row in site.rows("frames")) == 600


@slow
@pytest.mark.parametrize("hidden", ["out", "archive"])
def test_a_folder_that_a_node_does_not_share_is_refused_before_any_work(site, tmp_path, hidden):
    record(site.archive, frames_of(*FIRST_SCENE)[:100], SECOND_NIGHT)
    before, folder = tables(site.out), getattr(site, hidden)
    work = set(site.out.glob("work/**/*.*"))
    hiding = [
        "unshare",
        "--mount",
        "--map-root-user",
        "sh",
        "-c",
        'mount -t tmpfs none "$0" && exec "$@"',
        folder,
    ]
    with cluster_in(tmp_path) as cluster:
        cluster.start(1).add_worker(within=hiding)
        job = cluster.submit(site.archive, "--out", site.out, "--config", site.config)
        assert cluster.finish(job) != 0
    assert f"{folder}. Give an s3:// address" in job.output
    assert (tables(site.out), set(site.out.glob("work/**/*.*"))) == (before, work)
