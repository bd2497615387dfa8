"""What is scored, and what is left alone, from one night to the next."""

import os
import shutil
from datetime import timedelta

import duckdb
import pytest

from camsift.errors import CamsiftError, UsageError
from camsift.store.commits import write_json
from camsift.store.layout import FORMAT, MARKER
from camsift.store.location import Location
from footage import SHARED, needs_shared
from nights import (
    FIRST_NIGHT,
    FIRST_SCENE,
    FPS,
    HEIGHT,
    OF_THE_COPY,
    SECOND_NIGHT,
    SECOND_SCENE,
    WIDTH,
    DirectEngine,
    Site,
    file_at,
    frames_of,
    record,
    scene,
    tables,
)
from scenes.video import write_video
from scenes.yard import yard


def anomalies(site):
    return [event for event in site.rows("events") if event["kind"] == "anomaly"]


def test_the_first_night_scores_every_frame_once_and_ranks_the_runner_first(first_night):
    frames, model = first_night.rows("frames"), first_night.night.camera["gate"].model
    assert [(row["file"], row["frame"]) for row in frames] == [
        (file, frame) for file in first_night.files for frame in range(100)
    ]
    assert {row["model"] for row in frames} == {model}
    for column in ("score", "score_lbr_spr", "score_place", "score_bayes_cnn"):
        assert all(row[column] is not None for row in frames)
    coverage = first_night.rows("coverage")
    assert {(row["status"], row["frames"], row["analysed_s"]) for row in coverage} == {("ok", 100, 10)}
    (planted,), top = scene(*FIRST_SCENE).anomalies, max(anomalies(first_night), key=lambda e: e["score"])
    start_s = (top["start_time"].replace(tzinfo=None) - FIRST_NIGHT).total_seconds()
    assert start_s < planted.end_s
    assert start_s + top["duration_s"] > planted.start_s
    query = f"select count(*) from read_parquet('{first_night.out}/frames/*/*.parquet') where camera = 'gate'"
    assert duckdb.sql(query).fetchall() == [(600,)]


def test_the_same_seed_gives_the_same_scores_wherever_the_footage_lies(first_night, tmp_path):
    elsewhere = Site(tmp_path)
    shutil.copytree(first_night.archive, elsewhere.archive, copy_function=shutil.copy, dirs_exist_ok=True)
    elsewhere.score()
    assert tables(elsewhere.out, OF_THE_COPY) == tables(first_night.out, OF_THE_COPY)


def test_a_rerun_does_and_changes_nothing(site, first_night):
    night = site.score()
    assert night.jobs == []
    assert (night.camera["gate"].files, night.camera["gate"].new_files) == (6, 0)
    assert tables(site.out) == tables(first_night.out)


def test_the_second_night_scores_only_its_own_footage_with_the_same_model(site, first_night):
    new = record(site.archive, frames_of(*SECOND_SCENE), SECOND_NIGHT)
    night = site.score()
    assert (night.stages, night.scored) == ({"scored"}, new)
    assert (night.camera["gate"].new_files, night.camera["gate"].new_s) == (2, 20)
    assert night.camera["gate"].new_events["anomaly"] >= 1
    frames = site.rows("frames")
    assert frames[:600] == first_night.rows("frames")
    assert [row["model"] for row in frames[600:]] == [first_night.night.camera["gate"].model] * 200


def test_a_changed_file_takes_the_place_of_its_old_rows(site, first_night):
    changed = first_night.files[4]
    write_video(site.archive / changed, frames_of(*FIRST_SCENE)[400:450], FPS)
    assert site.score().scored == [changed]
    before, after = first_night.rows("frames"), site.rows("frames")
    assert [row["frame"] for row in after if row["file"] == changed] == list(range(50))
    assert [r for r in after if r["file"] != changed] == [r for r in before if r["file"] != changed]


def test_footage_that_the_recorder_deleted_keeps_its_results(site, first_night):
    shutil.rmtree(site.archive / "gate")
    record(site.archive, frames_of(*SECOND_SCENE), SECOND_NIGHT)
    site.score()
    for table, before in tables(first_night.out).items():
        assert site.rows(table)[: len(before)] == before


def test_a_file_that_is_deleted_while_it_is_scored_again_keeps_its_results(site, first_night):
    doomed = first_night.files[1]

    class Recorder(DirectEngine):
        def run(self, job):
            (site.archive / doomed).unlink(missing_ok=True)
            return super().run(job)

    site.score(retrain=True, engine=Recorder())
    for table in ("frames", "coverage"):
        before, after = ([row for row in s.rows(table) if row["file"] == doomed] for s in (first_night, site))
        assert after == before
    assert len(site.rows("frames")) == 600


