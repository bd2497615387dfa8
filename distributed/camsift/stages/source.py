"""Where a job reads footage, and how."""

from dataclasses import dataclass

from camsift.archive.config import ArchiveConfig
from camsift.store.location import Location
from camsift.vision.config import VisionConfig


@dataclass(frozen=True)
class Source:
    root: Location
    archive: ArchiveConfig
    vision: VisionConfig
    stall_s: float = 120.0
    size: tuple[int, int] | None = None
    """The analysis size, where a model has fixed it."""
    isolated: bool = False
    """Whether each file is decoded in a process of its own."""
