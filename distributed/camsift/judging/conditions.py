"""What the camera as a whole is showing: which of its lights, and whether the view is its usual one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import binary_opening
from scipy.spatial.distance import cdist

from camsift.vision.views import GLANCE, UNKNOWN, light_of, structure

NEW_LIGHT = "new_light"
LIGHT_CHANGE = "light_change"

MOST_LIGHTS = 4
SAME_LIGHT = 0.7
SAME_EXPOSURE = 0.35
LEAST_MATCH = 0.3
LEAST_CONTRAST = 0.15
LEAST_SHARPNESS = 0.55
BLUR_CONTRAST = 0.45
LEAST_FLICKER = 0.02
FAULT_GLANCES = 4
FROZEN_GLANCES = 9


@dataclass(frozen=True)
class Views:
    references: np.ndarray
    """A typical `GLANCE` for each light (day, night) in the sample, the most common first."""

    @classmethod
    def fit(cls, glances: np.ndarray) -> Views:
        glances = glances[:: len(glances) // 1500 + 1]
        near = cdist(light_of(glances), light_of(glances)) < SAME_LIGHT
        left = glances["contrast"] > LEAST_CONTRAST * np.percentile(glances["contrast"], 90) - 1e-6
        references: list[np.ndarray] = []
        while left.any() and len(references) < MOST_LIGHTS:
            members = near[(left * near[:, left].sum(1)).argmax()] & left
            if references and members.sum() < max(15, 0.03 * len(glances)):
                break
            left &= ~members
            reference = _typical(glances[members])
            # In another light the same view may look quite different, but then it is no brief fault.
            if not references or members.mean() > 0.2 or _match(reference, references[0]) > LEAST_MATCH:
                references.append(reference)
        return cls(np.stack(references))

    @cached_property
    def _structures(self) -> np.ndarray:
        return np.stack([structure(thumbnail) for thumbnail in self.references["thumbnail"]])

    def judge(self, glance: np.ndarray) -> tuple[int, str]:
        """The nearest known light, and what is wrong with the view, if anything."""
        distances = np.linalg.norm(light_of(self.references) - light_of(glance), axis=1)
        light = int(distances.argmin())
        usual = self.references[light]
        is_black = glance["brightness"] < 8 and glance["contrast"] < 0.05
        if is_black or glance["contrast"] < LEAST_CONTRAST * usual["contrast"] - 0.1:
            return light, "covered"
        matches = (
            usual["contrast"] < 1 or (self._structures @ structure(glance["thumbnail"])).max() > LEAST_MATCH
        )
        if distances[light] > 2 * SAME_LIGHT:
            return light, NEW_LIGHT
        # Dimmer light lowers contrast too, but only in proportion.
        dimming = min(1, (glance["brightness"] + 8) / (usual["brightness"] + 8))
        contrast = (glance["contrast"] + 0.1) / (dimming * usual["contrast"] + 0.1)
        if contrast < (0.7 if glance["sharpness"] < LEAST_SHARPNESS * usual["sharpness"] else BLUR_CONTRAST):
            return light, "blurred"
        return light, "" if matches else "moved"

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
