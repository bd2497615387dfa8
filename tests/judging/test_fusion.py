import numpy as np
import pytest

from camsift.judging.calibration import Scale
from camsift.judging.fusion import blended_speed, frame_scores


@pytest.mark.parametrize("fps", [5, 10, 30])
def test_a_brief_glaring_object_is_an_alarm_and_a_moments_noise_is_not(fps):
    time_s = np.arange(10 * fps) / fps

    def peak(score, seconds):
        frame = np.arange(4 * fps, round((4 + seconds) * fps))
        return frame_scores(np.full(len(frame), score), frame, time_s)[0].max()

    assert peak(2.0, 0.6) >= 1
    assert peak(2.0, 0.2) < 0.1
    assert peak(0.7, 3) == pytest.approx(0.7, abs=1e-3)


def test_motion_that_keeps_erring_on_a_camera_can_lower_speed_but_not_raise_it():
    speed = np.array([0.9, 0.9, 1.5])
    scores = {"speed": speed, "pace": speed, "motion": np.array([3.0, 0.3, 1.5])}
    sound, erring = (
        blended_speed(scores, {"speed": Scale(recurring=0.5), "motion": Scale(recurring=recurring)})
        for recurring in (0.4, 1.2)
    )
    assert 1 < sound[0] < 1.2
    assert erring[0] == speed[0]
    assert erring[1] == sound[1] < speed[1]
    assert erring[2] == sound[2] == speed[2]
