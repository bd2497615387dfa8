import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from camsift.judging.paths import key_points
from camsift.judging.stitching import Border, Segments, stitch
from walks import circle, paths_of, walk


@given(
    st.lists(st.tuples(st.floats(-50, 50), st.floats(-50, 50)), min_size=1, max_size=60), st.floats(0.5, 30)
)
def test_a_stored_path_is_near_every_measured_point_at_its_own_time(steps, tolerance):
    values, time_s = np.cumsum(steps, 0), np.arange(len(steps)) / 10
    kept = key_points(time_s, values, np.full(len(steps), tolerance))
    for column in values.T:
        assert np.abs(np.interp(time_s, time_s[kept], column[kept]) - column).max() <= tolerance + 1e-6


def test_a_walk_with_a_stop_is_stored_as_four_points():
    time_s = np.arange(300) / 10
    x = np.interp(time_s, (0, 10, 20, 30), (0, 100, 100, 200))
    assert key_points(time_s, x[:, None], np.ones(300)).tolist() == [0, 100, 200, 299]


@pytest.mark.parametrize(
    ("points", "turns"),
    [
        ([(0, 100), (600, 100)], 0),
        ([(x, 100 + 3 * (x % 60 == 0)) for x in range(0, 600, 30)], 0),
        ([(0, 100), (300, 100), (0, 100), (300, 100)], 1),
        (circle(300, 240, 40, 3), 3),
        (circle(300, 240, 200, 3), 3),
    ],
    ids=["straight", "wavering", "back and forth", "tight circles", "wide circles"],
)
def test_turning_is_counted_in_full_circles(points, turns):
    assert paths_of([walk((0, 0), (9, 9)), walk(*points)]).turning() == pytest.approx([0, turns], abs=0.2)


def objects_of(*segments, unbroken_until_s=600):
    """Each segment is its beginning and its walk. Shards last 100 s."""
    begin, walks = np.array([own[0] for own in segments], float), [own[1] for own in segments]
    borders = [Border(time_s, unbroken_until_s) for time_s in range(100, unbroken_until_s, 100)]
    label = stitch(Segments(paths_of(walks), begin, begin // 100, np.arange(len(begin))), borders).tolist()
    return [label.index(own) for own in label]


def test_each_walker_at_a_shards_border_goes_on_as_the_same_one():
    assert objects_of(
        (95, walk((100, 100), (300, 100))),
        (95, walk((500, 140), (300, 140))),
        (100, walk((300, 140), (0, 140))),
        (100.5, walk((320, 100), (600, 100))),
        (100.5, walk((0, 400), (600, 400))),
    ) == [0, 1, 1, 0, 4]


def test_what_stands_through_whole_shards_is_the_one_that_walks_off_unless_the_footage_broke():
    arrives, leaves = (60, walk((0, 100), (200, 100), 35)), (350, walk((215, 100), (600, 100)))
    assert objects_of(arrives, (150, walk((0, 300), (600, 300))), leaves) == [0, 1, 0]
    assert objects_of(arrives, leaves, unbroken_until_s=200) == [0, 1]
