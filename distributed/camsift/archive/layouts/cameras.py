"""Decides which camera each recording belongs to."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise, takewhile

from camsift.archive.layouts.matching import Footage
from camsift.errors import UsageError

_YEAR = r"(?:19[7-9]\d|20\d\d)"
_DATE_FOLDER = re.compile(
    rf"{_YEAR}(?:[-_.]?(?:0[1-9]|1[0-2]))?|{_YEAR}[-_.]\d\d?[-_.]\d\d?|\d\d?[-_.]\d\d?[-_.](?:{_YEAR}|\d\d)"
    r"|\d{8}_\d{6}_[0-9A-F]{4}(?:_[0-9A-F]{12})?"  # One of Axis's recordings.
)
_DATE_IN_NAME = re.compile(
    rf"[-_ ]*(?<!\d){_YEAR}[-_.]?(?:0[1-9]|1[0-2])[-_.]?[0-3]\d(?:[-_T ]?[0-2]\d(?:[-_.:]?\d\d){{,2}})?(?!\d)"
)
_DATE_PART = re.compile(r"[0-5]\d")
_CLIP_FOLDER = re.compile(r"(?:test|train|clip|seq|sequence|video|event)[-_ ]?\d+", re.I)

Place = tuple[str, ...]


def name_cameras(footage: Sequence[Footage], above: str, notes: list[str]) -> None:
    """Sets each one's camera. `above` is the path to the archive's root."""
    identities = [_identity(item, above) for item in footage]
    places = defaultdict(set)
    for place, name in identities:
        places[name].add(place)
    # Cameras of one name in different folders, such as two recorders' ch01, are different cameras.
    shared = {name: _shared_depth(group) for name, group in places.items()}
    for item, (place, name) in zip(footage, identities, strict=True):
        item.camera = unicodedata.normalize("NFC", "_".join([*place[shared[name] :], name]))
    _note_subfolders(footage, above, notes)


def _shared_depth(places: set[Place]) -> int:
    return len(list(takewhile(lambda level: len(set(level)) == 1, zip(*places, strict=False))))


def _identity(item: Footage, above: str) -> tuple[Place, str]:
    """The folders that hold a camera, and its name."""
    path = above + item.folder
    channel = f"_ch{item.fields['channel']}" if "channel" in item.fields else ""
    if item.layout.one_camera_per == "folder":
        place = _undated(path.removesuffix(item.layout_folders))
    elif "camera" in item.fields:
        place = ()
    else:
        if item.is_frame_folder and not _CLIP_FOLDER.fullmatch(item.entry.name):
            path += item.entry.name + "/"
        place = _undated(path)[: len(_undated(above)) + 1]
    if "camera" in item.fields:
        return place, item.fields["camera"] + channel
    return place[:-1], (place[-1] if place else "camera") + channel


@lru_cache(maxsize=1024)
def _undated(path: str) -> Place:
    """A path's folders, less whatever stands for a year, month, day or hour."""
    kept, in_date = [], False
    for folder in filter(None, path.split("/")):
        name = _DATE_IN_NAME.sub("", folder).strip("-_ ") if _DATE_IN_NAME.search(folder) else folder
        in_date = bool(
            not name or _DATE_FOLDER.fullmatch(folder) or (in_date and _DATE_PART.fullmatch(folder))
        )
        if not in_date:
            kept.append(name)
    return tuple(kept)


def _note_subfolders(footage: Sequence[Footage], above: str, notes: list[str]) -> None:
    subfolders: dict[str, set[str]] = defaultdict(set)
    for item in footage:
        if not item.layout.recorder:
            subfolders[item.camera].update(_undated(above + item.folder)[len(_undated(above)) + 1 :][:1])
    notes.extend(
        f"The {len(names)} folders in {camera}, such as {min(names)}, are read as one camera. "
        'If each is a camera, set archive.pattern = "*/{camera}/**/*".'
        for camera, names in sorted(subfolders.items())
        if len(names) > 1
    )


def _odd_number(item: Footage) -> str:
    """Its folder's name, if that was taken for a part of the date or time but is none of them."""
    folder = item.folder.rstrip("/").rpartition("/")[2]
    return folder if _DATE_PART.fullmatch(folder) and folder not in item.fields.values() else ""


def refuse_mixed_cameras(footage: Sequence[Footage], above: str) -> None:
    """Stops when no folder names the camera, and files of different names run through the same hours."""
    starts = defaultdict(list)
    for item in footage:
        if item.start and not item.layout.recorder and _undated(above + item.folder) == _undated(above):
            starts[item.fields.get("label", "").lower(), _odd_number(item)].append((item.start, item.file))
    spans = sorted((min(times), max(times)) for times in starts.values())
    for ((_, file), (last, _)), ((first, other_file), _) in pairwise(spans):
        if first <= last:
            raise UsageError(
                f"Cannot tell whether {file} and {other_file} are from one camera. Set archive.pattern: "
                'such as "{camera}_%Y%m%d_%H%M%S" if they are not, or "*_%Y%m%d_%H%M%S" if they are.'
            )
