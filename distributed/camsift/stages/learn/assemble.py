"""Puts a camera's trained parts together as a bundle."""

from camsift.stages.jobs import settings_key
from camsift.stages.learn.jobs import TrainingPlan
from camsift.stages.learn.sample import Sample
from camsift.store.bundles import read_arrays, write_bundle
from camsift.store.commits import key_of


def assemble(plan: TrainingPlan, replaces: str | None, moved_in: str | None) -> str:
    """Returns the model's id. That of the model it `replaces` makes it a new one even on the same footage."""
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

    model = key_of(plan.detectors.key, settings_key(plan.settings), replaces, moved_in)
    description |= {
        "id": model,
        "state": sample.state,
        "size": sample.size,
        "moved_in": moved_in,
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
