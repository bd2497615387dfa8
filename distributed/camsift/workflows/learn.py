"""Sample, train, synthesize, train again and assemble, for a camera that needs a new model."""

import logging
import time

from camsift.engine.flows import Flow
from camsift.errors import CamsiftError
from camsift.stages.jobs import sample_settings_key, settings_key
from camsift.stages.learn.choose_sample import choose_sample
from camsift.stages.learn.jobs import (
    SYNTHESIS_TASKS,
    ClassifiersJob,
    DetectorsJob,
    SampleJob,
    SegmenterJob,
    SynthesisJob,
    TrainingPlan,
)
from camsift.stages.measure.commit import enter_in_coverage, failed_row
from camsift.store.bundles import Current, write_current
from camsift.store.commits import keep_only
from camsift.workflows.camera_run import CameraRun
from camsift.workflows.retraining import TrainingRequest

logger = logging.getLogger(__name__)


def take_sample(request: TrainingRequest) -> Flow[TrainingPlan]:
    camera, jobs = request.camera, []
    logger.info("Camera %s is trained because %s.", camera.store.name, request.reason)
    if request.keeps_sample and camera.current:
        keys = camera.current.sample
    else:
        picks = choose_sample(request.footage, camera.settings, set(request.learned_for)).items()
        jobs = [SampleJob(camera.store, camera.source, camera.settings, *pick) for pick in picks]
        keys = [job.output.key for job in jobs]
    for folder in (camera.store.work("sample"), camera.store.folder("cubes")):
        keep_only(folder, set(keys))
    yield from camera.run("Sampling", jobs, "learning")
    return TrainingPlan(camera.store, camera.settings, tuple(keys))


def learn(request: TrainingRequest) -> Flow[None]:
    plan = yield from take_sample(request)
    kept = {output.key for output in plan.syntheses if plan.chosen(from_syntheses=True)}
    for folder in (plan.camera.work("synthesis"), plan.camera.folder("syntheses")):
        keep_only(folder, kept)
    yield from train(request, plan)


def train(request: TrainingRequest, plan: TrainingPlan) -> Flow[None]:
    """Trains on the plan's sample, and makes the result the camera's current model."""
    camera = request.camera
    # These load OpenCV, numba and SciPy, which a run with nothing to learn does without.
    from camsift.stages.learn.assemble import assemble
    from camsift.stages.learn.sample import Sample

    # The sample is not held while the flow waits, since every camera's may be waiting.
    state = getattr(Sample.load(plan), "state", None)
    if state is None:
        _enter_unreadable(camera, plan)
    if state is None or (state != "learned" and request.is_optional):
        return
    has_classifier = state == "learned" and bool(plan.chosen(from_syntheses=True))
    first = [DetectorsJob(plan), *[SegmenterJob(plan)] * has_classifier]
    yield from camera.run("Training the detectors and the segmenter", first, "training")
    if has_classifier:
        parts = [SynthesisJob(plan, part) for part in range(SYNTHESIS_TASKS)]
        yield from camera.run("Synthesizing anomalies", parts, "learning")
        yield from camera.run("Training on syntheses", [ClassifiersJob(plan)], "training")
    _adopt(
        request,
        plan,
        assemble(plan, request.replaces, camera.current.model if camera.current else None),
        state,
    )


def _adopt(request: TrainingRequest, plan: TrainingPlan, model: str, state: str) -> None:
    current = Current(
        model=model,
        state=state,
        settings=settings_key(plan.settings),
        sample=list(plan.sample),
        sample_settings=sample_settings_key(plan.settings),
        learned_at=time.time(),
        rescoring=request.rescoring,
        learned_for=list(request.learned_for),
    )
    write_current(plan.camera, current)
    request.camera.current = current
    logger.info("Camera %s has the model %s, which is %s.", plan.camera.name, model, state)


def _enter_unreadable(camera: CameraRun, plan: TrainingPlan) -> None:
    """Nothing in the sample could be decoded."""
    faults = {
        record["file"]: record["fault"]
        for record in (camera.store.output("sample", key).record() for key in plan.sample)
    }
    rows = [
        failed_row(recording, fault["cause"], fault["is_transient"], camera.source.archive)
        for recording in camera.recordings
        if (fault := faults.get(recording.file))
    ]
    enter_in_coverage(camera.store, camera.ledger, rows)
    for folder in (camera.store.work("sample"), camera.store.folder("cubes")):
        keep_only(folder, set())
    if camera.current is None and any(r.file not in camera.ledger for r in camera.recordings):
        raise CamsiftError(
            f"None of the {len(rows)} files chosen to learn from can be read. The next run tries others."
        )
