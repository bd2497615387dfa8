"""Cuts each object's spatio-temporal cube: one window, from two pictures before to two after."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import cv2
import numpy as np
from numba import njit

from camsift.vision.config import VisionConfig
from camsift.vision.localization import boxes_of
from camsift.vision.observer import Observation

DEPTH = 5
SIDE = 32
FLOW_SIDE = 8
LEAST_WINDOW_PX = 40
PIXELS = ("appearance", "mask", "flow")
MIDDLE_YUV = [DEPTH // 2, DEPTH, DEPTH + 1]


def cube_type(config: VisionConfig) -> np.dtype:
    """Flow is in pixels a second. `row` is how far down the picture the object is, from 0 to 1.

    A window's appearance is five lumas, then the middle picture's U and V, and its flow is the foreground's.
    A box, as in the paper, has five whole YUV pictures, all their flow and no mask.
    """
    if config.cubes == "box":
        shapes = [(planes * DEPTH, config.box_px, config.box_px) for planes in (3, 0, 2)]
    else:
        shapes = [(DEPTH + 2, SIDE, SIDE), (DEPTH, SIDE, SIDE), (2 * DEPTH, FLOW_SIDE, FLOW_SIDE)]
    return np.dtype(
        [*zip(PIXELS, (np.uint8, np.uint8, np.float16), shapes, strict=True), ("row", np.float32)]
    )


def with_neighbours[Tag](observations: Iterable[Observation[Tag]]) -> Iterator[list[Observation[Tag]]]:
    """Each observation in the middle of its `DEPTH` neighbours. The ends of the timeline repeat."""
    window: deque[Observation[Tag]] = deque(maxlen=DEPTH)
    for observation in chain(observations, [None] * (DEPTH // 2)):
        if not window and observation:
            window.extend([observation] * (DEPTH // 2))
        if window:
            window.append(observation or window[-1])
        if len(window) == DEPTH:
            yield list(window)


def windows_of(objects: np.ndarray) -> np.ndarray:
    """(N, 3) left, top and side. Small objects share one side, so that their cubes keep their size."""
    longest = np.maximum(objects["x1"] - objects["x0"], objects["y1"] - objects["y0"])
    side = np.maximum(LEAST_WINDOW_PX, longest)
    return np.stack([objects["x"] - side / 2, objects["y"] - side / 2, side], axis=1)


def cut_cubes(neighbours: Sequence[Observation], objects: np.ndarray, config: VisionConfig) -> np.ndarray:
    cubes = np.zeros(len(objects), cube_type(config))
    cubes["row"] = objects["y"] / len(neighbours[0].mask)
    (_cut_boxes if config.cubes == "box" else _cut_windows)(neighbours, objects, cubes)
    return cubes


def _cut_boxes(neighbours: Sequence[Observation], objects: np.ndarray, cubes: np.ndarray) -> None:
    size = cubes["flow"].shape[-2:]
    for cube, (x0, y0, x1, y1) in zip(cubes, boxes_of(objects).astype(int), strict=True):
        for step, observation in enumerate(neighbours):
            for plane, pixels in enumerate(observation.planes):
                cube["appearance"][3 * step + plane] = cv2.resize(pixels[y0:y1, x0:x1], size)
            if observation.flow is not None:
                flow = observation.flow[y0 // 2 : (y1 + 1) // 2, x0 // 2 : (x1 + 1) // 2]
                cube["flow"][2 * step : 2 * step + 2] = cv2.resize(flow, size).transpose(2, 0, 1)


def _cut_windows(neighbours: Sequence[Observation], objects: np.ndarray, cubes: np.ndarray) -> None:
    windows = windows_of(objects)
    flow = np.zeros(cubes["flow"].shape, np.float32)
    appearance, mask = cubes["appearance"], cubes["mask"]
    for step, observation in enumerate(neighbours):
        resample(observation.planes[0], windows, 1, appearance[:, step])
        resample(observation.mask, windows, 255, mask[:, step])
        if observation.flow is not None:
            _pool_flow(observation.flow, observation.mask, windows, flow[:, 2 * step : 2 * step + 2])
    for plane in (1, 2):
        resample(neighbours[DEPTH // 2].planes[plane], windows, 1, appearance[:, MIDDLE_YUV[plane]])
    height, width = neighbours[0].mask.shape
    steps = windows[:, 2:] * (np.arange(SIDE) + 0.5) / SIDE
    x, y = windows[:, :1] + steps, windows[:, 1:2] + steps
    mask *= ((y >= 0) & (y < height))[:, None, :, None] & ((x >= 0) & (x < width))[:, None, None, :]
    cubes["flow"] = flow


@njit(cache=True, fastmath=True)
def resample(image: np.ndarray, windows: np.ndarray, gain: int, out: np.ndarray) -> None:
    """Fill `out` (N, size, size) bilinearly from a uint8 image, repeating its border."""
    (height, width), size = image.shape, out.shape[1]
    columns, shares = np.empty(size, np.uint32), np.empty(size, np.int32)
    for index, (left, top, side) in enumerate(windows):
        for column in range(size):
            x = min(max(left + (column + 0.5) * side / size, 0), width - 1.001)
            columns[column], shares[column] = int(x), int(x % 1 * 256)
        for row in range(size):
            y = min(max(top + (row + 0.5) * side / size, 0), height - 1.001)
            upper, lower, down = image[int(y)], image[int(y) + 1], int(y % 1 * 256)
            for column in range(size):
                at, right = columns[column], shares[column]
                above = upper[at] * (256 - right) + upper[at + np.uint32(1)] * right
                below = lower[at] * (256 - right) + lower[at + np.uint32(1)] * right
                out[index, row, column] = ((above * (256 - down) + below * down) * gain + 32768) >> 16


@njit(cache=True)
def _pool_flow(flow: np.ndarray, mask: np.ndarray, windows: np.ndarray, out: np.ndarray) -> None:
    height, width = mask.shape
    points = 2 * FLOW_SIDE
    for index, (left, top, side) in enumerate(windows):
        for row in range(points):
            for column in range(points):
                y, x = int(top + (row + 0.5) * side / points), int(left + (column + 0.5) * side / points)
                if 0 <= y < height and 0 <= x < width and mask[y, x]:
                    for axis in range(2):
                        out[index, axis, row // 2, column // 2] += flow[y // 2, x // 2, axis] / 4
