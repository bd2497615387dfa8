"""Walking figures."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from scenes.shapes import SHADOW_PER_METRE, Colour, Polygon, capsules, pick, shade
from scenes.tracks import Pose
from scenes.view import View

WALKING_SPEED = 1.35
TOPS = [
    (48, 44, 42), (110, 62, 38), (52, 50, 165), (222, 224, 226), (160, 116, 66), (64, 96, 62),
    (120, 120, 124), (70, 160, 200), (62, 44, 108), (130, 160, 184), (196, 170, 140), (78, 74, 70),
]  # fmt: skip
TROUSERS = [(40, 36, 34), (96, 62, 42), (128, 92, 62), (72, 72, 74), (104, 132, 152), (58, 44, 36)]
SKINS = [(160, 186, 226), (128, 160, 206), (88, 120, 168), (58, 78, 112)]
HAIR = [(26, 26, 30), (34, 48, 72), (44, 70, 110), (96, 156, 190), (170, 170, 172)]
COSTUME_STRIPES: tuple[Colour, Colour] = ((170, 255, 250), (80, 0, 90))

Joint = tuple[complex, float]  # (forward + 1j * left, up), in metres for someone 1.75 m tall
Limb = tuple[Joint, Joint, float, Colour]


@dataclass(frozen=True)
class Person:
    stature: float
    build: float
    top: Colour
    trousers: Colour
    skin: Colour
    hair: Colour
    short_sleeves: bool
    in_costume: bool = False

    def polygons(self, view: View, pose: Pose) -> list[Polygon]:
        starts, ends, radii, colours = zip(*self._limbs(pose), strict=True)
        joints = np.array(starts + ends) * self.stature
        points = view.project(pose.position + joints[:, 0] * pose.heading, joints[:, 1].real)
        widths = np.array(radii) * self.stature * self.build * view.scale(pose.position)
        return list(map(Polygon, capsules(points[: len(starts)], points[len(starts) :], widths), colours))

    def shadow(self, pose: Pose) -> np.ndarray:
        head = pose.position + 1.6 * self.stature * SHADOW_PER_METRE
        return capsules(np.array([pose.position]), np.array([head]), np.array([0.19 * self.build]))[0]

    def _limbs(self, pose: Pose) -> list[Limb]:
        """Back to front."""
        effort = min(pose.speed / WALKING_SPEED, 1.7)
        phase = 2 * math.pi * pose.travelled_m / (1.45 * self.stature)
        lean, bob = 0.05 * effort**2, 0.018 * effort * math.cos(2 * phase)
        far_side = 1 if pose.heading.real > 0 else -1
        far_leg, far_arm = self._side(far_side, phase, effort, (lean, 1.4 + bob), light=0.8)
        near_leg, near_arm = self._side(-far_side, phase, effort, (lean, 1.4 + bob), light=1.0)
        torso: list[Limb] = [
            ((0.05j * side, 0.98), (lean + 0.07j * side, 1.36 + bob), 0.115, shade(self.top, light))
            for side, light in ((far_side, 0.88), (-far_side, 1.0))
        ]
        body = far_arm + far_leg + near_leg + torso + near_arm
        if self.in_costume:
            body = [stripe for limb in body for stripe in _striped(limb)]
        face: Limb = ((lean + 0.03, 1.6 + bob), (lean + 0.03, 1.63 + bob), 0.08, self.skin)
        hair: Limb = ((lean - 0.03, 1.65 + bob), (lean, 1.68 + bob), 0.08, self.hair)
        return body + ([hair, face] if pose.heading.imag < -0.5 else [face, hair])

    def _side(
        self, side: int, phase: float, effort: float, neck: Joint, light: float
    ) -> tuple[list[Limb], list[Limb]]:
        swing = side * effort * math.sin(phase)
        lift = max(0.0, side * effort * math.cos(phase))
        hip, knee = (0.08j * side, 0.92), (0.08j * side + 0.18 * swing + 0.14 * lift, 0.5 + 0.04 * lift)
        ankle = (0.08j * side + 0.31 * swing - 0.04 * lift, 0.08 + 0.12 * lift)
        shoulder = (neck[0] + 0.19j * side, neck[1])
        elbow = (0.23j * side - 0.11 * swing, 1.13)
        hand = (0.23j * side - 0.22 * swing + 0.08, 0.84 + 0.07 * effort**2)
        trousers, sleeve = shade(self.trousers, light), shade(self.top, 0.82 * light)
        shoe: Limb = (ankle, (ankle[0] + 0.12, ankle[1] - 0.03), 0.04, (34, 32, 32))
        forearm: Limb = (elbow, hand, 0.035, shade(self.skin, light) if self.short_sleeves else sleeve)
        return (
            [shoe, (knee, ankle, 0.052, trousers), (hip, knee, 0.072, trousers)],
            [forearm, (shoulder, elbow, 0.045, sleeve)],
        )


def random_person(rng: np.random.Generator) -> Person:
    top, trousers, skin, hair = (pick(rng, palette) for palette in (TOPS, TROUSERS, SKINS, HAIR))
    stature, build = rng.triangular(0.84, 1.0, 1.12), rng.uniform(0.88, 1.18)
    return Person(stature, build, top, trousers, skin, hair, short_sleeves=rng.random() < 0.35)


def _striped(limb: Limb) -> list[Limb]:
    start, end, radius, _ = limb
    joints = [(offset, height.real) for offset, height in np.linspace(np.array(start), np.array(end), 5)]
    return [(a, b, radius, COSTUME_STRIPES[index % 2]) for index, (a, b) in enumerate(pairwise(joints))]
