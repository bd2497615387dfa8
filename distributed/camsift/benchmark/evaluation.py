"""Turns a data set's finished trials into figures, and says what limits them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from camsift.benchmark.footage import Footage
from camsift.benchmark.published import differences, published
from camsift.benchmark.regions import clips_with_objects, normality_advantage
from camsift.benchmark.trials import Trial
from camsift.benchmark.variants import Variant
from camsift.metrics.benchmark_results import DataSetResult, VariantResult
from camsift.metrics.frame_metrics import has_both_kinds
from camsift.metrics.scorecard import ScoredClip, scorecard, summary
from camsift.store.location import Location
from camsift.store.tables import SCORES
from camsift.workflows.camera_run import CameraRun

MOST_FILES_TOLD = 5


def begin_result(footage: Footage, mode: str, variants: Sequence[Variant]) -> DataSetResult:
    figures = published(footage.name, mode, [variant.name for variant in variants])
    result = DataSetResult(name=footage.name, folder=footage.archive.root.url, published=figures)
    if mode == "partial" and footage.training_clips:
        result.notes.append(
            f"{footage.training_clips:,} clip(s) with no labels were left out: see --mode merge."
        )
    if mode == "merge" and not footage.training_clips:
        result.notes.append("There are no training clips to merge, so the figures are those of partial mode.")
    return result


def judge(result: DataSetResult, variant: Variant, trials: Sequence[Trial], mode: str) -> None:
    """Add a variant to `result`, from its trial with each seed."""
    footage, seeds = trials[0].footage, [settings.seed for settings in variant.seeds]
    own = VariantResult(
        name=variant.name,
        changes=variant.changes,
        settings=variant.seeds[0].model_dump(mode="json", exclude={"run": True, "archive": True}),
        folders={seed: trial.folder.url for seed, trial in zip(seeds, trials, strict=True)},
        error=next(filter(None, (trial.error for trial in trials)), None),
    )
    result.variants.append(own)
    if own.error:
        return
    scored = [clips_of(trial) for trial in trials]
    clips = list(scored[0].values())
    truth = np.concatenate([np.zeros(0, bool), *(clip.truth for clip in clips)])
    result.clips, result.frames, result.anomalous_frames = len(clips), len(truth), int(truth.sum())
    merged = footage.training_clips if mode == "merge" else None
    result.not_comparable = differences(footage.name, len(clips), len(truth), merged)
    notes = _notes(trials[0], clips)
    everything = [clip for each in scored for clip in each.values()]
    detectors = [name for name in SCORES if not all(np.isnan(clip.scores[name]).all() for clip in everything)]
    if not detectors:
        own.error = "Nothing was judged: the footage is unreadable, or too little to learn from."
    elif not all(has_both_kinds(np.concatenate([c.truth for c in each.values()])) for each in scored):
        own.error = "The labelled frames are all of one kind, so there is nothing to tell apart."
    for detector in () if own.error else detectors:
        cards = [scorecard(list(each.values()), detector) for each in scored]
        own.figures[detector] = summary(cards)
        for seed, card in zip(seeds, cards, strict=True):
            own.seeds.setdefault(seed, {})[detector] = card.figures
        for metric, points in cards[0].curves.items():
            own.curves.setdefault(metric, {})[detector] = points
        if unjudged := np.concatenate([np.isnan(clip.scores[detector]) for clip in everything]).mean():
            notes.append(
                f"{variant.name}: {detector} did not judge {unjudged:.1%} of the frames, which score 0."
            )
    for camera in trials[0].cameras:
        if curves := normality_advantage(bundle_of(camera), scored[0]):
            own.advantage[camera.store.name] = curves
    result.notes += [note for note in notes if note not in result.notes]


def clips_of(trial: Trial) -> dict[str, ScoredClip]:
    """In a fixed order, which the resampling depends on."""
    clips = {
        clip.file: replace(clip, alarm=camera.settings.events.alarm)
        for camera in trial.cameras
        for clip in clips_with_objects(
            camera.store, camera.ledger, trial.footage.labels, trial.footage.outlines
        )
    }
    return dict(sorted(clips.items()))


def bundle_of(camera: CameraRun) -> Location:
    assert camera.current
    return camera.store.folder("models") / camera.current.model


def _notes(trial: Trial, clips: Sequence[ScoredClip]) -> list[str]:
    rows = [row for camera in trial.cameras for row in camera.ledger.values()]
    notes = [f"{row.file}: {row.message}" for row in rows if row.status != "ok"][:MOST_FILES_TOLD]
    if lost := len(trial.footage.labels) - len(clips):
        notes.append(f"{lost:,} labelled clip(s) could not be read, and are in no figure.")
    if (mixed := sum(has_both_kinds(clip.truth) for clip in clips)) < len(clips):
        notes.append(f"Macro AUROC is over the {mixed} of {len(clips)} clips that have frames of both kinds.")
    if trial.footage.outlines and (masked := sum(bool(clip.detections) for clip in clips)) < len(clips):
        notes.append(
            f"Pixel AUROC, RBDC and TBDC are over the {masked} of {len(clips)} clips "
            "that have a mask for each frame."
        )
    return notes
