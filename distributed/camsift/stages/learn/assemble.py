"""Puts a camera's trained parts together as a bundle."""

from camsift.judging.conditions import Views
from camsift.stages.jobs import settings_key
from camsift.stages.learn.jobs import TrainingPlan
from camsift.stages.learn.sample import Sample
from camsift.store.bundles import WEIGHTS, read_arrays, read_description, write_bundle
from camsift.store.commits import key_of
from camsift.store.layout import CameraStore


def assemble(plan: TrainingPlan, replaces: str | None, previous: str | None) -> str:
    """Returns the model's id. That of the model it `replaces` makes it a new one even on the same footage.

    Views that the `previous` model knew keep their names, since the camera's history goes by them.
    """
    sample = Sample.load(plan)
    assert sample
    has_syntheses = sample.state == "learned" and plan.chosen(from_syntheses=True)
    trained = plan.classifiers if has_syntheses else plan.detectors
    description, arrays = trained.record(), read_arrays(trained.part("safetensors"))
    if has_syntheses:
        description["history"]["segmenter"] = plan.segmenter.record()
        arrays["shown/motion_map"] = read_arrays(plan.segmenter.part("safetensors"))["motion_map"]
        for part, output in enumerate(plan.syntheses):
            pictures = read_arrays(output.part("safetensors"))
            arrays |= {f"shown/synthesis/{part}-{name}": picture for name, picture in pictures.items()}

    model = key_of(plan.detectors.key, settings_key(plan.settings), replaces)
    description |= {
        "id": model,
        "state": sample.state,
        "size": sample.size,
        "views": Views.restore(arrays).named_like(_views_of(plan.camera, previous)),
        "settings": plan.settings,
        "sample": {
            "seconds": sample.seconds,
            "objects": len(sample.movers),
            "cubes": int(sample.has_cube.sum()),
        },
    }
    kept = {name: value for name, value in arrays.items() if not name.startswith("sample/")}
    write_bundle(plan.camera.folder("models") / model, description, kept)
    return model


def _views_of(camera: CameraStore, model: str | None) -> Views | None:
    bundle = camera.folder("models") / (model or "")
    if not model or not bundle.exists():
        return None
    names = read_description(bundle).get("views")
    return Views.restore(read_arrays(bundle / WEIGHTS), names) if names else None
