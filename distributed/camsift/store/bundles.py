"""Model bundles: a folder of JSON and safetensors, and the pointer to each camera's current one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np
import safetensors.numpy

from camsift.errors import CamsiftError
from camsift.store.commits import read_json, write_json
from camsift.store.layout import FORMAT, CameraStore
from camsift.store.location import Location

CURRENT = "current.json"
DESCRIPTION = "bundle.json"
WEIGHTS = "weights.safetensors"
Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Current:
    model: str
    state: str
    """`learned`, `still` (almost nothing moves) or `scarce` (too little footage)."""
    settings: str
    """The key of the settings that the model was made under."""
    sample: list[str]
    sample_settings: str
    learned_at: float
    rescoring: bool = False
    """True from `--retrain` until its run has finished."""
    learned_for: list[str] = field(default_factory=list)
    """The files that showed the earlier model a view or a light that it did not know."""

    def was_learned_for(self, file: str) -> bool:
        return file in self._learned_for

    @cached_property
    def _learned_for(self) -> set[str]:
        return set(self.learned_for)


def read_current(camera: CameraStore) -> Current | None:
    values = read_json(camera.folder("models") / CURRENT)
    # Format 1 also had `moved_in`.
    return values and Current(**{field.name: values[field.name] for field in fields(Current)})


def write_current(camera: CameraStore, current: Current) -> None:
    write_json(camera.folder("models") / CURRENT, current)


def write_arrays(location: Location, arrays: Mapping[str, np.ndarray]) -> None:
    location.write(
        safetensors.numpy.save({name: np.array(value, order="C") for name, value in arrays.items()})
    )


def read_arrays(location: Location) -> Arrays:
    return safetensors.numpy.load(location.read())


def write_bundle(folder: Location, description: Mapping[str, Any], arrays: Arrays) -> None:
    write_arrays(folder / WEIGHTS, arrays)
    write_json(folder / DESCRIPTION, {"format": FORMAT, **description})


def read_description(folder: Location) -> dict[str, Any]:
    description: dict[str, Any] | None = read_json(folder / DESCRIPTION)
    if description is None:
        raise CamsiftError(f"The model {folder} is missing. Run again with --retrain.")
    if description["format"] > FORMAT:
        raise CamsiftError(f"The model {folder} was written by a newer camsift: upgrade this one.")
    return description
