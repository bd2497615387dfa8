"""Measures speed, size, heading, position and stops against what is usual at each spot."""

from typing import TYPE_CHECKING

from camsift.detectors.detector import Detector
from camsift.judging.cues import Cue

if TYPE_CHECKING:
    from camsift.detectors.model import DetectorModel


def _import_model() -> type[DetectorModel]:
    from camsift.detectors.place.model import PlaceModel

    return PlaceModel


CUES = {
    "speed": Cue(
        "{measure:.1f} times the usual speed here",
        least_level=4.0,
        reach_s=0.45,
        figure="speed_ratio",
        standardised=True,
        follows_tail=False,
        witnesses={"motion": 0.55},
        ranks_ordinary=True,
    ),
    "pace": Cue(
        "keeps up {measure:.1f} times the usual speed here",
        least_level=1.7,
        reach_s=1.5,
        witnesses={"speed": 0.5},
        figure="speed_ratio",
        standardised=True,
        follows_tail=False,
    ),
    "rush": Cue(
        "many hurry at once",
        least_level=2.2,
        reach_s=0.5,
        standardised=True,
        follows_tail=False,
        is_local=False,
    ),
    "size": Cue(
        "{measure:.1f} times the size of the larger objects here", least_level=1.05, figure="size_ratio"
    ),
    "direction": Cue("against the usual direction", least_level=2.3, reach_s=0.7),
    "position": Cue("where objects of its size are hardly ever seen", least_level=2.7, reach_s=0.7),
    # Only a camera in which almost nothing moves has this cue. It has no other.
    "activity": Cue("movement where almost nothing moves", least_level=1.5),
}
DETECTOR = Detector("place", CUES, _import_model)
