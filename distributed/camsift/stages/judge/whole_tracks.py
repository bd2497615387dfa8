"""Reads a day's segments and views, and joins the segments into whole tracks."""

from bisect import bisect_right
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from camsift.judging.constants import LONGEST_HIDDEN_S
from camsift.judging.evidence import combined
from camsift.judging.paths import Paths
from camsift.judging.scene import Showing
from camsift.judging.stitching import Border, Segments, stitch
from camsift.judging.tracks import EVIDENCE, Tracks
from camsift.stages.judge.days import Day, Placed
from camsift.store.layout import CameraStore
from camsift.store.ledger import read_shards
from camsift.store.tables import CORNERS

TIMES = ("peak_s", "first_s", "last_s")


@dataclass(frozen=True)
class DayOfTracks:
    tracks: Tracks
    begin: np.ndarray
    """Each track's, on the camera's clock."""
    first_file: np.ndarray
    """Each track's index in `files`."""
    start_s: np.ndarray
    files: list[Placed]
    """In order of time, with the neighbouring days'."""
    showings: list[Showing]

    def file_at(self, track: int, since_s: float) -> tuple[Placed, float]:
        """The file and offset of a moment of a track."""
        own, offset_s = self.files[self.first_file[track]], float(self.start_s[track] + since_s)
        if offset_s < own.row.duration_s:
            return own, offset_s
        later = self.files[bisect_right(self.files, own.begin + offset_s, key=lambda file: file.begin) - 1]
        return later, min(own.begin + offset_s - later.begin, later.row.duration_s)


def read_day(camera: CameraStore, day: Day, zone: ZoneInfo) -> DayOfTracks:
    files = sorted([*day.files, *day.neighbours], key=lambda own: (own.begin, own.row.file))
    names, own_names = pa.array([own.row.file for own in files]), {own.row.file for own in day.files}
    file_begin = np.array([own.begin for own in files])
    sizes = np.array([(own.row.width, own.row.height) for own in files], float)

    def read(table: str) -> tuple[pa.Table, np.ndarray, np.ndarray, np.ndarray]:
        """The rows in order of time, and each one's file, shard and beginning."""
        parts = list(read_shards(camera, table, [own.row for own in files]))
        rows, shard = pa.concat_tables(parts), np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        file = pc.index_in(rows["file"], names).to_numpy()
        begin = file_begin[file] + rows["start_s"].to_numpy()
        order = np.argsort(begin, kind="stable")
        return rows.take(order), file[order], shard[order], begin[order]

    views, _, view_shard, view_begin = read("views")
    showings = [
        Showing(
            begin,
            begin + (seconds := row["end_s"] - row["start_s"]),
            seconds,
            row["file"],
            row["start_s"],
            row["view"],
            row["condition"],
        )
        for begin, row in zip(view_begin.tolist(), views.to_pylist(), strict=True)
    ]
    rows, file, shard, begin = read("segments")
    segments = Segments(_paths(rows["path"], sizes[file]), begin, shard, rows["number"].to_numpy())
    label = stitch(segments, _borders(showings, view_shard))

    # A track belongs to the day of its first segment.
    labels, first = np.unique(label, return_index=True)
    first = np.sort(first[np.array([own.row.file in own_names for own in files])[file[first]]])
    track_of = np.full(len(labels), -1)
    track_of[label[first]] = np.arange(len(first))
    order = np.argsort(track_of[label], kind="stable")[np.sum(track_of[label] < 0) :]
    track = track_of[label[order]]
    shift_s = begin[order] - begin[first][track]

    joined, start_s = _paths(rows["path"].take(order), sizes[file[order]]), rows["start_s"].to_numpy()
    # Names give whole seconds, so a file may seem to begin before the last one has ended.
    apart_s = track[joined.track] * 1e6
    time_s = np.maximum.accumulate(joined.time_s + shift_s[joined.track] + apart_s) - apart_s
    paths = Paths(
        joined.first[np.flatnonzero(np.diff(track, prepend=-1))], time_s, joined.boxes, sizes[file[first]]
    )
    evidence = _evidence(rows["evidence"].take(order), track, shift_s - start_s[order], len(first))
    elapsed_s = np.array([own.elapsed_s for own in files])[file[first]] + start_s[first]
    is_timed = np.array([bool(own.row.start_time) for own in files])[file[first]]
    aims = np.array([view.partition(".")[0] for view in rows["view"].take(first).to_pylist()], str)
    tracks = Tracks(
        paths,
        (elapsed_s // 3600).astype(int),
        np.where(is_timed, _local_hours(elapsed_s, zone), -1),
        aims,
        evidence,
    )
    own_showings = [showing for showing in showings if showing.file in own_names]
    return DayOfTracks(tracks, begin[first], file[first], start_s[first], files, own_showings)


def _paths(column: pa.ChunkedArray, picture: np.ndarray) -> Paths:
    lengths, points = pc.list_value_length(column).to_numpy(), pc.list_flatten(column).combine_chunks()
    time_s, *corners = (points.field(name).to_numpy().astype(float) for name in ("t", *CORNERS))
    return Paths(np.cumsum(lengths) - lengths, time_s, np.column_stack(corners), picture)


def _evidence(
    column: pa.ChunkedArray, track: np.ndarray, shift_s: np.ndarray, count: int
) -> dict[str, np.ndarray]:
    flat = pc.list_flatten(column).combine_chunks()
    segment = np.repeat(np.arange(len(column)), pc.list_value_length(column).to_numpy())
    rows, cues = np.zeros(len(flat), EVIDENCE), flat.field("cue").dictionary_encode()
    for name in EVIDENCE.names or ():
        rows[name] = flat.field(name).to_numpy() + (shift_s[segment] if name in TIMES else 0)
    cue = cues.indices.to_numpy()
    return {
        name: combined(rows[cue == index], track[segment[cue == index]], count)
        for name, index in sorted((name, index) for index, name in enumerate(cues.dictionary.to_pylist()))
    }


def _borders(showings: list[Showing], shard: np.ndarray) -> list[Border]:
    borders, until_s = [], showings[-1].end if showings else 0.0
    for (later, later_shard), (earlier, earlier_shard) in pairwise(
        zip(showings[::-1], shard[::-1], strict=True)
    ):
        if later.begin - earlier.end > LONGEST_HIDDEN_S or later.condition:
            until_s = earlier.end
        elif later_shard != earlier_shard:
            borders.append(Border(later.begin, until_s))
    return borders[::-1]


def _local_hours(timestamps: np.ndarray, zone: ZoneInfo) -> np.ndarray:
    """No zone's offset is finer than a quarter of an hour."""
    quarters, quarter = np.unique(timestamps // 900, return_inverse=True)
    return np.array([datetime.fromtimestamp(900 * own, zone).hour for own in quarters], int)[quarter]
