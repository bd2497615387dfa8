"""Learns and scores with one variant and seed, through the nightly run's own stages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from camsift.benchmark.footage import Footage
from camsift.benchmark.regions import RegionsJob
from camsift.engine.engine import Engine
from camsift.engine.flows import Flow
from camsift.errors import CamsiftError
from camsift.settings import Settings
from camsift.stages.jobs import VERSIONS, identity, sample_settings_key, settings_key
from camsift.stages.judge.events import judge_camera
from camsift.stages.measure.jobs import ShardJob
from camsift.store.bundles import DESCRIPTION, WEIGHTS, write_current
from camsift.store.commits import key_of
from camsift.store.layout import CameraStore, Store
from camsift.store.location import Location
from camsift.workflows.camera_run import CameraRun
from camsift.workflows.inputs import cameras_of
from camsift.workflows.learn import take_sample, train
from camsift.workflows.measure import measure_shards
from camsift.workflows.retraining import TrainingRequest


@dataclass(frozen=True)
class Trial:
    footage: Footage
    folder: Location
    """Its tables and models. The name is a key of the footage and settings, so no work is done twice."""
    cameras: list[CameraRun]
    training: dict[str, CameraStore]
    """Where each camera learns. Trials that need the same sample share it, and the steps trained on it."""

    @classmethod
    def of(
        cls, footage: Footage, settings: Settings, out: Location, confirm_lock: Callable[[], None]
    ) -> Trial:
        archive, names = footage.archive, footage.archive.cameras
        learned = [(r.camera, r.file, identity(r, footage.config)) for r in archive.recordings]
        chosen = [settings_key(settings.of(name)) for name in names]
        key = key_of(
            VERSIONS, learned, chosen, sorted(footage.labels), sorted(footage.outlines), settings.run.shard_s
        )
        store = Store.create(out / "trials" / key)
        tested = replace(archive, recordings=[r for r in archive.recordings if r.file in footage.labels])
        cameras = cameras_of(tested, archive, store, settings.model_copy(update={"archive": footage.config}))
        training = {}
        for camera in cameras:
            camera.confirm_lock = confirm_lock
            sample = key_of(learned, sample_settings_key(camera.settings))
            training[camera.store.name] = CameraStore(out / "lessons" / sample, camera.store.name)
        return cls(footage, store.root, cameras, training)

    @property
    def error(self) -> str | None:
        return next((f"{camera.store.name}: {camera.error}" for camera in self.cameras if camera.error), None)


def run_trials(engine: Engine, trials: Sequence[Trial], shard_s: float) -> None:
    """Side by side, so they must be of different cameras."""
    engine.drive(
        camera.guarding(_learn_and_score(camera, trial, shard_s))
        for trial in trials
        for camera in trial.cameras
    )


def _learn_and_score(camera: CameraRun, trial: Trial, shard_s: float) -> Flow[None]:
    camera.load()
    if camera.current is None:
        learner = replace(camera, store=trial.training[camera.store.name], ledger={})
        # Unlike a night's learning, this deletes no syntheses: other variants will use them.
        request = TrainingRequest(learner, learner.everything, "a benchmark's variant needs a model")
        yield from train(request, (yield from take_sample(request)))
        _take_model(camera, learner)
    yield from measure_shards(
        camera, camera.due(), shard_s, RegionsJob if trial.footage.outlines else ShardJob
    )
    judge_camera(camera.store, camera.ledger, camera.settings.events, trial.footage.archive.timezone)


def _take_model(camera: CameraRun, learner: CameraRun) -> None:
    if learner.current is None:
        raise CamsiftError("None of its files can be read.")
    source, copy = (each.store.folder("models") / learner.current.model for each in (learner, camera))
    for name in (WEIGHTS, DESCRIPTION):
        (copy / name).write((source / name).read())
    write_current(camera.store, learner.current)
    camera.current = learner.current
