"""The nightly job: the order of its stages."""

import logging
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime

from camsift.archive.discovery import select
from camsift.deadline import parse_deadline, stopping_at, stopping_times
from camsift.engine.engine import Engine
from camsift.engine.flows import Flow
from camsift.progress import Progress
from camsift.run_log import RunLog
from camsift.settings import Settings
from camsift.store.bundles import write_current
from camsift.store.layout import Store
from camsift.store.lock import exclusive
from camsift.store.migrations import upgrade
from camsift.store.runs import Run, set_unreported, unreported, write_run
from camsift.workflows.camera_run import CameraRun
from camsift.workflows.inputs import cameras_of, open_archive, out_of, refuse_unmatched_settings
from camsift.workflows.learn import learn
from camsift.workflows.load_labels import labels_of
from camsift.workflows.measure import measure_shards
from camsift.workflows.prepare import prepare, release_renamed
from camsift.workflows.publish_run import SLOW_TO_LOAD, Outcome, publish_run
from camsift.workflows.retraining import training_due, training_for_new_view
from camsift.workflows.summarise_run import notes_of, result_of, silent_cameras

logger = logging.getLogger(__name__)


def score_archive(
    settings: Settings,
    names: Sequence[str],
    since: str | None,
    until: str | None,
    retrain: bool,
    progress: Progress,
) -> Outcome:
    with RunLog("score", out_of(settings)) as log:
        outcome = _run_night(settings, names, since, until, retrain, progress, log)
        logger.info("The exit status is %d.", outcome.exit_status)
        return outcome


def _run_night(
    settings: Settings,
    names: Sequence[str],
    since: str | None,
    until: str | None,
    retrain: bool,
    progress: Progress,
    log: RunLog,
) -> Outcome:
    whole, out = open_archive(settings)
    archive = select(whole, names, since, until)
    deadline = parse_deadline(settings.run.deadline, archive.timezone, log.started)
    logger.info("The archive %s has %d file(s) to consider.", archive.root, len(archive.recordings))
    store = Store.create(out)
    log.open()
    refuse_unmatched_settings(settings, whole, store)
    labels = labels_of(whole, store, settings)
    with exclusive(out) as confirm_lock, ExitStack() as held:
        upgrade(store)
        release_renamed(store, whole)
        cameras = cameras_of(archive, whole, store, settings)
        for camera in cameras:
            camera.confirm_lock = confirm_lock
            prepare(camera, retrain)
        work_ends, report_ends = stopping_times(deadline, len(cameras))
        engine = held.enter_context(
            Engine(settings.run, _while_locked(confirm_lock, progress), work_ends, SLOW_TO_LOAD)
        )
        engine.drive(
            camera.guarding(_learn_and_score(camera, retrain, settings.run.shard_s)) for camera in cameras
        )
        new_files = {camera.store.name: unreported(camera.store) for camera in cameras}
        results = [
            result_of(camera, new_files[camera.store.name], labels, archive.timezone) for camera in cameras
        ]
        run = Run(
            id=log.run_id,
            started=log.started,
            finished=datetime.now(UTC),
            archive=archive.root.url,
            timezone=archive.timezone,
            archive_settings=settings.archive.model_dump(),
            experiment=settings.run.experiment,
            notes=notes_of(archive, cameras),
            cameras=results + silent_cameras(store, archive, names),
        )
        write_run(store, run, new_files)
        with stopping_at(report_ends):
            outcome = publish_run(store, run, settings.run.tracking_uri, progress)
        for camera in cameras:
            _finish(camera)
        return outcome


def _while_locked(confirm_lock: Callable[[], None], progress: Progress) -> Progress:
    """Stops a long step as soon as the lock is lost."""

    def report(title: str, done: int, total: int) -> None:
        confirm_lock()
        progress(title, done, total)

    return report


def _learn_and_score(camera: CameraRun, retrain: bool, shard_s: float) -> Flow[None]:
    if retrain:
        camera.store.retrain_marker.write(b"")
    if request := training_due(camera, camera.store.retrain_marker.exists()):
        yield from learn(request)
    yield from measure_shards(camera, camera.due(), shard_s)
    if request := training_for_new_view(camera):
        yield from learn(request)
        # A file with a transient fault has had its try for tonight.
        again = [recording for recording in camera.due() if camera.ledger[recording.file].identity]
        yield from measure_shards(camera, again, shard_s)


def _finish(camera: CameraRun) -> None:
    """Last of all, so that the same command resumes a run that was killed at any moment before."""
    if camera.error:
        return
    camera.confirm_lock()
    set_unreported(camera.store, [])
    if camera.is_late:
        return
    camera.store.retrain_marker.remove()
    if camera.current and camera.current.rescoring:
        write_current(camera.store, replace(camera.current, rescoring=False))
