"""Flat polygons in picture coordinates, and how they are put on an image."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from scenes.view import HEIGHT, WIDTH

Colour = tuple[float, ...]  # blue, green, red
SUBPIXEL_BITS = 4
SHADOW_PER_METRE = 0.42 + 0.2j
HALF_CIRCLE = np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, 6))


class Polygon(NamedTuple):
    corners: np.ndarray  # convex
    colour: Colour


def shade(colour: Colour, light: float) -> Colour:
    return tuple(channel * light for channel in colour)


def pick(rng: np.random.Generator, palette: Sequence[Colour]) -> Colour:
    return shade(palette[int(rng.integers(len(palette)))], rng.uniform(0.9, 1.1))


def capsules(starts: np.ndarray, ends: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """The outline of each round-ended stroke, a row each."""
    caps = (radii * np.exp(1j * np.angle(ends - starts)))[:, None] * HALF_CIRCLE
    return np.concatenate([ends[:, None] + caps, starts[:, None] - caps], axis=1)


def fill(image: np.ndarray, polygons: Sequence[Polygon]) -> None:
    corners = _pixels(image, np.concatenate([polygon.corners for polygon in polygons]))
    first = 0
    for polygon in polygons:
        last = first + len(polygon.corners)
        cv2.fillConvexPoly(image, corners[first:last], polygon.colour, cv2.LINE_AA, SUBPIXEL_BITS)
        first = last


def cast_shadows(image: np.ndarray, outlines: Iterable[np.ndarray]) -> None:
    """Darken the convex hull of each outline, with a soft edge."""
    softness = 2 * round(1.5 * image.shape[1] / WIDTH) + 1
    for outline in outlines:
        hull: np.ndarray = cv2.convexHull(_pixels(image, outline))
        x, y, width, height = cv2.boundingRect(hull >> SUBPIXEL_BITS)
        left, top = max(x - softness, 0), max(y - softness, 0)
        patch = image[top : max(y + height + softness, 0), left : max(x + width + softness, 0)]
        if patch.size:
            light = np.full(patch.shape[:2], 255, np.uint8)
            origin = np.array([left, top], np.int32) << SUBPIXEL_BITS
            cv2.fillConvexPoly(light, hull - origin, (178,), cv2.LINE_AA, SUBPIXEL_BITS)
            soft = cv2.cvtColor(cv2.blur(light, (softness, softness)), cv2.COLOR_GRAY2BGR)
            patch[:] = cv2.multiply(patch, soft, scale=1 / 255)


def _pixels(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    zoom = np.array([image.shape[1] / WIDTH, image.shape[0] / HEIGHT]) * (1 << SUBPIXEL_BITS)
    return np.rint(points.view(float).reshape(-1, 2) * zoom).astype(np.int32)
