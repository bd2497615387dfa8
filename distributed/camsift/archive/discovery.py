"""What an archive holds: its recordings, their cameras and their times. No video is opened."""

import posixpath
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from difflib import get_close_matches
from zoneinfo import ZoneInfo

import tzlocal

from camsift.archive.config import DEFAULT_FOLDER_FRAME_RATE, ArchiveConfig
from camsift.archive.layouts.cameras import name_cameras, refuse_mixed_cameras
from camsift.archive.layouts.matching import Footage, Matcher, find_candidates, suffix
from camsift.archive.layouts.pattern import pattern_layout
from camsift.archive.layouts.recorders import FALLBACKS, PROPRIETARY_SUFFIXES, RECORDERS, UNFINISHED_NAME
from camsift.archive.layouts.start_times import resolve_date_order, set_times, wall_time
from camsift.archive.listing import list_archive
from camsift.archive.numbering import natural_key
from camsift.archive.period import falls_between, parse_moment
from camsift.archive.recording import Recording
from camsift.errors import CamsiftError, UsageError
from camsift.store.location import Location

_STREAMS_START_WITHIN = timedelta(seconds=5)


@dataclass(frozen=True)
class Archive:
    root: Location
    recordings: list[Recording]
    """By camera, then start (unknown last), then natural order of the path."""
    timezone: str
    unreadable: list[tuple[Recording, str]] = field(default_factory=list)
    """Files that camsift cannot read, each with what to do about it."""
    unfinished: list[Recording] = field(default_factory=list)
    """Files whose names show that they are still being written."""
    notes: list[str] = field(default_factory=list)
    """What was assumed or left out, for the summary."""

    @property
    def cameras(self) -> list[str]:
        everything = [*self.recordings, *self.unfinished, *(recording for recording, _ in self.unreadable)]
        return sorted({recording.camera for recording in everything})


def discover(archive: Location, config: ArchiveConfig, exclude: Sequence[Location] = ()) -> Archive:
    notes: list[str] = []
    root, footage = _find_footage(archive, config, exclude, notes)
    timezone = config.timezone or _machine_timezone()
    resolve_date_order(footage, config.date_order)
    name_cameras(footage, _path_to(root), notes)
    set_times(footage, root, ZoneInfo(timezone), notes)
    refuse_mixed_cameras(footage, _path_to(root))
    if config.frame_rate is None and any(item.is_frame_folder for item in footage):
        notes.append(
            f"Folders of frames are read at {DEFAULT_FOLDER_FRAME_RATE:g} fps: see archive.frame_rate."
        )

    found = Archive(root, [], timezone, notes=notes)
    for item in sorted(_without_substreams(footage, notes), key=_order):
        recording = _recording(item)
        if recording.file != item.file:
            found.unreadable.append((recording, "Its path is not valid UTF-8: rename it."))
        elif UNFINISHED_NAME.fullmatch(item.entry.name):
            found.unfinished.append(recording)
        elif remedy := PROPRIETARY_SUFFIXES.get(suffix(item.entry.name)):
            found.unreadable.append((recording, remedy))
        else:
            found.recordings.append(recording)
    return found


