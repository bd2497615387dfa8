"""Turns a stream of pictures into foreground, flow and tracked objects, in bounded memory."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from camsift.vision.background import clean
from camsift.vision.config import VisionConfig
from camsift.vision.flow import refine_shifts
from camsift.vision.foreground import ViBe
from camsift.vision.foreground_flow import ForegroundFlow
from camsift.vision.localization import OBJECT, boxes_of, describe_cells, localize, outline_gain
from camsift.vision.steadying import Steadier, exposure_gain, is_upheaval
from camsift.vision.stillness import StillParts
from camsift.vision.tracking import Tracker

GREATEST_GAIN = 1.25
SUDDEN_GAIN = 0.12
GREATEST_FOREGROUND_SHARE = 0.5
SUDDEN_FOREGROUND_SHARE = 0.005
SUDDEN_S = 0.6
NO_OBJECTS = np.zeros(0, OBJECT)


@dataclass(frozen=True)
class Picture[Tag]:
    tag: Tag
    """Whatever the caller needs to know this picture again."""
    time_s: float
    planes: np.ndarray
    """uint8 (3, H, W) YUV at the analysis size."""


@dataclass(frozen=True)
class Observation[Tag]:
    source: Picture[Tag]
    planes: np.ndarray
    """The picture, steadied."""
    background: np.ndarray
    mask: np.ndarray
    flow: np.ndarray | None
    """(H/2, W/2, 2) in pixels a second; None when there is no foreground."""
    objects: np.ndarray
    upset: bool = False
    """The whole scene changed here."""


def observe[Tag](
    pictures: Iterable[Picture[Tag]], config: VisionConfig, seed: int
) -> Iterator[Observation[Tag]]:
    """One observation for each picture of an unbroken timeline."""
    stream = iter(pictures)
    ahead: deque[Picture[Tag]] = deque()
    scene: _Scene | None = None
    tracker = Tracker()
    while picture := (ahead.popleft() if ahead else next(stream, None)):
        observation = scene.observe(picture) if scene else None
        if observation is None:
            # Looking ahead gives a clean background from the first picture on, with no warm-up.
            while not ahead or ahead[-1].time_s < picture.time_s + config.background_s:
                if (following := next(stream, None)) is None:
                    break
                ahead.append(following)
            restarted = scene is not None
            scene = _Scene(_while_alike(picture, ahead, config.threshold), tracker, config, seed)
            observation = scene.observe(picture) or Observation(
                picture, picture.planes, picture.planes, np.zeros_like(picture.planes[0]), None, NO_OBJECTS
            )
            observation = replace(observation, upset=restarted)
        yield observation


def _while_alike(first: Picture, ahead: Iterable[Picture], threshold: int) -> list[Picture]:
    alike = [first]
    for picture in ahead:
        if picture.planes is alike[-1].planes:
            alike.append(picture)
            continue
        gain = exposure_gain(picture.planes[0], first.planes[0])
        changed = np.abs(picture.planes[0, ::8, ::8] / gain - first.planes[0, ::8, ::8]) > threshold
        if not 1 / GREATEST_GAIN < gain < GREATEST_GAIN or changed.mean() > GREATEST_FOREGROUND_SHARE:
            break
        if _is_sudden_change(picture, alike[-1]):
            break
        alike.append(picture)
    return alike


def _is_sudden_change(picture: Picture, before: Picture) -> bool:
    """Pictures that lie far apart in time differ all over wherever traffic is dense."""
    return 0 < picture.time_s - before.time_s < SUDDEN_S and is_upheaval(picture.planes, before.planes)


def zone_of(shape: tuple[int, ...], config: VisionConfig) -> np.ndarray:
    zone = np.full(shape, not config.only, np.uint8)
    for polygons, value in ((config.only, 1), (config.ignore, 0)):
        for polygon in polygons:
            cv2.fillPoly(zone, [np.rint(np.array(polygon) * shape[::-1]).astype(np.int32)], value)
    return zone


class _Scene:
    """The state that holds for as long as the view and its lighting stay the same."""

    def __init__(self, pictures: list[Picture], tracker: Tracker, config: VisionConfig, seed: int) -> None:
        self._vibe = ViBe([picture.planes for picture in pictures], config.threshold, seed)
        self._flow = ForegroundFlow()
        self._tracker = tracker
        self._still = StillParts(config.background_s)
        self._config = config
        # The first picture has none before it, so its motion is measured against the second.
        second, background = pictures[:2][-1], self._vibe.background[0]
        self._mask = np.zeros_like(background)
        self._before, self._area, self._updated_s = second, 0, second.time_s
        self._empty: Observation | None = None
        """The latest observation if it had no foreground, which holds for repeats of its picture too."""
        self._steady = Steadier(second.planes[0], background)
        self._luma = self._steady(
            second.planes, background, exposure_gain(second.planes[0], background), self._mask
        )[0]
        self._gain: float | None = None
        self._zone = zone_of(background.shape, config)
        tracker.forget()

    def observe[Tag](self, picture: Picture[Tag]) -> Observation[Tag] | None:
        """None when the background no longer describes the scene."""
        if self._empty and picture.planes is self._before.planes:
            self._before = picture
            return replace(self._empty, source=picture, upset=False)
        background = self._vibe.background
        gain = exposure_gain(picture.planes[0], background[0])
        if abs(np.log(gain)) > 1.2 * np.log(GREATEST_GAIN):
            return None
        planes = self._steady(picture.planes, background[0], gain, self._mask)
        mask = clean(self._vibe.segment(planes))
        area = cv2.countNonZero(mask)
        has_leapt = area - self._area > SUDDEN_FOREGROUND_SHARE * mask.size
        if area > GREATEST_FOREGROUND_SHARE * mask.size or (
            has_leapt and _is_sudden_change(picture, self._before)
        ):
            return None
        upset = abs(np.log(gain / (self._gain or gain))) > SUDDEN_GAIN
        protected, mask = mask, mask & self._zone
        elapsed_s = picture.time_s - self._before.time_s
        luma, flow, objects = planes[0], None, NO_OBJECTS
        if area >= self._config.least_area_px and elapsed_s:
            flow, objects = self._find_objects(planes, luma, mask, elapsed_s)
        else:
            self._tracker.forget()
        self._vibe.update(planes, protected, abs(picture.time_s - self._updated_s))
        self._updated_s = picture.time_s
        self._luma, self._mask, self._area = luma, protected, area
        self._before, self._gain = picture, gain
        observation = Observation(picture, planes, background.copy(), mask, flow, objects, bool(upset))
        self._empty = observation if flow is None else None
        return observation

    def _find_objects(
        self, planes: np.ndarray, luma: np.ndarray, mask: np.ndarray, elapsed_s: float
    ) -> tuple[np.ndarray, np.ndarray]:
        flow = self._flow(self._luma, luma, mask)
        objects, owners = localize(mask, flow, self._config.least_area_px)
        boxes = boxes_of(objects).astype(np.int32)
        shifts = np.stack([objects["vx"], objects["vy"]], axis=1)
        objects["unexplained"] = refine_shifts(self._luma, planes[0], owners, boxes, shifts)
        objects["vx"], objects["vy"] = shifts.T / elapsed_s
        objects["cells"] = describe_cells(planes, owners, boxes)
        self._tracker.follow(objects, owners, abs(elapsed_s))

        gains = outline_gain(planes[0], self._vibe.background[0], mask, owners, boxes)
        unreal, absorbed, held = self._still.judge(objects, gains, abs(elapsed_s))
        for box in boxes[absorbed]:
            self._vibe.absorb(planes, box)
        for box in boxes[held]:
            self._vibe.hold(box)
        flow /= elapsed_s
        return flow, objects[~unreal]
