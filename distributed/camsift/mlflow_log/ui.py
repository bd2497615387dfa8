"""Serves MLflow's UI on loopback. It runs in this process, so however that ends, nothing is left behind."""

import logging
import os
import socket
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from camsift.errors import CamsiftError, UsageError
from camsift.mlflow_log.address import Address

HOST = "127.0.0.1"
UNUSED = ("SERVER_ENABLE_JOB_EXECUTION", "SERVER_ENABLE_GRAPHQL_AUTH", "ENABLE_AI_GATEWAY")


def serve(address: Address, port: int, catch_up: Callable[[], str | None]) -> None:
    """Until interrupted. `catch_up` readies the store, and returns the id of the experiment to open."""
    if address.is_server:  # It has a UI of its own.
        print(f"MLflow is at {_link(address.shown, catch_up())}", flush=True)
        return
    with _listen(port) as listener:
        import uvicorn

        link, app = _link(f"http://{HOST}:{listener.getsockname()[1]}", catch_up()), _app(address)
        config = uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=2)
        with suppress(KeyboardInterrupt):
            print(f"MLflow is at {link} (Ctrl-C stops it)", flush=True)
            uvicorn.Server(config).run([listener])


def _listen(port: int) -> socket.socket:
    if not 0 <= port < 2**16:
        raise UsageError(f"--port {port} is not a port: give one up to 65535.")
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise CamsiftError(f"Port {port} cannot be used: {cause}. Give another with --port.") from None


def _link(server: str, experiment: str | None) -> str:
    """The UI's front page is about language models."""
    page = f"experiments/{experiment}/runs" if experiment else "experiments"
    return f"{server.rstrip('/')}/#/{page}?workflowType=machine_learning"


def _app(address: Address) -> Any:
    os.environ.update({f"MLFLOW_{feature}": "false" for feature in UNUSED})
    # It logs an error for each optional feature that the page asks after.
    logging.getLogger("mlflow.server").setLevel(logging.CRITICAL)
    with warnings.catch_warnings(action="ignore"):
        from mlflow.server import constants

        # What `mlflow server` tells the workers that it starts.
        os.environ[constants.BACKEND_STORE_URI_ENV_VAR] = address.uri
        os.environ[constants.REGISTRY_STORE_URI_ENV_VAR] = address.uri
        os.environ[constants.ARTIFACT_ROOT_ENV_VAR] = address.artifacts or address.uri
        from mlflow.server.fastapi_app import app
    return app
