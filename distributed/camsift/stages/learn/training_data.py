"""Gives the detectors a camera's stored sample and syntheses as arrays, each read when it is first needed."""

from functools import cached_property

import cv2
import numpy as np
import pyarrow as pa

from camsift.detectors.linking import link_in_views
from camsift.detectors.model import Arrays, Sightings
from camsift.judging.conditions import Views
from camsift.judging.objects import Objects
from camsift.stages.learn.jobs import TrainingPlan
from camsift.stages.learn.sample import Sample, can_learn
from camsift.store.tables import read_table
from camsift.vision.linking import UsualSize
from camsift.vision.views import from_bgr


class StoredTrainingData:
    """See `TrainingData` for what each member is."""

    def __init__(self, plan: TrainingPlan) -> None:
        self._plan, self.vision = plan, plan.settings.vision

    @cached_property
    def sample(self) -> Sample:
        sample = Sample.load(self._plan)
        assert sample
        return sample

    @cached_property
    def views(self) -> Views:
        return Views.fit(self.sample.glances)

    @cached_property
    def sizes(self) -> list[UsualSize]:
        parts = (self.sample.movers[group] for group in self.groups)
        return [UsualSize.fit(own.objects, own.time_s, self.sample.size) for own in parts]

    @cached_property
    def sightings(self) -> Sightings:
        sample, glance_views = self.sample, self._views_and_faults[0]
        linked = link_in_views(
            sample.movers, glance_views[sample.glance], self.views, self.sizes, sample.size, self.vision
        )
        objects = Objects(sample.movers, linked.track)
        return Sightings(objects, sample.glance, sample.glances, glance_views, self.views, sample.size)

    @cached_property
    def sound(self) -> np.ndarray:
        sound = self._views_and_faults[1][self.sample.glance] == ""
        return sound if self._is_enough(sound) else np.ones_like(sound)

    @cached_property
    def groups(self) -> list[np.ndarray]:
        """A view with too little motion of its own learns from its aim's footage, or else from all."""
        view, aims = self._views_and_faults[0][self.sample.glance], self.views.aims
        choices = (
            (self.sound & (view == index), self.sound & (aims[view] == aim)) for index, aim in enumerate(aims)
        )
        return [next(filter(self._is_enough, own), self.sound) for own in choices]

    @property
    def has_cube(self) -> np.ndarray:
        return self.sample.has_cube

    def cubes(self) -> np.ndarray:
        return self.sample.cubes()

    def cube_origins(self, chosen: np.ndarray) -> dict[str, list]:
        return self.sample.origins(chosen)

    def syntheses(self) -> Arrays:
        plan, size_px = self._plan, self._plan.settings.bayes_cnn.size_px
        table = pa.concat_tables(
            [read_table(plan.camera.table("syntheses", own.key)) for own in plan.syntheses]
        )
        images = np.empty((len(table), 3, size_px, size_px), np.uint8)
        for image, data in zip(images, table["image"].to_pylist(), strict=True):
            image[:] = from_bgr(np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)))
        columns = {name: table[name].to_numpy() for name in ("file", "frame", "time_s", "kind")}
        return columns | {"image": images, "where": np.array(table["where"].to_pylist(), np.float32)}

    @cached_property
    def _views_and_faults(self) -> list[np.ndarray]:
        return [np.array(column) for column in zip(*map(self.views.judge, self.sample.glances), strict=True)]

    def _is_enough(self, chosen: np.ndarray) -> bool:
        return can_learn(self.sample.movers[chosen], self.has_cube[chosen])
