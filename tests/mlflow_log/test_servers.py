"""A real MLflow server and the UI, both on loopback."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from urllib.request import ProxyHandler, build_opener

import pytest

from camsift.errors import CamsiftError
from camsift.workflows.open_ui import open_ui
from camsift.workflows.publish_run import publish_run
from mlflow_log.logged import Logged
from report.stored import DAY_S, quiet
from servers import mlflow_server

PASSWORD = "hunter2-secret"
OPEN_UI = "import sys; from camsift import api; api.ui(sys.argv[1], port=0)"


def fetch(url):
    with build_opener(ProxyHandler({})).open(url, timeout=60) as reply:
        return reply.read()


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, start_new_session=True, text=True, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def test_runs_of_an_outage_reach_the_server_later_and_without_credentials(
    stored, tmp_path, monkeypatch, capfd
):
    for name, value in {
        "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
        "AWS_SECRET_ACCESS_KEY": PASSWORD,
        "no_proxy": "127.0.0.1",
    }.items():
        monkeypatch.setenv(name, value)
    stored.event(stored.record("gate", 0), 1)
    with socket.socket() as deaf:  # Bound, so that nothing else can be there, but not listening.
        deaf.bind(("127.0.0.1", 0))
        port = deaf.getsockname()[1]
        uri = f"http://operator:{PASSWORD}@127.0.0.1:{port}"
        outcome = publish_run(stored.store, stored.run(), uri, quiet)
    assert "MLflow could not be reached" in outcome.warnings[0]
    assert (outcome.exit_status, outcome.report.exists()) == (0, True)
    assert PASSWORD not in str((outcome.warnings, outcome.tracking))

    with mlflow_server(port, tmp_path / "server"):
        stored.record("gate", DAY_S)
        assert publish_run(stored.store, stored.run(30), uri, quiet).warnings == []
        logged = Logged(stored.store, uri)
        assert [run.data.metrics["top_score"] for run in logged.runs()] == [2, 0]
        assert "events/01-anomaly-2.0.mp4" in logged.artifacts(logged.runs("gate")[0], tmp_path)
    assert not (stored.store.root / "mlflow.db").exists()
    assert PASSWORD not in str(capfd.readouterr())
    assert not [
        path for path in tmp_path.rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()
    ]


def test_the_ui_rebuilds_a_lost_store_listens_on_loopback_and_leaves_nothing(stored, tmp_path):
    stored.event(stored.record("gate", 0), 1)
    stored.publish()
    shutil.rmtree(stored.archive)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    (tmp_path / "elsewhere").mkdir()
    with running(
        [sys.executable, "-c", OPEN_UI, stored.store.root.url], cwd=tmp_path / "elsewhere", **pipes
    ) as ui:
        server, experiment = re.search(
            r"(http://\S+)/#/experiments/(\d+)/runs", ui.stdout.readline()
        ).groups()
        assert b"<title>MLflow" in fetch(server)
        (child,) = Logged(stored.store).runs("gate")
        served = json.loads(fetch(f"{server}/ajax-api/2.0/mlflow/runs/get?run_id={child.info.run_id}"))
        assert served["run"]["info"]["experiment_id"] == experiment
        path = "events/01-anomaly-2.0.mp4"
        clip = fetch(f"{server}/get-artifact?run_uuid={child.info.run_id}&path={path}")
        assert clip == next((stored.report / "media").glob("*.mp4")).read_bytes()
        if sys.platform == "linux":  # The port would be taken here too if the UI listened on every address.
            socket.create_server(("127.0.0.2", int(server.rpartition(":")[2]))).close()
        ui.send_signal(signal.SIGINT)
        assert (ui.wait(30), ui.stderr.read()) == (0, "")
    with pytest.raises(ProcessLookupError):
        os.killpg(ui.pid, 0)
    assert list((tmp_path / "elsewhere").iterdir()) == []


def test_a_port_in_use_is_told(stored):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(CamsiftError, match="another with --port"),
    ):
        open_ui(stored.store.root, None, taken.getsockname()[1])
