import pytest

from camsift.errors import CamsiftError, UsageError
from camsift.labels.marks import Tally, read_marks
from camsift.stages.publish.folder import ReportFolder
from camsift.store.lock import exclusive
from camsift.workflows import rebuild_report as review
from report.stored import DAY_S, quiet


@pytest.fixture
def rebuild(stored, monkeypatch, tmp_path):
    monkeypatch.setattr(review, "log_runs", lambda *_: [])

    def rebuild(since=None, until=None, marks=None, archive=None):
        if marks:
            (tmp_path / "marks.csv").write_text(marks)
        path = marks and str(tmp_path / "marks.csv")
        return review.rebuild_report(stored.store.root, since, until, path, archive, None, quiet)

    return rebuild


@pytest.fixture
def three_nights(stored):
    """Two events on each of 14, 15 and 16 June, at 22:00:01 and 22:00:06."""
    ids = []
    for night in range(3):
        file = stored.record("gate", night * DAY_S)
        ids += [stored.event(file, start_s, 1) for start_s in (1, 6)]
        stored.publish(6 + 24 * night)
    return ids


@pytest.mark.parametrize(
    ("since", "until", "shown", "judged_s"),
    [
        (None, None, [4, 5], 10),
        ("2025-06-15", None, [2, 3, 4, 5], 20),
        (None, "2025-06-14", [0, 1], 10),
        ("2025-06-14 22:00:04", "2025-06-15 22:00:04", [1, 2], 10),
        ("2025-07-01", None, [], 0),
    ],
)
def test_any_range_of_local_time(stored, three_nights, rebuild, since, until, shown, judged_s):
    assert rebuild(since, until).page == ReportFolder(stored.store).page
    report = ReportFolder(stored.store).read()
    assert [event.id for event in report.events] == [three_nights[index] for index in shown]
    assert report.cameras[0].judged_s == pytest.approx(judged_s)
    assert len(ReportFolder(stored.store).nights()) == 3


def test_footage_without_times_counts_by_when_it_was_scored(stored, rebuild):
    stored.event(stored.record("gate", 0, timed=False), 1)
    stored.run()
    later = stored.event(stored.record("gate", 10, timed=False), 1)
    stored.run(30)
    rebuild("2025-06-16")
    assert [event.id for event in ReportFolder(stored.store).read().events] == [later]


def test_clips_come_from_where_the_archive_is_now(stored, rebuild):
    stored.event(stored.record("gate", 0), 1)
    stored.run()
    moved = stored.archive.rename(stored.archive.with_name("moved"))
    rebuild()
    assert ReportFolder(stored.store).read().events[0].clip is None
    rebuild(archive=str(moved))
    assert ReportFolder(stored.store).read().events[0].clip


def test_precision_counts_only_what_was_reviewed(stored, three_nights, rebuild):
    a, b, c, _, e, f = three_nights
    assert rebuild().precision is None
    rebuilt = rebuild(marks=f"event_id,mark\n{a},real\n{b},false\n{c},real\n{e},real\n{f},\n1.2E+15,false\n")
    assert (rebuilt.precision, rebuilt.reviewed) == (0.75, 4)
    assert "1 mark(s) are on no event" in rebuilt.warnings[0]
    report_folder = ReportFolder(stored.store)
    nights = sorted(report_folder.nights())
    assert [report_folder.tallies()[night]["gate"] for night in nights] == [
        Tally(1, 1),
        Tally(1, 0),
        Tally(1, 0),
    ]
    assert [event.mark for event in report_folder.read().events] == ["real", None]
    assert [event.mark for event in report_folder.read(nights[0]).events] == ["real", "false"]

    rebuild(marks=f"event_id,mark\n{a},unreviewed\n{f},false\n")
    assert [event.mark for event in report_folder.read(nights[0]).events] == [None, "false"]
    assert rebuild().precision == 0.5


def test_events_csv_is_a_marks_file(stored, rebuild):
    event = stored.event(stored.record("gate", 0), 1)
    stored.publish()
    edited = (stored.report / "events.csv").read_text().replace(f"{event},,", f"{event},false,")
    assert rebuild(marks=edited).precision == 0


def test_mistakes_are_told_and_change_nothing(stored, rebuild, tmp_path):
    with pytest.raises(CamsiftError, match="No run has finished"):
        rebuild()
    stored.event(stored.record("gate", 0), 1)
    stored.run()
    for arguments, message in [
        ({"since": "last week"}, "is not a time"),
        ({"since": "2025-06-16", "until": "2025-06-14"}, "is not before"),
        ({"marks": "event_id,mark\n0123456789abcdef,real\n"}, "another report"),
        ({"archive": str(tmp_path / "nowhere")}, "does not exist"),
    ]:
        with pytest.raises(UsageError, match=message):
            rebuild(**arguments)
    with exclusive(stored.store.root), pytest.raises(CamsiftError, match="Another camsift run"):
        rebuild()
    assert not stored.report.exists()


def test_marks_as_a_spreadsheet_saves_them():
    text = "Night shift\r\n\r\nCamera;Event ID;Mark\r\na;AB12;Real \r\na;cd34;FALSE\r\n;;\r\na;ef56;\r\n"
    assert read_marks(text) == {"ab12": "real", "cd34": "false"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("event_id,mark\nab12,real\ncd34,maybe\n", "line 3: 'maybe' is not a mark"),
        ("event_id,mark\nab12,real\nab12,false\n", "line 3: event ab12 is marked otherwise"),
        ("event_id,mark\n,real\n", "line 2: there is a mark but no event_id"),
        ("file,first_frame,last_frame\na.mp4,1,2\n", "no header row"),
    ],
)
def test_unclear_marks_are_refused(text, message):
    with pytest.raises(UsageError, match=message):
        read_marks(text)
