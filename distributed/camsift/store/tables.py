"""The Parquet tables. `camera` is the partition's name, not a column."""

import io
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from camsift.detectors.registry import DETECTORS, NAMES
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
    ]
)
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
