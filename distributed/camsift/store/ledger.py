"""A camera's `coverage` table, which also records what has been scored, and into which files of `frames`."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc

from camsift.store.commits import keep_only, read_json, write_json
from camsift.store.layout import CameraStore
from camsift.store.tables import COVERAGE, SHARD_TABLES, read_table, write_table

LEFT = "The deadline came before its end. The next run goes on with it."
_STALE_SHARDS = "untidy.json"
"""The shards that may hold rows of files which `coverage` no longer gives to them."""


@dataclass(frozen=True, slots=True)
class Coverage:
    file: str
    status: str
    analysed_s: float = 0.0
    message: str = ""
    frames: int = 0
    duration_s: float = 0.0
    start_time: datetime | None = None
    time_in_name: bool = False
    width: int | None = None
    height: int | None = None
    moved_s: float = 0.0
    new_light_s: float = 0.0
    model: str | None = None
    identity: str = ""
    """Of the file as it was read. Empty when it is to be tried again though unchanged."""
    settings: str = ""
    shards: str = ""
    """The keys of the files in `frames` that hold its rows, with spaces between."""

    @property
    def is_damaged(self) -> bool:
        return self.status != "ok" and not self.message.startswith(LEFT)


Ledger = dict[str, Coverage]


def read_ledger(camera: CameraStore) -> Ledger:
    try:
        return {row["file"]: Coverage(**row) for row in read_table(camera.table("coverage")).to_pylist()}
    except FileNotFoundError:
        return {}


def revise(
    camera: CameraStore,
    ledger: Ledger,
    rows: Sequence[Coverage] = (),
    gone: Collection[str] = (),
    discarded: Sequence[Coverage] = (),
) -> None:
    """Commit `rows` and drop the files that are `gone`. The frames of `discarded` rows are dropped too.

    Writing `coverage` is the commit. No frame is deleted before it, and a later run can finish the rest.
    """
    leaving = [ledger[file] for file in (*gone, *(row.file for row in rows)) if file in ledger]
    write_json(camera.work(_STALE_SHARDS), sorted(files_by_shard([*leaving, *discarded])))
    revised = ledger | {row.file: row for row in rows}
    kept = [revised[file] for file in sorted(revised.keys() - set(gone))]
    columns = {name: [getattr(row, name) for row in kept] for name in COVERAGE.names}
    write_table(camera.table("coverage"), pa.table(columns, COVERAGE))
    ledger.clear()
    ledger.update({row.file: row for row in kept})
    delete_unlisted_rows(camera, ledger)


def delete_unlisted_rows(camera: CameraStore, ledger: Ledger) -> None:
    """Leaves in the shards' tables only the rows that `ledger` names."""
    shards, stale = files_by_shard(ledger.values()), read_json(camera.work(_STALE_SHARDS))
    for table in SHARD_TABLES:
        keep_only(camera.folder(table), set(shards))
        for shard in shards.keys() & set(stale or ()):
            location = camera.table(table, shard)
            with suppress(FileNotFoundError):  # A shard of format 1 has only frames.
                write_table(location, read_table(location).filter(pc.field("file").isin(shards[shard])))
    if stale is not None:
        camera.work(_STALE_SHARDS).remove()


def delete_tables_if_empty(camera: CameraStore, ledger: Ledger) -> None:
    """A camera whose last file's results have gone is no longer listed."""
    for table in () if ledger else ("events", "tracks", *SHARD_TABLES, "coverage"):
        camera.folder(table).remove()


def files_by_shard(rows: Iterable[Coverage]) -> dict[str, list[str]]:
    files = defaultdict(list)
    for row in rows:
        for shard in row.shards.split():
            files[shard].append(row.file)
    return files


def read_shards(
    camera: CameraStore, table: str, rows: Iterable[Coverage], columns: Sequence[str] | None = None
) -> Iterator[pa.Table]:
    """Those files' rows of one of `SHARD_TABLES`, a shard at a time."""
    for shard, files in files_by_shard(rows).items():
        yield read_table(camera.table(table, shard), columns).filter(pc.field("file").isin(files))
