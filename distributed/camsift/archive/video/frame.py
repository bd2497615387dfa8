"""What reading a recording gives: frames, and the stretches that were lost."""

from dataclasses import dataclass

import av
import numpy as np

from camsift.archive.video.planes import upright_planes
from camsift.errors import CamsiftError

MAX_PIXELS = 40_000_000
MAX_DURATION_S = 48 * 3600


class UnreadableError(CamsiftError):
    """The content is bad. A failure of the storage is an OSError instead."""


@dataclass(frozen=True, slots=True)
class Frame:
    index: int
    offset_s: float
    duration_s: float
    after_loss: bool
    picture: av.VideoFrame

    @property
    def end_s(self) -> float:
        return self.offset_s + self.duration_s

    def planes(self, width: int, height: int) -> np.ndarray:
        """Upright Y, U and V as uint8 (3, height, width), in JPEG's full range: black is 0, white 255."""
        return upright_planes(self.picture, width, height)


@dataclass(frozen=True)
class Loss:
    start_s: float
    end_s: float
    cause: str


def refuse_oversized(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UnreadableError(
            f"At {width}x{height} it is over the limit of {MAX_PIXELS // 10**6} megapixels: scale it down."
        )


def refuse_overlong(duration_s: float) -> None:
    if duration_s > MAX_DURATION_S:
        raise UnreadableError(
            f"It lasts {duration_s / 3600:,.0f} hours, over the limit of {MAX_DURATION_S // 3600}: split it."
        )
