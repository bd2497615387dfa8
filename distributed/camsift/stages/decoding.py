"""Decodes ranges of one recording at the analysis rate, here or in a process that may safely crash."""

import faulthandler
import math
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

import numpy as np

from camsift.archive.recording import Recording
from camsift.archive.video.decoding import DecodeShortcuts
from camsift.archive.video.idle import Idleness
from camsift.archive.video.reader import Loss, Reader, UnreadableError
from camsift.isolation import SubprocessDiedError, iterate_in_subprocess
from camsift.stages.source import Source
from camsift.stages.spans import Span, Spread

RATE_TOLERANCE = 0.82
"""A frame is due a little early, so that a steady source gives a steady stride."""
DELETED = "It was deleted before it could be read."
AGAIN = np.zeros(0, np.uint8)
"""Stands for the very planes that were sent before."""
STALLED = 1
"""The status with which the watchdog ends a process."""


@dataclass(frozen=True)
class Header:
    width: int
    height: int
    start: datetime | None
    duration_s: float | None
    seekable: bool


@dataclass(frozen=True)
class Decoded:
    index: int
    offset_s: float
    duration_s: float
    after_break: bool
    planes: np.ndarray | None
    """None for the frames between analysed ones."""


@dataclass(frozen=True)
class Unreadable:
    cause: str
    is_transient: bool = False
    """The fault may lie outside the file, so it is tried again on the next run."""


Item = Header | Decoded | Loss | Unreadable


def decode(
    source: Source, recording: Recording, plan: Span | Spread, idleness: Idleness | None = None
) -> Iterator[Item]:
    """With `idleness`, frames in which nothing changes repeat the very planes of the frame before."""
    return (_decode_isolated if source.isolated else _decode_here)(source, recording, plan, idleness)


def _decode_here(
    source: Source, recording: Recording, plan: Span | Spread, idleness: Idleness | None
) -> Iterator[Item]:
    shortcuts, picture, scaled = DecodeShortcuts(source.vision.size_px, idleness), None, None
    try:
        with (
            _Watchdog(source.stall_s) as watchdog,
            Reader(source.root, recording, source.archive, shortcuts=shortcuts) as reader,
        ):
            yield Header(reader.width, reader.height, reader.start, reader.duration_s, reader.seekable)
            size = source.size or source.vision.analysis_size(reader.width, reader.height)
            for number, (start_s, end_s) in enumerate(plan.ranges(reader.duration_s, reader.seekable)):
                due_s, after_break = -np.inf, number > 0
                for frame in reader.frames(start_s, end_s):
                    after_break |= frame.after_loss
                    planes = None
                    if frame.offset_s >= due_s or after_break:
                        due_s = frame.offset_s + RATE_TOLERANCE / source.vision.rate_fps
                        if frame.picture is not picture:
                            picture, scaled = frame.picture, frame.planes(*size)
                        planes = scaled
                        watchdog.waiting_since = math.inf
                    yield Decoded(frame.index, frame.offset_s, frame.duration_s, after_break, planes)
                    after_break, watchdog.waiting_since = False, time.monotonic()
            yield from reader.losses
    except UnreadableError as error:
        yield Unreadable(str(error))
    except FileNotFoundError:
        yield Unreadable(DELETED, is_transient=True)
    except PermissionError:
        yield Unreadable("There is no permission to read it.", is_transient=True)


class _Watchdog:
    """Ends the process when decoding stalls. Nothing gentler can interrupt a decoder that is stuck."""

    def __init__(self, stall_s: float) -> None:
        self.waiting_since = time.monotonic()
        """Infinite while the detectors have a picture, since their time is not the decoder's."""
        self._stall_s, self._closed = stall_s, threading.Event()
        self._thread = threading.Thread(target=self._reset_timer, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._thread.join()

    def _reset_timer(self) -> None:
        """The timer runs out even if the decoder keeps this thread from running."""
        while not self._closed.is_set():
            left_s = max(self._stall_s - max(time.monotonic() - self.waiting_since, 0), 1e-3)
            faulthandler.dump_traceback_later(left_s, exit=True, file=2)
            self._closed.wait(max(left_s / 8, 0.01))
        faulthandler.cancel_dump_traceback_later()


def _decode_isolated(
    source: Source, recording: Recording, plan: Span | Spread, idleness: Idleness | None
) -> Iterator[Item]:
    planes = None
    try:
        for item in iterate_in_subprocess(_items_to_send, source, recording, plan, idleness):
            if isinstance(item, Idleness):
                vars(idleness).update(vars(item))
                continue
            if isinstance(item, Decoded) and item.planes is not None:
                planes = item.planes if item.planes.size else planes
                item = replace(item, planes=planes)
            yield item
    except SubprocessDiedError as death:
        if death.status == STALLED:
            yield Unreadable(f"Decoding it stalled for {source.stall_s:g} s.", is_transient=True)
        else:
            yield Unreadable("It crashes the decoder. Convert it, or export it again.")


def _items_to_send(
    source: Source, recording: Recording, plan: Span | Spread, idleness: Idleness | None
) -> Iterator[Item | Idleness]:
    """The items with no picture sent twice, and then what was learned of the stream's idle scene."""
    planes = None
    for item in _decode_here(source, recording, plan, idleness):
        if isinstance(item, Decoded) and item.planes is not None:
            planes, item = item.planes, replace(item, planes=AGAIN) if item.planes is planes else item
        yield item
    if idleness:
        yield idleness
