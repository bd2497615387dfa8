"""Plans, probes and commits the shards of a camera's footage that is due."""

from camsift.archive.recording import Recording
from camsift.deadline import OutOfTimeError
from camsift.engine.flows import Flow
from camsift.errors import CamsiftError
from camsift.stages.measure.commit import commit_shards
from camsift.stages.measure.jobs import ProbeJob, ShardJob
from camsift.stages.measure.plan import may_be_long, shards_of
from camsift.workflows.camera_run import CameraRun


def measure_shards(
    camera: CameraRun, due: list[Recording], shard_s: float, job_type: type[ShardJob] = ShardJob
) -> Flow[None]:
    if not (current := camera.current):
        return
    store, source = camera.store, camera.source
    probes = [ProbeJob(store, source, recording) for recording in may_be_long(due, shard_s)]
    yield from camera.run("Reading long files' lengths", probes, "scoring")
    durations_s = {job.recording.file: job.output.record()["duration_s"] for job in probes}
    bundle = store.folder("models") / current.model
    jobs = [
        job_type(store, source, bundle, shard)
        for shard in shards_of(due, camera.everything, durations_s, shard_s)
    ]
    failure = None
    try:
        yield from camera.run("Scoring", jobs, "scoring")
    except CamsiftError as error:
        camera.confirm_lock()
        failure = error
    is_late = isinstance(failure, OutOfTimeError)
    camera.scoring_s += commit_shards(store, camera.ledger, jobs, source.archive, current, is_late)
    if failure:
        raise failure
