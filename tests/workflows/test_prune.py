import shutil
from datetime import UTC, datetime

import pytest

from camsift import api
from camsift.errors import CamsiftError, UsageError
from camsift.store.location import Location
from camsift.store.lock import exclusive
from nights import FPS, SECOND_NIGHT, SECOND_SCENE, frames_of, record, tables
from scenes.video import write_video

AGED = {"retrain_after_days": 1e-9}


@pytest.fixture(scope="module")
def two_models(first_night, tmp_path_factory):
    site = first_night.copy_to(tmp_path_factory.mktemp("two-models"))
    record(site.archive, frames_of(*SECOND_SCENE), SECOND_NIGHT)
    site.model = site.score(AGED).camera["gate"].model
    return site


def models(site):
    return {path.parent.name for path in site.out.glob("models/*/*/bundle.json")}


def files(site):
    return {path: path.stat().st_mtime_ns for path in site.out.rglob("*") if path.is_file()}


def test_old_results_go_with_their_model_and_newer_ones_stay(two_models, tmp_path):
    site = two_models.copy_to(tmp_path)
    pruned = api.prune(site.out, before="2025-06-15")
    assert (pruned.files, pruned.models) == ({"gate": 6}, {"gate": 1})
    assert models(site) == {two_models.model}
    for table, before in tables(two_models.out).items():
        assert site.rows(table) == [row for row in before if "2025-06-15" in row["file"]] != []


def test_a_file_that_reaches_past_the_limit_stays_and_so_does_its_model(two_models, tmp_path):
    site = two_models.copy_to(tmp_path)
    assert api.prune(site.out, before="2025-06-14 17:00:45").files == {"gate": 4}
    assert site.rows("frames") == two_models.rows("frames")[400:]
    assert models(site) == models(two_models)


def test_without_a_date_only_what_is_unused_goes(site):
    settings = {"lbr_spr": {"steps": 21}}
    model, before = site.score(settings).camera["gate"].model, tables(site.out)
    assert len(list(site.out.glob("work/*/detectors/*.json"))) == 2
    cubes = site.rows("cubes")
    shutil.copy(next(site.out.glob("cubes/*/*.parquet")), site.out / "cubes/camera=gate/abandoned.parquet")
    api.prune(site.out)
    assert (models(site), tables(site.out), site.rows("cubes")) == ({model}, before, cubes)
    assert len(list(site.out.glob("work/*/detectors/*.json"))) == 1
    assert site.score(settings | {"bayes_cnn": {"first_steps": 11}}).stages == {"classifiers", "scored"}


def test_pruned_footage_is_not_scored_again_unless_it_changes_or_that_is_asked(site, first_night):
    api.prune(site.out, before="2025-06-15")
    night = site.score()
    assert night.jobs == []
    assert "6 pruned file(s) were left out. --retrain scores them again." in night.run.notes
    write_video(site.archive / first_night.files[0], frames_of(*SECOND_SCENE)[:100], FPS)
    assert site.score().scored == first_night.files[:1]
    assert site.score(retrain=True).scored == first_night.files
    assert len(site.rows("frames")) == 600


def test_footage_with_no_time_goes_by_when_it_was_scored(site):
    def score_clip(name):
        write_video(site.archive / "gate" / name, frames_of(*SECOND_SCENE)[:20], FPS)
        site.score()

    score_clip("early.mp4")
    between = datetime.now(UTC).isoformat()
    score_clip("late.mp4")
    assert api.prune(site.out, before=between).runs == 2
    assert [row["file"] for row in site.rows("coverage")] == ["gate/late.mp4"]
    assert len(list(site.out.glob("runs/*.json"))) == 1


def test_a_dry_run_counts_the_same_and_removes_nothing(two_models, tmp_path):
    site = two_models.copy_to(tmp_path)
    before = files(site)
    counted = api.prune(site.out, before="2025-06-15", dry_run=True)
    assert files(site) == before
    assert counted == api.prune(site.out, before="2025-06-15")


@pytest.mark.parametrize(
    ("before", "problem"),
    [("6m", "minutes or months"), ("2925-06-14", "future"), ("June", "--before 'June'")],
)
def test_a_likely_slip_is_refused(site, before, problem):
    untouched = files(site)
    with pytest.raises(UsageError, match=problem):
        api.prune(site.out, before=before)
    assert files(site) == untouched


def test_it_waits_its_turn_and_touches_only_camsifts_results(site):
    with exclusive(Location.parse(site.out)), pytest.raises(CamsiftError, match="Another camsift run"):
        api.prune(site.out)
    with pytest.raises(CamsiftError, match="holds no camsift results"):
        api.prune(site.archive)
