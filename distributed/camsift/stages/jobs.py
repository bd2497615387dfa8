"""What every job has, and the keys that name its output."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

from camsift.archive.config import ArchiveConfig
from camsift.archive.recording import Recording
from camsift.detectors.registry import DETECTORS
from camsift.settings import CameraSettings
from camsift.stages.source import Source
from camsift.store.commits import Output, key_of
from camsift.store.layout import CameraStore

VERSIONS = {
    "sample": 3,
    "detectors": {detector.name: detector.version for detector in DETECTORS},
    "segmenter": 1,
    "synthesis": 1,
    "classifiers": 1,
    "scored": 3,
}
"""Raise a stage's version when a change alters what it writes."""
NOT_IN_SCORES: Any = {"events": True, "retrain_after_days": True, "synthesis": {"export_px"}}


class Job(ABC):
    """One task's work. It is done once its output is committed."""

    @property
    @abstractmethod
    def output(self) -> Output: ...

    @abstractmethod
    def stage(self) -> Callable[[Self], None]:
        """Imports the function that does the job. Only a worker asks, so the driver loads no PyTorch."""

    @abstractmethod
    def describe(self) -> str:
        """Its camera and footage, for the log."""

    def after_crash(self) -> Self:
        """The job as it is tried again once a worker has died on it."""
        return self


@dataclass(frozen=True)
class DecodingJob(Job):
    camera: CameraStore
    source: Source

    def after_crash(self) -> Self:
        """Each file is decoded in a process of its own, so that only the fatal one is lost."""
        return replace(self, source=replace(self.source, isolated=True))


def output_of(camera: CameraStore, stage: str, *inputs: object) -> Output:
    """Its key covers the inputs' identity, the parameters and the stage's version."""
    return camera.output(stage, key_of(stage, VERSIONS[stage], *inputs))


def identity(recording: Recording, config: ArchiveConfig) -> str:
    """Changes whenever reading the recording might give something else."""
    start = recording.start and recording.start.timestamp()
    return f"{recording.version} {start} {config.frame_rate}"


def sample_settings_key(settings: CameraSettings) -> str:
    return key_of(
        VERSIONS["sample"], settings.seed, settings.vision, settings.sample, settings.synthesis.normal
    )


def settings_key(settings: CameraSettings) -> str:
    """A digest of all the settings and stages' versions that scores depend on."""
    return key_of(VERSIONS, settings.model_dump(mode="json", exclude=NOT_IN_SCORES))