def test_files_that_are_still_being_written_are_picked_up_later(site):
    growing, renamed = record(site.archive, frames_of(*SECOND_SCENE), SECOND_NIGHT)
    whole = (site.archive / growing).read_bytes()
    (site.archive / growing).write_bytes(whole[: len(whole) // 2])
    draft = (site.archive / renamed).rename((site.archive / renamed).with_name("incomplete.mp4"))
    night = site.score()
    assert "still being written" in night.camera["gate"].problems[growing]
    assert any("incomplete.mp4 is still being written" in note for note in night.run.notes)
    assert site.score().jobs == []

    (site.archive / growing).write_bytes(whole)
    draft.rename(site.archive / renamed)
    assert site.score().scored == [growing, renamed]
    assert [row["status"] for row in site.rows("coverage")] == ["ok"] * 8


def test_unreadable_files_are_listed_with_their_causes_and_the_rest_is_scored(site):
    good = record(site.archive, frames_of(*SECOND_SCENE), SECOND_NIGHT)
    empty, proprietary = file_at(SECOND_NIGHT, 20), file_at(SECOND_NIGHT, 30).replace(".mp4", ".bvr")
    (site.archive / empty).touch()
    (site.archive / proprietary).write_bytes(b"BVR")
    night = site.score()
    coverage = {row["file"]: row for row in site.rows("coverage")}
    assert [coverage[file]["status"] for file in (*good, empty, proprietary)] == ["ok"] * 2 + ["failed"] * 2
    assert "empty" in coverage[empty]["message"]
    assert "Blue Iris" in coverage[proprietary]["message"]
    assert (night.camera["gate"].failed_files, night.run.exit_status) == (2, 0)


def test_an_archive_of_which_nothing_can_be_read_is_a_failure_every_night(tmp_path):
    site = Site(tmp_path)
    (site.archive / "a.mp4").write_bytes(b"not a video")
    assert site.score().run.exit_status == 1
    again = site.score()
    assert (again.run.exit_status, again.jobs) == (1, [])
    assert again.camera["archive"].note == "None of its files can be read."


def test_one_cameras_failure_holds_up_no_other_and_is_made_good_later(site):
    new = record(site.archive, frames_of(*SECOND_SCENE), SECOND_NIGHT)
    lane = record(site.archive, frames_of(*SECOND_SCENE), SECOND_NIGHT, "lane")

    class Faulty(DirectEngine):
        def run(self, job):
            return CamsiftError("Out of memory.") if job.camera.name == "lane" else super().run(job)

    night = site.score(engine=Faulty())
    assert (night.run.exit_status, night.camera["lane"].error, night.scored) == (1, "Out of memory.", new)
    night = site.score()
    assert (night.run.exit_status, night.scored) == (0, lane)


def test_a_camera_that_stopped_recording_is_pointed_out(site):
    night = site.score(since="2025-06-15")
    assert "No footage in this run" in night.camera["gate"].note
    assert any("--since" in note for note in night.run.notes)


def test_a_renamed_camera_does_not_keep_its_rows_twice(site):
    site.score({"archive": {"pattern": "ga{camera}/%Y-%m-%d/%H-%M-%S.mp4"}})
    for table in tables(site.out).values():
        assert {row["camera"] for row in table} == {"te"}


def test_a_still_camera_is_stated_and_reports_whatever_crosses(tmp_path):
    site, empty = Site(tmp_path), list(yard(1, 20).frames(WIDTH, HEIGHT, FPS))
    record(site.archive, empty, FIRST_NIGHT)
    night = site.score()
    assert (night.camera["gate"].state, night.run.exit_status, site.rows("events")) == ("still", 0, [])
    assert all(row["score"] is not None for row in site.rows("frames"))

    crossed = [frame.copy() for frame in empty[:100]]
    for step, frame in enumerate(crossed[30:60]):
        frame[100:140, 40 + 6 * step : 60 + 6 * step] = 20
    (file,) = record(site.archive, crossed, SECOND_NIGHT)
    site.score()
    assert [event["file"] for event in anomalies(site)] == [file]


def test_scarce_footage_is_not_judged_until_there_is_enough(tmp_path):
    site = Site(tmp_path)
    record(site.archive, frames_of(*SECOND_SCENE)[:50], FIRST_NIGHT - timedelta(days=1))
    night = site.score()
    assert (night.camera["gate"].state, night.run.exit_status) == ("scarce", 0)
    assert "not judged" in site.rows("coverage")[0]["message"]
    assert [row["score"] for row in site.rows("frames")] == [None] * 50
    assert site.score().jobs == []

    record(site.archive, frames_of(*FIRST_SCENE), FIRST_NIGHT)
    assert site.score().camera["gate"].state == "learned"
    assert sum(row["score"] is not None for row in site.rows("frames")) == 650


@pytest.mark.parametrize("shard_s", [10, 300])
def test_one_file_and_ten_second_files_give_the_same_events(site, shard_s, monkeypatch):
    monkeypatch.setattr("camsift.stages.measure.plan.LARGE_BYTES", 0)
    starts = {10: SECOND_NIGHT, 40: SECOND_NIGHT + timedelta(days=1)}
    for file_s, start in starts.items():
        record(site.archive, frames_of(*FIRST_SCENE)[:400], start, file_s=file_s)
    site.score({"run": {"shard_s": shard_s}})

    def spans(start):
        found = [e for e in site.rows("events") if e["start_time"].date() == start.date()]
        begins = [(e["start_time"].replace(tzinfo=None) - start).total_seconds() for e in found]
        return [s for begin, e in zip(begins, found, strict=True) for s in (begin, begin + e["duration_s"])]

    cut, whole = map(spans, starts.values())
    assert cut
    assert cut == pytest.approx(whole, abs=1)
    cut, whole = (
        sorted(
            track["duration_s"] for track in site.rows("tracks") if track["start_time"].date() == start.date()
        )
        for start in starts.values()
    )
    assert cut[-5] > 10
    assert sum(cut[-5:]) == pytest.approx(sum(whole[-5:]), rel=0.1)
    long_file = site.rows("coverage")[-1]
    assert (long_file["frames"], len(long_file["shards"].split())) == (400, 4 if shard_s == 10 else 1)
    assert [row["frame"] for row in site.rows("frames")[-400:]] == list(range(400))


def test_the_archive_is_never_written_to_and_results_are_never_footage(site):
    def listing():
        return {path: os.stat(path).st_mtime_ns for path in site.archive.rglob("*")}

    with pytest.raises(UsageError, match="never writes"):
        site.score({"run": {"out": str(site.archive / "results")}})
    (site.out / "report").mkdir()
    shutil.copy(site.archive / file_at(FIRST_NIGHT), site.out / "report" / "clip.mp4")
    with pytest.raises(UsageError, match="own results"):
        site.score({"run": {"archive": str(site.out / "report")}})
    shutil.copytree(site.out, site.archive / "old-results")
    record(site.archive, frames_of(*SECOND_SCENE), SECOND_NIGHT)
    before = listing()
    assert list(site.score().camera) == ["gate"]
    assert listing() == before


def test_a_folder_that_is_not_camsifts_is_left_alone(site, tmp_path):
    (tmp_path / "mine" / "frames").mkdir(parents=True)
    with pytest.raises(UsageError, match="not camsift's"):
        site.score({"run": {"out": str(tmp_path / "mine")}})


def test_results_in_a_newer_format_are_refused(site):
    write_json(Location.parse(site.out) / MARKER, {"format": FORMAT + 1})
    with pytest.raises(CamsiftError, match="newer camsift"):
        site.score()


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("file,start_s,end_s\n17-00-99.mp4,1,2", "has no file"),
        ("file,start_s,end_s\n2025-06-15/17-00-00.mp4,70,72", "which ends at 10.0 s"),
        ("camera,start_time,end_time\ngate,2025-06-15 19:00:00,2025-06-15 19:00:05", "no footage at"),
    ],
)
def test_a_label_that_matches_no_footage_is_refused_before_any_work(site, text, problem):
    record(site.archive, frames_of(*SECOND_SCENE)[:100], SECOND_NIGHT)
    (labels := site.out.parent / "labels.csv").write_text(text)
    with pytest.raises(UsageError, match=problem):
        site.score({"run": {"labels": str(labels)}}, engine=(engine := DirectEngine()))
    assert engine.jobs == []


def test_labels_outlast_the_files_that_the_recorder_deletes(site, first_night):
    lines = [f"{first_night.files[1]},0,3", f"{first_night.files[5]},,"]
    (labels := site.out.parent / "labels.csv").write_text("\n".join(["file,start_s,end_s", *lines]))
    (site.archive / first_night.files[5]).unlink()
    assert site.score({"run": {"labels": str(labels)}}).camera["gate"].metrics["auroc_fused"] > 0.7


@needs_shared
@pytest.mark.parametrize(
    ("name", "frames"),
    [
        ("camera_1080p_h264.ps", 74),
        ("A231130_171422_171436.265", 175),
        ("dvr_960x1080_mpeg4.avi", 59),
        ("nvr_1fps.mp4", 10),
        ("no_initial_keyframe.ts", 15),
        ("rotated_90.mov", 3),
    ],
)
def test_each_devices_file_gives_all_its_frames(tmp_path, name, frames):
    site = Site(tmp_path)
    assert site.score({"run": {"archive": str(SHARED / "formats" / name)}}).run.exit_status == 0
    assert [(row["file"], row["frames"]) for row in site.rows("coverage")] == [(name, frames)]
