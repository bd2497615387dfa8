"""A quick survey of an archive, from its listing and the headers of a sample of its files."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import groupby, pairwise
from statistics import median

from camsift.archive.config import ArchiveConfig
from camsift.archive.discovery import Archive
from camsift.archive.recording import Recording
from camsift.archive.video.reader import Reader, UnreadableError
from camsift.intervals import merged

MAX_OPENED_PER_CAMERA = 60
MIN_GAP = timedelta(seconds=5)


@dataclass(frozen=True)
class Gap:
    start: datetime
    end: datetime


@dataclass(frozen=True)
class Suspect:
    file: str
    cause: str


@dataclass(frozen=True)
class CameraSurvey:
    camera: str
    files: int
    bytes: int
    opened: int
    """How many of the files were opened. The lengths of the others are estimates."""
    undated: int
    """Files with no known start, which the span and the gaps leave out."""
    start: datetime | None
    end: datetime | None
    duration_s: float | None
    frame_sizes: list[tuple[int, int]]
    gaps: list[Gap]
    suspects: list[Suspect]


@dataclass
class _Headers:
    starts: dict[str, datetime] = field(default_factory=dict)
    durations_s: dict[str, float] = field(default_factory=dict)
    frame_sizes: set[tuple[int, int]] = field(default_factory=set)
    faults: dict[str, str] = field(default_factory=dict)
    unusable: set[str] = field(default_factory=set)


def inspect(archive: Archive, config: ArchiveConfig) -> list[CameraSurvey]:
    by_camera = {camera: list(group) for camera, group in groupby(archive.recordings, lambda r: r.camera)}
    unread = [
        *archive.unreadable,
        *((recording, "It is still being written.") for recording in archive.unfinished),
    ]
    return [
        _survey(
            camera, by_camera.get(camera, []), [p for p in unread if p[0].camera == camera], archive, config
        )
        for camera in archive.cameras
    ]


def _survey(
    camera: str,
    recordings: list[Recording],
    unread: list[tuple[Recording, str]],
    archive: Archive,
    config: ArchiveConfig,
) -> CameraSurvey:
    sample = _sample([recording for recording in recordings if recording.size])
    headers = _read_headers(sample, archive, config)
    empty = {recording.file: "The file is empty." for recording in recordings if not recording.size}
    faults = {recording.file: cause for recording, cause in unread} | empty | headers.faults
    usable = [r for r in recordings if r.size and r.file not in headers.unusable]
    usual_s = median(headers.durations_s.values()) if headers.durations_s else None

    lengths_s, spans = [], []
    for recording in usable:
        named_s = (
            (recording.end - recording.start).total_seconds() if recording.start and recording.end else None
        )
        length_s = headers.durations_s.get(recording.file, named_s or usual_s)
        lengths_s.append(length_s or 0.0)
        if start := recording.start or headers.starts.get(recording.file):
            spans.append((start, start + timedelta(seconds=length_s or 0)))
    spans.sort()
    return CameraSurvey(
        camera=camera,
        files=len(recordings) + len(unread),
        bytes=sum(recording.size for recording in recordings) + sum(pair[0].size for pair in unread),
        opened=len(sample),
        undated=len(usable) - len(spans),
        start=spans[0][0] if spans else None,
        end=max((end for _, end in spans), default=None),
        duration_s=sum(lengths_s) or None,
        frame_sizes=sorted(headers.frame_sizes),
        gaps=_gaps(spans),
        suspects=[Suspect(file, cause) for file, cause in sorted(faults.items())],
    )


def _sample(recordings: list[Recording]) -> list[Recording]:
    """All of a few files. Of many: the smallest, those before the longest pauses, and an even spread."""
    if len(recordings) <= MAX_OPENED_PER_CAMERA:
        return recordings
    share = MAX_OPENED_PER_CAMERA // 4
    pauses = [(b.start - a.start, a) for a, b in pairwise(recordings) if a.start and b.start]
    pauses.sort(key=lambda pause: pause[0], reverse=True)
    smallest = sorted(recordings, key=lambda recording: recording.size)[:share]
    spread = [recordings[i * (len(recordings) - 1) // (2 * share - 1)] for i in range(2 * share)]
    return list(dict.fromkeys([*smallest, *(recording for _, recording in pauses[:share]), *spread]))


def _read_headers(sample: list[Recording], archive: Archive, config: ArchiveConfig) -> _Headers:
    headers = _Headers()
    for recording in sample:
        try:
            reader = Reader(archive.root, recording, config)
        except (UnreadableError, FileNotFoundError, PermissionError) as error:
            headers.faults[recording.file] = getattr(error, "strerror", None) or str(error)
            headers.unusable.add(recording.file)
            continue
        with reader:
            headers.frame_sizes.add((reader.width, reader.height))
            if reader.start:
                headers.starts[recording.file] = reader.start
            if reader.duration_s:
                headers.durations_s[recording.file] = reader.duration_s
            if reader.is_cut_short:
                headers.faults[recording.file] = "The file is cut short: only its first part can be read."
    return headers


def _gaps(spans: list[tuple[datetime, datetime]]) -> list[Gap]:
    steps = [later[0] - earlier[0] for earlier, later in pairwise(spans)]
    usual_step = sorted(steps)[(len(steps) - 1) // 2] if steps else timedelta(0)
    # A file of unknown length is taken to last as long as most do before the next.
    lengths = (
        (start.timestamp(), (end if end > start else start + usual_step).timestamp()) for start, end in spans
    )
    return [
        Gap(datetime.fromtimestamp(earlier[1], UTC), datetime.fromtimestamp(later[0], UTC))
        for earlier, later in pairwise(merged(lengths, MIN_GAP.total_seconds()))
    ]
