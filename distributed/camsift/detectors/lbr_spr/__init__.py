"""LBR-SPR: measures how badly autoencoders, trained with self-paced refinement, rebuild an object."""

from typing import TYPE_CHECKING

from camsift.detectors.detector import Detector
from camsift.detectors.lbr_spr.config import LbrSprConfig
from camsift.judging.cues import Cue

if TYPE_CHECKING:
    from camsift.detectors.model import DetectorModel


def _import_model() -> type[DetectorModel]:
    from camsift.detectors.lbr_spr.model import LbrSprModel

    return LbrSprModel


# A look belongs to the object and not to a moment, so it is averaged over most of a visit.
CUES = {
    "appearance": Cue(
        "a shape unlike the usual ones", least_level=5.0, reach_s=8.0, standardised=True, is_local=False
    ),
    "motion": Cue(
        "moves unlike things of its look",
        least_level=4.0,
        reach_s=0.45,
        standardised=True,
        follows_tail=False,
        speaks_alone=False,
    ),
    "texture": Cue(
        "colours or a pattern unlike the usual ones",
        least_level=5.5,
        reach_s=8.0,
        standardised=True,
        is_local=False,
    ),
}
DETECTOR = Detector(
    "lbr_spr", CUES, _import_model, LbrSprConfig, scoring_settings=("appearance_weight", "motion_weight")
)
