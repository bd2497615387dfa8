"""Changes of the whole picture, through encoding and the nightly workflow."""

from functools import partial

import numpy as np
import pytest

from nights import FPS, NO_CLASSIFIER, SECOND_NIGHT, Site, frames_of, record
from pictures import with_figures
from scenes import nuisances
from scenes.video import write_video

NORMAL = (5, 30)


def events_under(site, change):
    files = record(site.archive, change(iter(frames_of(*NORMAL)), FPS, 1), SECOND_NIGHT, file_s=30)
    site.score()
    return [event for event in site.rows("events") if event["file"] in files]


@pytest.mark.parametrize("fault", ["moved", "covered", "blurred", "frozen"])
def test_a_fault_is_one_camera_event_and_nothing_else(site, fault):
    (event,) = events_under(site, partial(getattr(nuisances, fault), start_s=8, end_s=22))
    assert (event["kind"], event["cue"]) == ("camera", fault)
    assert event["start_s"] == pytest.approx(8, abs=2)
    assert event["duration_s"] == pytest.approx(14, abs=3)


@pytest.mark.parametrize("change", [nuisances.exposure_step, nuisances.infrared])
def test_a_change_of_light_is_one_lighting_event_below_every_anomaly(site, change):
    (event,) = events_under(site, change)
    assert event["kind"] == "lighting"
    assert event["start_s"] == pytest.approx(10, abs=1.5)
    assert event["score"] < min(other["score"] for other in site.rows("events") if other["kind"] == "anomaly")


def test_one_thing_that_stops_dead_in_a_noiseless_scene_is_no_freeze(tmp_path):
    site = Site(tmp_path)
    frames = with_figures(50, lambda t: (min(30 * (t - 18), 90), 60))
    write_video(site.archive / "yard/a.mp4", frames, FPS, crf=32)
    site.score()
    assert [event["kind"] for event in site.rows("events")] == ["anomaly"]


def test_a_camera_that_was_black_from_the_start_is_covered(tmp_path):
    site = Site(tmp_path)
    write_video(site.archive / "yard/a.mp4", np.zeros((200, 90, 160, 3), np.uint8), FPS)
    site.score()
    assert [event["cue"] for event in site.rows("events")] == ["covered"]


def test_a_busy_camera_at_under_a_frame_a_second_is_not_taken_for_still(tmp_path):
    site = Site(tmp_path)
    write_video(site.archive / "gate/a.mp4", frames_of(1, 60, "fast")[::11], FPS / 11)
    camera = site.score(NO_CLASSIFIER).camera["gate"]
    assert camera.state == "learned"
    assert "under 4 frames a second" in camera.note


def test_a_touring_camera_is_judged_in_each_view_and_its_tour_is_no_event(tmp_path):
    site, here = Site(tmp_path), frames_of(1, 60, "fast")
    there = [np.ascontiguousarray(frame[::-1]) for frame in here]
    tour = [frame for at in range(0, 600, 150) for view in (here, there) for frame in view[at : at + 150]]
    record(site.archive, tour, SECOND_NIGHT, file_s=30)
    site.score(NO_CLASSIFIER)
    frames = site.rows("frames")
    assert sum(row["condition"] is None for row in frames) > 0.85 * len(frames)
    assert len({row["view"] for row in site.rows("segments")}) == 2
    assert {event["kind"] for event in site.rows("events")} == {"anomaly"}
