"""Reads a video track's packets, and notices what the container shows of damage and truncation."""

from collections import deque
from collections.abc import Iterator

import av
from av.container import InputContainer

from camsift.archive.video.container import VideoBytes
from camsift.archive.video.packets import Packet

_MAX_ERRORS_IN_A_ROW = 100
_MAX_FRAMING_BYTES = 256
_MAX_CHECKED_BYTES = 2**22
_TS_BYTES = 188
_PACK_HEADER = 0xBA
# Their demuxers step over damage in silence, but give packets in the order of the file.
_SKIP_SILENTLY = {"matroska,webm", "dhav", "flv"}


class Demuxer:
    def __init__(self, source: VideoBytes, container: InputContainer, track: av.VideoStream) -> None:
        self._source, self._container, self._track = source, container, track
        self.reached_s = 0.0
        """The furthest that any track has come, on the container's own clock."""

    def packets(self) -> Iterator[Packet]:
        # FFmpeg's mark of corruption may come a packet early. It is also set where a file ends or two were
        # joined, with nothing missing, so there the decoder is left to judge.
        tail: deque[Packet] = deque()
        for packet in self._video_packets():
            tail.append(packet)
            if len(tail) > 2:
                oldest = tail.popleft()
                if oldest.data.is_corrupt:
                    keyframe = next((later for later in tail if later.data.is_keyframe), None)
                    (keyframe or tail[0]).follows_loss = True
                    oldest.damaged = keyframe is None
                yield oldest
        yield from tail

    def _video_packets(self) -> Iterator[Packet]:
        """Time that is missing is a pause in the recording, unless bytes are missing too."""
        watch_bytes = self._container.format.name in _SKIP_SILENTLY
        expected_position, previous_position, due = None, None, None
        skipped_bytes = failed = False
        for data in self._all_packets():
            if data is None:
                failed = True
                continue
            if watch_bytes and data.pos is not None:
                skipped_bytes |= data.pos > (expected_position or data.pos) + _MAX_FRAMING_BYTES
                expected_position = max(expected_position or 0, data.pos) + data.size
                if data.pts is not None:
                    end_s = float((data.pts + (data.duration or 0)) * data.time_base)
                    self.reached_s = max(self.reached_s, end_s)
            if data.stream_index == self._track.index:
                stamp = data.pts if watch_bytes else data.dts
                late = due is not None and stamp is not None and stamp > due
                yield Packet(
                    data, failed or (late and (skipped_bytes or self._lost_sync(previous_position, data.pos)))
                )
                if stamp is not None:
                    due, previous_position = stamp + 1.5 * (data.duration or 0), data.pos
                elif due is not None:
                    due += data.duration or 0
                skipped_bytes = failed = False

    def _lost_sync(self, start: int | None, end: int | None) -> bool:
        """Whether a transport or program stream's framing is broken between two packets."""
        if start is None or end is None or not 0 < end - start < _MAX_CHECKED_BYTES:
            return False
        if self._container.format.name == "mpeg":
            return not _is_program_stream(self._source.peek(start, end))
        is_plain_ts = _is_transport_stream(self._source.head[: 4 * _TS_BYTES])
        return is_plain_ts and not _is_transport_stream(self._source.peek(start, end))

    def _all_packets(self) -> Iterator[av.Packet | None]:
        """Every track's packets, with None for each that could not be read."""
        errors = 0
        while errors < _MAX_ERRORS_IN_A_ROW:
            try:
                for data in self._container.demux():
                    self._source.check()
                    if data.size:
                        errors = 0
                        yield data
                break
            except av.FFmpegError:
                self._source.check()
                errors += 1
                yield None
        self._source.check()


def _is_transport_stream(data: bytes) -> bool:
    return not data[::_TS_BYTES].strip(b"G")


def _is_program_stream(data: bytes) -> bool:
    position = 0
    while len(header := data[position : position + 14]) == 14:
        if not header.startswith(b"\0\0\1"):
            return False
        if header[3] == _PACK_HEADER:
            position += 14 + (header[13] & 7) if header[4] >> 6 == 1 else 12  # MPEG-2's, else MPEG-1's.
        else:
            position += 6 + int.from_bytes(header[4:6])
    return True
