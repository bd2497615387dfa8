from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from camsift.judging.scene import Showing, compacted, scene_events

DAY_S = 86_400


def shown(*stretches):
    """Each is its seconds, its view and perhaps a condition. One follows on from the other."""
    ends = accumulate(own[0] for own in stretches)
    return [
        Showing(end - seconds, end, seconds, "a.mp4", end - seconds, view, *(condition or [""]))
        for end, (seconds, view, *condition) in zip(ends, stretches, strict=True)
    ]


def events(*stretches):
    return [(own.condition, own.begin, own.end) for own in scene_events(compacted(shown(*stretches)))]


def test_a_nudge_is_one_event_that_ends_when_the_new_aim_has_stayed_a_day():
    assert events((600, "a.day"), (3 * DAY_S, "b.day")) == [("moved", 600, 600 + DAY_S)]


@pytest.mark.parametrize(("view", "condition"), [("a.torch", "new_light"), ("b.day", "moved")])
def test_what_the_model_has_learned_to_see_in_is_still_an_event_for_as_long_as_it_lasted(view, condition):
    assert events((600, "a.day"), (1800, view), (600, "a.day")) == [(condition, 600, 2400)]


def test_a_tour_and_the_jolts_between_its_views_are_no_events():
    jolt = [(0.5, view, "light_change") for view in ("a.day", "b.day")]
    tour = [(30, "a.day"), *jolt, (30, "b.day"), *jolt[::-1]] * 4
    assert events(*tour, (30, "a.day")) == []
    assert events(*tour, (30, "a.day"), (50, "c.day"), (30, "a.day")) == [("moved", 278, 328)]


def test_the_changes_of_light_at_a_fault_are_part_of_it():
    change = (1, "a.day", "light_change")
    found = events((9, "a.day"), change, (20, "a.day", "covered"), change, (69, "a.day"), change)
    assert found == [("covered", 9, 31), ("light_change", 100, 101)]


@given(
    st.lists(
        st.tuples(
            st.integers(1, 40),
            st.sampled_from(["a.day", "a.night", "b.day"]),
            st.sampled_from(["", "", "covered"]),
        )
    )
)
def test_every_fault_lies_in_exactly_one_event(stretches):
    found = events(*stretches)
    for fault in (own for own in shown(*stretches) if own.condition):
        assert sum(begin <= fault.begin and fault.end <= end for _, begin, end in found) == 1
