"""A folder of numbered images as a source of frames."""

from collections.abc import Iterator
from datetime import datetime

import av

from camsift.archive.config import DEFAULT_FOLDER_FRAME_RATE, ArchiveConfig
from camsift.archive.listing import list_folder
from camsift.archive.numbering import numbered_frames
from camsift.archive.video.frame import MAX_PIXELS, Frame, Loss
from camsift.store.location import Location

_CODEC_BY_SIGNATURE = {
    b"\xff\xd8": "mjpeg", b"\x89P": "png", b"II": "tiff", b"MM": "tiff", b"BM": "bmp", b"RI": "webp",
    b"P2": "pgm", b"P5": "pgm", b"P3": "ppm", b"P6": "ppm",
}  # fmt: skip


class FrameFolder:
    seekable = True
    is_cut_short = False
    start: datetime | None = None
    pixel_aspect = 1.0

    def __init__(self, location: Location, config: ArchiveConfig) -> None:
        self._location = location
        self._names = numbered_frames(list_folder(location))
        if not self._names:
            raise FileNotFoundError(f"{location} no longer holds numbered frames.")
        self._rate = config.frame_rate or DEFAULT_FOLDER_FRAME_RATE
        self._count = max(self._names) + 1
        self.duration_s: float | None = self._offset_s(self._count)

    def read_from(self, start_s: float) -> Iterator[Frame | Loss]:
        lost = False
        for index in range(int(min(start_s * self._rate, self._count)), self._count):
            name = self._names.get(index)
            picture = _decode((self._location / name).read()) if name else None
            if picture:
                yield Frame(index, self._offset_s(index), 1 / self._rate, lost, picture)
            else:
                cause = "damaged or oversized image" if name else "missing image"
                yield Loss(self._offset_s(index), self._offset_s(index + 1), cause)
            lost = picture is None

    def skip(self, position_s: float, start_s: float) -> bool:
        return (start_s - position_s) * self._rate < 2

    def _offset_s(self, index: int) -> float:
        return round(index / self._rate, 6)


def _decode(image: bytes) -> av.VideoFrame | None:
    if image[:2] not in _CODEC_BY_SIGNATURE:
        return None
    codec = av.CodecContext.create(_CODEC_BY_SIGNATURE[image[:2]], "r")
    assert isinstance(codec, av.VideoCodecContext)
    codec.thread_count = 1
    # JPEG's decoder would fill in what is missing; TIFF's, if strict, refuses harmless tags.
    codec.options = {"err_detect": "explode" if codec.name == "mjpeg" else "0", "max_pixels": str(MAX_PIXELS)}
    try:
        return next(iter(codec.decode(av.Packet(image))), None)
    except av.FFmpegError:
        return None
