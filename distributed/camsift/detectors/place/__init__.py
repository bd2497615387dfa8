"""Measures speed, size, heading, position and stops against what is usual at each spot."""

from typing import TYPE_CHECKING

from camsift.detectors.detector import Detector
from camsift.judging.cues import Cue

if TYPE_CHECKING:
    from camsift.detectors.model import DetectorModel


def _import_model() -> type[DetectorModel]:
    from camsift.detectors.place.model import PlaceModel

    return PlaceModel


# Where fast things are common they are still what the operator wants, so the levels of speed stay put.
CUES = {
    "speed": Cue(
        "{measure:.1f} times the usual speed here",
        reach_s=0.45,
        least_level=4.0,
        figure="speed_ratio",
        standardised=True,
        follows_tail=False,
        falloff=1,
    ),
    "pace": Cue(
        "keeps up {measure:.1f} times the usual speed here",
        reach_s=1.5,
        least_level=2.4,
        figure="speed_ratio",
        standardised=True,
        follows_tail=False,
        falloff=6,
    ),
    "size": Cue(
        "{measure:.1f} times the size of the larger objects here",
        reach_s=1.0,
        least_level=1.05,
        figure="size_ratio",
        falloff=2,
    ),
    "direction": Cue("against the usual direction", reach_s=0.7, least_level=2.3),
    "position": Cue("where objects of its size are hardly ever seen", reach_s=0.7, least_level=2.7),
    "stay": Cue(
        "stopped for {measure:.0f} s where nothing stops for so long",
        reach_s=0.7,
        least_level=1.0,
        figure="stay_s",
        falloff=1.5,
    ),
}
DETECTOR = Detector("place", CUES, _import_model)
