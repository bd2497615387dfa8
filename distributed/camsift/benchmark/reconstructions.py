"""Figure 6 of the LBR-SPR paper: the same normal and anomalous cubes through several models."""

from collections.abc import Mapping

import numpy as np

from camsift.detectors.lbr_spr.model import LbrSprModel
from camsift.metrics.advantage import ANOMALOUS, NORMAL, cube_kinds
from camsift.metrics.scorecard import ScoredClip
from camsift.stages.learn.jobs import TrainingPlan
from camsift.stages.learn.sample import Sample
from camsift.stages.measure.shard import load_model
from camsift.store.location import Location

SHOWN = 8


def rebuilt_cubes(
    plan: TrainingPlan, bundles: Mapping[str, Location], clips: Mapping[str, ScoredClip]
) -> list[tuple[str, str, np.ndarray]]:
    """Rows of pictures, with their kind and label. The first half of each is normal by the ground truth.

    The bundles were all learned from the plan's sample. The cubes are taken evenly, not by their scores.
    """
    sample = Sample.load(plan)
    if sample is None or sample.state != "learned":
        return []
    kinds = cube_kinds(clips, sample.origins(np.arange(sample.has_cube.sum())))
    groups = [np.flatnonzero(kinds == kind) for kind in (NORMAL, ANOMALOUS)]
    if not (count := min(SHOWN, *map(len, groups))):
        return []
    chosen = np.concatenate(
        [group[(np.arange(count) * 2 + 1) * len(group) // (2 * count)] for group in groups]
    )
    cubes, members = sample.cubes()[chosen], np.flatnonzero(sample.has_cube)[chosen]
    drawn = {}
    for label, bundle in bundles.items():
        ensemble = load_model(bundle).ensemble
        model = ensemble.models["lbr_spr"]
        assert isinstance(model, LbrSprModel)
        view = np.array(
            [ensemble.views.judge(glance)[0] for glance in sample.glances[sample.glance[members]]]
        )
        speeds = model.place.usual_speeds(sample.movers.objects[members], view)
        drawn[label] = model.autoencoders.pictures(cubes, speeds)
    rows = []
    for kind in ("appearance", "speed"):
        rows.append((kind, kind, next(iter(drawn.values()))[kind]))
        rows += [(kind, label, pictures[f"{kind}_rebuilt"]) for label, pictures in drawn.items()]
    return rows
