"""Stored MLflow models of format 1 name this module as their loader. The code is in `mlflow_log`."""

from camsift.mlflow_log.served import _load_pyfunc

__all__ = ["_load_pyfunc"]
