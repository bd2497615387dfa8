"""Runs the detectors' networks over a timeline's objects, in batches."""

from collections.abc import Mapping

import numpy as np

from camsift.detectors.model import Arrays, DetectorModel
from camsift.vision.config import VisionConfig
from camsift.vision.cubes import DEPTH
from camsift.vision.observer import Observation

BATCH = 512


class Batches:
    """Gathers objects' pixels, and keeps only what the networks make of them."""

    def __init__(self, models: Mapping[str, DetectorModel], vision: VisionConfig, seed: int) -> None:
        self._models, self._vision, self._seed = models, vision, seed
        self._inputs: dict[str, list[tuple[np.ndarray, ...]]] = {
            name: [] for name, model in models.items() if model.output_count
        }
        self._outputs = {name: [np.zeros((0, models[name].output_count))] for name in self._inputs}
        self._waiting, self._due_s = 0, -np.inf
        self._seen = [np.zeros(0, bool)]

    def add(self, neighbours: list[Observation], view: int) -> None:
        now = neighbours[DEPTH // 2]
        if not len(now.objects):
            return
        is_due = now.source.time_s >= self._due_s
        self._seen.append(np.full(len(now.objects), is_due))
        if not is_due:
            return
        self._due_s = now.source.time_s + self._vision.cube_every_s
        for name, inputs in self._inputs.items():
            inputs.append(self._models[name].cut(neighbours, view, self._vision))
        self._waiting += len(now.objects)
        if self._waiting >= BATCH:
            self._run()

    def finish(self) -> Arrays:
        """Each detector's outputs, with a row for each object, and NaN where it was not looked at."""
        self._run()
        seen = np.concatenate(self._seen)
        outputs = {
            name: np.full((len(seen), model.output_count), np.nan, np.float32)
            for name, model in self._models.items()
        }
        for name, batches in self._outputs.items():
            outputs[name][seen] = np.concatenate(batches)
        return outputs

    def _run(self) -> None:
        for name, inputs in self._inputs.items() if self._waiting else ():
            joined = tuple(map(np.concatenate, zip(*inputs, strict=True)))
            self._outputs[name].append(self._models[name].infer(joined, self._seed))
            inputs.clear()
        self._waiting = 0
