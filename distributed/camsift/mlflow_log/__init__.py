"""Logs runs and models to MLflow. No other package imports it."""

import os

from camsift.mlflow_log.address import QUIET

_IMPATIENT = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2", "MLFLOW_HTTP_REQUEST_TIMEOUT": "30"}

# MLflow reads these as it is imported.
for _name, _value in (QUIET | _IMPATIENT | {"MLFLOW_LOGGING_LEVEL": "ERROR"}).items():
    os.environ.setdefault(_name, _value)
