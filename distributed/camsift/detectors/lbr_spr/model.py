"""The `lbr_spr` detector. The flow that it learns is in units of `place`'s usual speeds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np

from camsift.detectors.lbr_spr.config import LbrSprConfig
from camsift.detectors.lbr_spr.network import LOSSES, Autoencoders
from camsift.detectors.lbr_spr.training import train_autoencoders
from camsift.detectors.model import Arrays, DetectorModel, Sightings, Trained, TrainingData
from camsift.detectors.place.model import PlaceModel
from camsift.judging.cues import Cue
from camsift.learning.loop import Session, weights_of, with_weights
from camsift.vision.config import VisionConfig
from camsift.vision.cubes import DEPTH, cut_cubes
from camsift.vision.observer import Observation

SHOWN_CUBES = 8
SHOWN_RANKS = np.r_[np.linspace(0.1, 0.5, SHOWN_CUBES), np.linspace(0.96, 1, SHOWN_CUBES)]


@dataclass(frozen=True)
class LbrSprModel(DetectorModel):
    autoencoders: Autoencoders
    place: PlaceModel
    config: LbrSprConfig
    output_count = len(LOSSES)

    @classmethod
    def train(
        cls,
        data: TrainingData,
        settings: LbrSprConfig,
        earlier: Mapping[str, DetectorModel],
        session: Session,
    ) -> Trained:
        movers, cubed, cubes = data.sightings.movers, data.sightings[data.has_cube], data.cubes()
        speeds = cast(PlaceModel, earlier["place"]).usual_speeds(cubed.movers.objects, cubed.view)
        taught = (data.sound & (movers.travels | (data.vision.objects == "detector")))[data.has_cube]
        taught = np.flatnonzero(taught if taught.any() else ~taught)
        fitted = train_autoencoders(
            cubes[taught], speeds[taught], cubed.movers.time_s[taught], settings, session
        )
        outputs = np.full((len(movers), len(LOSSES)), np.nan, np.float32)
        outputs[data.has_cube] = errors = fitted.model.errors(cubes, speeds)

        worst_rank = errors[taught].argsort(0, kind="stable").argsort(0)[:, :2].max(1)
        shown = taught[worst_rank.argsort(kind="stable")[((len(taught) - 1) * SHOWN_RANKS).astype(int)]]
        arrays = {f"lbr_spr/{name}": value for name, value in weights_of(fitted.model).items()}
        arrays |= {
            f"shown/{name}": value
            for name, value in fitted.model.pictures(cubes[shown], speeds[shown]).items()
        }
        history: dict[str, Any] = {"curves": fitted.curves}
        if len(fitted.probes):
            history["probe"] = data.cube_origins(taught[fitted.probes])
            arrays |= {"probe/step": fitted.probe_steps, "probe/losses": fitted.probe_losses}
        return Trained(arrays, history=history, outputs=outputs)

    @classmethod
    def restore(
        cls,
        description: Mapping[str, Any],
        arrays: Arrays,
        settings: LbrSprConfig,
        earlier: Mapping[str, DetectorModel],
    ) -> Self:
        return cls(with_weights(Autoencoders(settings), arrays), cast(PlaceModel, earlier["place"]), settings)

    def cut(self, neighbours: list[Observation], view: int, vision: VisionConfig) -> tuple[np.ndarray, ...]:
        objects = neighbours[DEPTH // 2].objects
        return cut_cubes(neighbours, objects, vision), objects, np.full(len(objects), view)

    def infer(self, inputs: tuple[np.ndarray, ...], seed: int) -> np.ndarray:
        cubes, objects, views = inputs
        return self.autoencoders.errors(cubes, self.place.usual_speeds(objects, views))

    def measure(self, sightings: Sightings, view: int, outputs: np.ndarray) -> Arrays:
        measured = dict(zip(LOSSES, outputs.T, strict=True))
        # In another exposure everything looks unusual.
        for name in ("appearance", "texture") if self.config.network == "compact" else ():
            measured[name] = np.where(sightings.is_as_bright, measured[name], np.nan)
        return measured

    def own_score(self, scores: Arrays, measured: Arrays, cues: Mapping[str, Cue]) -> np.ndarray:
        """Eq. 12, in deviations over the level of `motion`. The compact pair's look can also speak alone."""
        weights = {"appearance": self.config.appearance_weight, "motion": self.config.motion_weight}
        deviations = {name: scores[name] * cues[name].least_level for name in weights}
        if self.config.network == "published":
            deviations = {name: np.nan_to_num(measured[name]) for name in weights}
        total = np.average(list(deviations.values()), 0, list(weights.values())) / cues["motion"].least_level
        if self.config.network == "published" or not self.config.appearance_weight:
            return total
        return np.maximum(total, super().own_score(scores, measured, cues))
