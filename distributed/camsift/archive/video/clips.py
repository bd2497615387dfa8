"""Clips and stills of the footage, for people to look at."""

import tempfile
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import cv2
import numpy as np

from camsift.archive.config import ArchiveConfig
from camsift.archive.recording import Recording
from camsift.archive.video.reader import Frame, Reader, UnreadableError
from camsift.store.location import Location

ClipSegment = tuple[Recording, float, float]
"""A recording, and the start and end in it in seconds."""

_TICK = Fraction(1, 1000)
_MIN_FRAME_S = 1 / 31
_LOOK_BACK_S = 1.0
_ENCODER_OPTIONS = {"preset": "superfast", "crf": "26", "bf": "0"}


def export_clip(
    root: Location, pieces: Sequence[ClipSegment], config: ArchiveConfig, max_width: int = 640
) -> bytes:
    """One H.264 MP4 that plays the pieces in turn at their true speed. Unreadable pieces are left out."""
    frames = _clip_frames(root, pieces, config, max_width)
    first = next(frames, None)
    if first is None:
        raise UnreadableError("There is no readable footage in that stretch.")
    # Moving the index to the front reopens the file by name, so it cannot be done in memory.
    with tempfile.TemporaryDirectory(prefix="camsift-clip-") as folder:
        path = Path(folder, "clip.mp4")
        with av.open(str(path), "w", container_options={"movflags": "+faststart"}) as output:
            track = output.add_stream("libx264", rate=25, options=_ENCODER_OPTIONS)
            codec = track.codec_context
            codec.width, codec.height, codec.pix_fmt = first.width, first.height, "yuv420p"
            track.time_base = codec.time_base = _TICK
            codec.colorspace, codec.color_range = (
                first.colorspace,
                first.color_range,
            )
            codec.thread_count = 1
            durations = {}
            for picture in chain([first], frames, [None]):
                if picture:
                    durations[picture.pts] = picture.duration
                for packet in track.encode(picture):
                    packet.duration = durations.pop(packet.pts)
                    output.mux(packet)
        return path.read_bytes()


def still(
    root: Location, recording: Recording, offset_s: float, config: ArchiveConfig, max_width: int = 640
) -> np.ndarray:
    """The frame on show at `offset_s` (failing that the next, or the last) as upright BGR (H, W, 3)."""
    with Reader(root, recording, config) as reader:
        nearest = None
        for start_s in (offset_s - _LOOK_BACK_S, 0.0):
            for frame in reader.frames(start_s):
                nearest = frame
                if frame.end_s > offset_s + float(_TICK) / 2:
                    break
            if nearest:
                y, u, v = nearest.planes(*_fit(reader, max_width))
                return cv2.cvtColor(cv2.merge([y, v, u]), cv2.COLOR_YCrCb2BGR)
    raise UnreadableError(f"{recording.file} has no frame that can be read.")


def _fit(reader: Reader, max_width: int) -> tuple[int, int]:
    scale = min(1.0, max_width / reader.width)
    return max(1, round(reader.width * scale)), max(1, round(reader.height * scale))


def _clip_frames(
    root: Location, pieces: Sequence[ClipSegment], config: ArchiveConfig, max_width: int
) -> Iterator[av.VideoFrame]:
    size, elapsed_s, due_s = None, 0.0, 0.0
    for recording, start_s, end_s in pieces:
        try:
            reader = Reader(root, recording, config)
        except UnreadableError:
            continue
        with reader:
            size = size or [max(2, side // 2 * 2) for side in _fit(reader, max_width)]
            shift_s = None
            for frame in reader.frames(start_s, end_s):
                shift_s = elapsed_s - frame.offset_s if shift_s is None else shift_s
                time_s, elapsed_s = frame.offset_s + shift_s, frame.end_s + shift_s
                if time_s >= due_s:
                    due_s = time_s + _MIN_FRAME_S
                    yield _encodable(frame, time_s, *size)


def _encodable(frame: Frame, time_s: float, width: int, height: int) -> av.VideoFrame:
    picture = av.VideoFrame.from_ndarray(frame.planes(width, height), format="yuv444p").reformat(
        format="yuv420p",
        src_colorspace="ITU601",
        dst_colorspace="ITU601",
        src_color_range="JPEG",
        dst_color_range="MPEG",
        threads=1,
    )
    picture.pts, picture.time_base = round(time_s / _TICK), _TICK
    picture.duration = max(1, round(frame.duration_s / _TICK))
    return picture
