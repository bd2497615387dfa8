"""Paints the part of a scene that never moves."""

from collections.abc import Callable

import cv2
import numpy as np

from scenes.shapes import (
    SHADOW_PER_METRE,
    Colour,
    Polygon,
    capsules,
    cast_shadows,
    fill,
    pick,
    shade,
)
from scenes.view import HEIGHT, WIDTH, Points, View

STONES = [(168, 178, 186), (170, 172, 174), (156, 174, 186)]
LEAVES = [(48, 104, 62), (44, 112, 84), (54, 96, 52)]


def layout_rng(layout: int) -> np.random.Generator:
    """Takes negative layouts too, and shares no stream with a traffic seed of the same value."""
    return np.random.default_rng([layout % 2**64, 1000])


class Ground:
    """Starts as a lawn. Areas are given as each of `points`' distance outside them, negative within."""

    def __init__(self, view: View, rng: np.random.Generator) -> None:
        self._view, self._rng = view, rng
        across, down = np.meshgrid(*(np.linspace(0, 1, 2 * n, dtype=np.float32) for n in (WIDTH, HEIGHT)))
        self.points = view.ground_at(across, down)
        self._pixels_per_metre = 1.5 * view.scale(self.points)
        self._noise = rng.standard_normal((256, 256), np.float32)
        self._grain = 1 + 0.022 * self._mottle(3.0) + 0.012 * self._mottle(0.6) + 0.025 * self._mottle(0.05)
        tufts = self._grain + 0.05 * self._mottle(0.09) + 0.025 * self._mottle(0.35)
        dryness = 5 * self._mottle(2.2)
        self._image = cv2.merge([70 * tufts, 128 * tufts + 0.4 * dryness, 96 * tufts + dryness])

    def paint(self, outside_m: np.ndarray, colour: Colour, texture: np.ndarray | float = 1.0) -> None:
        cover = np.clip(0.5 - outside_m * self._pixels_per_metre, 0, 1).astype(np.float32)
        surface = cv2.merge([(self._grain * texture * channel).astype(np.float32) for channel in colour])
        self._image = cv2.blendLinear(surface, self._image, cover, 1 - cover)

    def pave(self, outside_m: np.ndarray, direction: complex, slab_m: float) -> None:
        """Slabs of slightly different tones inside an edging."""
        grid = self.points * complex(direction).conjugate() / slab_m
        tones = 1 + 0.025 * self._noise[np.floor(grid.real).astype(int), np.floor(grid.imag).astype(int)]
        off_centre = np.maximum(*(np.abs(axis - np.floor(axis) - 0.5) for axis in (grid.real, grid.imag)))
        stone = pick(self._rng, STONES)
        self.paint(outside_m - 0.14, shade(stone, 0.78))
        self.paint(outside_m, stone, tones - 2.5 * np.maximum(off_centre - 0.45, 0))

    def planted(self, clearance_m: Callable[[Points], np.ndarray], attempts: int) -> np.ndarray:
        """The finished image, with trees and shrubs wherever they would hide nobody."""
        image = cv2.convertScaleAbs(self._image)
        spots = self._view.ground_at(*self._rng.uniform(-0.03, 1.08, (2, attempts)))
        for spot in sorted(spots, key=lambda spot: -spot.imag):
            radius = self._rng.uniform(0.4, 1.5)
            trunk = 1.3 * radius if radius > 1 else 0.0
            hidden = spot + 1j * np.linspace(-1, 2 * (trunk + radius), 6)
            if clearance_m(hidden).min() > radius + 0.3:
                self._plant(image, spot, radius, trunk)
        return image

    def _plant(self, image: np.ndarray, spot: complex, radius: float, trunk: float) -> None:
        view, rng, height = self._view, self._rng, trunk + 0.7 * radius
        scale, leaf = view.scale(spot), pick(rng, LEAVES)
        cast_shadows(
            image, [view.project(spot + height * SHADOW_PER_METRE + radius * np.exp(1j * np.arange(25)))]
        )
        foot, crown = view.project(np.array([[spot], [spot]]), np.array([[0], [height]]))
        stem = Polygon(capsules(foot, crown, np.array([0.07 * radius * scale]))[0], (44, 60, 78))
        offsets = np.sqrt(rng.random(320)) * np.exp(2j * np.pi * rng.random(320))
        lights = 0.95 - 0.22 * offsets.real - 0.3 * offsets.imag + rng.normal(0, 0.11, 320)
        centres = crown + radius * scale * (0.9 * offsets.real + 0.8j * offsets.imag)
        clumps = capsules(centres, centres, radius * scale * np.linspace(0.2, 0.04, 320))
        fill(image, [stem, *map(Polygon, clumps, (shade(leaf, light) for light in lights))])

    def _mottle(self, size_m: float) -> np.ndarray:
        at = self.points * (complex(np.exp(2j * np.pi * self._rng.random())) / size_m)
        return cv2.remap(self._noise, at.real, at.imag, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
