"""Harmless disturbances and camera faults, laid over BGR footage of any size.

All take `(frames, fps, seed)` so that they can be swapped and stacked, and leave their input untouched.
"""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from itertools import chain, islice
from math import ceil, inf

import cv2
import numpy as np

Frames = Iterable[np.ndarray]


def clock(frames: Frames, fps: float, seed: int, start: datetime | None = None) -> Iterator[np.ndarray]:
    start = start or datetime(2025, 6, 1) + timedelta(
        seconds=int(np.random.default_rng(seed).integers(10**7))
    )
    for index, frame in enumerate(frames):
        text, size = f"{start + timedelta(seconds=index / fps):%Y-%m-%d %H:%M:%S}", frame.shape[0] / 620
        stamped, weight = frame.copy(), max(1, round(1.5 * size))
        for offset, colour in ((weight, (0, 0, 0)), (0, (255, 255, 255))):
            origin = (round(20 * size) + offset, round(40 * size) + offset)
            cv2.putText(stamped, text, origin, cv2.FONT_HERSHEY_SIMPLEX, size, colour, weight, cv2.LINE_AA)
        yield stamped


def foliage(frames: Frames, fps: float, seed: int) -> Iterator[np.ndarray]:
    """A branch in a top corner, swaying in gusts while its leaves flutter."""
    rng = np.random.default_rng(seed)
    corner, gust, sway = rng.integers(2), _wander(rng, 0.1), _wander(rng, 0.6)
    reach, angle = np.sqrt(rng.random(220)), rng.uniform(0, np.pi / 2, 220)
    phase, flutter_hz = rng.uniform(0, 2 * np.pi, 220), rng.uniform(0.7, 2.2, 220)
    greens = (np.outer(rng.uniform(0.5, 1.4, 220), (44, 104, 62))).tolist()
    leaf = np.array([-1, -0.4 + 0.45j, 0.3 + 0.4j, 1, 0.3 - 0.4j, -0.4 - 0.45j])
    for index, frame in enumerate(frames):
        (height, width), time_s = frame.shape[:2], index / fps
        flutter = (1 + 0.5 * gust(time_s)) * np.sin(2 * np.pi * flutter_hz * time_s + phase)
        centres = 0.34 * reach * np.exp(1j * (angle + reach * (0.06 * sway(time_s) + 0.012 * flutter)))
        leaves = height * (centres[:, None] + 0.02 * leaf * np.exp(1j * (phase + 0.4 * flutter))[:, None])
        outlines = np.stack([width - leaves.real if corner else leaves.real, leaves.imag], axis=-1)
        shaded = frame.copy()
        for outline, green in zip((outlines * 16).astype(np.int32), greens, strict=True):
            cv2.fillConvexPoly(shaded, outline, green, cv2.LINE_AA, 4)
        yield shaded


