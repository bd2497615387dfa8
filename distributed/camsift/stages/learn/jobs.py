"""The jobs that make a camera's model, and the plan that ties their outputs together."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from camsift.archive.recording import Recording
from camsift.detectors.detector import Detector
from camsift.detectors.registry import DETECTORS
from camsift.settings import CameraSettings
from camsift.stages.jobs import DecodingJob, Job, identity, output_of, sample_settings_key
from camsift.store.commits import Output
from camsift.store.layout import CameraStore
from camsift.store.location import Location

SYNTHESIS_TASKS = 2


@dataclass(frozen=True)
class SampleJob(DecodingJob):
    settings: CameraSettings
    recording: Recording
    stretches: int

    @cached_property
    def output(self) -> Output:
        footage = self.recording.file, identity(self.recording, self.source.archive)
        return output_of(self.camera, "sample", footage, self.stretches, sample_settings_key(self.settings))

    def stage(self) -> Callable[[Self], None]:
        from camsift.stages.learn.take_sample import sample_recording

        return sample_recording

    def describe(self) -> str:
        return f"camera {self.camera.name}, sample of {self.recording.file}"


@dataclass(frozen=True)
class TrainingPlan:
    """The outputs that one camera's training on one sample consists of."""

    camera: CameraStore
    settings: CameraSettings
    sample: tuple[str, ...]
    """The keys of the sample's parts, in time order."""

    def chosen(self, from_syntheses: bool) -> list[Detector]:
        """The enabled detectors that learn from the sample, or those that learn from syntheses."""
        enabled = (detector for detector in DETECTORS if detector.is_enabled(self.settings))
        return [detector for detector in enabled if detector.learns_from_syntheses == from_syntheses]

    @property
    def detectors(self) -> Output:
        return output_of(self.camera, "detectors", self.sample, self._training_settings(False))

    @property
    def segmenter(self) -> Output:
        return output_of(self.camera, "segmenter", self.sample, self.settings.synthesis.segmenter)

    @property
    def syntheses(self) -> list[Output]:
        inputs = (
            self.detectors.key,
            self.segmenter.key,
            self.settings.synthesis.model_dump(mode="json", exclude={"export_px"}),
            self.settings.bayes_cnn.view,
            self.settings.bayes_cnn.size_px,
        )
        return [output_of(self.camera, "synthesis", *inputs, part) for part in range(SYNTHESIS_TASKS)]

    @property
    def classifiers(self) -> Output:
        return output_of(self.camera, "classifiers", self.syntheses[0].key, self._training_settings(True))

    def _training_settings(self, from_syntheses: bool) -> dict[str, dict]:
        return {
            detector.name: detector.settings_in(self.settings).model_dump(
                exclude=set(detector.scoring_settings)
            )
            for detector in self.chosen(from_syntheses)
        }


@dataclass(frozen=True)
class PlanJob(Job):
    plan: TrainingPlan

    @property
    def camera(self) -> CameraStore:
        return self.plan.camera

    def describe(self) -> str:
        return f"camera {self.camera.name}, {self.output.folder.name} {self.output.key}"


@dataclass(frozen=True)
class DetectorsJob(PlanJob):
    """Trains and calibrates the detectors that learn from the sample."""

    @property
    def output(self) -> Output:
        return self.plan.detectors

    def stage(self) -> Callable[[Self], None]:
        from camsift.stages.learn.train import train_detectors

        return train_detectors


@dataclass(frozen=True)
class SegmenterJob(PlanJob):
    @property
    def output(self) -> Output:
        return self.plan.segmenter

    def stage(self) -> Callable[[Self], None]:
        from camsift.stages.learn.train import fit_segmenter

        return fit_segmenter


@dataclass(frozen=True)
class SynthesisJob(PlanJob):
    part: int

    @property
    def output(self) -> Output:
        return self.plan.syntheses[self.part]

    def stage(self) -> Callable[[Self], None]:
        from camsift.stages.learn.synthesize import synthesize

        return synthesize


@dataclass(frozen=True)
class ExportJob(SynthesisJob):
    out: Location

    def stage(self) -> Callable[[Self], None]:
        from camsift.stages.learn.export import export

        return export


@dataclass(frozen=True)
class ClassifiersJob(PlanJob):
    """Trains the detectors that learn from syntheses."""

    @property
    def output(self) -> Output:
        return self.plan.classifiers

    def stage(self) -> Callable[[Self], None]:
        from camsift.stages.learn.train import train_classifiers

        return train_classifiers
