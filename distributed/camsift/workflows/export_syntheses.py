"""The synthesis paper's data augmentation: images with masks and COCO boxes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from camsift.archive.discovery import select
from camsift.engine.engine import Engine
from camsift.engine.flows import Flow
from camsift.errors import UsageError
from camsift.progress import Progress
from camsift.run_log import RunLog
from camsift.settings import CameraSettings, Settings
from camsift.stages.learn.jobs import (
    SYNTHESIS_TASKS,
    DetectorsJob,
    ExportJob,
    PlanJob,
    SegmenterJob,
    TrainingPlan,
)
from camsift.stages.learn.sample import Sample
from camsift.store.commits import write_json
from camsift.store.layout import MARKER, Store
from camsift.store.location import Location
from camsift.store.lock import exclusive
from camsift.synthesis.coco import data_set
from camsift.workflows.camera_run import CameraRun
from camsift.workflows.inputs import cameras_of, open_archive, out_of, refuse_unmatched_settings
from camsift.workflows.learn import take_sample
from camsift.workflows.retraining import TrainingRequest

ANNOTATIONS = "annotations.json"
WRITTEN = (ANNOTATIONS, "images", "masks")
SCRATCH = ".camsift"


@dataclass(frozen=True)
class Exported:
    out: Location
    cameras: dict[str, int]
    """How many images each camera gave."""
    notes: list[str]
    exit_status: int
    log: Location


def export_syntheses(
    settings: Settings, names: Sequence[str], since: str | None, until: str | None, progress: Progress
) -> Exported:
    with RunLog("synthesize", out_of(settings) / SCRATCH) as log:
        return _export(_for_export(settings), names, since, until, progress, log)


def _export(
    settings: Settings,
    names: Sequence[str],
    since: str | None,
    until: str | None,
    progress: Progress,
    log: RunLog,
) -> Exported:
    whole, out = open_archive(settings)
    archive = select(whole, names, since, until)
    store = _scratch_in(out, whole.root)
    log.open()
    refuse_unmatched_settings(settings, whole, store)
    with exclusive(store.root):
        cameras = cameras_of(archive, whole, store, settings)
        notes = [*archive.notes, *(f"{recording.file}: {why}" for recording, why in archive.unreadable)]
        with Engine(settings.run, progress) as engine:
            ready: dict[str, TrainingPlan] = {}
            engine.drive(camera.guarding(_train(camera, ready, notes)) for camera in cameras)
            # An earlier export is replaced only once there is something to take its place.
            parts = {
                name: [ExportJob(ready[name], part, out) for part in range(SYNTHESIS_TASKS)]
                for name in sorted(ready)
            }
            if jobs := [job for own in parts.values() for job in own]:
                for location in (*(out / name for name in WRITTEN), *(job.output.folder for job in jobs)):
                    location.remove()
            engine.drive(
                c.guarding(c.run("Synthesizing anomalies", parts[c.store.name], "learning"))
                for c in cameras
                if c.store.name in parts
            )
        images = [image for job in jobs for image in (job.output.record() or {"images": []})["images"]]
        if images:
            write_json(out / ANNOTATIONS, data_set(images))
        for folder in ("work", "cubes"):
            (store.root / folder).remove()
    counts = {name: sum(image["camera"] == name for image in images) for name in archive.cameras}
    failed = [camera for camera in cameras if camera.error]
    for camera in cameras:
        if camera.error or not counts[camera.store.name]:
            notes.append(f"{camera.store.name}: {camera.error or 'No whole moving object to cut out.'}")
    return Exported(out, counts, notes, int(bool(failed) or not images), log.location)


def _for_export(settings: Settings) -> Settings:
    """Larger pictures than scoring needs, none enlarged, and no control pastes."""

    def changes(own: CameraSettings) -> dict[str, Any]:
        return {
            "vision": own.vision.model_copy(update={"size_px": own.synthesis.export_px, "enlarge": False}),
            "synthesis": own.synthesis.model_copy(update={"control_pastes": False}),
        }

    cameras = {name: own.model_copy(update=changes(own)) for name, own in settings.cameras.items()}
    return settings.model_copy(update=changes(settings) | {"cameras": cameras})


def _scratch_in(out: Location, archive: Location) -> Store:
    """Its marker also shows that the pictures beside it are camsift's to replace."""
    taken = set(out.names()) & set(WRITTEN) if not (out / SCRATCH / MARKER).exists() else set()
    taken |= {name for name in WRITTEN if (out / name).contains(archive)}
    if taken:
        raise UsageError(f"--out {out} has an `{min(taken)}` that is not camsift's. Choose another.")
    return Store.create(out / SCRATCH)


def _train(camera: CameraRun, ready: dict[str, TrainingPlan], notes: list[str]) -> Flow[None]:
    if not camera.recordings:
        return
    plan = yield from take_sample(TrainingRequest(camera, camera.recordings, "syntheses are exported"))
    records = [camera.store.output("sample", key).record() for key in plan.sample]
    notes += [f"{record['file']}: {record['fault']['cause']}" for record in records if record["fault"]]
    if jobs := _training(plan):
        yield from camera.run("Training the segmenter", jobs, "training")
        ready[camera.store.name] = plan


def _training(plan: TrainingPlan) -> list[PlanJob]:
    """LBR-SPR says which objects are ordinary, where there is enough footage to train it."""
    sample = Sample.load(plan)
    if not sample or not sample.snapshot_count or not sample.movers.travels.any():
        return []
    return [SegmenterJob(plan), *([DetectorsJob(plan)] * (sample.state == "learned"))]
