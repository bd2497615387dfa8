"""When a camera needs a new model, and which footage it is to learn from."""

import time
from dataclasses import dataclass, replace

from camsift.archive.recording import Recording
from camsift.stages.jobs import sample_settings_key, settings_key
from camsift.store.bundles import Current
from camsift.workflows.camera_run import CameraRun

DAY_S = 86_400
LEAST_NEW_VIEW_S = 60.0


@dataclass(frozen=True)
class TrainingRequest:
    camera: CameraRun
    footage: list[Recording]
    reason: str
    """Why it is trained, for the log."""
    keeps_sample: bool = False
    replaces: str | None = None
    rescoring: bool = False
    learned_for: tuple[str, ...] = ()
    is_optional: bool = False
    """The present model stays if the footage has too little to learn from."""


def training_due(camera: CameraRun, retrain: bool) -> TrainingRequest | None:
    """The training that a camera needs before it is scored, if any."""
    current, due = camera.current, {recording.file for recording in camera.due()}
    footage = [r for r in camera.recordings if r.file in due or camera.ledger[r.file].status != "failed"]
    if not footage:
        return None
    if current is None:
        return TrainingRequest(camera, footage, "it has no model", rescoring=retrain)
    request = TrainingRequest(
        camera,
        footage,
        f"its model is {current.state}, and there is new footage",
        rescoring=retrain or current.rescoring,
    )
    if retrain and not current.rescoring:
        return replace(request, reason="--retrain was given", replaces=current.model)
    if current.settings != settings_key(camera.settings):
        return replace(
            request,
            reason="its settings or camsift have changed",
            keeps_sample=_has_its_sample(camera, current),
        )
    # A run that was killed while it scored with a new model goes on with that one.
    if not due or current.rescoring or any(map(current.was_learned_for, due)):
        return None
    if current.state != "learned":
        return request
    if time.time() - current.learned_at > camera.settings.retrain_after_days * DAY_S:
        return replace(
            request,
            reason="its model is older than retrain_after_days",
            replaces=current.model,
            is_optional=True,
        )
    return None


def training_for_new_view(camera: CameraRun) -> TrainingRequest | None:
    """The training that it needs once scoring shows that it points elsewhere, or has a new light."""
    current = camera.current
    if not current or camera.error:
        return None
    sound = [r for r in camera.recordings if r.file in camera.ledger and camera.ledger[r.file].frames]
    rows = {
        r.file: row
        for r in sound
        if (row := camera.ledger[r.file]).model == current.model and not current.was_learned_for(r.file)
    }
    unknown_s = {file: row.moved_s + row.new_light_s for file, row in rows.items()}
    if sum(unknown_s.values()) < LEAST_NEW_VIEW_S:
        return None
    reason, files = (
        "it shows a view or a light that its model does not know",
        tuple(filter(unknown_s.get, unknown_s)),
    )
    return TrainingRequest(camera, sound, reason, rescoring=current.rescoring, learned_for=files)


def _has_its_sample(camera: CameraRun, current: Current) -> bool:
    return (
        current.state == "learned"
        and current.sample_settings == sample_settings_key(camera.settings)
        and all(camera.store.output("sample", key).is_committed() for key in current.sample)
    )
