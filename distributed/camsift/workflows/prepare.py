"""Brings the stored state of the cameras into line with the archive, before anything is learned or scored."""

from camsift.archive.discovery import Archive
from camsift.stages.jobs import identity
from camsift.stages.measure.commit import enter_in_coverage, failed_row
from camsift.stages.prune import delete_results
from camsift.store.layout import Store
from camsift.store.ledger import read_ledger
from camsift.store.pruned import read_pruned, write_pruned
from camsift.workflows.camera_run import CameraRun


def release_renamed(store: Store, archive: Archive) -> None:
    """A file whose camera is now named otherwise must not keep its rows under the old name too."""
    versions = {recording.file: f"{recording.version} " for recording in archive.recordings}
    for name in set(store.cameras()) - set(archive.cameras):
        camera = store.camera(name)
        ledger = read_ledger(camera)
        renamed = [file for file, row in ledger.items() if row.identity.startswith(versions.get(file, "?"))]
        if renamed:
            delete_results(camera, ledger, renamed)


def prepare(camera: CameraRun, retrain: bool) -> None:
    with camera.guarded():
        camera.load()
        _leave_out_pruned(camera, retrain)
        rows = [failed_row(r, why, False, camera.source.archive) for r, why in camera.unreadable]
        enter_in_coverage(
            camera.store, camera.ledger, [row for row in rows if camera.ledger.get(row.file) != row]
        )


def _leave_out_pruned(camera: CameraRun, retrain: bool) -> None:
    if not (stored := read_pruned(camera.store)):
        return
    again = {recording.file for recording in camera.recordings if retrain}
    pruned = {
        r.file: stored[r.file]
        for r in camera.everything
        if stored.get(r.file) == identity(r, camera.source.archive)
        and r.file not in again
        and r.file not in camera.ledger
    }
    if pruned != stored:
        write_pruned(camera.store, pruned)
    camera.pruned = sum(recording.file in pruned for recording in camera.recordings)
    camera.recordings = [recording for recording in camera.recordings if recording.file not in pruned]
