"""What a reader makes of a public data set."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from camsift.errors import UsageError, describe
from camsift.metrics.outlines import Outlines

FRAME_SLACK = 2
"""Decoders and authors may disagree by this many frames on the length of a clip."""


class Place(Protocol):
    """A file or folder, on disk or in a bucket."""

    @property
    def name(self) -> str: ...

    @property
    def parent(self) -> Self: ...

    def __truediv__(self, relative: str) -> Self: ...

    def exists(self) -> bool: ...

    def names(self) -> list[str]: ...

    def read(self) -> bytes: ...


@dataclass(frozen=True)
class GroundTruth:
    file: str
    anomalous: np.ndarray
    """A flag for each frame."""
    outlines: Outlines | None = None
    is_open_ended: bool = False
    """The flags stop at the last anomaly, so they do not tell the clip's length."""

    def truth(self, frame: np.ndarray, offset_s: np.ndarray) -> np.ndarray:
        spare = len(frame) - len(self.anomalous)
        if spare < -FRAME_SLACK or (spare > FRAME_SLACK and not self.is_open_ended):
            raise UsageError(
                f"{self.file} has {len(frame):,} frames, but its ground truth covers "
                f"{len(self.anomalous):,}. Copy both from the authors' download again."
            )
        return np.append(self.anomalous, False)[np.minimum(frame, len(self.anomalous))]


@dataclass(frozen=True)
class DataSet:
    name: str
    frame_rate: float
    cameras: dict[str, str]
    """The camera of each clip, by its path in the data set's folder."""
    testing: dict[str, GroundTruth]
    """The other clips are the training set."""


def entries(folder: Place) -> list[str]:
    """What lies in a folder, less the hidden files that the downloads are strewn with."""
    return [name for name in folder.names() if not name.startswith(".")]


@contextmanager
def reading(place: Place) -> Iterator[None]:
    """Tells which file of ground truth is missing or damaged, whatever its parser raises."""
    try:
        yield
    except FileNotFoundError:
        raise UsageError(f"The ground truth {place} is missing.") from None
    except OSError as error:
        if error.errno:  # The storage's fault. SciPy raises it with no number for a file cut short.
            raise
        raise UsageError(f"The ground truth {place} cannot be read: {error}.") from None
    except Exception as error:
        raise UsageError(f"The ground truth {place} cannot be read: {describe(error).rstrip('.')}.") from None
