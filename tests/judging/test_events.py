import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from camsift.detectors.registry import CUES
from camsift.judging.events import Episode, events_of, join
from camsift.judging.fusion import attenuated, frame_scores, short_of_alarm
from camsift.judging.tracks import Tracks


def at(second, score, kind="anomaly", cue="speed", timeline=""):
    box = (0, 0, 1, 1) if kind == "anomaly" else None
    return Episode(kind, timeline, second, second + 0.1, "a", second, score, "a", second, cue, 3.14, box)


FRAMES = st.lists(
    st.tuples(st.integers(0, 200), st.floats(0.7, 3)), unique_by=(lambda f: f[0], lambda f: f[1])
)


@given(FRAMES, st.integers(0, 200))
def test_events_do_not_depend_on_where_shards_end(frames, border):
    stretches = [at(*frame) for frame in frames]
    parts = [join([s for s in stretches if (s.begin < border) == side], 3) for side in (True, False)]
    assert events_of(parts[0] + parts[1], 1, 3) == events_of(stretches, 1, 3)


@given(FRAMES)
def test_every_alarm_lies_in_exactly_one_event_and_events_are_ranked(frames):
    events = events_of([at(*frame) for frame in frames], 1, 3)
    for second, score in frames:
        holding = [event for event in events if event.begin <= second < event.end]
        assert len(holding) == 1 if score >= 1 else len(holding) <= 1
        assert all(event.score >= score for event in holding)
    assert [event.score for event in events] == sorted((event.score for event in events), reverse=True)


def test_a_long_incident_that_wavers_is_one_event_with_its_peaks_reason():
    (event,) = events_of([at(second, 2 if second == 40 else 0.7) for second in range(0, 90, 2)], 1, 3)
    assert (event.begin, event.end, event.peak_s) == (0, 88.1, 40)
    assert event.reason(CUES) == "3.1 times the usual speed here"


def test_separate_recordings_are_not_joined():
    assert len(events_of([at(0, 2, timeline="a"), at(1, 3, timeline="b")], 1, 3)) == 2


def test_the_change_of_light_at_a_fault_is_part_of_it():
    covered = [at(second, 1, "camera", "covered") for second in range(10, 30)]
    light = [at(second, 0.1, "lighting", "light_change") for second in (9, 31, 100)]
    assert [(e.kind, e.begin) for e in events_of(covered + light, 1, 3)] == [
        ("camera", 10),
        ("lighting", 100),
    ]


def test_attenuation_and_doubt_keep_the_order_and_the_alarm_level():
    score = np.linspace(-1, 5, 61)
    assert ((attenuated(score, 4) >= 1) == (score >= 1)).all()
    doubted = short_of_alarm(score, np.ones(61, bool))
    assert (np.diff(doubted) > 0).all()
    assert doubted.max() < 1


def test_an_empty_frame_scores_lowest_and_a_frame_takes_its_worst_object():
    scores, leader = frame_scores(np.array([-0.2, 0.5, 2.0]), np.array([0, 2, 2]), np.array([0.0, 5.0, 10.0]))
    assert leader.tolist() == [0, -1, 2]
    assert 0 == scores[1] < scores[0] < scores[2] == pytest.approx(2)


@given(st.lists(st.tuples(st.integers(0, 3), st.floats(-5, 5, width=32)), min_size=1, max_size=40))
def test_pooling_is_the_plain_mean_nearby_on_the_same_track(rows):
    track, values = map(np.array, zip(*rows, strict=True))
    time_s = np.arange(len(rows)) / 10
    expected = [
        values[(track == own) & (np.abs(time_s - t) < 0.45)].mean()
        for own, t in zip(track, time_s, strict=True)
    ]
    assert Tracks(track, time_s).mean(values, 0.45) == pytest.approx(expected, abs=1e-4)
