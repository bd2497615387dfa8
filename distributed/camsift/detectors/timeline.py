"""Scores one unbroken timeline. Pictures are dropped as it goes; a few numbers an object are kept."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from camsift.detectors.batches import Batches
from camsift.detectors.ensemble import Ensemble, Scores
from camsift.detectors.linking import link_in_views
from camsift.detectors.model import Arrays, Sightings
from camsift.detectors.registry import CUES, DETECTORS
from camsift.judging.conditions import LIGHT_CHANGE, is_unchanged
from camsift.judging.frames import frame_scores
from camsift.judging.movers import Movers
from camsift.judging.objects import Objects
from camsift.judging.oddness import Scale
from camsift.vision.config import VisionConfig
from camsift.vision.cubes import DEPTH, with_neighbours
from camsift.vision.linking import Linked
from camsift.vision.localization import boxes_of
from camsift.vision.observer import NO_OBJECTS, Observation
from camsift.vision.tracking import ARRIVAL_PX
from camsift.vision.views import Glancer

SETTLING_S = 1.0


@dataclass(frozen=True)
class ScoredParts:
    """A row for each part that was measured."""

    picture: np.ndarray
    boxes: np.ndarray
    linked: Linked
    scores: Scores


@dataclass(frozen=True)
class ScoredTimeline[Tag]:
    """A row for each picture. Boxes are in analysis pixels, and NaN where there is no object."""

    tags: list[Tag]
    time_s: np.ndarray
    view: np.ndarray
    """The name of the nearest known one."""
    condition: np.ndarray
    scores: dict[str, np.ndarray] = field(default_factory=dict)
    boxes: dict[str, np.ndarray] = field(default_factory=dict)
    details: dict[str, np.ndarray] = field(default_factory=dict)
    parts: ScoredParts | None = None


@dataclass(frozen=True)
class _Seen[Tag]:
    """What is kept of a timeline: a row for each picture, each glance, or each object."""

    tags: list[Tag]
    time_s: np.ndarray
    condition: np.ndarray
    glance_of: np.ndarray
    glances: np.ndarray
    lights: np.ndarray
    objects: np.ndarray
    picture_of: np.ndarray
    outputs: Arrays
    """What the networks made of each object."""
    size: tuple[int, int]


def score_timeline[Tag](
    observations: Iterable[Observation[Tag]],
    ensemble: Ensemble,
    vision: VisionConfig,
    is_still: bool,
    seed: int,
) -> ScoredTimeline[Tag]:
    seen = _gathered(observations, ensemble, Batches(ensemble.models, vision, seed))
    view = np.array(ensemble.views.names)[seen.lights[seen.glance_of]]
    scored = ScoredTimeline(seen.tags, seen.time_s, view, seen.condition)
    if not ensemble.scales and not is_still:
        return scored
    return _with_frame_scores(scored, _scored_parts(seen, ensemble, vision, is_still))


def _gathered[Tag](
    observations: Iterable[Observation[Tag]], ensemble: Ensemble, batches: Batches
) -> _Seen[Tag]:
    glancer, glances = Glancer(), []
    tags, times, upsets, found, glance_of = [], [], [], [], []
    views: list[tuple[int, str, bool, bool]] = []
    for neighbours in with_neighbours(observations):
        now = neighbours[DEPTH // 2]
        if (glance := glancer.take(now.source.planes, now.source.time_s, now.upset)) is not None:
            light, fault = ensemble.views.judge(glance)
            views.append((light, fault, bool(is_unchanged(glance)), _are_several_under_way(now.objects)))
            glances.append(glance)
        tags.append(now.source.tag)
        times.append(now.source.time_s)
        upsets.append(now.upset)
        glance_of.append(len(glances) - 1)
        found.append(now.objects)
        batches.add(neighbours, views[-1][0])
    lights, *rest = map(np.array, zip(*views, strict=True))
    time_s = np.array(times)
    condition = ensemble.views.conditions(lights, *rest)[glance_of]
    for upset_s in time_s[upsets]:
        condition[(np.abs(time_s - upset_s) <= SETTLING_S) & (condition == "")] = LIGHT_CHANGE
    picture_of = np.repeat(np.arange(len(tags)), [len(objects) for objects in found])
    objects = np.concatenate([NO_OBJECTS, *filter(len, found)])
    return _Seen(
        tags,
        time_s,
        condition,
        np.array(glance_of),
        np.stack(glances),
        lights,
        objects,
        picture_of,
        batches.finish(),
        (now.mask.shape[1], now.mask.shape[0]),
    )


def _scored_parts(seen: _Seen, ensemble: Ensemble, vision: VisionConfig, is_still: bool) -> ScoredParts:
    counted = seen.condition[seen.picture_of] == ""
    picture = seen.picture_of[counted]
    movers, glance = Movers(seen.objects[counted], seen.time_s[picture]), seen.glance_of[picture]
    linked = link_in_views(movers, seen.lights[glance], ensemble.views, ensemble.sizes, seen.size, vision)
    sightings = Sightings(
        Objects(movers, linked.track), glance, seen.glances, seen.lights, ensemble.views, seen.size
    )
    outputs = {
        name: movers.tracks.filled(own[counted], vision.cube_every_s) for name, own in seen.outputs.items()
    }
    scores = _intruders(sightings.objects) if is_still else ensemble.score(sightings, outputs)
    return ScoredParts(picture, boxes_of(movers.objects), linked, scores)


def _with_frame_scores[Tag](scored: ScoredTimeline[Tag], parts: ScoredParts) -> ScoredTimeline[Tag]:
    """A frame takes the scores, boxes and details of its leading parts. Index -1 is for an empty frame."""
    scores, boxes, leaders = parts.scores, np.vstack([parts.boxes, np.full(4, np.nan)]), {}
    for name, score in scores.by_detector.items():
        scored.scores[name], leaders[name] = frame_scores(score, parts.picture, scored.time_s)
        scored.boxes[name] = boxes[leaders[name]]
    figure = np.full(len(scores.cue) + 1, np.nan)
    for cue, values in scores.figures.items():
        figure[:-1][scores.cue == cue] = values[scores.cue == cue]
    scored.details["cue"] = np.append(scores.cue.astype(object), [None])[leaders["fused"]]
    scored.details["measure"] = figure[leaders["fused"]]
    for detector in DETECTORS:
        for column in scores.measured.keys() & detector.columns:
            values = np.append(scores.measured[column], np.nan)
            scored.details[f"{column}_{detector.name}"] = values[leaders[detector.name]]
    return replace(scored, parts=parts)


def _are_several_under_way(objects: np.ndarray) -> bool:
    """One thing may stop dead by itself. Several that are far apart do not do so together."""
    moving = objects[(objects["travel"] >= ARRIVAL_PX) & (objects["dwell_s"] < 1.5)]
    if len(moving) < 2:
        return False
    longest = max((moving["x1"] - moving["x0"]).max(), (moving["y1"] - moving["y0"]).max())
    return bool(np.hypot(np.ptp(moving["x"]), np.ptp(moving["y"])) > 1.5 * longest)


def _intruders(objects: Objects) -> Scores:
    """Where almost nothing moves, whatever crosses the scene is odd, the more the farther it goes."""
    travel = objects.parts.tracks.peak(objects.parts.objects["travel"])
    score = Scale().scores(CUES["activity"], np.log2(1 + np.minimum(travel / ARRIVAL_PX, 7)), objects)
    return Scores({"activity": score}, {"fused": score, "place": score}, np.full(len(objects), "activity"))
