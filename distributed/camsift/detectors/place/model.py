"""The `place` detector: a set of maps for each of the camera's lights."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from camsift.config import Config
from camsift.detectors.model import Arrays, DetectorModel, Sightings, Trained, TrainingData, arrays_under
from camsift.detectors.place.lingering import lingering
from camsift.detectors.place.maps import PlaceMaps
from camsift.learning.loop import Session

LEAST_STAY_S = 10.0


@dataclass(frozen=True)
class PlaceModel(DetectorModel):
    maps: list[PlaceMaps]

    @classmethod
    def train(
        cls, data: TrainingData, settings: Config, earlier: Mapping[str, DetectorModel], session: Session
    ) -> Trained:
        arrays: Arrays = {}
        for light, group in enumerate(data.groups):
            maps = PlaceMaps.fit(data.sightings.movers[group], *data.sightings.size)
            arrays |= {f"place/{light}/{name}": values for name, values in vars(maps).items()}
        return Trained(arrays)

    @classmethod
    def restore(
        cls,
        description: Mapping[str, Any],
        arrays: Arrays,
        settings: Config,
        earlier: Mapping[str, DetectorModel],
    ) -> Self:
        lights = len({name.partition("/")[0] for name in arrays})
        return cls([PlaceMaps(**arrays_under(str(light), arrays)) for light in range(lights)])

    def usual_speeds(self, objects: np.ndarray, lights: np.ndarray) -> np.ndarray:
        speeds = np.empty(len(objects), np.float32)
        for light in np.unique(lights):
            own = objects[lights == light]
            speeds[lights == light] = self.maps[light].usual_speed(own, own["vx"] + 1j * own["vy"])
        return speeds

    def measure(self, sightings: Sightings, light: int, outputs: np.ndarray) -> Arrays:
        objects, measures = sightings.movers.objects, self.maps[light].measure(sightings.movers)
        # Small fragments, such as a swinging leg, move fast and mean little.
        bulk = np.minimum(measures["bulk"], 8)
        # The sample's short stretches cut stops off, so where they are usual, far longer ones may be too.
        longest_stay_s = LEAST_STAY_S + 2 * np.maximum(measures["usual_stay_s"] - 3, 0) ** 2
        spots = np.column_stack([objects["x"], objects["y"]]) / sightings.size
        usual = sightings.views.references["thumbnail"][sightings.lights]
        contrast = lingering(sightings.glances["thumbnail"], usual, sightings.glance, spots)
        return measures | {
            "speed": measures["speed"] * bulk**0.25,
            "pace": measures["speed"] * bulk**0.125,
            **{name: np.log(np.maximum(measures[name], 1)) for name in ("size", "direction", "position")},
            "stay": np.log2(1 + measures["stay_s"] / longest_stay_s),
            "speed_ratio": measures["speed"],
            "active_s": np.full(len(objects), self.maps[light].active_s),
            "size_ratio": measures["size"],
            "contrast": contrast * sightings.is_as_bright,
        }
