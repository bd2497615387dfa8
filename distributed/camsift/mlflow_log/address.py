"""Which MLflow store a run's results go to."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from camsift.errors import without_credentials
from camsift.store.location import Location

DATABASE, ARTIFACTS = "mlflow.db", "mlflow-artifacts"
QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    # The link that MLflow prints as a run ends holds the password.
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}


@dataclass(frozen=True)
class Address:
    uri: str
    folder: Path | None = None
    """Where the database and artifacts lie, when the store is camsift's own."""
    artifacts: str | None = None

    @property
    def shown(self) -> str:
        return without_credentials(self.uri)

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    def outage(self, error: Exception) -> str:
        cause = without_credentials(str(error).strip().partition("\n")[0])[:200]
        return f"MLflow could not be reached ({cause})."


def tracking_address(out: Location, uri: str | None) -> Address:
    if uri := uri or os.environ.get("MLFLOW_TRACKING_URI"):
        # With no server to choose, MLflow would put artifacts under the working directory.
        is_database = uri.startswith(("sqlite", "postgres", "mysql", "mssql"))
        return Address(uri, artifacts=_artifacts(out) if is_database else None)
    folder = Path(out.url)
    if out.is_remote:
        home = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
        folder = home / "camsift" / re.sub(r"[^\w.-]", "+", out.url.removeprefix("s3://"))
    return Address(sqlite_uri(folder / DATABASE), folder, _artifacts(Location(str(folder))))


def sqlite_uri(database: Path) -> str:
    return f"sqlite:///{quote(str(database), safe='/ +')}"


def _artifacts(root: Location) -> str:
    location = root / ARTIFACTS
    return location.url if root.is_remote else Path(location.url).as_uri()
