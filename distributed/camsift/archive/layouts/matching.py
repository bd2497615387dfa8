"""Finds the footage in a listing, and the layout that each path follows."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from camsift.archive.layouts.recorders import (
    PROPRIETARY_SUFFIXES,
    STILLS_FOLDER,
    UNFINISHED_NAME,
    VIDEO_SUFFIXES,
    Layout,
)
from camsift.archive.listing import Entry, Listing
from camsift.archive.numbering import IMAGE_SUFFIXES, numbered_frames


@dataclass(slots=True)
class Footage:
    """A recording whose camera and time are being worked out."""

    folder: str
    entry: Entry
    is_frame_folder: bool
    layout: Layout
    fields: dict[str, str]
    layout_folders: str
    """The last folders of its path, which the layout accounts for."""
    camera: str = ""
    start: datetime | None = None
    end: datetime | None = None

    @property
    def file(self) -> str:
        return self.folder + self.entry.name


def suffix(name: str) -> str:
    return name.rpartition(".")[2].lower()


def find_candidates(listing: Listing, notes: list[str]) -> Iterator[tuple[str, list[Entry], bool]]:
    """Folders with their videos, or with one folder of frames; and whether it is the latter."""
    snapshots = []
    for folder, entries in listing.items():
        if videos := [entry for entry in entries if _is_video(entry.name)]:
            yield folder, videos, False
        elif STILLS_FOLDER.search("/" + folder):
            continue
        elif names := set(numbered_frames(entry.name for entry in entries).values()):
            parent, slash, name = folder.removesuffix("/").rpartition("/")
            yield parent + slash, [_as_one(name, [entry for entry in entries if entry.name in names])], True
        elif sum(entry.name.lower().endswith(IMAGE_SUFFIXES) for entry in entries) >= 10:
            snapshots.append(folder or "./")
    if snapshots:
        notes.append(
            f"Images in {len(snapshots):,} folder(s), such as {min(snapshots)}, are not numbered in sequence "
            "and were ignored as snapshots."
        )


def _is_video(name: str) -> bool:
    ending = suffix(name)
    return ending in VIDEO_SUFFIXES or ending in PROPRIETARY_SUFFIXES or bool(UNFINISHED_NAME.fullmatch(name))


def _as_one(name: str, frames: list[Entry]) -> Entry:
    versions = repr(sorted((frame.name, frame.version) for frame in frames))
    digest = hashlib.sha256(versions.encode()).hexdigest()[:16]
    return Entry(name, sum(frame.size for frame in frames), max(frame.modified for frame in frames), digest)


class Matcher:
    def __init__(self, layouts: Sequence[Layout], above: str) -> None:
        """`above` is the path to the root: a layout may begin there, when only a part of it was given."""
        self._above = above
        self._layouts = [
            (
                layout,
                re.compile(rf"(?<![^/]){layout.folders}\Z", re.I),
                re.compile(rf"(?:{layout.name})(?:\.\w+)?", re.I | re.S),
            )
            for layout in layouts
        ]

    def match(self, folder: str, entry: Entry, is_frame_folder: bool) -> Iterator[Footage]:
        """Every reading of this path, the most specific first."""
        for layout, folders_expression, name_expression in self._layouts:
            name = name_expression.fullmatch(entry.name)
            if name and (folders := folders_expression.search(self._above + folder)):
                groups = [*folders.groupdict().items(), *name.groupdict().items()]
                fields = {group: text for group, text in groups if text is not None}
                yield Footage(folder, entry, is_frame_folder, layout, fields, folders[0])
