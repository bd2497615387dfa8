"""Reads a recording's frames, with their true numbers and times, whatever state the file is in."""

import math
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from typing import Self

from camsift.archive.config import ArchiveConfig
from camsift.archive.recording import Recording
from camsift.archive.video.decoding import DecodeShortcuts
from camsift.archive.video.frame import Frame, Loss, UnreadableError, refuse_overlong
from camsift.archive.video.frame_folder import FrameFolder
from camsift.archive.video.planes import quarter_turns
from camsift.archive.video.video_file import VideoFile
from camsift.store.location import Location

__all__ = ["Frame", "Loss", "Reader", "UnreadableError"]


class Reader:
    """Raises UnreadableError on opening when the content is bad, and OSError whenever the storage fails."""

    def __init__(
        self,
        root: Location,
        recording: Recording,
        config: ArchiveConfig,
        shortcuts: DecodeShortcuts | None = None,
    ) -> None:
        self.losses: list[Loss] = []
        """The damaged or missing parts of the ranges read so far."""
        with ExitStack() as resources:
            location = root / recording.file
            self._source = (
                FrameFolder(location, config)
                if recording.is_frame_folder
                else VideoFile(location, config, shortcuts, resources)
            )
            self.duration_s = self._source.duration_s
            """The header's estimate."""
            refuse_overlong(self.duration_s or 0)
            self.start = recording.start or self._source.start
            self.seekable = self._source.seekable
            """Whether a range can be read without the bytes before it."""
            self.is_cut_short = self._source.is_cut_short
            """Whether the header shows that already. Other truncation is found in reading."""
            self._items = self._source.read_from(0.0)
            self._position_s = 0.0
            self._upcoming: Frame | Loss | None = None
            self.width, self.height = self._displayed_size(self._peek_first_frame())
            self._resources = resources.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._items, self._upcoming = iter(()), None
        self._resources.close()

    def frames(self, start_s: float = 0.0, end_s: float = math.inf) -> Iterator[Frame]:
        """Those with start_s <= offset_s < end_s. A range after the last one goes on from there."""
        start_s = max(start_s, 0.0)
        if start_s < self._position_s or not self._source.skip(self._position_s, start_s):
            self._items, self._upcoming = self._source.read_from(start_s), None
        self._position_s = start_s
        while item := self._peek():
            if isinstance(item, Loss):
                self._record(replace(item, start_s=max(item.start_s, start_s), end_s=min(item.end_s, end_s)))
                if item.end_s > end_s:
                    break
            elif item.offset_s >= end_s:
                break
            self._upcoming = None
            if isinstance(item, Frame) and item.offset_s >= start_s:
                self._position_s = math.nextafter(item.offset_s, math.inf)
                yield item
        self._position_s = max(self._position_s, end_s)

    def _peek(self) -> Frame | Loss | None:
        if self._upcoming is None:
            # A reading that raises is over, and must not pass for the end of the footage later.
            position_s, self._position_s = self._position_s, math.inf
            self._upcoming = next(self._items, None)
            self._position_s = position_s
        return self._upcoming

    def _peek_first_frame(self) -> Frame:
        seen: list[Frame | Loss] = []
        for item in self._items:
            seen.append(item)
            if isinstance(item, Frame):
                self._items = chain(seen, self._items)
                return item
        cause = seen[0].cause if seen and isinstance(seen[0], Loss) else "it has no keyframe"
        raise UnreadableError(f"None of its frames can be decoded: {cause}.")

    def _displayed_size(self, frame: Frame) -> tuple[int, int]:
        aspect = self._source.pixel_aspect if 1 / 4 <= self._source.pixel_aspect <= 4 else 1
        width, height = max(1, round(frame.picture.width * aspect)), frame.picture.height
        return (height, width) if quarter_turns(frame.picture) % 2 else (width, height)

    def _record(self, loss: Loss) -> None:
        if loss.end_s <= loss.start_s:
            return
        touching = [
            known
            for known in self.losses
            if known.cause == loss.cause and known.start_s <= loss.end_s and loss.start_s <= known.end_s
        ]
        for known in touching:
            self.losses.remove(known)
            loss = Loss(min(loss.start_s, known.start_s), max(loss.end_s, known.end_s), loss.cause)
        self.losses.append(loss)
