"""A camera's whole model: its views, its detectors' models and the scales of their cues."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from camsift.config import Config
from camsift.detectors.model import Arrays, DetectorModel, Sightings, arrays_under
from camsift.detectors.registry import CUES, DETECTORS
from camsift.judging.conditions import Views
from camsift.judging.constants import TRACK_CUES
from camsift.judging.oddness import Scale, loudest, witnessed
from camsift.vision.linking import UsualSize
from camsift.vision.observer import NO_OBJECTS


@dataclass(frozen=True)
class Scores:
    """Each array has a value for each part."""

    by_cue: Arrays
    by_detector: Arrays
    """`fused`, and each detector's own."""
    cue: np.ndarray
    """The one that gave the fused score."""
    figures: Arrays = field(default_factory=dict)
    """By cue, what a reason says that it measured."""
    measured: Arrays = field(default_factory=dict)


@dataclass(frozen=True)
class Ensemble:
    views: Views
    sizes: list[UsualSize]
    """One for each view."""
    models: dict[str, DetectorModel]
    scales: list[dict[str, Scale]]
    """For each view, by cue. Empty where there was too little motion to learn from."""

    @classmethod
    def restore(cls, description: Mapping[str, Any], arrays: Arrays, settings: Config) -> Ensemble:
        """A bundle of format 1 lacks the views' names and sizes, and has more in its scales."""
        views = Views.restore(arrays, description.get("views"))
        sizes = [
            UsualSize(**own)
            if (own := arrays_under(f"sizes/{view}", arrays))
            else UsualSize.fit(NO_OBJECTS, np.zeros(0), (1, 1))
            for view in range(len(views.names))
        ]
        models: dict[str, DetectorModel] = {}
        for detector in DETECTORS:
            if own := arrays_under(detector.name, arrays):
                model = detector.import_model().restore(
                    description, own, detector.settings_in(settings), models
                )
                models = models | ({detector.name: model} if model else {})
        scales = [
            {cue: Scale(*(scale[each.name] for each in fields(Scale))) for cue, scale in by_cue.items()}
            for by_cue in description["scales"]
        ]
        return cls(views, sizes, models, scales)

    def measure(self, sightings: Sightings, outputs: Arrays, view: int) -> Arrays:
        """What all the detectors measure, against what is usual in that view."""
        measured: Arrays = {}
        for name, model in self.models.items():
            measured |= model.measure(sightings, view, outputs[name])
        return measured

    def score(self, sightings: Sightings, outputs: Arrays) -> Scores:
        """Each part is measured against the view that it was seen in."""
        scaled: Arrays = {}
        measured: Arrays = {}
        for view, chosen in by_view(sightings.view):
            own = sightings[chosen]
            for name, values in self.measure(
                own, {name: rows[chosen] for name, rows in outputs.items()}, view
            ).items():
                measured.setdefault(name, np.zeros(len(chosen), np.float32))[chosen] = values
                if name in CUES:
                    score = self.scales[view].get(name, Scale()).scores(CUES[name], values, own.objects)
                    scaled.setdefault(name, np.zeros(len(chosen), np.float32))[chosen] = score
        if not scaled:
            return Scores({}, dict.fromkeys(("fused", *self.models), np.zeros(0)), np.zeros(0, str))
        by_cue, by_detector = witnessed(scaled, CUES), {}
        for detector in (own for own in DETECTORS if own.name in self.models):
            scores = {cue: scaled[cue] for cue in detector.cues if cue in scaled}
            by_detector[detector.name] = self.models[detector.name].own_score(scores, measured, detector.cues)
        figures = {
            cue: sightings.objects.mean(measured[CUES[cue].figure or cue], CUES[cue].reach_s)
            for cue in by_cue
        }
        fused, cue = loudest(by_cue, CUES)
        # The judge scales these itself, since a sample's short stretches cannot show what is usual.
        by_cue |= {cue: measured[cue] for cue in TRACK_CUES if cue in measured}
        return Scores(by_cue, {"fused": fused} | by_detector, cue, figures, measured)


def by_view(view: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    return ((index, view == index) for index in np.unique(view))
