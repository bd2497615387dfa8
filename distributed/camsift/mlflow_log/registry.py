"""Registers each camera's model once, and keeps its `champion` alias on the one in use."""

import tempfile
from importlib.metadata import version
from pathlib import Path

import mlflow
from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from camsift.store.bundles import DESCRIPTION, WEIGHTS
from camsift.store.location import Location

MODEL_TAG = "camsift.model"
CHAMPION = "champion"


def model_name(camera: str) -> str:
    """MLflow refuses `/` and `:` in a name."""
    return "camsift-" + camera.replace("%", "%25").replace("/", "%2F").replace(":", "%3A")


def register(client: MlflowClient, run_id: str, camera: str, bundle: Location) -> str:
    """Returns the run that holds the model, which is this one if the model was new to the registry."""
    name = model_name(camera)
    try:
        champion = client.get_model_version_by_alias(name, CHAMPION)
    except MlflowException:
        champion = None
    if champion and champion.tags.get(MODEL_TAG) == bundle.name and _is_kept(client, champion):
        return str(champion.run_id)
    try:
        client.create_registered_model(name, description="Scores a video: give `predict` its path.")
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
        for known in client.search_model_versions(f"tags.`{MODEL_TAG}` = '{bundle.name}'"):
            if known.name == name and _is_kept(client, known):
                client.set_registered_model_alias(name, CHAMPION, known.version)
                return str(known.run_id)
    with tempfile.TemporaryDirectory() as temporary:
        data, saved = Path(temporary, "bundle"), Path(temporary, "model")
        data.mkdir()
        for file in (DESCRIPTION, WEIGHTS):
            (data / file).write_bytes((bundle / file).read())
        mlflow.pyfunc.save_model(
            str(saved),
            loader_module="camsift.mlflow_log.served",
            data_path=str(data),
            pip_requirements=[f"camsift=={version('camsift')}"],
        )
        client.log_artifacts(run_id, str(saved), "model")
    source = f"{client.get_run(run_id).info.artifact_uri}/model"
    created = client.create_model_version(name, source, run_id, tags={MODEL_TAG: bundle.name})
    client.set_registered_model_alias(name, CHAMPION, created.version)
    return run_id


def _is_kept(client: MlflowClient, known: ModelVersion) -> bool:
    return bool(known.run_id and client.get_run(known.run_id).info.lifecycle_stage == "active")
