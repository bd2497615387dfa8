"""Small moving pictures with known answers, for the code that takes arrays."""

import cv2
import numpy as np

from camsift.judging.movers import Movers
from camsift.vision.config import VisionConfig
from camsift.vision.localization import OBJECT
from camsift.vision.observer import Picture, observe
from camsift.vision.views import from_bgr

WIDTH, HEIGHT, FPS = 256, 144, 10


def ground(seed=0):
    random = np.random.default_rng(seed)
    coarse = cv2.resize(random.integers(70, 190, (9, 16, 3), np.uint8), (WIDTH, HEIGHT), interpolation=0)
    return cv2.GaussianBlur(cv2.add(coarse, random.integers(0, 14, coarse.shape, np.uint8)), (3, 3), 0)


def with_figures(seconds, *figures, seed=0, looks=None):
    """BGR frames. Each figure maps a time to the top left corner of a striped 12x24 box."""
    stripes = np.zeros((24, 12, 3), np.uint8)
    stripes[:9], stripes[:, 4:7] = 30, 250
    scene, random = ground(seed), np.random.default_rng(seed)
    for index in range(round(seconds * FPS)):
        frame = cv2.add(scene, random.integers(0, 4, scene.shape, np.uint8))
        for figure in figures:
            x, y = figure(index / FPS)
            if 0 <= x <= WIDTH - 12:
                frame[round(y) : round(y) + 24, round(x) : round(x) + 12] = (looks or {}).get(figure, stripes)
        yield frame


def pictures_of(frames):
    return [
        Picture(index, index / FPS, np.ascontiguousarray(from_bgr(frame)))
        for index, frame in enumerate(frames)
    ]


def observed(frames, **config):
    return list(observe(pictures_of(frames), VisionConfig(**config), seed=0))


def walkers(*paths):
    """Movers from (start_s, x, y, vx, vy, seconds, area) straight walks."""
    rows, times = [], []
    for track, (start_s, x, y, vx, vy, seconds, area) in enumerate(paths):
        since_s = np.arange(round(seconds * FPS)) / FPS
        own, side = np.zeros(len(since_s), OBJECT), np.sqrt(area)
        own["x"], own["y"], own["vx"], own["vy"] = x + vx * since_s, y + vy * since_s, vx, vy
        own["x0"], own["x1"] = own["x"] - side / 2, own["x"] + side / 2
        own["y0"], own["y1"] = own["y"] - side / 2, own["y"] + side / 2
        own["area"], own["radius"], own["track"] = area, side / 3, track
        own["travel"] = np.hypot(vx, vy) * since_s if vx or vy else 50
        own["dwell_s"] = 0.5 if vx or vy else since_s
        rows.append(own)
        times.append(np.round(start_s + since_s, 1))
    order = np.argsort(np.concatenate(times), kind="stable")
    return Movers(np.concatenate(rows)[order], np.concatenate(times)[order])
