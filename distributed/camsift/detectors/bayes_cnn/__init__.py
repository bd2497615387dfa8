"""A Bayesian CNN, trained on synthesized anomalies, that measures how misplaced an object is."""

from typing import TYPE_CHECKING

from camsift.detectors.bayes_cnn.config import BayesCnnConfig
from camsift.detectors.detector import Detector
from camsift.judging.cues import Cue

if TYPE_CHECKING:
    from camsift.detectors.model import DetectorModel


def _import_model() -> type[DetectorModel]:
    from camsift.detectors.bayes_cnn.model import BayesCnnModel

    return BayesCnnModel


CUES = {
    "misplaced": Cue(
        "an object where such objects are not seen", least_level=3.0, witnesses={"position": 0.55}
    )
}
DETECTOR = Detector(
    "bayes_cnn", CUES, _import_model, BayesCnnConfig, columns=("uncertainty",), learns_from_syntheses=True
)
