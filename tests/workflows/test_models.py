"""When a camera gets a new model, and what is done again."""

import json
from datetime import timedelta
from unittest.mock import patch

import pytest

from camsift.errors import UsageError
from camsift.judging.constants import SENSITIVITIES
from nights import FIRST_SCENE, FPS, SECOND_NIGHT, SECOND_SCENE, frames_of, record, tables
from scenes.nuisances import infrared, moved

THIRD_NIGHT = SECOND_NIGHT + timedelta(days=1)
AGED = {"retrain_after_days": 1e-9}
LEARNING = {"sample", "detectors", "segmenter", "synthesis", "classifiers"}


@pytest.fixture
def old_model(first_night):
    return first_night.night.camera["gate"].model


@pytest.fixture(autouse=True)
def _short_new_views(monkeypatch):
    monkeypatch.setattr("camsift.workflows.retraining.LEAST_NEW_VIEW_S", 25)


def models(site):
    """The model that scored each file, which its frames and its coverage must agree on."""
    by_file = {row["file"]: row["model"] for row in site.rows("coverage")}
    assert {(row["file"], row["model"]) for row in site.rows("frames")} == by_file.items()
    return list(by_file.values())


@pytest.mark.parametrize(
    ("settings", "stages"),
    [
        ({"events": {"join_s": 1}, "retrain_after_days": 5, "run": {"shard_s": 10}}, set()),
        ({"lbr_spr": {"appearance_weight": 0.123}}, {"scored"}),
        ({"bayes_cnn": {"enabled": False}}, {"scored"}),
        ({"bayes_cnn": {"first_steps": 11}}, {"classifiers", "scored"}),
        ({"synthesis": {"count": 380}}, {"synthesis", "classifiers", "scored"}),
        ({"lbr_spr": {"steps": 21}}, {"detectors", "synthesis", "classifiers", "scored"}),
        ({"cameras": {"gate": {"seed": 1}}}, {*LEARNING, "scored"}),
    ],
)
def test_a_setting_redoes_only_the_stages_that_depend_on_it(site, old_model, settings, stages):
    night = site.score(settings)
    assert night.stages == stages
    assert models(site) == [night.camera["gate"].model] * 6
    assert (night.camera["gate"].model != old_model) == bool(stages)
    assert len(site.rows("frames")) == 600
    assert site.score(settings).jobs == []


def test_a_change_of_sensitivity_changes_the_events_without_the_footage(site):
    before = site.rows("events")
    with (
        patch("av.open", side_effect=AssertionError),
        patch.dict(SENSITIVITIES, low=(before[0]["score"] + 1, 0)),
    ):
        assert site.score({"events": {"sensitivity": "low"}}).jobs == []
        assert site.rows("events") == []
        site.score()
    assert site.rows("events") == before


def test_settings_for_a_camera_that_is_not_there_are_refused(site):
    with pytest.raises(UsageError, match="Did you mean gate"):
        site.score({"cameras": {"gaet": {"seed": 1}}})


def test_retrain_learns_from_all_the_footage_and_scores_it_again(site, old_model):
    record(site.archive, frames_of(*SECOND_SCENE), SECOND_NIGHT)
    night = site.score(retrain=True)
    assert night.stages == {*LEARNING, "scored"}
    assert models(site) == [night.camera["gate"].model] * 8
    assert old_model not in models(site)
    assert {row["time"].day for row in site.rows("cubes")} == {14, 15}
    assert site.score().jobs == []


def test_an_aged_model_is_replaced_for_new_footage_only(site, old_model):
    assert site.score(AGED).jobs == []
    new = record(site.archive, frames_of(*SECOND_SCENE), SECOND_NIGHT)
    night = site.score(AGED)
    assert (night.stages, night.scored) == ({*LEARNING, "scored"}, new)
    assert night.camera["gate"].model != old_model
    assert models(site) == [old_model] * 6 + [night.camera["gate"].model] * 2


def test_an_aged_model_is_not_given_up_for_one_that_has_learned_nothing(site, old_model):
    record(site.archive, frames_of(*SECOND_SCENE)[:100], SECOND_NIGHT)
    assert site.score(AGED, since="2025-06-15").camera["gate"].state == "learned"
    assert models(site) == [old_model] * 7


def test_a_moved_camera_is_reported_once_and_its_new_view_is_learned(site, old_model):
    def camera_events():
        return [(event["file"], event["cue"]) for event in site.rows("events") if event["kind"] == "camera"]

    frames = list(moved(frames_of(*FIRST_SCENE), FPS, 1, start_s=0))
    after = record(site.archive, frames[:400], SECOND_NIGHT)
    new_model = site.score().camera["gate"].model
    assert new_model != old_model
    assert models(site) == [old_model] * 6 + [new_model] * 4
    assert camera_events() == [(after[0], "moved")]
    assert any(event["track_ids"] and event["file"] in after for event in site.rows("events"))
    assert site.score().jobs == []

    # A later model knows both aims, and judges each file in its own.
    record(site.archive, frames[400:500], THIRD_NIGHT)
    site.score(retrain=True)
    assert camera_events() == [(after[0], "moved")]
    assert "moved" not in {row["condition"] for row in site.rows("frames")}


def test_a_brief_move_is_an_event_and_no_reason_to_learn(site):
    record(site.archive, moved(frames_of(*FIRST_SCENE)[:300], FPS, 1, start_s=5, end_s=20), SECOND_NIGHT)
    assert site.score().stages == {"scored"}
    assert [event["cue"] for event in site.rows("events") if event["kind"] == "camera"] == ["moved"]


def test_a_light_that_the_model_has_not_seen_is_learned_and_then_judged(site, old_model):
    dark = record(site.archive, infrared(frames_of(*FIRST_SCENE)[:300], FPS, 1, at_s=0), SECOND_NIGHT)
    new_model = site.score().camera["gate"].model
    assert new_model != old_model
    assert models(site) == [old_model] * 6 + [new_model] * len(dark)
    assert "new_light" not in {row["condition"] for row in site.rows("frames")}
    (event,) = [event for event in site.rows("events") if event["kind"] == "lighting"]
    assert (event["file"], event["duration_s"]) == (dark[0], pytest.approx(30, abs=1))
    assert site.score().jobs == []


def test_a_model_in_a_newer_format_is_refused_and_nothing_is_lost(site, first_night, old_model):
    path = site.out / "models" / "camera=gate" / old_model / "bundle.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    record(site.archive, frames_of(*SECOND_SCENE), SECOND_NIGHT)
    night = site.score()
    assert night.run.exit_status == 1
    assert "newer camsift" in night.camera["gate"].error
    assert tables(site.out) == tables(first_night.out)
