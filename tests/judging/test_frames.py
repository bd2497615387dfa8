import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from camsift.judging.cues import Cue
from camsift.judging.frames import frame_scores
from camsift.judging.oddness import loudest, witnessed
from camsift.judging.pooling import Pooling


@pytest.mark.parametrize("fps", [5, 10, 30])
def test_a_brief_glaring_object_is_an_alarm_and_a_moments_noise_is_not(fps):
    time_s = np.arange(10 * fps) / fps

    def peak(score, seconds):
        frame = np.arange(4 * fps, round((4 + seconds) * fps))
        return frame_scores(np.full(len(frame), score), frame, time_s)[0].max()

    assert peak(2.0, 0.6) >= 1
    assert peak(2.0, 0.2) < 0.1
    assert peak(0.7, 3) == pytest.approx(0.7, abs=1e-3)


def test_an_empty_frame_scores_lowest_and_a_frame_takes_its_worst_object():
    scores, leader = frame_scores(np.array([-0.2, 0.5, 2.0]), np.array([0, 2, 2]), np.array([0.0, 5.0, 10.0]))
    assert leader.tolist() == [0, -1, 2]
    assert 0 == scores[1] < scores[0] < scores[2] == pytest.approx(2)


def test_a_witness_sways_its_cue_within_bounds_and_never_speaks_alone():
    cues = {"speed": Cue("", 1, witnesses={"motion": 0.5}), "motion": Cue("", 1, speaks_alone=False)}
    heard = witnessed({"speed": np.array([0.9, 0.9, 0.1]), "motion": np.array([1.3, 0.3, 50])}, cues)
    assert list(heard) == ["speed"]
    assert heard["speed"] == pytest.approx([1.1, 0.6, 0.35])


def test_a_noisy_cue_outranks_a_ranking_one_only_when_it_is_odd():
    cues = {"speed": Cue("", 1, ranks_ordinary=True), "texture": Cue("", 1)}
    score, cue = loudest({"speed": np.array([0.3, 0.3]), "texture": np.array([0.8, 1.2])}, cues)
    assert (score.tolist(), cue.tolist()) == ([0.3, 1.2], ["speed", "texture"])


@given(st.lists(st.tuples(st.integers(0, 3), st.floats(-5, 5, width=32)), min_size=1, max_size=40))
def test_pooling_is_the_plain_mean_nearby_on_the_same_track(rows):
    track, values = map(np.array, zip(*rows, strict=True))
    time_s = np.arange(len(rows)) / 10
    expected = [
        values[(track == own) & (np.abs(time_s - t) < 0.45)].mean()
        for own, t in zip(track, time_s, strict=True)
    ]
    assert Pooling(track, time_s).mean(values, 0.45) == pytest.approx(expected, abs=1e-4)
