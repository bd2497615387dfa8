"""Opens a video's bytes with FFmpeg, which is allowed to open nothing else."""

import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import IO, NoReturn

import av
from av.container import InputContainer
from av.stream import Disposition

from camsift.archive.layouts.matching import suffix
from camsift.archive.video.frame import MAX_PIXELS, UnreadableError, refuse_oversized
from camsift.store.location import Location

RAW_FORMATS = {"h264", "hevc", "vvc", "m4v", "mjpeg", "mpjpeg", "jpeg_pipe", "mpegvideo", "obu"}
_CONTAINERS = {
    "mov", "matroska", "avi", "mpegts", "mpeg", "dhav", "hxvs", "ifv", "flv", "live_flv", "asf", "mxf", "ogg",
    "nut", "ivf", "wtv", "yuv4mpegpipe",
}  # fmt: skip
_FORMAT_BY_SUFFIX = {
    "264": "h264",
    "h264": "h264",
    "265": "hevc",
    "h265": "hevc",
    "hevc": "hevc",
    "ps": "mpeg",
}
_PLAYLIST = re.compile(rb"\W*(#EXTM3U|ffconcat|file\s+\S|\[playlist\]|v=0\s|<\?xml|<MPD|<smil)", re.I)
_HEAD_BYTES = 2**16


class VideoBytes:
    """A file for FFmpeg to read, which would take a storage failure for damage or for the end.

    The failure is kept here instead, and `check` raises it.
    """

    def __init__(self, location: Location) -> None:
        self.suffix = suffix(location.name)
        self._failure: BaseException | None = None
        try:
            self._stream: IO[bytes] = location.open()
        except Exception as error:
            _raise_as_storage_failure(error)
        self.size = self.seek(0, os.SEEK_END)
        self.seek(0)
        self.head = self.read(_HEAD_BYTES)

    def read(self, size: int) -> bytes:
        try:
            return b"" if self._failure else self._stream.read(size)
        except BaseException as error:
            self._failure = error
            return b""

    def seek(self, offset: int, whence: int = 0) -> int:
        try:
            return self._stream.seek(offset, whence)
        except OSError, ValueError, OverflowError:
            return -1  # A damaged header can point anywhere; seeking itself touches no storage.

    def peek(self, start: int, end: int) -> bytes:
        position = self.tell()
        self.seek(start)
        data = self.read(end - start)
        self.seek(position)
        self.check()
        return data

    def tell(self) -> int:
        return self._stream.tell()

    def check(self) -> None:
        if self._failure:
            _raise_as_storage_failure(self._failure)

    def close(self) -> None:
        self._stream.close()

    @property
    def is_fragmented(self) -> bool:
        return self.head[4:8] in (b"ftyp", b"styp", b"moov") and b"mvex" in self.head


def _raise_as_storage_failure(error: BaseException) -> NoReturn:
    if isinstance(error, OSError) or not isinstance(error, Exception):
        raise error
    raise OSError(f"The storage failed: {error}") from error


def open_container(source: VideoBytes) -> tuple[InputContainer, av.VideoStream]:
    """The container at its beginning, and its main video track."""
    source.check()
    if not source.head:
        raise UnreadableError("The file is empty.")
    if _PLAYLIST.match(source.head):
        raise UnreadableError("It is a playlist or script, not a video: give the files that it lists.")
    cause = _why_unopenable(source.head)
    for container in _attempts(source):
        tracks = [
            track for track in container.streams.video if not track.disposition & Disposition.attached_pic
        ]
        if usable := [track for track in tracks if track.codec_context]:
            track = max(usable, key=_prominence)
            refuse_oversized(track.codec_context.width, track.codec_context.height)
            return container, track
        if tracks:
            cause = "Its video codec is unknown: export it as H.264."
        elif container.streams.audio:
            cause = "It has sound but no video."
        container.close()
    raise UnreadableError(cause)


def _prominence(track: av.VideoStream) -> tuple[bool, bool, int]:
    """Ranks film above a cover image that is not marked as one, then the main stream above a substream."""
    codec = track.codec_context
    return track.frames != 1, codec.name not in ("mjpeg", "png"), codec.width * codec.height


def _attempts(source: VideoBytes) -> Iterator[InputContainer]:
    """The file as FFmpeg recognises it, then as its header or name suggests."""
    options = {"format_whitelist": ",".join(_CONTAINERS | RAW_FORMATS), "protocol_whitelist": "none"}
    if source.is_fragmented:
        options["fflags"] = "+ignidx"  # Or opening would read every fragment.
    elif source.head.startswith(b"RIFF"):
        options["fflags"] = "+sortdts"  # Follows AVI's index, so that damage shifts no later frame.
    suggested = "mpeg" if source.head.startswith(b"IMKH") else _FORMAT_BY_SUFFIX.get(source.suffix)
    for name in dict.fromkeys([None, suggested]):
        source.seek(0)
        try:
            container = av.open(source, "r", name, {"max_pixels": str(MAX_PIXELS)}, options)
        except av.FFmpegError:
            continue
        finally:
            source.check()
        yield container


def _why_unopenable(head: bytes) -> str:
    if head[4:8] == b"ftyp":
        return "The MP4 has no usable index: it was cut off, or is still being written."
    if not head.strip(b"\0"):
        return "It begins with nothing but zeros: the recorder never wrote to it."
    return "It is not in a known video format, or its header is damaged."


def creation_time(container: InputContainer) -> datetime | None:
    try:
        time = datetime.fromisoformat(container.metadata.get("creation_time", ""))
    except ValueError:
        return None
    # A device with no clock writes its epoch.
    return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC) if 1990 < time.year < 2200 else None
