"""What a detector's model does: learn from a sample, and measure objects."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self

import numpy as np

from camsift.judging.conditions import Views
from camsift.judging.cues import Cue
from camsift.judging.movers import Movers
from camsift.judging.objects import Objects
from camsift.judging.oddness import loudest, witnessed
from camsift.learning.loop import Session
from camsift.vision.config import VisionConfig
from camsift.vision.observer import Observation

type Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Sightings:
    """Objects' parts, and the whole pictures that they were seen in."""

    objects: Objects
    glance: np.ndarray
    """Each part's index in `glances`."""
    glances: np.ndarray
    glance_views: np.ndarray
    """Each glance's index in `views`."""
    views: Views
    size: tuple[int, int]

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return replace(self, objects=self.objects[chosen], glance=self.glance[chosen])

    @property
    def movers(self) -> Movers:
        return self.objects.parts

    @property
    def view(self) -> np.ndarray:
        """Each part's."""
        return self.glance_views[self.glance]

    @property
    def is_as_bright(self) -> np.ndarray:
        """Whether each part was seen in about the exposure that was learned."""
        return self.views.is_as_bright(self.glances, self.glance_views)[self.glance]


class TrainingData(Protocol):
    """A camera's sample. Masks are over the objects of `sightings`."""

    @property
    def vision(self) -> VisionConfig: ...

    @property
    def sightings(self) -> Sightings: ...

    @property
    def sound(self) -> np.ndarray:
        """The objects that were seen while the camera had no fault."""

    @property
    def groups(self) -> list[np.ndarray]:
        """For each view, the objects that its normal is to be learned from."""

    @property
    def has_cube(self) -> np.ndarray: ...

    def cubes(self) -> np.ndarray: ...

    def cube_origins(self, chosen: np.ndarray) -> dict[str, list]: ...

    def syntheses(self) -> Arrays:
        """The columns of the `syntheses` table, with `image` decoded. Only for `learns_from_syntheses`."""


@dataclass(frozen=True)
class Trained:
    """A model in the form that a bundle stores."""

    arrays: Arrays
    """The model's own are named `DETECTOR/...`."""
    description: dict[str, Any] = field(default_factory=dict)
    history: dict[str, Any] = field(default_factory=dict)
    """Its `curves` go to MLflow."""
    outputs: np.ndarray | None = None
    """What `infer` gives for the sample's objects, and NaN for those without a cube."""


class DetectorModel(ABC):
    """`earlier` holds the models of the detectors that come before this one in the list."""

    output_count = 0
    """How many numbers `infer` gives for an object. With 0, the model is shown no pixels."""

    @classmethod
    @abstractmethod
    def train(
        cls, data: TrainingData, settings: Any, earlier: Mapping[str, DetectorModel], session: Session
    ) -> Trained: ...

    @classmethod
    @abstractmethod
    def restore(
        cls,
        description: Mapping[str, Any],
        arrays: Arrays,
        settings: Any,
        earlier: Mapping[str, DetectorModel],
    ) -> Self | None:
        """From the arrays under its own name, less that prefix. None if training gave no model."""

    @abstractmethod
    def measure(self, sightings: Sightings, view: int, outputs: np.ndarray) -> Arrays:
        """Each cue's value for each part, against what is usual in that view. Figures and columns too."""

    def own_score(self, scores: Arrays, measured: Arrays, cues: Mapping[str, Cue]) -> np.ndarray:
        """For its `score_NAME` column, from its cues' scores."""
        return loudest(witnessed(scores, cues), cues)[0]

    def cut(self, neighbours: list[Observation], view: int, vision: VisionConfig) -> tuple[np.ndarray, ...]:
        """The network's inputs for the objects of the middle observation."""
        raise NotImplementedError

    def infer(self, inputs: tuple[np.ndarray, ...], seed: int) -> np.ndarray:
        """(objects, `output_count`), from several pictures' inputs joined end to end."""
        raise NotImplementedError


def arrays_under(prefix: str, arrays: Arrays) -> Arrays:
    return {
        name.removeprefix(f"{prefix}/"): value
        for name, value in arrays.items()
        if name.startswith(f"{prefix}/")
    }
