"""Makes anomalies from the normal, by moving an object to somewhere else on the motion map."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from camsift.deadline import check_time
from camsift.synthesis.compositing import Cutout, Placement, without
from camsift.synthesis.config import SynthesisConfig
from camsift.synthesis.ground import Ground
from camsift.synthesis.snapshot import Snapshot

CACHED_SNAPSHOTS = 25
TRIES = 12
GREATEST_OVERLAP = 0.1


@dataclass(frozen=True)
class Synthesis:
    kind: str
    """`anomaly`, or `control` for a paste on the object's own path: normal, but with the same seams."""
    planes: np.ndarray
    pasted: np.ndarray
    """The moved object's mask."""
    others: np.ndarray
    """The mask of the objects that stayed."""
    speed: float
    """The moved object's, in pixels a second at its new place."""


@dataclass
class Synthesizer:
    ground: Ground
    config: SynthesisConfig
    paths: np.ndarray
    """The ordinary `OBJECT` rows that control pastes may land on."""

    def __post_init__(self) -> None:
        self._places = np.argwhere(self.ground.motion_map)[:, ::-1]

    def transform(
        self,
        snapshot: Snapshot,
        foreground: np.ndarray,
        objects: np.ndarray,
        earlier: Sequence[Snapshot],
        count: int,
        random: np.random.Generator,
    ) -> Iterator[Synthesis]:
        """Up to `count` anomalies, each with its control. `foreground` is the segmenter's mask."""
        cutouts = _cutouts(snapshot.planes, foreground, objects)
        emptied: dict[int, np.ndarray] = {}
        for choice in random.integers(len(cutouts), size=count) if cutouts and len(self._places) else ():
            check_time()
            cutout, source = cutouts[choice]
            if choice not in emptied:
                emptied[choice] = without(cutout, snapshot, foreground, earlier[-CACHED_SNAPSHOTS:])
            others = foreground.copy()
            others[cutout.region] &= 1 - cutout.mask
            places = {"anomaly": self._places}
            if self.config.control_pastes:
                path = self.paths[self.paths["track"] == source["track"]]
                places["control"] = np.vstack([np.column_stack([path["x"], path["y"]]), cutout.centre])
            for kind, candidates in places.items():
                if placement := self._place(cutout, candidates, others, random):
                    speed = float(np.hypot(source["vx"], source["vy"])) * placement.scale
                    yield Synthesis(kind, *placement.onto(emptied[choice]), others, speed)

    def _place(
        self, cutout: Cutout, candidates: np.ndarray, others: np.ndarray, random: np.random.Generator
    ) -> Placement | None:
        for centre in candidates[random.integers(len(candidates), size=TRIES)]:
            scale = self.ground.scale(cutout.centre[1], centre[1]) if self.config.perspective else 1.0
            placement = Placement.of(cutout, centre, scale, others.shape)
            if (
                placement
                and (others[placement.region] * placement.alpha).sum()
                < GREATEST_OVERLAP * placement.alpha.sum()
            ):
                return placement
        return None


def _cutouts(
    planes: np.ndarray, foreground: np.ndarray, objects: np.ndarray
) -> list[tuple[Cutout, np.ndarray]]:
    """The blobs that are one whole tracked object, each with that object."""
    _, blobs, stats, centres = cv2.connectedComponentsWithStats(foreground)
    height, width = foreground.shape
    found = []
    for item in objects:
        inside = blobs[int(item["y0"]) : int(item["y1"]), int(item["x0"]) : int(item["x1"])]
        if not inside.any():
            continue
        blob = int(np.bincount(inside[inside > 0].astype(int)).argmax())
        left, top, across, down, area = stats[blob]
        is_whole = left > 0 and top > 0 and left + across < width and top + down < height
        if is_whole and 0.6 < area / item["area"] < 1.6:
            found.append((Cutout.of(planes, blobs, blob, stats[blob, :4], centres[blob]), item))
    return found
