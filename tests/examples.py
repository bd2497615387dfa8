"""Made-up examples for the networks, with known answers."""

import numpy as np

from camsift.detectors.bayes_cnn.inputs import WHERE
from camsift.detectors.bayes_cnn.training import Examples
from camsift.vision.config import VisionConfig
from camsift.vision.cubes import cube_type

COUNT = 400
ODD = np.arange(COUNT) % 20 == 0


def cubes_of(network, odd_in):
    """Upright bars that move slowly. The odd ones are crosses, or are fast."""
    random = np.random.default_rng(0)
    cubes = np.zeros(
        COUNT, cube_type(VisionConfig(cubes="box" if network == "published" else "window", box_px=16))
    )
    cubes["row"], side = random.random(COUNT), cubes["appearance"].shape[-1]
    for cube, is_odd in zip(cubes, ODD, strict=True):
        bar = np.zeros((side, side), bool)
        bar[side // 8 : -side // 8, 3 * side // 8 : 5 * side // 8] = True
        bar = bar | bar.T if is_odd and odd_in == "appearance" else bar
        cube["appearance"] = 128 + bar * 80 + random.normal(0, 4, cube["appearance"].shape)
        cube["mask"] = 255 * bar
        cube["flow"][::2] = random.normal(30 if is_odd and odd_in == "motion" else 10, 1)
    return cubes


def street(count, seed):
    """Dark things keep to the left and bright things to the right. Syntheses are put anywhere."""
    random = np.random.default_rng(seed)
    is_bright, is_synthesis = random.random((2, count)) < 0.5
    is_right = np.where(is_synthesis, random.random(count) < 0.5, is_bright)
    where = np.zeros((count, WHERE), np.float32)
    where[:, 0], where[:, 1] = 0.1 + 0.5 * is_right + 0.3 * random.random(count), 0.5 * random.random(count)
    where[:, -1] = 2 * is_right - 1
    images = random.integers(0, 60, (count, 3, 16, 16)) + 150 * is_bright[:, None, None, None]
    kind = np.where(is_synthesis, "anomaly", "real")
    return Examples(images.astype(np.uint8), where, kind, np.arange(count) / 5), is_right != is_bright
