"""Lists an archive's files folder by folder, without opening any."""

import os
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from camsift.errors import CamsiftError
from camsift.store.location import Location

MAX_FILES = 2_000_000
STORE_MARKER = "camsift-store.json"
_SYSTEM_FOLDERS = {
    "@eaDir",
    "#recycle",
    "$RECYCLE.BIN",
    "System Volume Information",
    "lost+found",
    "__MACOSX",
}


class Entry(NamedTuple):
    name: str
    size: int
    modified: float
    version: str


Listing = dict[str, list[Entry]]
"""Files by folder. A folder is relative to the root and ends in a slash; the root itself is empty."""


def list_archive(
    archive: Location, exclude: Sequence[Location], notes: list[str]
) -> tuple[Location, Listing]:
    """The root, which is the parent of a single file, and what lies under it."""
    try:
        info = archive.fs.info(archive.url if archive.is_remote else os.path.realpath(archive.url))
        if info["type"] == "file":
            entry = _object(info) if archive.is_remote else _file(archive.name, os.stat(archive.url))
            return archive.parent, {"": [entry]}
        # An output folder that holds the archive hides none of it.
        skipped = {place.url for place in exclude if not place.contains(archive)}
        folders = _bucket(archive, skipped) if archive.is_remote else _disk(archive, skipped, notes)
        listing, count = {}, 0
        for folder, entries in folders:
            listing[folder] = entries
            count += len(entries)
            if count > MAX_FILES:
                raise CamsiftError(f"{archive} holds over {MAX_FILES:,} files: give a part of it at a time.")
    except FileNotFoundError, NotADirectoryError:
        raise CamsiftError(f"The archive {archive} does not exist.") from None
    except PermissionError as error:
        raise CamsiftError(f"The archive {archive} cannot be read: {error.strerror or error}.") from None
    return archive, listing


def list_folder(folder: Location) -> list[str]:
    return [name for name in folder.names() if not _is_hidden(name)]


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def _file(name: str, stat: os.stat_result) -> Entry:
    return Entry(name, stat.st_size, stat.st_mtime, f"{stat.st_size}-{stat.st_mtime_ns}")


def _object(info: dict) -> Entry:
    version = str(info["ETag"]).strip('"')
    return Entry(info["name"].rpartition("/")[2], info["size"], info["LastModified"].timestamp(), version)


def _disk(root: Location, skipped: set[str], notes: list[str]) -> Iterator[tuple[str, list[Entry]]]:
    seen = set(skipped)
    waiting = deque([("", os.path.realpath(root.url))])
    while waiting:
        folder, path = waiting.popleft()
        if path in seen:
            continue
        seen.add(path)
        try:
            children = sorted(os.scandir(path), key=lambda child: child.name)
        except (PermissionError, FileNotFoundError) as error:
            if not folder:
                raise
            notes.append(f"The folder {folder} was skipped: {error.strerror}.")
            continue
        if any(child.name == STORE_MARKER for child in children):
            continue
        entries = []
        for child in children:
            if _is_hidden(child.name):
                continue
            try:
                if child.is_file():
                    entries.append(_file(child.name, child.stat()))
                elif child.is_symlink() and child.is_dir():
                    # Links go last, so that a folder with an alias is listed once, by its own name.
                    if not Location(target := os.path.realpath(child.path)).contains(Location(path)):
                        waiting.append((f"{folder}{child.name}/", target))
                elif child.is_dir():
                    waiting.appendleft((f"{folder}{child.name}/", child.path))
            except FileNotFoundError:
                continue  # The recorder has just deleted it.
            except OSError as error:
                notes.append(f"{folder}{child.name} was skipped: {error.strerror}.")
        yield folder, entries


def _bucket(root: Location, skipped: set[str]) -> Iterator[tuple[str, list[Entry]]]:
    prefix = root.url.removeprefix("s3://") + "/"
    listing: Listing = defaultdict(list)
    hidden = [url.removeprefix("s3://") + "/" for url in skipped]
    for key, info in root.fs.find(root.url, detail=True).items():
        if key.startswith(prefix) and not key.endswith("/") and info["type"] == "file":
            entry = _object(info)
            folder = key.removesuffix(entry.name)
            if entry.name == STORE_MARKER:
                hidden.append(folder)
            if not any(map(_is_hidden, key.removeprefix(prefix).split("/"))):
                listing[folder].append(entry)
    for folder, entries in listing.items():
        if not folder.startswith(tuple(hidden)):
            yield folder.removeprefix(prefix), entries
