import pytest

import camsift.mlflow_log  # noqa: F401  It silences MLflow's telemetry before any test imports MLflow.
from report.stored import Stored


@pytest.fixture(autouse=True)
def _no_store_from_the_environment(monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)


@pytest.fixture
def stored(tmp_path):
    return Stored(tmp_path / "sité #1 100% what?")
