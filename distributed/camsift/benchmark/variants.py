"""The variants that a benchmark compares. Each is nothing but a few changed settings."""

import tomllib
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from camsift.errors import UsageError
from camsift.settings import CameraSettings, Settings

MODES = ("partial", "merge")
PROBES = 512
_PLAIN = {"lbr_spr.refinement": False}
ABLATIONS: dict[str, dict[str, Any]] = {
    "no-spr": _PLAIN,
    "no-motion": {"lbr_spr.motion_weight": 0},
    # The paper compares these with plain LBR.
    "frames": _PLAIN | {"vision.objects": "frame"},
    **{name: _PLAIN | {"lbr_spr.paradigm": name} for name in ("prediction", "reverse", "shuffle")},
}
SWEEPS = {
    "shrink-rate": "lbr_spr.shrink_rate=0.001,0.0025,0.005,0.0075,0.01",
    "weights": "lbr_spr.appearance_weight=0.1,0.25,0.5,0.75,1",
}


@dataclass(frozen=True)
class Variant:
    name: str
    changes: dict[str, Any]
    seeds: list[Settings]
    is_swept: bool = False


def variants_of(
    load: Callable[[Mapping[str, Any]], Settings],
    overrides: Mapping[str, Any],
    ablate: Sequence[str],
    sweep: Sequence[str],
    seeds: int,
) -> list[Variant]:
    """The settings as they are given come first. `load` lays overrides on the settings file."""
    if seeds < 1:
        raise UsageError(f"--seeds is {seeds}, but must be 1 or more.")
    base = load(overrides)
    probes = {} if "probes" in base.lbr_spr.model_fields_set else {"lbr_spr.probes": PROBES}

    def variant(name: str, changes: dict[str, Any], is_swept: bool = False) -> Variant:
        each = ({"seed": base.seed + number} | probes | changes for number in range(seeds))
        return Variant(name, changes, [load(_changed(overrides, own, base)) for own in each], is_swept)

    variants = [variant("default", {})]
    variants += [variant(name, ABLATIONS[name]) for name in _ablations(ablate)]
    for key, values in map(_sweep, sweep):
        variants += [variant(f"{key}={text}", {key: _value(text)}, True) for text in values]
    return list({variant.name: variant for variant in variants}.values())


def _ablations(given: Sequence[str]) -> list[str]:
    names = [name.strip() for text in given for name in text.split(",")]
    for name in set(names) - {"all", *ABLATIONS}:
        raise UsageError(f"--ablate {name} is not known. Choose from {', '.join(ABLATIONS)}, or all.")
    return list(ABLATIONS) if "all" in names else names


def _sweep(text: str) -> tuple[str, list[str]]:
    key, _, listed = (part.strip() for part in SWEEPS.get(text, text).partition("="))
    values = [value.strip() for value in listed.split(",")]
    if not all(values):
        raise UsageError(
            f"--sweep {text} is not understood. Give {' or '.join(SWEEPS)}, or a setting with its values, "
            "such as lbr_spr.steps=400,800."
        )
    if key == "seed" or key.split(".")[0] in Settings.model_fields.keys() - CameraSettings.model_fields:
        hint = "Give --seeds." if key == "seed" else "Only a camera's settings can."
        raise UsageError(f"{key} cannot be swept. {hint}")
    return key, values


def _value(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except ValueError:
        return text


def _changed(overrides: Mapping[str, Any], changes: Mapping[str, Any], base: Settings) -> dict[str, Any]:
    """A camera's own settings are changed too, or they would hide the variant's."""
    changed = deepcopy(dict(overrides))
    for home in ((), *(("cameras", name) for name in base.cameras)):
        for key, value in changes.items():
            *tables, name = *home, *key.split(".")
            table = changed
            for step in tables:
                if not isinstance(table := table.setdefault(step, {}), dict):
                    raise UsageError(f"{key} is not a setting.")
            table[name] = value
    return changed
