"""Looks after the SQLite store, where that is camsift's own."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from mlflow import MlflowClient

from camsift.mlflow_log.address import ARTIFACTS, DATABASE, sqlite_uri
from camsift.store.location import Location

_PATHS = (
    ("runs", "artifact_uri"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
    ("experiments", "artifact_location"),
)


def prepare(folder: Path, artifacts: str) -> None:
    if (folder / DATABASE).exists():
        _follow_move(folder / DATABASE, artifacts)
    else:
        _create(folder / DATABASE)


def _create(database: Path) -> None:
    """Apart, and then put in place whole: MLflow cannot finish a schema whose making was interrupted."""
    with tempfile.TemporaryDirectory() as temporary:
        draft = Path(temporary, DATABASE)
        MlflowClient(sqlite_uri(draft)).search_experiments()
        Location(str(database)).write(draft.read_bytes())


def _follow_move(database: Path, artifacts: str) -> None:
    """MLflow keeps absolute paths, and offers no way to change them. A copy would write into its original."""
    with closing(sqlite3.connect(database)) as connection, connection:
        query = "SELECT DISTINCT artifact_location FROM experiments WHERE artifact_location LIKE ?"
        for (old,) in connection.execute(query, [f"file:%/{ARTIFACTS}"]).fetchall():
            for table, column in _PATHS if old != artifacts else ():
                connection.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", [old, artifacts])
