from functools import partial

import numpy as np
import pytest

from camsift.vision.background import temporal_median
from camsift.vision.config import VisionConfig
from camsift.vision.cubes import DEPTH, cut_cubes, with_neighbours
from camsift.vision.localization import boxes_of
from camsift.vision.tracking import ARRIVAL_PX
from pictures import FPS, observed, with_figures
from scenes import nuisances


def crossing(time_s):
    return 10 + 30 * time_s, 60


def test_a_figure_gets_its_mask_box_speed_and_one_track_from_the_first_picture():
    observations = observed(with_figures(6, crossing))
    for index, now in enumerate(observations):
        x, y = map(round, crossing(index / FPS))
        truth = np.zeros_like(now.mask)
        truth[y : y + 24, x : x + 12] = 1
        assert (now.mask & truth).sum() / (now.mask | truth).sum() > 0.85
        boxes = boxes_of(now.objects)
        assert [*boxes[:, :2].min(0), *boxes[:, 2:].max(0)] == pytest.approx([x, y, x + 12, y + 24], abs=4)
    objects = np.array([now.objects[now.objects["area"].argmax()] for now in observations])
    assert np.median(objects["vx"]) == pytest.approx(30, rel=0.1)
    assert np.median(objects["vy"]) == pytest.approx(0, abs=2)
    assert len(set(objects["track"])) == 1
    assert objects["travel"][-1] == pytest.approx(177, rel=0.2)


def test_figures_that_touch_are_told_apart_by_their_motion():
    frames = with_figures(6, lambda t: (40 + 30 * t, 40), lambda t: (220 - 30 * t, 64))
    passing = observed(frames)[30].objects
    assert set(np.sign(passing["vx"])) == {-1, 1}
    assert (passing["y1"] - passing["y0"]).max() <= 32


def test_what_stops_stays_an_object_and_its_dwell_counts_up():
    frames = with_figures(30, lambda t: (min(30 * (t - 14), 90), 60))
    (standing,) = observed(frames)[-1].objects
    assert standing["dwell_s"] == pytest.approx(13, abs=1.5)


def test_what_was_there_from_the_start_leaves_no_ghost():
    frames = with_figures(20, lambda t: (200 + 30 * max(t - 12, 0), 60))
    assert not any(len(now.objects) for now in observed(frames)[160:])


@pytest.mark.parametrize("zone", ["ignore", "only"])
def test_zones_leave_out_or_select(zone):
    left = ((0, 0), (0.5, 0), (0.5, 1), (0, 1))
    x = np.concatenate([now.objects["x"] for now in observed(with_figures(7, crossing), **{zone: [left]})])
    assert len(x) > 20
    assert (x > 126).all() if zone == "ignore" else (x < 130).all()


@pytest.mark.parametrize("name", ["clock", "foliage", "rain", "sensor_noise", "shake", "clouds"])
def test_under_a_nuisance_only_the_figure_gets_anywhere(name):
    frames = getattr(nuisances, name)(with_figures(14, lambda t: (30 * (t - 7), 100)), FPS, 1)
    observations = observed(frames)
    objects = np.concatenate([now.objects for now in observations])
    arrived = objects[objects["travel"] >= ARRIVAL_PX]
    assert len(arrived) > 50
    assert np.abs(arrived["y"] - 112).max() < 16
    assert not any(now.upset for now in observations)


@pytest.mark.parametrize(
    "change",
    [
        partial(nuisances.exposure_step, at_s=4),
        partial(nuisances.infrared, at_s=4),
        partial(nuisances.moved, start_s=4),
    ],
)
def test_a_change_of_the_whole_scene_is_an_upset_and_makes_no_objects(change):
    observations = observed(change(with_figures(8), FPS, 1))
    upsets = [now.source.time_s for now in observations if now.upset]
    assert upsets
    assert 4 <= min(upsets) <= max(upsets) <= 4.5
    assert not any(len(now.objects) for now in observations)


@pytest.mark.parametrize("count", [1, 2, 5, 20])
def test_the_median_is_numpys(count):
    pictures = np.random.default_rng(count).integers(0, 256, (count, 3, 5, 7), np.uint8)
    assert (temporal_median(pictures) == np.sort(pictures, axis=0)[count // 2]).all()


@pytest.mark.parametrize("kind", ["window", "box"])
def test_a_cube_shows_the_figure_passing_through_and_its_flow(kind):
    neighbours = list(with_neighbours(observed(with_figures(4, crossing))))[20]
    (cube,) = cut_cubes(neighbours, neighbours[DEPTH // 2].objects, VisionConfig(cubes=kind))
    lumas = cube["appearance"][:DEPTH] if kind == "window" else cube["appearance"][::3]
    bright_column = lumas[1:4, 12:20].mean(1).argmax(1)
    step = 3 * 32 / (40 if kind == "window" else 12)
    assert np.diff(bright_column) == pytest.approx([step, step], abs=3.5 if kind == "box" else 1.5)
    assert cube["flow"][4].max() == pytest.approx(30, rel=0.35)
    assert cube["row"] == pytest.approx(0.5, abs=0.02)
