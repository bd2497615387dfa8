"""Scores one unbroken timeline. Pictures are dropped as it goes; a few numbers an object are kept."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from camsift.detectors.batches import Batches
from camsift.detectors.ensemble import Ensemble
from camsift.detectors.model import Arrays, Sightings
from camsift.detectors.normal import Verdicts
from camsift.detectors.registry import DETECTORS
from camsift.judging.conditions import LIGHT_CHANGE, is_unchanged
from camsift.judging.fusion import frame_scores, short_of_alarm
from camsift.judging.movers import Movers
from camsift.vision.config import VisionConfig
from camsift.vision.cubes import DEPTH, with_neighbours
from camsift.vision.localization import boxes_of
from camsift.vision.observer import NO_OBJECTS, Observation
from camsift.vision.tracking import ARRIVAL_PX
from camsift.vision.views import Glancer

SETTLING_S = 1.0


@dataclass(frozen=True)
class Regions:
    """A row for each object that was judged."""

    picture: np.ndarray
    boxes: np.ndarray
    scores: dict[str, np.ndarray]


@dataclass(frozen=True)
class ScoredTimeline[Tag]:
    """A row for each picture. Boxes are in analysis pixels, and NaN where there is no object."""

    tags: list[Tag]
    condition: np.ndarray
    scores: dict[str, np.ndarray] = field(default_factory=dict)
    boxes: dict[str, np.ndarray] = field(default_factory=dict)
    details: dict[str, np.ndarray] = field(default_factory=dict)
    regions: Regions | None = None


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
    if not ensemble.normals and not is_still:
        return ScoredTimeline(seen.tags, seen.condition)
    return _judged(seen, ensemble, vision, is_still)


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


def _judged[Tag](
    seen: _Seen[Tag], ensemble: Ensemble, vision: VisionConfig, is_still: bool
) -> ScoredTimeline[Tag]:
    scored, time_s = ScoredTimeline(seen.tags, seen.condition), seen.time_s
    counted = seen.condition[seen.picture_of] == ""
    frame = seen.picture_of[counted]
    movers, glance = Movers(seen.objects[counted], time_s[frame]), seen.glance_of[frame]
    outputs = {
        name: movers.tracks.filled(own[counted], vision.cube_every_s) for name, own in seen.outputs.items()
    }
    sightings = Sightings(movers, glance, seen.glances, seen.lights, ensemble.views, seen.size)
    verdicts = _intruders(movers) if is_still else ensemble.judge(sightings, outputs)

    boxes = np.vstack([boxes_of(movers.objects), np.full(4, np.nan)])
    leaders = {}
    for name, score in verdicts.scores.items():
        scored.scores[name], leaders[name] = frame_scores(score, frame, time_s)
        scored.boxes[name] = boxes[leaders[name]]
    scored.details["cue"] = np.append(verdicts.cue.astype(object), [None])[leaders["fused"]]
    scored.details["measure"] = np.append(verdicts.measure, np.nan)[leaders["fused"]]
    for detector in DETECTORS:
        for column in verdicts.measured.keys() & detector.columns:
            values = np.append(verdicts.measured[column], np.nan)
            scored.details[f"{column}_{detector.name}"] = values[leaders[detector.name]]
    return replace(scored, regions=Regions(frame, boxes[:-1], verdicts.scores))


def _are_several_under_way(objects: np.ndarray) -> bool:
    """One thing may stop dead by itself. Several that are far apart do not do so together."""
    moving = objects[(objects["travel"] >= ARRIVAL_PX) & (objects["dwell_s"] < 1.5)]
    if len(moving) < 2:
        return False
    longest = max((moving["x1"] - moving["x0"]).max(), (moving["y1"] - moving["y0"]).max())
    return bool(np.hypot(np.ptp(moving["x"]), np.ptp(moving["y"])) > 1.5 * longest)


def _intruders(movers: Movers) -> Verdicts:
    """Where almost nothing moves, whatever crosses the scene is unusual, the more the farther it goes."""
    travel = movers.tracks.peak(movers.objects["travel"])
    score = movers.tracks.mean(
        np.log2(1 + np.minimum(travel / ARRIVAL_PX, 7)) * movers.travels / 1.5, 1.0, 0.3
    )
    score = short_of_alarm(score, ~movers.arrives)
    return Verdicts(
        {"fused": score, "place": score}, np.full(len(movers), "activity"), np.full(len(movers), np.nan), {}
    )
