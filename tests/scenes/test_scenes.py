from dataclasses import replace

import numpy as np
import pytest

from scenes.junction import junction
from scenes.plaza import KINDS, plaza

SIZE = (320, 180)


@pytest.mark.parametrize(
    ("build", "duration_s", "anomalies"),
    [(plaza, 130, KINDS), (junction, 40, 4)],
    ids=["plaza", "junction"],
)
def test_every_anomaly_shows_inside_its_box(build, duration_s, anomalies):
    scene, normal, fps = build(3, duration_s, anomalies), build(3, duration_s), 0.5
    shown = set()
    for index, (frame, usual) in enumerate(
        zip(scene.frames(*SIZE, fps), normal.frames(*SIZE, fps), strict=True)
    ):
        box = scene.box(index / fps, *SIZE)
        assert (box is not None) == scene.labels(fps)[index]
        if box:
            left, top, right, bottom = np.rint(box).astype(int)
            if (frame != usual)[top:bottom, left:right].any():
                shown |= {each for each in scene.anomalies if each.start_s <= index / fps < each.end_s}
    assert shown == set(scene.anomalies)


def test_planting_leaves_the_normal_traffic_alone():
    scene, normal = junction(5, 10, anomalies=1), junction(5, 10)
    without_culprits = replace(
        scene, actors=[a for a in scene.actors if a not in scene.anomalies[0].culprits]
    )
    assert np.array_equal(list(without_culprits.frames(*SIZE, 1)), list(normal.frames(*SIZE, 1)))


def test_seed_decides_the_traffic_and_layout_the_place():
    first, other_seed, other_layout = plaza(1, 5), plaza(2, 5), plaza(1, 5, layout=-7)
    assert np.array_equal(list(first.frames(*SIZE, 1)), list(plaza(1, 5).frames(*SIZE, 1)))
    assert np.array_equal(first.background, other_seed.background)
    assert not np.array_equal(first.actors[0].track.points, other_seed.actors[0].track.points)
    assert not np.array_equal(first.background, other_layout.background)


def test_a_moment_looks_alike_at_any_size_and_rate():
    scene = junction(1, 3)
    small, large = list(scene.frames(320, 180, 1))[2], list(scene.frames(640, 360, 3))[6]
    assert np.abs(large.reshape(180, 2, 320, 2, 3).mean(axis=(1, 3)) - small).max() < 12


def test_impossible_requests_are_refused():
    with pytest.raises(ValueError, match="choose from fast"):
        plaza(1, 60, ["flying"])
    with pytest.raises(ValueError, match="make the scene longer"):
        plaza(1, 10, ["loiter"])
