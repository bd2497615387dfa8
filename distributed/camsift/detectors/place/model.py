"""The `place` detector: a set of maps for each of the camera's views."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from camsift.config import Config
from camsift.detectors.model import Arrays, DetectorModel, Sightings, Trained, TrainingData
from camsift.detectors.place.maps import PlaceMaps
from camsift.judging.movers import VELOCITY_REACH_S
from camsift.learning.loop import Session

LEAST_CROWD = 4
"""In objects. Fewer may be one group of friends."""
MILLING_SPEED = 0.4
"""Of the usual speed. Slower crowds count as this, or where most stand about, a stroll would be a rush."""


@dataclass(frozen=True)
class PlaceModel(DetectorModel):
    maps: list[PlaceMaps]

    @classmethod
    def train(
        cls, data: TrainingData, settings: Config, earlier: Mapping[str, DetectorModel], session: Session
    ) -> Trained:
        arrays: Arrays = {}
        for view, group in enumerate(data.groups):
            maps = PlaceMaps.fit(data.sightings.movers[group], *data.sightings.size)
            arrays |= {f"place/{view}/{name}": values for name, values in vars(maps).items()}
        return Trained(arrays)

    @classmethod
    def restore(
        cls,
        description: Mapping[str, Any],
        arrays: Arrays,
        settings: Config,
        earlier: Mapping[str, DetectorModel],
    ) -> Self:
        views = len({name.partition("/")[0] for name in arrays})
        return cls(
            [PlaceMaps(*(arrays[f"{view}/{own.name}"] for own in fields(PlaceMaps))) for view in range(views)]
        )

    def usual_speeds(self, objects: np.ndarray, views: np.ndarray) -> np.ndarray:
        speeds = np.empty(len(objects), np.float32)
        for view in np.unique(views):
            own = objects[views == view]
            speeds[views == view] = self.maps[view].usual_speed(own, own["vx"] + 1j * own["vy"])
        return speeds

    def measure(self, sightings: Sightings, view: int, outputs: np.ndarray) -> Arrays:
        measures = self.maps[view].measure(sightings.movers)
        # Small fragments, such as a swinging leg, move fast and mean little.
        bulk = np.minimum(measures["bulk"], 8)
        # One fast object is a matter for `speed`. In a rush, most of a crowd take part.
        own_speed = sightings.objects.mean(measures["speed"], VELOCITY_REACH_S)
        rush = np.minimum(sightings.objects.median_in_picture(own_speed, LEAST_CROWD), own_speed)
        return measures | {
            "speed": measures["speed"] * bulk**0.25,
            "pace": measures["speed"] * bulk**0.125,
            **{name: np.log(np.maximum(measures[name], 1)) for name in ("size", "direction", "position")},
            "stay": measures["stay_s"],
            "speed_ratio": measures["speed"],
            "size_ratio": measures["size"],
            "rush": np.maximum(rush, MILLING_SPEED),
        }
