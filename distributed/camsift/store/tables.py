"""The Parquet tables. `camera` is the partition's name, not a column."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from camsift.detectors.registry import CUES, DETECTORS, NAMES
from camsift.judging.constants import TRACK_CUES
from camsift.store.layout import CameraStore
from camsift.store.location import Location

TIME = pa.timestamp("us", "UTC")
SCORES = {"fused": "score", **{name: f"score_{name}" for name in NAMES}}
CORNERS = ("x0", "y0", "x1", "y1")


def _box(prefix: str = "") -> list[tuple[str, pa.DataType]]:
    return [(prefix + corner, pa.int32()) for corner in CORNERS]


_FRAME = [("file", pa.string()), ("frame", pa.int64()), ("offset_s", pa.float64()), ("time", TIME)]

FRAMES = pa.schema(
    [
        *_FRAME,
        ("score", pa.float32()),
        *((f"score_{name}", pa.float32()) for name in NAMES),
        *((f"{column}_{own.name}", pa.float32()) for own in DETECTORS for column in own.columns),
        *_box(),
        *(column for name in NAMES for column in _box(f"{name}_")),
        ("cue", pa.string()),
        ("measure", pa.float32()),
        ("condition", pa.string()),
        ("model", pa.string()),
    ]
)
REGIONS = pa.schema([*_FRAME[:2], *_box(), *((column, pa.float32()) for column in SCORES.values())])
EVENTS = pa.schema(
    [
        ("event_id", pa.string()),
        ("kind", pa.string()),
        ("file", pa.string()),
        ("start_s", pa.float64()),
        ("duration_s", pa.float64()),
        ("start_time", TIME),
        ("score", pa.float32()),
        *_box(),
        ("reason", pa.string()),
        ("cue", pa.string()),
        ("peak_file", pa.string()),
        ("peak_s", pa.float64()),
        ("model", pa.string()),
        ("track_ids", pa.list_(pa.string())),
        ("per_day", pa.float32()),
        ("group_id", pa.string()),
    ]
)
POINT = pa.struct([(name, pa.float32()) for name in ("t", *CORNERS)])
TRACKS = pa.schema(
    [
        ("track_id", pa.string()),
        ("file", pa.string()),
        ("start_s", pa.float64()),
        ("start_time", TIME),
        ("duration_s", pa.float64()),
        ("path", pa.list_(POINT)),
        ("score", pa.float32()),
        ("cue", pa.string()),
        ("per_day", pa.float32()),
        *((cue, pa.float32()) for cue in (*CUES, *TRACK_CUES)),
        ("name", pa.string()),
    ]
)
_EVIDENCE = [
    ("cue", pa.string()),
    *((name, pa.float32()) for name in ("value", "measure", "peak_s", "first_s", "last_s")),
]
SEGMENTS = pa.schema(
    [
        ("file", pa.string()),
        ("number", pa.int32()),
        ("start_s", pa.float64()),
        ("view", pa.string()),
        ("path", pa.list_(POINT)),
        ("evidence", pa.list_(pa.struct(_EVIDENCE))),
    ]
)
VIEWS = pa.schema(
    [
        ("file", pa.string()),
        ("start_s", pa.float64()),
        ("end_s", pa.float64()),
        ("view", pa.string()),
        ("condition", pa.string()),
    ]
)
SHARD_TABLES = ("frames", "segments", "views")
"""Those that measuring writes, with a file for each shard."""
COVERAGE = pa.schema(
    [
        ("file", pa.string()),
        ("status", pa.string()),
        ("analysed_s", pa.float64()),
        ("message", pa.string()),
        ("frames", pa.int64()),
        ("duration_s", pa.float64()),
        ("start_time", TIME),
        ("time_in_name", pa.bool_()),
        ("width", pa.int32()),
        ("height", pa.int32()),
        ("moved_s", pa.float64()),
        ("new_light_s", pa.float64()),
        ("model", pa.string()),
        ("identity", pa.string()),
        ("settings", pa.string()),
        ("shards", pa.string()),
    ]
)
CUBES = pa.schema(
    [*_FRAME, *_box(), ("appearance", pa.binary()), ("mask", pa.binary()), ("flow", pa.binary())]
)
SNAPSHOTS = pa.schema(
    [
        *_FRAME[:3],
        ("time_s", pa.float64()),
        *((name, pa.binary()) for name in ("planes", "background", "mask")),
    ]
)
SYNTHESES = pa.schema(
    [
        *_FRAME[:3],
        ("time_s", pa.float64()),
        ("kind", pa.string()),
        ("image", pa.binary()),
        ("where", pa.list_(pa.float32())),
    ]
)


def write_table(location: Location, table: pa.Table) -> None:
    buffer = io.BytesIO()
    # Frames' numbers, times and scores seldom repeat, but are close to those of the row before.
    smooth = {field.name: "BYTE_STREAM_SPLIT" for field in table.schema if pa.types.is_floating(field.type)}
    smooth |= {name: "DELTA_BINARY_PACKED" for name in ("frame", "time") if name in table.column_names}
    repeating = [name for name in table.column_names if name not in smooth]
    pq.write_table(table, buffer, compression="zstd", column_encoding=smooth, use_dictionary=repeating)
    location.write(buffer.getvalue())


def read_table(location: Location, columns: Sequence[str] | None = None) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(location.read())).read(columns, use_threads=False)


def read_events(camera: CameraStore) -> pa.Table:
    """Empty if the camera has none yet."""
    try:
        return conformed(read_table(camera.table("events")), EVENTS)
    except FileNotFoundError:
        return EVENTS.empty_table()


def conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    return table_of(schema, dict(zip(table.column_names, table.columns, strict=True)))


def table_of(schema: pa.Schema, columns: Mapping[str, Any]) -> pa.Table:
    """With nulls for NaN, and for the columns that are not given."""
    arrays = []
    for field in schema:
        values = columns.get(field.name, pa.nulls(len(columns["file"]), field.type))
        if not isinstance(values, pa.Array | pa.ChunkedArray):
            values = pa.array(values, from_pandas=True)
        arrays.append(values.cast(field.type, safe=False))
    return pa.table(arrays, schema=schema)