def select(
    archive: Archive, cameras: Sequence[str] | None = None, since: str | None = None, until: str | None = None
) -> Archive:
    """The part that `--camera`, `--since` and `--until`, as typed, ask for. It may be empty."""
    known = archive.cameras
    for camera in cameras or ():
        if camera not in known:
            close = get_close_matches(camera, known, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"It has {', '.join(known[:20])}."
            raise UsageError(f"The archive has no camera {camera!r}. {hint}")
    first = None if since is None else parse_moment(since, archive.timezone)
    last = None if until is None else parse_moment(until, archive.timezone, is_until=True)
    if first and last and first >= last:
        raise UsageError(f"--since {since} is not before --until {until}.")
    zone = ZoneInfo(archive.timezone)

    def wanted(recording: Recording) -> bool:
        return recording.camera in (cameras or known) and falls_between(recording, first, last, zone)

    return replace(
        archive,
        recordings=list(filter(wanted, archive.recordings)),
        unreadable=[pair for pair in archive.unreadable if wanted(pair[0])],
        unfinished=list(filter(wanted, archive.unfinished)),
    )


def _find_footage(
    archive: Location, config: ArchiveConfig, exclude: Sequence[Location], notes: list[str]
) -> tuple[Location, list[Footage]]:
    root, listing = list_archive(archive, exclude, notes)
    if any(is_frames for _, _, is_frames in find_candidates({"": listing.get("", [])}, [])):
        if len(list(find_candidates(listing, []))) > 1:
            del listing[""]  # Snapshots beside the cameras' folders.
        else:
            root, listing = root.parent, {f"{root.name}/": listing[""]}
    if config.pattern:
        matcher = Matcher([pattern_layout(config.pattern)], above="")
    else:
        matcher = Matcher(RECORDERS + FALLBACKS, _path_to(root))
    footage, unmatched = [], []
    for folder, entries, is_frames in find_candidates(listing, notes):
        for entry in entries:
            if item := _first_with_valid_time(matcher.match(folder, entry, is_frames)):
                footage.append(item)
            else:
                unmatched.append(folder + entry.name)
    if unmatched and not footage:
        raise UsageError(f"archive.pattern {config.pattern!r} matches no file, such as {min(unmatched)}.")
    if unmatched:
        notes.append(f"archive.pattern leaves out {len(unmatched):,} file(s), such as {min(unmatched)}.")
    if not footage:
        raise CamsiftError(f"There are no videos or folders of numbered frames in {archive}.")
    return root, _without_copies(footage, _path_to(root))


def _first_with_valid_time(readings: Iterable[Footage]) -> Footage | None:
    for item in readings:
        with suppress(ValueError):
            wall_time(item.fields)
            return item
    return None


def _path_to(root: Location) -> str:
    return root.url.removeprefix("s3:/").rstrip("/") + "/"


def _machine_timezone() -> str:
    try:
        return ZoneInfo(tzlocal.get_localzone_name() or "UTC").key
    except KeyError, ValueError:
        raise UsageError("This machine's time zone has no known name: give one with --timezone.") from None


def _without_copies(footage: list[Footage], above: str) -> list[Footage]:
    homes = {((above + i.folder).removesuffix(i.layout_folders), i.layout.copies) for i in footage}
    copies = tuple(posixpath.normpath(f"{home}../{name}") + "/" for home, names in homes for name in names)
    return [item for item in footage if item.layout.copies or not (above + item.folder).startswith(copies)]


def _without_substreams(footage: list[Footage], notes: list[str]) -> list[Footage]:
    """A substream's file is kept only where the main stream's is missing."""
    main_starts = defaultdict(list)
    for item in footage:
        if item.start and "substream" not in item.fields:
            main_starts[item.camera].append(item.start)
    for starts in main_starts.values():
        starts.sort()

    def is_copy(item: Footage) -> bool:
        if not item.start or "substream" not in item.fields:
            return False
        starts = main_starts[item.camera]
        nearest = bisect_left(starts, item.start - _STREAMS_START_WITHIN)
        return nearest < len(starts) and starts[nearest] <= item.start + _STREAMS_START_WITHIN

    kept = [item for item in footage if not is_copy(item)]
    if len(kept) < len(footage):
        notes.append(
            f"{len(footage) - len(kept):,} substream file(s) repeat the main stream and were left out."
        )
    return kept


def _order(item: Footage) -> tuple:
    return item.camera, item.start is None, item.start or datetime.min, natural_key(item.file), item.file


def _recording(item: Footage) -> Recording:
    dated = None if item.start else wall_time(item.fields)
    camera, file = (text.encode(errors="replace").decode() for text in (item.camera, item.file))
    return Recording(
        camera=camera,
        file=file,
        size=item.entry.size,
        version=item.entry.version,
        start=item.start,
        end=item.end,
        day=dated.date() if dated else None,
        modified=item.entry.modified,
        is_frame_folder=item.is_frame_folder,
    )
