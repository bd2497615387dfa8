"""A camera's whole model: its views, its detectors' models and the scales of their cues."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from camsift.config import Config
from camsift.detectors.model import Arrays, DetectorModel, Sightings, arrays_under
from camsift.detectors.normal import Normal, Verdicts
from camsift.detectors.registry import DETECTORS
from camsift.judging.calibration import Scale
from camsift.judging.conditions import Views
from camsift.judging.fusion import loudest
from camsift.vision.views import GLANCE


@dataclass(frozen=True)
class Ensemble:
    views: Views
    models: dict[str, DetectorModel]
    normals: list[Normal]
    """One for each of the views' lights. Empty where there was too little motion to learn from."""

    @classmethod
    def restore(cls, description: Mapping[str, Any], arrays: Arrays, settings: Config) -> Ensemble:
        references = np.zeros(len(arrays["views/change"]), GLANCE)
        for name, values in arrays_under("views", arrays).items():
            references[name] = values
        models: dict[str, DetectorModel] = {}
        for detector in DETECTORS:
            if own := arrays_under(detector.name, arrays):
                model = detector.import_model().restore(
                    description, own, detector.settings_in(settings), models
                )
                models = models | ({detector.name: model} if model else {})
        normals = [Normal({cue: Scale(**s) for cue, s in scales.items()}) for scales in description["scales"]]
        return cls(Views(references), models, normals)

    def measure(self, sightings: Sightings, outputs: Arrays, chosen: np.ndarray, light: int) -> Arrays:
        """What all the detectors measure of the chosen objects, against that light's normal."""
        own = sightings[chosen]
        measured: Arrays = {}
        for name, model in self.models.items():
            measured |= model.measure(own, light, outputs[name][chosen])
        return measured

    def judge(self, sightings: Sightings, outputs: Arrays) -> Verdicts:
        """Each object is judged by the normal of the light that it was seen in."""
        count = len(sightings.movers)
        scores = {name: np.zeros(count, np.float32) for name in ("fused", *self.models)}
        verdicts = Verdicts(scores, np.empty(count, object), np.empty(count, np.float32), {})
        for light, chosen in by_light(sightings.light):
            measured = self.measure(sightings, outputs, chosen, light)
            part = self.normals[light].judge(sightings.movers[chosen], measured, self.models)
            verdicts.cue[chosen], verdicts.measure[chosen] = part.cue, part.measure
            for name, values in part.scores.items():
                scores[name][chosen] = values
            for name, values in measured.items():
                verdicts.measured.setdefault(name, np.full(count, np.nan, np.float32))[chosen] = values
        return verdicts

    def oddness(self, sightings: Sightings, outputs: Arrays, sound: np.ndarray) -> np.ndarray:
        """Each object's highest cue, and infinity for those that are not `sound`."""
        oddness = np.full(len(sightings.movers), np.inf, np.float32)
        for light, chosen in by_light(sightings.light):
            if (chosen := chosen & sound).any():
                measured = self.measure(sightings, outputs, chosen, light)
                oddness[chosen] = loudest(self.normals[light].scaled(sightings.movers[chosen], measured))[0]
        return oddness


def by_light(light: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    return ((index, light == index) for index in np.unique(light))
