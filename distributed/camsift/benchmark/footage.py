"""From a folder to the footage that a benchmark learns from and is judged on."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from camsift.archive.config import ArchiveConfig
from camsift.archive.discovery import Archive, discover
from camsift.benchmark.datasets.dataset import DataSet
from camsift.benchmark.datasets.finding import find_data_sets
from camsift.errors import CamsiftError, UsageError
from camsift.labels.matching import Labelled
from camsift.metrics.outlines import Outlines
from camsift.settings import Settings
from camsift.store.layout import Store
from camsift.store.location import Location
from camsift.workflows.inputs import open_archive, places_of
from camsift.workflows.load_labels import labels_of


@dataclass(frozen=True)
class Footage:
    """What one row of figures is over: a public data set, or a camera of an archive."""

    name: str
    archive: Archive
    """Only the recordings that are learned from, which include the test clips."""
    config: ArchiveConfig
    labels: Mapping[str, Labelled]
    outlines: Mapping[str, Outlines]
    training_clips: int
    """Those with no labels, whether or not the mode learns from them."""


def open_footage(settings: Settings, mode: str) -> list[Footage]:
    found = _of_archive(settings) if settings.run.labels else _of_data_sets(settings)
    return [_in_mode(footage, mode) for footage in found]


def _of_archive(settings: Settings) -> list[Footage]:
    archive, out = open_archive(settings)
    labels, found = labels_of(archive, Store(out), settings), []
    for camera in archive.cameras:
        recordings = [r for r in archive.recordings if r.camera == camera]
        unread = [r for r in (*archive.unfinished, *(r for r, _ in archive.unreadable)) if r.camera == camera]
        own = {r.file: labels[r.file] for r in (*recordings, *unread) if r.file in labels}
        if any(recording.file in own for recording in recordings):
            part = Archive(archive.root, recordings, archive.timezone)
            found.append(
                Footage(camera, part, settings.archive, own, {}, sum(r.file not in own for r in recordings))
            )
    if not found:
        raise CamsiftError(f"None of the files that {settings.run.labels} labels can be read.")
    return found


def _of_data_sets(settings: Settings) -> list[Footage]:
    root, _ = places_of(settings)
    if not root.exists():
        raise UsageError(f"The data set {root} does not exist.")
    found = list(find_data_sets(root))
    if not found:
        raise UsageError(
            f"{root} holds no UCSD, Avenue or ShanghaiTech data set, with its ground truth, as its authors "
            "lay it out. For other footage, give --labels."
        )
    for name, copies in Counter(data_set.name for _, data_set in found).items():
        if copies > 1:
            raise UsageError(f"{root} holds {copies} copies of {name}. Give the folder of one.")
    return [_of_data_set(folder, data_set, settings) for folder, data_set in found]


def _of_data_set(folder: Location, data_set: DataSet, settings: Settings) -> Footage:
    if not data_set.testing:
        raise UsageError(f"{folder} has the ground truth of {data_set.name}, but none of its test clips.")
    # The reader knows the cameras, so no name is to be taken for a recorder's.
    rate = settings.archive.frame_rate or data_set.frame_rate
    config = ArchiveConfig(timezone="UTC", pattern="**/*", frame_rate=rate)
    listed = {recording.file: recording for recording in discover(folder, config).recordings}
    for file in data_set.testing.keys() - listed.keys():
        raise UsageError(f"{folder / file} is neither a video nor a folder of numbered frames.")
    recordings = [replace(listed[f], camera=camera) for f, camera in data_set.cameras.items() if f in listed]
    outlines = {file: truth.outlines for file, truth in data_set.testing.items() if truth.outlines}
    archive, training_clips = Archive(folder, recordings, "UTC"), len(recordings) - len(data_set.testing)
    return Footage(data_set.name, archive, config, data_set.testing, outlines, training_clips)


def _in_mode(footage: Footage, mode: str) -> Footage:
    everything = footage.archive.recordings
    # A scene with no test clips has nothing to be judged on.
    tested = {recording.camera for recording in everything if recording.file in footage.labels}
    used = [r for r in everything if r.file in footage.labels or (mode == "merge" and r.camera in tested)]
    return replace(footage, archive=replace(footage.archive, recordings=used))
