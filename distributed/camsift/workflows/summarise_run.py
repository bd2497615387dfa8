"""Finds each camera's events, and sums up the run."""

import logging
from collections.abc import Sequence

from camsift.archive.discovery import Archive
from camsift.labels.matching import FileLabels
from camsift.report.troubles import left_for_later
from camsift.run_log import timed
from camsift.stages.judge.events import judge_camera
from camsift.stages.summarise import summarise
from camsift.store.layout import Store
from camsift.store.runs import CameraResult
from camsift.workflows.camera_run import CameraRun

MOST_UNFINISHED_TOLD = 5

logger = logging.getLogger(__name__)


def result_of(
    camera: CameraRun, new_files: list[str], labels: dict[str, FileLabels], timezone: str
) -> CameraResult:
    result = CameraResult(
        camera=camera.store.name, scoring_s=camera.scoring_s, settings=camera.settings.model_dump(mode="json")
    )
    files = [r.file for r in (*camera.recordings, *(r for r, _ in camera.unreadable))]
    with camera.guarded():
        if camera.error:
            camera.load()
        with timed(f"Camera {camera.store.name}: judging"):
            events = judge_camera(camera.store, camera.ledger, camera.settings.events, timezone)
        summarise(result, camera.ledger, files, new_files, events, camera.current)
        if camera.is_late:
            result.left_files = len(camera.due())
            result.note = left_for_later(result.left_files)
        if labels:
            from camsift.stages.evaluate import evaluate  # scikit-learn is slow to load

            rows = [camera.ledger[file] for file in files if file in camera.ledger]
            evaluate(camera.store, rows, labels, result)
    result.error = camera.error
    logger.info(
        "Camera %s: %.0f s of new footage took workers %.1f s, and gave the events %s. %s",
        *(result.camera, result.new_s, result.scoring_s, result.new_events, result.note),
    )
    return result


def silent_cameras(store: Store, archive: Archive, names: Sequence[str]) -> list[CameraResult]:
    """A camera that has stopped recording must not just drop out of the summary."""
    return [
        CameraResult(camera=name, note="No footage in this run, though it has recorded before.")
        for name in sorted(set(names or store.cameras()) - set(archive.cameras))
    ]


def notes_of(archive: Archive, cameras: Sequence[CameraRun]) -> list[str]:
    notes = [*archive.notes]
    notes += [
        f"{recording.file} is still being written, and was left for later."
        for recording in archive.unfinished[:MOST_UNFINISHED_TOLD]
    ]
    if pruned := sum(camera.pruned for camera in cameras):
        notes.append(f"{pruned:,} pruned file(s) were left out. --retrain scores them again.")
    if not cameras:
        notes.append("None of the archive's footage falls between --since and --until.")
    return notes
