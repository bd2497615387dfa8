"""Small moving pictures with known answers, for the code that takes arrays."""

import cv2
import numpy as np

from camsift.judging.movers import Movers
from camsift.vision.config import VisionConfig
from camsift.vision.linking import UsualSize, link
from camsift.vision.localization import OBJECT
from camsift.vision.observer import Picture, observe
from camsift.vision.views import from_bgr

WIDTH, HEIGHT, FPS = 256, 144, 10


def ground(seed=0):
    random = np.random.default_rng(seed)
    coarse = cv2.resize(random.integers(70, 190, (9, 16, 3), np.uint8), (WIDTH, HEIGHT), interpolation=0)
    return cv2.GaussianBlur(cv2.add(coarse, random.integers(0, 14, coarse.shape, np.uint8)), (3, 3), 0)


def striped(colour=(0, 0, 0), width=12, height=24):
    """A figure's look: a dark top, and a white stripe down it."""
    look = np.full((height, width, 3), colour, np.uint8)
    look[: 3 * height // 8], look[:, width // 3 : width // 3 + 3] = 30, 250
    return look


def with_figures(seconds, *figures, seed=0, looks=None, fps=FPS):
    """BGR frames. Each figure maps a time to the top left corner of its look, by default a 12x24 box."""
    scene, random = ground(seed), np.random.default_rng(seed)
    for index in range(round(seconds * fps)):
        frame = cv2.add(scene, random.integers(0, 4, scene.shape, np.uint8))
        for figure in figures:
            (x, y), look = figure(index / fps), (looks or {}).get(figure, striped())
            if 0 <= x <= WIDTH - look.shape[1]:
                frame[round(y) : round(y) + len(look), round(x) : round(x) + look.shape[1]] = look
        yield frame


def with_moths(frames, seed=0):
    """White, blurred streaks that dart about for a second or two, one at a time."""
    random, left_s = np.random.default_rng(seed), 0
    for frame in frames:
        if left_s <= 0:
            at, heading = complex(*random.uniform(0, (WIDTH, HEIGHT))), random.uniform(0, 2 * np.pi)
            speed, radius, left_s = random.uniform((80, 3, 0.5), (300, 9, 3))
        glow, left_s = np.zeros(frame.shape[:2], np.float32), left_s - 1 / FPS
        for moment in range(10):
            heading += random.normal(0, 0.3)
            at += speed * np.exp(1j * heading) / FPS / 10
            if moment < 3:
                cv2.circle(glow, (round(at.real), round(at.imag)), round(radius), 1.0, -1)
        glow = cv2.GaussianBlur(glow, (0, 0), radius / 2)[..., None]
        yield (frame * (1 - glow) + 255 * glow).astype(np.uint8)


def pictures_of(frames, fps=FPS):
    return [
        Picture(index, index / fps, np.ascontiguousarray(from_bgr(frame)))
        for index, frame in enumerate(frames)
    ]


def observed(frames, fps=FPS, **config):
    return list(observe(pictures_of(frames, fps), VisionConfig(**config), seed=0))


def parts_of(frames, fps=FPS):
    """`OBJECT` rows, and each one's time."""
    found = observed(frames, fps)
    time_s = np.repeat([now.source.time_s for now in found], [len(now.objects) for now in found])
    return np.concatenate([now.objects for now in found]), time_s


def tracks_of(frames, fps=FPS, usual=None):
    """The `BOX` rows of each track. The usual size is by default that of these very frames."""
    parts, time_s = parts_of(frames, fps)
    size = WIDTH, HEIGHT
    boxes = link(parts, time_s, usual or UsualSize.fit(parts, time_s, size), size).boxes
    return [boxes[boxes["track"] == track] for track in np.unique(boxes["track"])]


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
