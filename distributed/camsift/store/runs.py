"""The record of each run. The summary, the report and MLflow are all made from it."""

from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel

from camsift.store.commits import read_json, write_json
from camsift.store.layout import CameraStore, Store


class CameraResult(BaseModel):
    """Counts are of the footage that the run was pointed at, whichever run scored it."""

    camera: str
    error: str | None = None
    """Why the camera failed. What it had scored before is kept."""
    state: str | None = None
    note: str = ""
    model: str | None = None
    problems: dict[str, str] = {}
    """A few of the damaged files, with what is wrong."""
    files: int = 0
    analysed_s: float = 0.0
    partial_files: int = 0
    failed_files: int = 0
    left_files: int = 0
    """Those that the deadline left for the next run, in whole or in part."""
    events: dict[str, int] = {}
    new_files: int = 0
    new_s: float = 0.0
    new_frames: int = 0
    new_events: dict[str, int] = {}
    scoring_s: float = 0.0
    """The time that workers spent on the new footage, added up."""
    metrics: dict[str, float] = {}
    curves: dict[str, list[tuple[float, float]]] = {}
    settings: dict[str, Any] = {}


class Run(BaseModel):
    id: str
    started: datetime
    finished: datetime
    archive: str
    timezone: str
    archive_settings: dict[str, Any]
    experiment: str
    notes: list[str]
    cameras: list[CameraResult]

    @property
    def exit_status(self) -> int:
        has_tried = any(camera.files > camera.left_files for camera in self.cameras)
        unread = has_tried and not any(camera.analysed_s for camera in self.cameras)
        return int(unread or any(camera.error for camera in self.cameras))


def run_ids(store: Store) -> list[str]:
    """The oldest first."""
    return [name.removesuffix(".json") for name in (store.root / "runs").names() if name.endswith(".json")]


def read_run(store: Store, run_id: str) -> Run:
    return Run(**read_json(store.root / "runs" / f"{run_id}.json"))


def write_run(store: Store, run: Run, new_files: dict[str, list[str]]) -> None:
    write_json(store.root / "runs" / f"{run.id}.files", new_files)
    write_json(store.root / "runs" / f"{run.id}.json", run)


def remove_run(store: Store, run_id: str) -> None:
    for suffix in ("json", "files"):
        (store.root / "runs" / f"{run_id}.{suffix}").remove()


def files_of(store: Store, run_id: str) -> dict[str, list[str]]:
    """Each camera's files that were new to that run."""
    return read_json(store.root / "runs" / f"{run_id}.files") or {}


def unreported(camera: CameraStore) -> list[str]:
    """Files scored since the last run that finished, so that a killed run's work is reported too."""
    return read_json(camera.work("unreported.json")) or []


def set_unreported(camera: CameraStore, files: list[str]) -> None:
    write_json(camera.work("unreported.json"), files)


def remove_logs(store: Store, before: datetime) -> None:
    """Removes the logs of runs that began before then, but for the latest. A crashed run has only its log."""
    names = [name for name in (store.root / "runs").names() if name.endswith(".log")]
    for name in names[:-1]:
        if name < id_prefix(before):
            (store.root / "runs" / name).remove()


def id_prefix(started: datetime) -> str:
    """A run's id begins with when it started, so ids sort by time."""
    return f"{started.astimezone(UTC):%Y%m%d-%H%M%S-%f}"[:-3]