def rain(frames: Frames, fps: float, seed: int) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(seed)
    wind = _wander(rng, 0.05)
    for index, frame in enumerate(frames):
        height, width = frame.shape[:2]
        streaks, fall = np.zeros_like(frame), np.array([0.2 + 0.1 * wind(index / fps), 1]) * height
        for count, length, glint in ((160, 0.025, 22), (45, 0.06, 42)):
            tops = rng.uniform(-0.05, 1, (count, 2)) * (width, height)
            lines = np.stack([tops, tops + fall * length * rng.uniform(0.6, 1.4, (count, 1))], axis=1)
            thickness = max(1, height // 400)
            cv2.polylines(streaks, list(lines.astype(np.int32)), False, (glint,) * 3, thickness, cv2.LINE_AA)
        yield cv2.addWeighted(frame, 0.86, streaks, 1, 14)


def sensor_noise(frames: Frames, fps: float, seed: int, sigma: float = 6.0) -> Iterator[np.ndarray]:
    rng, grain = np.random.default_rng(seed), np.empty(0, np.int16)
    for frame in frames:
        # A random window on one long run of noise is far cheaper than new noise for each frame.
        if grain.size != 4 * frame.size:
            luma = rng.standard_normal(4 * frame.size // 3, np.float32)
            grain = np.repeat(np.rint(sigma * luma).astype(np.int16), 3)
        first = 3 * rng.integers(frame.size)
        yield cv2.add(frame, grain[first : first + frame.size].reshape(frame.shape), dtype=cv2.CV_8U)


def shake(frames: Frames, fps: float, seed: int) -> Iterator[np.ndarray]:
    """A pole in the wind: about a pixel at 270 lines."""
    rng = np.random.default_rng(seed)
    across, down, roll = (_wander(rng, 1.5) for _ in range(3))
    for index, frame in enumerate(frames):
        time_s = index / fps
        yield _displaced(frame, 0.003 * complex(across(time_s), down(time_s)), 0.05 * roll(time_s))


def clouds(frames: Frames, fps: float, seed: int) -> Iterator[np.ndarray]:
    """Soft shadows that take about 20 s to cross the picture."""
    sky = cv2.GaussianBlur(np.random.default_rng(seed).standard_normal((36, 4096), np.float32), (0, 0), 10)
    sunlight = (255 * (0.82 + 0.18 * np.tanh(2 * sky / sky.std()))).astype(np.uint8)
    for index, frame in enumerate(frames):
        drift = np.array([[1, 0, -3.2 * index / fps], [0, 1, 0]])
        window = cv2.warpAffine(sunlight, drift, (64, 36), borderMode=cv2.BORDER_REFLECT)
        light = cv2.cvtColor(cv2.resize(window, frame.shape[1::-1]), cv2.COLOR_GRAY2BGR)
        yield cv2.multiply(frame, light, scale=1 / 255)


def exposure_step(frames: Frames, fps: float, seed: int, at_s: float = 10.0) -> Iterator[np.ndarray]:
    gain = float(np.random.default_rng(seed).choice([0.62, 1.45]))
    for index, frame in enumerate(frames):
        yield cv2.convertScaleAbs(frame, alpha=np.interp(index / fps, [at_s, at_s + 0.4], [1, gain]).item())


def infrared(frames: Frames, fps: float, seed: int, at_s: float = 10.0) -> Iterator[np.ndarray]:
    """From `at_s` on: grey, with pale plants, a lamp that fades towards the edges, and more noise."""
    x, y = np.meshgrid(np.linspace(-1, 1, 32), np.linspace(-1.2, 0.8, 18))
    lamp = cv2.merge([(255 * np.exp(-0.4 * (x**2 + y**2))).astype(np.uint8)] * 3)
    response = np.array([[-0.55, 1.2, 0.1, 36]] * 3)

    def lit(frame: np.ndarray) -> np.ndarray:
        return cv2.multiply(
            cv2.transform(frame, response), cv2.resize(lamp, frame.shape[1::-1]), scale=1 / 255
        )

    remaining = iter(frames)
    return chain(islice(remaining, ceil(at_s * fps)), sensor_noise(map(lit, remaining), fps, seed, sigma=5))


def moved(frames: Frames, fps: float, seed: int, start_s: float, end_s: float = inf) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(seed)
    shift, degrees = rng.uniform(0.12, 0.2) * np.exp(2j * np.pi * rng.random()), rng.uniform(-6, 6)
    return _during(frames, fps, start_s, end_s, lambda frame: _displaced(frame, shift, degrees))


def covered(
    frames: Frames, fps: float, seed: int, start_s: float, end_s: float = inf
) -> Iterator[np.ndarray]:
    cloth = cv2.merge([np.random.default_rng(seed).integers(12, 40, (3, 4), np.uint8)] * 3)

    def cover(frame: np.ndarray) -> np.ndarray:
        return cv2.addWeighted(frame, 0.02, cv2.resize(cloth, frame.shape[1::-1]), 1, 0)

    return _during(frames, fps, start_s, end_s, cover)


def blurred(
    frames: Frames, fps: float, seed: int, start_s: float, end_s: float = inf
) -> Iterator[np.ndarray]:
    sigma = np.random.default_rng(seed).uniform(0.014, 0.022)
    return _during(
        frames, fps, start_s, end_s, lambda frame: cv2.GaussianBlur(frame, (0, 0), sigma * len(frame))
    )


def frozen(frames: Frames, fps: float, seed: int, start_s: float, end_s: float = inf) -> Iterator[np.ndarray]:
    held: dict[str, np.ndarray] = {}
    return _during(frames, fps, start_s, end_s, lambda frame: held.setdefault("first", frame).copy())


def _during(
    frames: Frames, fps: float, start_s: float, end_s: float, fault: Callable[[np.ndarray], np.ndarray]
) -> Iterator[np.ndarray]:
    return (fault(frame) if start_s <= index / fps < end_s else frame for index, frame in enumerate(frames))


def _displaced(frame: np.ndarray, shift_in_heights: complex, degrees: float) -> np.ndarray:
    height, width = frame.shape[:2]
    motion = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    motion[:, 2] += height * np.array([shift_in_heights.real, shift_in_heights.imag])
    return cv2.warpAffine(frame, motion, (width, height), borderMode=cv2.BORDER_REFLECT)


def _wander(rng: np.random.Generator, typical_hz: float) -> Callable[[float], float]:
    """A smooth signal of time that never repeats, with a standard deviation of 1."""
    rates, phases = 2 * np.pi * typical_hz * rng.uniform(0.4, 1.6, 8), rng.uniform(0, 2 * np.pi, 8)
    return lambda time_s: float(np.sin(rates * time_s + phases).sum() / 2)
