"""A new detector is one folder and one line in a list."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import camsift
from nights import Site
from pictures import FPS, with_figures
from scenes.video import write_video

DECLARATION = """
from camsift.config import Config
from camsift.detectors.detector import Detector
from camsift.judging.cues import Cue


class GlareConfig(Config):
    unit: float = 1.0


def import_model():
    from camsift.detectors.glare.model import GlareModel

    return GlareModel


CUES = {"glare": Cue("{measure:.0f} grey levels too bright", reach_s=1, least_level=1, figure="excess")}
DETECTOR = Detector("glare", CUES, import_model, GlareConfig, columns=("excess",))
"""
MODEL = """
import numpy as np

from camsift.detectors.model import DetectorModel, Trained
from camsift.vision.cubes import cut_cubes


def brightness(cubes):
    return np.average(cubes["appearance"][:, 2], (1, 2), cubes["mask"][:, 2] + 1e-6)[:, None]


class GlareModel(DetectorModel):
    output_count = 1

    def __init__(self, usual, unit):
        self.usual, self.unit = usual, unit

    @classmethod
    def train(cls, data, settings, earlier, session):
        outputs = np.full((len(data.has_cube), 1), np.nan)
        outputs[data.has_cube] = brightness(data.cubes())
        return Trained({"glare/usual": np.nanmedian(outputs, 0)}, outputs=outputs)

    @classmethod
    def restore(cls, description, arrays, settings, earlier):
        return cls(arrays["usual"], settings.unit)

    def cut(self, neighbours, light, vision):
        return (cut_cubes(neighbours, neighbours[2].objects, vision),)

    def infer(self, inputs, seed):
        return brightness(*inputs)

    def measure(self, sightings, light, outputs):
        excess = outputs[:, 0] - self.usual
        return {"glare": (np.maximum(excess, 0) / self.unit) ** 4, "excess": excess}
"""
NIGHT = """
import pathlib, sys
from nights import NO_CLASSIFIER, Site
Site(pathlib.Path(sys.argv[1])).score(NO_CLASSIFIER | {"glare": {"unit": 60}})
"""


def test_a_folder_and_a_line_give_settings_training_columns_and_events(tmp_path):
    detectors = shutil.copytree(Path(camsift.__file__).parent, tmp_path / "source/camsift") / "detectors"
    (detectors / "glare").mkdir()
    (detectors / "glare/__init__.py").write_text(DECLARATION)
    (detectors / "glare/model.py").write_text(MODEL)
    registry = detectors / "registry.py"
    registry.write_text(registry.read_text().replace("NAMES = [\n", 'NAMES = [\n    "glare",\n'))

    site = Site(tmp_path / "site")
    figures = [lambda t, start=start: (30 * (t - start), 20 + start % 4 * 24) for start in range(0, 60, 3)]
    looks = {figure: np.full((24, 12, 3), 250 if figure is figures[10] else 20) for figure in figures}
    write_video(site.archive / "gate/day.mp4", with_figures(60, *figures, looks=looks), FPS)
    paths = os.pathsep.join(map(str, [tmp_path / "source", Path(__file__).parents[1]]))
    subprocess.run(
        [sys.executable, "-c", NIGHT, tmp_path / "site"], env=os.environ | {"PYTHONPATH": paths}, check=True
    )

    top = max(site.rows("events"), key=lambda event: event["score"])
    assert (top["cue"], 30 <= top["peak_s"] <= 38) == ("glare", True)
    # The figure is 230 levels brighter than the others, and its mask takes in some of the ground.
    assert 120 < float(top["reason"].partition(" grey levels too bright")[0]) < 230
    peak = max(site.rows("frames"), key=lambda row: row["score_glare"])
    assert 120 < peak["excess_glare"] < 230
    assert abs(peak["glare_y0"] - top["y0"]) < 4
