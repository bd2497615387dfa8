"""Chooses the footage to learn from. No video is opened."""

from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase

import numpy as np

from camsift.archive.recording import Recording
from camsift.settings import CameraSettings


def choose_sample(
    recordings: Sequence[Recording], settings: CameraSettings, favoured: Collection[str] = ()
) -> dict[Recording, int]:
    """How many stretches to read from which files: evenly through the bytes, so busy hours count for more.

    Half are kept for the files that are `favoured` or named as normal.
    """
    count = settings.sample.stretches
    named = [r for r in recordings if r.file in favoured or is_named_normal(r.file, settings)]
    picks = _spread(named, count // 2) if 0 < len(named) < len(recordings) else {}
    for recording, stretches in _spread(recordings, count - sum(picks.values())).items():
        picks[recording] = picks.get(recording, 0) + stretches
    return {recording: picks[recording] for recording in recordings if recording in picks}


def is_named_normal(file: str, settings: CameraSettings) -> bool:
    return any(file == pattern or fnmatchcase(file, pattern) for pattern in settings.synthesis.normal)


def _spread(recordings: Sequence[Recording], count: int) -> dict[Recording, int]:
    floor = int(len(recordings) <= count)
    spare = count - floor * len(recordings)
    reach = np.cumsum([recording.size + 1 for recording in recordings])
    chosen = np.searchsorted(reach, (np.arange(spare) + 0.5) / max(spare, 1) * reach[-1])
    counts = np.bincount(chosen, minlength=len(recordings)) + floor
    return {recording: int(count) for recording, count in zip(recordings, counts, strict=True) if count}
