"""Decides what is still to be scored, and cuts it into shards. No video is opened."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from camsift.archive.config import ArchiveConfig
from camsift.archive.recording import Recording
from camsift.stages.jobs import identity
from camsift.stages.spans import Span
from camsift.store.bundles import Current
from camsift.store.ledger import Coverage

LEAD_IN_S = 20.0
LEAD_OUT_S = 3.0
LARGE_BYTES = 8 * 2**20
LONGEST_FILE_S = 2 * 3600


@dataclass(frozen=True)
class Shard:
    """A contiguous stretch of one camera: the spans it owns, with a little before and after."""

    spans: tuple[tuple[Recording, Span], ...]

    @property
    def owned(self) -> list[tuple[Recording, Span]]:
        return [span for span in self.spans if span[1].owned]


def is_new(recording: Recording, row: Coverage | None, config: ArchiveConfig) -> bool:
    return row is None or row.identity != identity(recording, config)


def is_outdated(row: Coverage, current: Current | None) -> bool:
    """Whether an unchanged file is to be scored again."""
    if row.status == "failed" or current is None:
        return row.status != "failed"
    if row.settings != current.settings:
        return True
    if row.model is None:
        return current.state != "scarce"
    return row.model != current.model and (current.rescoring or current.was_learned_for(row.file))


def may_be_long(recordings: Sequence[Recording], shard_s: float) -> list[Recording]:
    """Those worth opening to see whether they should be split."""
    short = {
        a.file
        for a, b in pairwise(recordings)
        if a.start and b.start and (b.start - a.start).total_seconds() <= shard_s
    }
    return [r for r in recordings if r.size > LARGE_BYTES and r.file not in short]


def shards_of(
    due: Sequence[Recording],
    everything: Sequence[Recording],
    durations_s: Mapping[str, float],
    shard_s: float,
) -> list[Shard]:
    """Borders follow the clock, so they stay put as the archive grows. `durations_s` is of seekable files."""
    position = {recording.file: index for index, recording in enumerate(everything)}

    def parts(recording: Recording) -> int:
        return max(1, round(durations_s.get(recording.file, 0) / shard_s))

    def group(numbered: tuple[int, Recording]) -> object:
        number, recording = numbered
        if recording.start is None or parts(recording) > 1:
            return recording.file
        return recording.start.timestamp() // shard_s, position[recording.file] - number

    shards = []
    for _, numbered in groupby(enumerate(due), group):
        files = [recording for _, recording in numbered]
        before = _lead_in(everything, position[files[0].file])
        after = _lead_out(everything, position[files[-1].file])
        count = parts(files[0])
        if count == 1:
            shards.append(Shard((*before, *((recording, Span()) for recording in files), *after)))
            continue
        borders = [round(durations_s[files[0].file] * part / count) for part in range(count)]
        for start_s, end_s in pairwise([*borders, math.inf]):
            ahead = (
                [(files[0], Span(max(0, start_s - LEAD_IN_S), start_s, owned=False))] if start_s else before
            )
            behind = [(files[0], Span(end_s, end_s + LEAD_OUT_S, owned=False))] if end_s < math.inf else after
            shards.append(Shard((*ahead, (files[0], Span(start_s, end_s)), *behind)))
    return shards


def _lead_in(everything: Sequence[Recording], index: int) -> list[tuple[Recording, Span]]:
    first, spans = everything[index].start, []
    for earlier in reversed(everything[max(0, index - 10) : index]):
        if first is None or earlier.start is None:
            break
        start_s = (first - earlier.start).total_seconds() - LEAD_IN_S
        has_ended = earlier.end and (first - earlier.end).total_seconds() > LEAD_IN_S
        if has_ended or start_s > LONGEST_FILE_S:
            break
        spans.append((earlier, Span(max(0, start_s), start_s + 2 * LEAD_IN_S, owned=False)))
        if start_s >= 0:
            break
    return spans[::-1]


def _lead_out(everything: Sequence[Recording], index: int) -> list[tuple[Recording, Span]]:
    following = everything[index + 1 : index + 2]
    return [(r, Span(0, LEAD_OUT_S, owned=False)) for r in following if r.start and everything[index].start]
