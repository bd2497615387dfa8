"""The `tracks` table, which has a file for each day. A track's id begins with that day."""

from collections.abc import Collection
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from camsift.store.layout import CameraStore
from camsift.store.tables import read_table, write_table

UNDATED = "undated"
"""The day of the recordings whose time is unknown."""


def track_id(day: str, key: str) -> str:
    return f"{day}-{key}"


def read_track(camera: CameraStore, id: str) -> dict[str, Any] | None:
    try:
        table = read_table(
            camera.table("tracks", id.rpartition("-")[0]), ["track_id", "file", "start_s", "path"]
        )
    except FileNotFoundError:
        return None
    return next(iter(table.filter(pc.field("track_id") == id).to_pylist()), None)


def keep_tracks_of(camera: CameraStore, files: Collection[str]) -> None:
    """Deletes the tracks that begin in any other file."""
    kept = pa.array(list(files), pa.string())
    for name in camera.folder("tracks").names():
        location = camera.folder("tracks") / name
        if not name.endswith(".parquet"):
            continue
        table = read_table(location)
        if not len(current := table.filter(pc.field("file").isin(kept))):
            location.remove()
        elif len(current) < len(table):
            write_table(location, current)
