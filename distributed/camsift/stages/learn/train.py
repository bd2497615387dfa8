"""The three training stages. Each runs on every rank of its job, and the first rank commits."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np

from camsift.detectors.ensemble import Ensemble
from camsift.detectors.model import Arrays, Trained
from camsift.detectors.registry import CUES
from camsift.judging.oddness import Scale
from camsift.learning.loop import Session, weights_of
from camsift.stages.learn.jobs import PlanJob
from camsift.stages.learn.training_data import StoredTrainingData
from camsift.store.bundles import read_arrays, write_arrays
from camsift.synthesis.ground import Ground
from camsift.synthesis.segmenter import train_segmenter

SEGMENTER_SNAPSHOTS = 300


def train_detectors(job: PlanJob) -> None:
    """Fits the views, trains the detectors that learn from the sample, and calibrates their cues."""
    data, session, settings = StoredTrainingData(job.plan), _session(job), job.plan.settings
    record: dict[str, Any] = {"scales": [], "history": {}}
    arrays = data.views.arrays()
    for view, size in enumerate(data.sizes):
        arrays |= {f"sizes/{view}/{name}": values for name, values in vars(size).items()}
    if data.sample.state == "learned":
        movers, outputs = data.sightings.movers, {}
        for name, trained in _train_each(job, data, session, record, arrays, from_syntheses=False).items():
            rows = np.zeros((len(movers), 0)) if trained.outputs is None else trained.outputs
            outputs[name] = movers.tracks.filled(rows, settings.vision.cube_every_s)
        ensemble = Ensemble.restore(record, arrays, settings)
        for view, group in enumerate(data.groups):
            own = data.sightings[group]
            measured = ensemble.measure(own, {name: rows[group] for name, rows in outputs.items()}, view)
            ensemble.scales.append(
                {cue: Scale.fit(CUES[cue], measured[cue], own.objects) for cue in CUES if cue in measured}
            )
        record["scales"] = [{cue: asdict(scale) for cue, scale in own.items()} for own in ensemble.scales]
        scores = ensemble.score(data.sightings, outputs)
        oddness = np.max([scores.by_cue[cue] for cue in CUES if cue in scores.by_cue], axis=0)
        arrays["sample/oddness"] = np.where(data.sound, oddness, np.inf)
    _commit(job, session, record, arrays)


def train_classifiers(job: PlanJob) -> None:
    """Trains the detectors that learn from syntheses, and commits them together with the earlier ones."""
    session, earlier = _session(job), job.plan.detectors
    record, arrays = earlier.record(), read_arrays(earlier.part("safetensors"))
    _train_each(job, StoredTrainingData(job.plan), session, record, arrays, from_syntheses=True)
    _commit(job, session, record, arrays)


def fit_segmenter(job: PlanJob) -> None:
    sample, settings, session = StoredTrainingData(job.plan).sample, job.plan.settings, _session(job)
    chosen = range(0, sample.snapshot_count, sample.snapshot_count // SEGMENTER_SNAPSHOTS + 1)
    snapshots = [snapshot for _, snapshot in sample.snapshots(chosen)]
    model, curves = train_segmenter(
        snapshots, settings.vision.least_area_px, settings.synthesis.segmenter, session
    )
    masks = (snapshot.mask for _, snapshot in sample.snapshots(range(sample.snapshot_count)))
    ground = Ground.fit(masks, sample.movers, *sample.size)
    arrays = weights_of(model) | {"motion_map": ground.motion_map}
    _commit(job, session, {"curves": curves, "growth": ground.growth}, arrays)


def _train_each(
    job: PlanJob,
    data: StoredTrainingData,
    session: Session,
    record: dict[str, Any],
    arrays: Arrays,
    from_syntheses: bool,
) -> dict[str, Trained]:
    """Adds each one's model to `record` and `arrays`."""
    results, settings = {}, job.plan.settings
    for detector in job.plan.chosen(from_syntheses):
        earlier = Ensemble.restore(record, arrays, settings).models
        trained = detector.import_model().train(data, detector.settings_in(settings), earlier, session)
        record |= trained.description
        record["history"][detector.name] = trained.history
        arrays |= trained.arrays
        results[detector.name] = trained
    return results


def _session(job: PlanJob) -> Session:
    checkpoints = job.output.part("checkpoints")

    def load(name: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return (checkpoints / name).read()
        return None

    return Session(job.plan.settings.seed, lambda name, state: (checkpoints / name).write(state), load)


def _commit(job: PlanJob, session: Session, record: dict[str, Any], arrays: Arrays) -> None:
    if session.rank == 0:
        write_arrays(job.output.part("safetensors"), arrays)
        job.output.commit(record)
        job.output.part("checkpoints").remove()
