"""Strings the frames of consecutive files into unbroken timelines, and notes what each file gave."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from camsift.archive.recording import Recording
from camsift.archive.video.idle import Idleness
from camsift.archive.video.reader import Loss
from camsift.deadline import check_time
from camsift.stages.decoding import Decoded, Header, Unreadable, decode
from camsift.stages.source import Source
from camsift.stages.spans import Span, Spread
from camsift.vision.observer import Picture

JOIN_S = 2.0
"""Names give whole seconds, so consecutive files may seem this far apart."""
LONGEST_STEP_S = 5.0


@dataclass
class Reading:
    """One range of a file to read, and then what came of it."""

    recording: Recording
    plan: Span | Spread
    header: Header | None = None
    frames: int = 0
    seconds: float = 0.0
    end_s: float = 0.0
    losses: list[Loss] = field(default_factory=list)
    fault: Unreadable | None = None


class Origin(NamedTuple):
    reading: int
    frame: int
    offset_s: float


def timelines(source: Source, readings: Sequence[Reading]) -> Iterator[Iterator[Picture[Origin]]]:
    """Each timeline's pictures, which are decoded as they are taken. `readings` are filled in on the way."""
    for _, pictures in groupby(_pictures(source, readings), itemgetter(0)):
        yield map(itemgetter(1), pictures)


def _pictures(source: Source, readings: Sequence[Reading]) -> Iterator[tuple[int, Picture[Origin]]]:
    timeline, shift_s, last_s = 0, 0.0, None
    idleness = Idleness() if source.vision.skip_idle else None
    for number, reading in enumerate(readings):
        previous = readings[number - 1] if number else None
        if previous and previous.plan.owned and not reading.plan.owned and not _follows(previous, reading, 0):
            continue  # A separate recording has nothing to add to the end of this one.
        for item in decode(source, reading.recording, reading.plan, idleness):
            if not isinstance(item, Decoded):
                _note(reading, item)
                continue
            joined = not item.after_break
            if not reading.frames:
                joined &= previous is not None and _follows(previous, reading, item.offset_s)
                shift_s = shift_s + previous.end_s - item.offset_s if previous and joined else 0.0
            time_s = shift_s + item.offset_s
            reading.frames += 1
            reading.seconds += item.duration_s
            reading.end_s = item.offset_s + item.duration_s
            if item.planes is None:
                continue
            check_time()
            if not joined or last_s is None or time_s - last_s > LONGEST_STEP_S:
                timeline += 1
            elif time_s - last_s < 0.3 / source.vision.rate_fps:
                continue  # A file's first frame may come too soon after the last one to measure speed by.
            last_s = time_s
            yield timeline, Picture(Origin(number, item.index, item.offset_s), time_s, item.planes)


def _note(reading: Reading, item: Header | Loss | Unreadable) -> None:
    if isinstance(item, Header):
        reading.header = item
    elif isinstance(item, Loss):
        reading.losses.append(item)
    else:
        reading.fault = item


def _follows(previous: Reading, reading: Reading, offset_s: float) -> bool:
    if not previous.frames or previous.fault or any(loss.end_s > previous.end_s for loss in previous.losses):
        return False
    if previous.recording.file == reading.recording.file:
        return True
    before, after = previous.recording.start, reading.recording.start
    if before is None or after is None:
        return False
    return abs((after - before).total_seconds() + offset_s - previous.end_s) <= JOIN_S
