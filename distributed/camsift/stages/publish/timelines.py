"""Lays a camera's files along an axis, and finds its scores and what was not seen there."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import get_args
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

from camsift.archive.numbering import natural_key
from camsift.intervals import Interval, merged
from camsift.report.contents import SEEN, Gap, GapKind, Timeline
from camsift.report.times import ticks
from camsift.store.layout import CameraStore
from camsift.store.ledger import Coverage, read_shards

MOST_BINS = 360
LEAST_BIN_S = 0.25
LEAST_GAP_S = 5.0
"""Recorders lose a moment between files, and names give only whole seconds."""
LEAST_LOSS_S = 1.0
MOST_GAPS_TOLD = 5


@dataclass(frozen=True)
class Axis:
    rows: list[Coverage]
    places: dict[str, float]
    """Where each file begins."""
    is_timed: bool
    begin: float
    end: float

    @classmethod
    def of(cls, rows: Iterable[Coverage], since: float, until: float) -> Axis:
        rows = [row for row in rows if row.duration_s or row.start_time]
        places = {row.file: row.start_time.timestamp() for row in rows if row.start_time}
        if rows and len(places) == len(rows):
            begin, end = min(places.values()), max(places[row.file] + row.duration_s for row in rows)
            footage_s = sum(row.duration_s for row in rows)
            # A container's time may be that of an export: all at one moment, or years apart.
            if all(row.time_in_name for row in rows) or 0.95 * footage_s <= end - begin <= 10 * footage_s:
                return cls(rows, places, True, max(begin, since), min(end, until))
        rows.sort(key=lambda row: natural_key(row.file))
        starts = list(accumulate((row.duration_s for row in rows), initial=0.0))
        return cls(rows, dict(zip((row.file for row in rows), starts, strict=False)), False, 0.0, starts[-1])

    def interval_of(self, row: Coverage) -> Interval:
        return self.places[row.file], self.places[row.file] + row.duration_s


def aligned(axes: Mapping[str, Axis]) -> dict[str, Axis]:
    """Cameras that recorded together share their ends, so that one which stopped early shows a gap."""
    windows = merged([(axis.begin, axis.end) for axis in axes.values() if axis.is_timed], LEAST_GAP_S)
    return dict(axes) | {
        name: replace(axis, begin=begin, end=end)
        for name, axis in axes.items()
        for begin, end in windows
        if axis.is_timed and begin <= axis.begin <= end
    }


def timeline_of(camera: CameraStore, axis: Axis, zone: ZoneInfo) -> Timeline | None:
    span = axis.end - axis.begin
    if span <= 0:
        return None
    scores = np.zeros(int(np.clip(span / LEAST_BIN_S, 1, MOST_BINS)), np.float32)
    bin_s, judged_any = span / len(scores), False
    unjudged: list[Interval] = []
    read_in_part = {
        row.file: [np.array(axis.interval_of(row))] for row in axis.rows if row.status == "partial"
    }
    for table in read_shards(camera, "frames", axis.rows, ["file", "offset_s", "score", "condition"]):
        at, file, names = _placed(table, axis)
        score = table["score"].to_numpy()
        judged = ~np.isnan(score) & table["condition"].is_null().to_numpy()
        shown = judged & (at >= axis.begin) & (at < axis.end)
        bins = np.minimum((at[shown] - axis.begin) / bin_s, len(scores) - 1).astype(int)
        np.maximum.at(scores, bins, score[shown])
        judged_any |= bool(shown.any())
        unjudged += _runs(at, ~judged)
        for index, name in enumerate(names):
            read_in_part.get(name, []).append(at[file == index])
    lost = [hole for parts in read_in_part.values() for hole in _holes(np.sort(np.concatenate(parts)))]
    gaps = list(_gaps(axis, merged(unjudged, LEAST_LOSS_S), lost))

    states, unseen_s = np.full(len(scores), SEEN), dict.fromkeys(get_args(GapKind), 0.0)
    for gap in gaps:
        first, last = ((at - axis.begin) / bin_s for at in (gap.begin, gap.end))
        states[int(first + 1e-3) : int(np.ceil(last - 1e-3))] = gap.kind[0]
        unseen_s[gap.kind] += gap.end - gap.begin
    return Timeline(
        begin=axis.begin,
        end=axis.end,
        is_timed=axis.is_timed,
        scores=scores.astype(float).round(2).tolist(),
        states="".join(states),
        ticks=[
            tick
            for tick in ticks(axis.begin, axis.end, zone if axis.is_timed else None, 6)
            if axis.begin <= tick[0] <= axis.end
        ],
        judged_s=max(_footage_s(axis) - unseen_s["unjudged"], 0) * judged_any,
        unseen_s=unseen_s,
        longest_gaps=sorted(gaps, key=lambda gap: gap.begin - gap.end)[:MOST_GAPS_TOLD],
    )


def _placed(table: pa.Table, axis: Axis) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Each frame's place, and its file as an index into the names."""
    files = table["file"].combine_chunks().dictionary_encode()
    file, names = files.indices.to_numpy(), files.dictionary.to_pylist()
    return np.array([axis.places[name] for name in names])[file] + table["offset_s"].to_numpy(), file, names


def _runs(at: np.ndarray, chosen: np.ndarray) -> list[Interval]:
    if not chosen.any():
        return []
    step_s = _step_s(at)
    parted = np.flatnonzero((chosen[1:] != chosen[:-1]) | (np.abs(np.diff(at)) > LEAST_GAP_S + step_s)) + 1
    ends = zip([0, *parted], [*parted, len(at)], strict=True)
    return [(at[first], at[last - 1] + step_s) for first, last in ends if chosen[first]]


def _holes(at: np.ndarray) -> list[Interval]:
    return [(at[i], at[i + 1]) for i in np.flatnonzero(np.diff(at) > max(LEAST_LOSS_S, 3 * _step_s(at)))]


def _step_s(at: np.ndarray) -> float:
    return float(np.clip(np.median(np.diff(at)), 0, LEAST_GAP_S)) if len(at) > 1 else 0.0


def _gaps(axis: Axis, unjudged: list[Interval], lost: list[Interval]) -> Iterator[Gap]:
    """In rising order of which should show where two touch a bin."""
    recorded = merged([axis.interval_of(row) for row in axis.rows if row.duration_s], LEAST_GAP_S)
    edges = [axis.begin, *(edge for interval in recorded for edge in interval), axis.end]
    failed = np.array([axis.places[row.file] for row in axis.rows if not row.duration_s])
    missing, damaged = [], list(lost)
    for begin, end in zip(edges[::2], edges[1::2], strict=True):
        if end - begin > LEAST_GAP_S:
            # An unreadable file's length is unknown, so it is blamed for all the time until the next.
            blamed = max(begin, failed[(failed > begin - LEAST_GAP_S) & (failed < end)].min(initial=end))
            blamed = begin if blamed - begin <= LEAST_GAP_S else blamed
            missing.append((begin, blamed))
            damaged.append((blamed, end))
    for kind, intervals in zip(get_args(GapKind), (unjudged, missing, damaged), strict=True):
        for begin, end in np.clip(np.reshape(intervals, (-1, 2)), axis.begin, axis.end).tolist():
            if end > begin:
                yield Gap(kind=kind, begin=begin, end=end)


def _footage_s(axis: Axis) -> float:
    return sum(
        row.analysed_s * max(min(end, axis.end) - max(begin, axis.begin), 0) / row.duration_s
        for row in axis.rows
        if row.duration_s
        for begin, end in [axis.interval_of(row)]
    )
