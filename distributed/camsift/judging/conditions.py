"""Tells which of a camera's known views a picture shows, and whether the camera has a fault."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import binary_opening
from scipy.spatial.distance import cdist

from camsift.judging.constants import (
    BLUR_CONTRAST,
    FAULT_GLANCES,
    FROZEN_GLANCES,
    LEAST_CONTRAST,
    LEAST_FLICKER,
    LEAST_MATCH,
    LEAST_SHARPNESS,
    LEAST_VIEW_GLANCES,
    LEAST_VIEW_SHARE,
    MOST_VIEWS,
    SAME_EXPOSURE,
    SAME_LIGHT,
)
from camsift.vision.views import GLANCE, UNKNOWN, light_of, structure

NEW_LIGHT = "new_light"
LIGHT_CHANGE = "light_change"
OBSCURED = ("covered", "blurred")


@dataclass(frozen=True)
class Views:
    references: np.ndarray
    """A typical `GLANCE` for each aim and light (day, night) in the sample, the most common first."""
    names: tuple[str, ...] = ()
    """`AIM.LIGHT` for each. Lights that differ only a little share a name."""

    @classmethod
    def fit(cls, glances: np.ndarray) -> Views:
        glances = glances[:: len(glances) // 1500 + 1]
        near = cdist(light_of(glances), light_of(glances)) < SAME_LIGHT
        left = glances["contrast"] > LEAST_CONTRAST * np.percentile(glances["contrast"], 90) - 1e-6
        references: list[np.ndarray] = []
        while left.any() and len(references) < MOST_VIEWS:
            in_light = near[(left * near[:, left].sum(1)).argmax()] & left
            reference = _typical(glances[in_light])
            members = in_light.copy()
            members[in_light] = [_match(reference, glance) > LEAST_MATCH for glance in glances[in_light]]
            is_common = members.sum() >= max(LEAST_VIEW_GLANCES, LEAST_VIEW_SHARE * len(glances))
            left &= ~(members if is_common else in_light)
            if not references or (
                is_common and cls(np.stack(references)).judge(reference)[1] not in OBSCURED
            ):
                references.append(reference)
        return cls(np.stack(references), tuple(cls(np.stack(references)).named_like(None)))

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray], names: Sequence[str] | None = None) -> Views:
        references = np.zeros(len(arrays["views/change"]), GLANCE)
        for name in GLANCE.names or ():
            references[name] = arrays[f"views/{name}"]
        return cls(references, tuple(names or cls(references).named_like(None)))

    def arrays(self) -> dict[str, np.ndarray]:
        return {f"views/{name}": self.references[name] for name in GLANCE.names or ()}

    def named_like(self, known: Views | None) -> list[str]:
        """A name for each view: that of a `known` or earlier one that it is like, or else a new one."""
        references, names = (list(known.references), list(known.names)) if known else ([], [])
        for reference in self.references:
            new = f"{zlib.crc32(reference['thumbnail'].tobytes()):08x}"
            nearest, fault = Views(np.stack(references)).judge(reference) if references else (0, "moved")
            aim = new if fault == "moved" else names[nearest].partition(".")[0]
            names.append(f"{aim}.{new}" if fault in ("moved", NEW_LIGHT) else names[nearest])
            references.append(reference)
        return names[-len(self.references) :]

    @property
    def aims(self) -> np.ndarray:
        return np.array([name.partition(".")[0] for name in self.names])

    @cached_property
    def _structures(self) -> np.ndarray:
        return np.stack([structure(thumbnail) for thumbnail in self.references["thumbnail"]])

    def judge(self, glance: np.ndarray) -> tuple[int, str]:
        """The nearest known view, and what is wrong with the view, if anything."""
        distances = np.linalg.norm(light_of(self.references) - light_of(glance), axis=1)
        matches = self._structures @ structure(glance["thumbnail"])
        light = int((distances - 2 * matches * (matches > LEAST_MATCH)).argmin())
        usual = self.references[light]
        is_black = glance["brightness"] < 8 and glance["contrast"] < 0.05
        if is_black or glance["contrast"] < LEAST_CONTRAST * usual["contrast"] - 0.1:
            return light, "covered"
        if distances[light] > 2 * SAME_LIGHT:
            return light, NEW_LIGHT
        # Dimmer light lowers contrast too, but only in proportion.
        dimming = min(1, (glance["brightness"] + 8) / (usual["brightness"] + 8))
        contrast = (glance["contrast"] + 0.1) / (dimming * usual["contrast"] + 0.1)
        if contrast < (0.7 if glance["sharpness"] < LEAST_SHARPNESS * usual["sharpness"] else BLUR_CONTRAST):
            return light, "blurred"
        return light, "" if usual["contrast"] < 1 or matches.max() > LEAST_MATCH else "moved"

    def is_as_bright(self, glances: np.ndarray, lights: np.ndarray) -> np.ndarray:
        return np.abs(light_of(glances)[:, 0] - light_of(self.references)[lights, 0]) < SAME_EXPOSURE

    def conditions(
        self, light: np.ndarray, faults: np.ndarray, unchanged: np.ndarray, moving: np.ndarray
    ) -> np.ndarray:
        """The faults that last, from a timeline's glances. `moving` says whether objects were under way."""
        lasting = binary_opening(faults != "", np.ones(FAULT_GLANCES))
        result = np.where(lasting, faults, "").astype(object)
        # A quiet scene can encode to identical pictures. A frozen one never did, or stopped mid-stride.
        stuck = binary_opening(unchanged, np.ones(FROZEN_GLANCES)) & (result == "")
        edges = np.flatnonzero(np.diff(stuck, prepend=False, append=False)).reshape(-1, 2)
        for first, last in edges:
            if self.references["flicker"][light[first]] > 4 * LEAST_FLICKER or moving[max(first - 1, 0)]:
                result[first:last] = "frozen"
        return result


def is_unchanged(glances: np.ndarray) -> np.ndarray:
    """Encoding one picture again and again leaves a trace of change, at keyframes most of all."""
    return (glances["flicker"] < LEAST_FLICKER) & (glances["change"] < 3)


def _match(a: np.ndarray, b: np.ndarray) -> float:
    return float(structure(a["thumbnail"]) @ structure(b["thumbnail"]))


def _typical(glances: np.ndarray) -> np.ndarray:
    """The median of the glances that show the view which most of them show."""
    few = glances[:: len(glances) // 150 + 1]
    structures = np.stack([structure(thumbnail) for thumbnail in few["thumbnail"]])
    alike = (structures @ structures.T > LEAST_MATCH) | np.eye(len(few), dtype=bool)
    members = few[alike[alike.sum(1).argmax()]]
    typical = np.zeros((), GLANCE)
    for name in GLANCE.names or ():
        typical[name] = np.median(members[name], axis=0)
    lively = members["flicker"][~is_unchanged(members) & (members["flicker"] < UNKNOWN)]
    # A freeze in the sample must not pass for the camera's habit, unless it is most of the sample.
    typical["flicker"] = np.percentile(lively, 5) if len(lively) > 0.7 * len(members) else 0
    return typical
