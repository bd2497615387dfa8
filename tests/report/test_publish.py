import csv
import shutil
import signal
from datetime import timedelta

import av
import cv2
import numpy as np
import pytest

from camsift.errors import CamsiftError
from camsift.isolation import call_in_subprocess
from camsift.report.troubles import silence, troubles_of
from camsift.stages.prune import prune_reports
from camsift.stages.publish import report as publishing
from camsift.stages.publish.folder import ReportFolder
from camsift.stages.publish.report import publish
from camsift.stages.publish.scope import night_of
from camsift.workflows import publish_run as presenting
from footage import numbered_image, shown_number
from report.stored import DAY_S, EVENING, Stored, box_at, quiet


def numbers_in(clip):
    with av.open(str(clip)) as container:
        assert container.streams.video[0].codec_context.name == "h264"
        return [shown_number(frame.to_ndarray(format="gray")) for frame in container.decode(video=0)]


def kinds_of_trouble(report):
    return {(trouble.camera, trouble.kind) for trouble in troubles_of(report)}


def test_events_of_all_cameras_are_ranked_together_with_lighting_last(stored):
    gate, yard = stored.record("gate", 0), stored.record("yard", 0)
    light = stored.event(gate, 0, score=9, kind="lighting")
    low, high, middle = (
        stored.event(gate, 3, score=1.1),
        stored.event(gate, 7, score=3),
        stored.event(yard, 1),
    )
    assert [event.id for event in stored.publish().events] == [high, middle, low, light]
    with (stored.report / "events.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["event_id"] for row in rows] == [high, middle, low, light]
    assert (rows[0]["local_time"], rows[0]["utc_offset"]) == ("2025-06-14 22:00:07", "UTC+0200")


def test_a_clip_is_padded_across_files_and_its_box_covers_only_the_event(stored):
    first, _ = stored.record("gate", 0), stored.record("gate", 10)
    stored.event(first, 8.5, duration_s=2.5)
    (event,) = stored.publish().events
    assert numbers_in(stored.report / "media" / event.clip.name) == list(range(65, 130))
    assert len(event.clip.track) == 25
    assert (event.clip.track[0], event.clip.track[-1]) == ((2.0, *box_at(8.5)), (4.4, *box_at(0.9)))


def test_a_long_event_is_cut_around_its_peak(stored):
    files = [stored.record("gate", at_s) for at_s in range(0, 60, 10)]
    stored.event(files[1], 5, duration_s=40)
    (event,) = stored.publish().events
    numbers = numbers_in(stored.report / "media" / event.clip.name)
    assert (len(numbers), numbers[0]) == (240, 130)


def test_files_without_times_are_not_joined(stored):
    stored.record("gate", 0, timed=False)
    stored.event(stored.record("gate", 10, timed=False), 0.5, duration_s=1)
    report = stored.publish()
    (event,), lane = report.events, report.cameras[0].lane
    assert numbers_in(stored.report / "media" / event.clip.name) == list(range(100, 135))
    assert (lane.is_timed, lane.end, event.at, event.time) == (False, 20, 10.5, None)


def test_a_folder_of_frames_has_a_clip_too(stored):
    file = stored.record("gate", 0)
    stored.event(file, 4)
    (stored.archive / file).unlink()
    (stored.archive / file).mkdir()
    for number in range(100):
        cv2.imwrite(str(stored.archive / file / f"{number:03}.png"), numbered_image(number))
    (event,) = stored.publish().events
    assert numbers_in(stored.report / "media" / event.clip.name) == list(range(20, 80))


def test_the_thumbnail_is_the_peak_with_its_box(stored):
    stored.event(stored.record("gate", 0), 5)
    (event,) = stored.publish().events
    picture = cv2.imread(str(stored.report / "media" / event.thumbnail)).astype(int)
    assert shown_number(picture[..., 1]) == 60
    rows, columns = np.nonzero(picture[..., 2] - picture[..., 0] > 120)
    drawn = np.array([columns.min(), rows.min(), columns.max(), rows.max()]) * 160 / picture.shape[1]
    assert drawn == pytest.approx(box_at(6), abs=2.5)


def test_clips_are_capped_but_each_camera_has_its_best(stored, monkeypatch):
    monkeypatch.setattr(publishing, "MOST_CLIPS", 3)
    busy = stored.record("busy", 0)
    ids = [stored.event(busy, start_s, 0.5, score=9 - start_s) for start_s in range(5)]
    modest = stored.event(stored.record("calm", 0), 1, score=1.1)
    events = stored.publish().events
    assert [event.id for event in events if event.clip] == [*ids[:2], modest]
    assert len(list((stored.report / "media").glob("*.mp4"))) == 3
    assert all(event.thumbnail and bool(event.clip) != bool(event.no_clip) for event in events)


def test_an_event_outlives_its_footage_and_so_does_a_clip_once_made(stored):
    file = stored.record("gate", 0)
    stored.event(file, 1, score=3)
    stored.publish()
    stored.event(file, 6)
    shutil.rmtree(stored.archive)
    made, late = stored.publish(7).events
    assert numbers_in(stored.report / "media" / made.clip.name)
    assert (late.clip, late.thumbnail, late.no_clip) == (
        None,
        None,
        "The footage is no longer in the archive.",
    )


def test_footage_that_has_been_spoiled_since_is_a_warning(stored):
    stored.event(stored.record("gate", 0), 1)
    (stored.archive / "gate/000000.mp4").write_bytes(b"overwritten" * 100)
    published = publish(stored.store, night_of(stored.store, stored.run()), quiet)
    assert "could not be read" in published.report.events[0].no_clip
    assert "could not be made" in published.warnings[0]


def test_a_damaged_file_is_decoded_where_a_crash_cannot_end_the_run(stored, monkeypatch):
    stored.event(stored.record("gate", 0, lost=(9, 10)), 4)
    with monkeypatch.context() as patch:
        patch.setattr(av, "open", None)
        (event,) = stored.publish().events
    assert numbers_in(stored.report / "media" / event.clip.name) == list(range(20, 80))
    with pytest.raises(CamsiftError, match="crashes or stalls"):
        call_in_subprocess(signal.raise_signal, signal.SIGKILL, timeout_s=60)


def test_everything_that_was_not_seen_is_on_the_lane(stored):
    stored.record("gate", 0)
    stored.record("gate", 20, lost=(3, 7))
    stored.spoil("gate", 30)
    stored.record("gate", 40, condition="covered")
    stored.record("gate", 50, judged=False)
    for at_s in range(0, 80, 10):
        stored.record("whole", at_s)
    report = stored.publish()
    gate, whole = report.cameras
    assert gate.lane.unseen_s == pytest.approx({"missing": 30, "damaged": 14, "unjudged": 20}, abs=0.2)
    assert gate.judged_s == pytest.approx(16, abs=0.2)
    assert gate.lane.states[20::40] == ".mdduumm"
    assert gate.lane.scores[20::40] == [0.2, 0, 0, 0, 0, 0, 0, 0]
    assert gate.damage == {"gate/000020.mp4": "Lost some.", "gate/000030.mp4": "It is empty."}
    assert (whole.judged_s, whole.unseen_s, set(whole.lane.states)) == (80, 0, {"."})
    assert kinds_of_trouble(report) == {("gate", "damaged"), ("gate", "gaps")}


def test_cameras_of_different_dates_have_no_gaps_for_that(stored):
    stored.record("old", 0)
    stored.record("new", 30 * DAY_S)
    assert kinds_of_trouble(stored.publish(31 * 24)) == set()


def test_a_camera_that_judged_nothing_is_never_quiet(stored):
    stored.record("scarce", 0, judged=False)
    stored.spoil("spoiled", 0)
    stored.event(
        stored.record("covered", 0, condition="covered"), 0, 10, kind="camera", reason="it is covered"
    )
    report = stored.publish(errors={"broken": "Out of memory."})
    grave = {(trouble.camera, trouble.kind) for trouble in troubles_of(report) if trouble.level == "grave"}
    assert grave == {
        ("scarce", "unjudged"),
        ("spoiled", "unjudged"),
        ("covered", "fault"),
        ("broken", "failed"),
    }
    assert not any(camera.judged_s for camera in report.cameras)


def test_a_night_shows_its_own_footage_and_who_has_gone_silent(stored):
    old = stored.event(stored.record("gate", 0), 1)
    stored.record("yard", 0)
    first = stored.publish()
    new = stored.event(stored.record("gate", DAY_S), 1)
    second = stored.publish(30)
    assert [event.id for event in second.events] == [new]
    (trouble,) = troubles_of(second)
    assert (trouble.camera, trouble.level) == ("yard", "grave")
    assert "Sat 14 Jun 2025, 22:00" in trouble.text
    assert silence(second) == ["No new footage from yard, which recorded before."]
    assert [event.id for event in ReportFolder(stored.store).read(first.night).events] == [old]


@pytest.mark.parametrize(("run_h", "span_h", "is_short"), [(33, 1, True), (33, 7, False), (9.5, 0.2, False)])
def test_a_recorder_that_stops_in_the_night_is_loud(stored, run_h, span_h, is_short):
    for at_s in (0, 8 * 3600):
        stored.record("gate", at_s)
    stored.publish(9)
    for at_s in (0, int(span_h * 3600)):
        stored.record("gate", int((run_h - span_h) * 3600) + at_s - 10)
    told = "The footage spans only 1 h, where the night before suggests 8 h. Check the recorder."
    assert silence(stored.publish(run_h)) == [told] * is_short
    assert (told in (stored.report / "index.html").read_text()) == is_short


def test_a_fault_that_began_last_night_is_still_shown(stored):
    file = stored.record("gate", 0, condition="covered")
    stored.event(file, 0, duration_s=10)
    fault = stored.event(file, 2, duration_s=18, kind="camera")
    stored.run()
    stored.record("gate", 10, condition="covered")
    assert [event.id for event in stored.publish(30).events] == [fault]


def test_a_rerun_keeps_the_night_but_a_dead_recorder_is_loud(stored):
    stored.event(stored.record("gate", 0), 1)
    night = stored.publish()
    made = {path: path.stat().st_mtime_ns for path in (stored.report / "media").iterdir()}
    rerun = stored.publish(6.1)
    assert (rerun.night, rerun.events, silence(rerun)) == (night.night, night.events, [])
    assert {path: path.stat().st_mtime_ns for path in (stored.report / "media").iterdir()} == made

    stored.spoil("gate", DAY_S)
    dead = stored.publish(30, errors={"yard": "Out of memory."})
    assert dead.events == night.events
    assert "Check the recorder" in silence(dead)[0]
    assert {("gate", "damaged"), ("yard", "failed")} <= kinds_of_trouble(dead)
    assert "The recorder may have stopped." in (stored.report / "index.html").read_text()


@pytest.mark.parametrize(("hours", "troubles"), [(9, set()), (30, {("gate", "silent")})])
def test_a_retry_of_a_failed_camera_completes_the_night_unless_it_is_the_next(stored, hours, troubles):
    stored.record("gate", 0)
    stored.publish(errors={"yard": "Out of memory."})
    stored.record("yard", 0)
    report = stored.publish(hours)
    assert (kinds_of_trouble(report), report.checked) == (troubles, None)


def test_a_failed_report_replaces_the_last_one_and_the_run_is_still_logged(stored, monkeypatch):
    stored.event(stored.record("gate", 0), 1)
    night = stored.publish().night
    stored.record("gate", DAY_S)
    stored.store.camera("gate").table("events").write(b"not Parquet")
    monkeypatch.setattr(presenting, "log_runs", lambda *_: ["logged"])
    outcome = presenting.publish_run(stored.store, stored.run(30), None, quiet)
    assert "The report could not be written" in outcome.warnings[0]
    assert (outcome.warnings[1:], outcome.exit_status) == (["logged"], 0)
    page = outcome.report.read().decode()
    assert "could not be written" in page
    assert f"nights/{night}/index.html" in page
    assert not (stored.report / "events.csv").exists()


def test_pruning_removes_old_nights_and_only_their_media(stored):
    reports = []
    for night in range(3):
        stored.event(stored.record("gate", night * DAY_S), 1)
        reports.append(stored.publish(6 + 24 * night))

    def media():
        return {path.name for path in (stored.report / "media").iterdir() if path.suffix != ".json"}

    assert prune_reports(stored.store, EVENING + timedelta(days=1)) == 1
    assert media() == reports[1].media | reports[2].media
    assert reports[0].night not in (stored.report / "nights.js").read_text()
    assert prune_reports(stored.store, EVENING + timedelta(days=99)) == 1
    assert media() == reports[2].media
    assert [path.name for path in (stored.report / "nights").iterdir()] == [reports[2].night]


def test_archive_and_report_on_s3(tmp_path, s3_bucket):
    stored = Stored(tmp_path, f"{s3_bucket}/out")
    stored.event(stored.record("gate", 0), 4)
    archive = stored.store.root.parent / "archive"
    (archive / "gate/000000.mp4").write((stored.archive / "gate/000000.mp4").read_bytes())
    shutil.rmtree(stored.archive)
    published = publish(stored.store, night_of(stored.store, stored.run(archive=archive.url)), quiet)
    report_folder, (event,) = ReportFolder(stored.store), published.report.events
    (tmp_path / "clip.mp4").write_bytes((report_folder.media / event.clip.name).read())
    assert numbers_in(tmp_path / "clip.mp4") == list(range(20, 80))
    assert event.id in report_folder.page.read().decode()
    assert prune_reports(stored.store, EVENING + timedelta(days=9)) == 0
    assert (report_folder.media / event.thumbnail).exists()
