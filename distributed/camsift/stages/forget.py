"""Removes files' results from a camera's tables."""

from collections.abc import Callable

from camsift.judging.config import EventsConfig
from camsift.stages.judge.events import find_events
from camsift.store.layout import CameraStore
from camsift.store.ledger import Coverage, delete_tables_if_empty, delete_unlisted_frames, read_ledger, revise


def forget(camera: CameraStore, is_gone: Callable[[Coverage], bool], config: EventsConfig) -> int:
    """Returns how many files were forgotten."""
    ledger = read_ledger(camera)
    delete_unlisted_frames(camera, ledger)
    files = [file for file, row in ledger.items() if is_gone(row)]
    if files:
        revise(camera, ledger, gone=files)
        find_events(camera, ledger, config)
        delete_tables_if_empty(camera, ledger)
    return len(files)
