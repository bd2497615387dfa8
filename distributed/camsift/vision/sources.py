"""Where observations' objects come from: foreground, a pretrained detector, or the whole frame."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from camsift.vision.config import VisionConfig
from camsift.vision.detection import detect, paper_boxes
from camsift.vision.flow import refine_shifts
from camsift.vision.localization import OBJECT, describe_cells
from camsift.vision.observer import Observation, Picture, observe, zone_of
from camsift.vision.tracking import ARRIVAL_PX, Tracker


def observations_of[Tag](
    pictures: Iterable[Picture[Tag]], config: VisionConfig, seed: int
) -> Iterator[Observation[Tag]]:
    observations = observe(pictures, config, seed)
    if config.objects == "detector":
        return _detected(observations, config)
    return map(_whole_frame, observations) if config.objects == "frame" else observations


def _detected[Tag](
    observations: Iterable[Observation[Tag]], config: VisionConfig
) -> Iterator[Observation[Tag]]:
    tracker, before, zone = Tracker(), None, None
    for now in observations:
        zone = zone_of(now.mask.shape, config) if zone is None else zone
        elapsed_s = now.source.time_s - before.source.time_s if before else 1 / min(config.rate_fps, 25)
        shift = (
            np.zeros((*now.mask[::2, ::2].shape, 2), np.float32) if now.flow is None else now.flow * elapsed_s
        )
        boxes = paper_boxes(
            detect(now.planes, config.detector, config.detector_px), shift, config.least_area_px
        )
        boxes = boxes[zone[(boxes[:, 1] + boxes[:, 3]) // 2, (boxes[:, 0] + boxes[:, 2]) // 2] > 0]
        objects, owners, shifts = _objects_in(boxes, now.mask, shift)
        if before:
            refine_shifts(before.planes[0], now.planes[0], owners, boxes, shifts)
        objects["vx"], objects["vy"] = shifts.T / elapsed_s
        objects["cells"] = describe_cells(now.planes, owners, boxes.astype(np.int32))
        tracker.follow(objects, owners, elapsed_s)
        before = now
        yield replace(now, objects=objects)


def _objects_in(boxes: np.ndarray, mask: np.ndarray, shift: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each box owns the foreground in it, or all of itself if there is none. Smaller boxes lie on top."""
    objects, shifts = _rows(boxes), np.zeros((len(boxes), 2), np.float32)
    owners = np.zeros(shift.shape[:2], np.int16)
    for index, (x0, y0, x1, y1) in enumerate(boxes):
        region = np.s_[y0 // 2 : (y1 + 1) // 2, x0 // 2 : (x1 + 1) // 2]
        own = mask[::2, ::2][region] > 0
        own |= not own.any()
        owners[region][own] = index + 1
        shifts[index] = shift[region][own].mean(0)
    return objects, owners, shifts


def _whole_frame[Tag](now: Observation[Tag]) -> Observation[Tag]:
    """Frame-based reconstruction: one object, as fast as what moves in it."""
    whole = _rows(np.array([[0, 0, *now.mask.shape[::-1]]]))
    whole["vx"] = np.hypot(now.objects["vx"], now.objects["vy"]).sum() / max(len(now.objects), 1)
    whole["travel"] = now.objects["travel"].max(initial=ARRIVAL_PX)
    whole["radius"] = 1
    return replace(now, objects=whole)


def _rows(boxes: np.ndarray) -> np.ndarray:
    objects = np.zeros(len(boxes), OBJECT)
    objects["x0"], objects["y0"], objects["x1"], objects["y1"] = boxes.T
    objects["x"], objects["y"] = (boxes[:, :2] + boxes[:, 2:]).T / 2
    extents = boxes[:, 2:] - boxes[:, :2]
    objects["area"], objects["radius"] = extents.prod(1) / 2, extents.min(1) / 3
    return objects
