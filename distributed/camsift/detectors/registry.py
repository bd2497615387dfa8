"""The list of detectors. Each is a folder here whose `__init__.py` defines `DETECTOR`."""

from importlib import import_module

from camsift.detectors.detector import Detector

# They are trained in this order, and each may use the models of those before it.
NAMES = [
    "place",
    "lbr_spr",
    "bayes_cnn",
]

DETECTORS: list[Detector] = [import_module(f"camsift.detectors.{name}").DETECTOR for name in NAMES]
CUES = {name: cue for detector in DETECTORS for name, cue in detector.cues.items()}
