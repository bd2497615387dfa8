"""Reads the labels and matches them to the footage, before the long work starts."""

import os
from concurrent.futures import ThreadPoolExecutor

from camsift.archive.discovery import Archive
from camsift.archive.recording import Recording
from camsift.errors import UsageError
from camsift.labels.matching import FileLabels, match_labels, read_labels
from camsift.settings import Settings
from camsift.stages.measure.plan import is_new
from camsift.stages.measure.probe import header_of
from camsift.stages.source import Source
from camsift.store.layout import Store
from camsift.store.ledger import read_ledger
from camsift.store.location import Location


def labels_of(archive: Archive, store: Store, settings: Settings) -> dict[str, FileLabels]:
    if not settings.run.labels:
        return {}
    labels = read_labels(_text(settings.run.labels), archive.timezone)
    # A label stays valid once the recorder has deleted its file.
    scored = {
        (name, row.file): row for name in store.cameras() for row in read_ledger(store.camera(name)).values()
    }
    starts = {
        row.file: (name, row.start_time if row.time_in_name else None) for (name, _), row in scored.items()
    }
    for r in (*archive.recordings, *archive.unfinished, *(r for r, _ in archive.unreadable)):
        starts[r.file] = r.camera, r.start
    files = [(camera, file, start) for file, (camera, start) in starts.items()]
    durations_s = {row.file: row.duration_s for row in scored.values() if row.frames}
    unmeasured = [
        r for r in archive.recordings if is_new(r, scored.get((r.camera, r.file)), settings.archive)
    ]
    for recording in unmeasured:
        durations_s.pop(recording.file, None)

    # A time past a file's end, or in a gap between files, shows only against the files' lengths.
    matched = match_labels(labels, files, durations_s)
    timed = {file for file, own in matched.items() if any(r.span.unit != "frame" for r in own.ranges)}
    durations_s |= _lengths([r for r in unmeasured if r.file in timed], archive, settings)
    return match_labels(labels, files, durations_s)


def _text(path: str) -> str:
    try:
        return Location.parse(path).read().decode("utf-8-sig")
    except OSError as error:
        raise UsageError(f"The labels file {path} cannot be read: {error.strerror or error}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"The labels file {path} is not UTF-8 text. Save it as CSV UTF-8.") from None


def _lengths(recordings: list[Recording], archive: Archive, settings: Settings) -> dict[str, float]:
    source = Source(archive.root, settings.archive, settings.vision, settings.run.stall_s, isolated=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        headers = pool.map(lambda recording: header_of(source, recording), recordings)
        return {r.file: h.duration_s for r, h in zip(recordings, headers, strict=True) if h and h.duration_s}
