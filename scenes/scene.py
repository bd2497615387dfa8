"""A scene in seconds and metres, and its rendering at any size and rate."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

import cv2
import numpy as np

from scenes.nuisances import sensor_noise
from scenes.shapes import Polygon, cast_shadows, fill
from scenes.tracks import Pose, Track
from scenes.view import HEIGHT, WIDTH, View

LEAST_DRAWING_WIDTH = 640  # smaller frames are drawn large and shrunk, or thin limbs would swell


class Look(Protocol):
    def polygons(self, view: View, pose: Pose) -> list[Polygon]:
        """In picture coordinates, back to front."""

    def shadow(self, pose: Pose) -> np.ndarray:
        """Ground points around the shadow."""


@dataclass(frozen=True, eq=False)
class Actor:
    look: Look
    track: Track


@dataclass(frozen=True)
class Planted:
    """An anomaly over [start_s, end_s). Its culprits may be seen behaving normally before and after."""

    kind: str
    start_s: float
    end_s: float
    culprits: tuple[Actor, ...] = field(default=(), repr=False, compare=False)


@dataclass(frozen=True, eq=False)
class Scene:
    seed: int
    duration_s: float
    view: View
    background: np.ndarray
    actors: list[Actor]
    anomalies: list[Planted]

    def frames(self, width: int, height: int, fps: float) -> Iterator[np.ndarray]:
        """BGR frames; frame `n` shows the time `n / fps`."""
        return sensor_noise(self._clean_frames(width, height, fps), fps, self.seed, sigma=1.5)

    def labels(self, fps: float) -> np.ndarray:
        """Whether each frame is anomalous."""
        times = self._frame_times(fps)
        anomalous = np.zeros(len(times), bool)
        for planted in self.anomalies:
            anomalous |= (planted.start_s <= times) & (times < planted.end_s)
        return anomalous

    def box(self, time_s: float, width: int, height: int) -> tuple[float, float, float, float] | None:
        """The left, top, right and bottom pixel of what is anomalous at this time, if anything is."""
        outlines = [
            polygon.corners
            for planted in self.anomalies
            if planted.start_s <= time_s < planted.end_s
            for actor in planted.culprits
            if actor.track.times[-1] > time_s
            for polygon in actor.look.polygons(self.view, actor.track.pose(time_s))
        ]
        if not outlines:
            return None
        corners = np.concatenate(outlines)
        x, y = np.clip(corners.real / WIDTH, 0, 1) * width, np.clip(corners.imag / HEIGHT, 0, 1) * height
        return float(x.min()), float(y.min()), float(x.max()), float(y.max())

    def _frame_times(self, fps: float) -> np.ndarray:
        return np.arange(round(self.duration_s * fps)) / fps

    def _clean_frames(self, width: int, height: int, fps: float) -> Iterator[np.ndarray]:
        zoom = math.ceil(LEAST_DRAWING_WIDTH / width)
        background = cv2.resize(self.background, (width * zoom, height * zoom), interpolation=cv2.INTER_AREA)
        waiting = deque(sorted(self.actors, key=lambda actor: actor.track.times[0]))
        present: list[Actor] = []
        for time_s in self._frame_times(fps):
            while waiting and waiting[0].track.times[0] <= time_s:
                present.append(waiting.popleft())
            present = [actor for actor in present if actor.track.times[-1] > time_s]
            image = background.copy()
            self._draw(image, present, time_s)
            yield cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)

    def _draw(self, image: np.ndarray, actors: list[Actor], time_s: float) -> None:
        posed = [(actor.look, actor.track.pose(time_s)) for actor in actors]
        cast_shadows(image, (self.view.project(look.shadow(pose)) for look, pose in posed))
        for look, pose in sorted(posed, key=lambda pair: -pair[1].position.imag):
            fill(image, look.polygons(self.view, pose))
