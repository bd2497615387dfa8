from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from camsift.errors import UsageError
from camsift.labels.matching import match_labels, read_labels
from footage import SHARED, needs_shared

ZONE = "Europe/Paris"
START = datetime(2024, 1, 31, 17, 30, tzinfo=UTC)
FILES = [
    ("gate", "gate/a.mp4", START),
    ("gate", "gate/b.mp4", START + timedelta(seconds=10)),
    ("gate", "gate/c.mp4", START + timedelta(seconds=60)),
    ("yard", "yard/a.mp4", None),
]
FRAME = np.arange(100)


def anomalous(text, durations_s=None):
    """Each labelled file's anomalous frames, when every file is 100 frames at 10 fps."""
    matched = match_labels(read_labels(text, ZONE), FILES, durations_s)
    return {file: FRAME[labels.truth(FRAME, FRAME / 10)].tolist() for file, labels in matched.items()}


@pytest.mark.parametrize(
    "text",
    [
        "file,first_frame,last_frame\ngate/a.mp4,15,30\ngate/b.mp4,,",
        "\ufeffMy labels;;\r\n;;\r\nFile;First Frame;Last Frame\r\ngate\\a.mp4;15,0;30\r\n;;\r\nb.mp4;;\r\n",
        'notes\tend_s\tstart_s\tfile\n"a,\ndog"\t3\t1,5\tD:\\video\\gate\\A.MP4\n\t\t\t./gate/b.mp4\n',
        "sep=,\nfile, start, end\n# seen on Monday\ngate/a.mp4, 0:00:01.500, 00:00:03\ngate/b.mp4\n",
        "camera,file,Start (s),End (s)\ngate,a.mp4,1.500,3 s\ngate,b.mp4,,",
        "file,start,end\ngate/a.mp4,2024-01-31 18:30:01.5,2024-01-31T17:30:03Z\ngate/b.mp4,,",
        "file;start;end\ngate/a.mp4;31.01.2024 18:30:01,5;31 Jan 2024 6:30:03 PM\ngate/b.mp4;;",
        "file,date,start,end\ngate/a.mp4,1/31/24,18:30:01.5,18:30:03\ngate/b.mp4,,,",
    ],
)
def test_every_spelling_gives_the_same_frames(text):
    assert anomalous(text) == {"gate/a.mp4": list(range(15, 31)), "gate/b.mp4": []}


def test_a_wall_clock_range_crosses_files_and_leaves_others_unlabelled():
    text = "camera,start,end\ngate,2024-01-31 18:30:09.8,2024-01-31 18:30:10.1\n"
    assert anomalous(text) == {"gate/a.mp4": [98, 99], "gate/b.mp4": [0, 1]}
    assert anomalous(text + "gate,,") == {"gate/a.mp4": [98, 99], "gate/b.mp4": [0, 1], "gate/c.mp4": []}


def test_known_durations_place_a_range_that_begins_in_a_gap():
    durations_s = {file: 10.0 for _, file, _ in FILES}
    text = "camera,start,end\ngate,2024-01-31 18:30:40,2024-01-31 18:{}"
    assert anomalous(text.format("31:00.1"), durations_s) == {"gate/c.mp4": [0, 1]}
    with pytest.raises(UsageError, match="no footage"):
        match_labels(read_labels(text.format("30:50"), ZONE), FILES, durations_s)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("gate/a.mp4,1:30,2:00", "'1:30' could be minutes or hours"),
        ("gate/a.mp4,1,5,3,5", "under no heading"),
        ('gate/a.mp4,"1,234",2000', "could be 1.234 or 1234"),
        ("gate/a.mp4,1,", "end is empty"),
        ("gate/a.mp4,-1,3", "'-1' is not a time"),
        ("gate/a.mp4,1O,20", "'1O' is not a time"),
        ("gate/a.mp4,nan,inf", "is not a time"),
        ("gate/a.mp4,0:61:00,1:02:00", "is not a time"),
        ("gate/a.mp4,5,3", "before it starts"),
        ('"gate/a.mp4,1,3\ngate/b.mp4,1,3', "quote is not closed"),
        ("gate/a.mp4,01/02/2024 18:30:01,01/02/2024 18:30:03", "day first or month first"),
        ("gate/a.mp4,1/31/2024 18:30,1/31/2024 18:31", "no seconds"),
        ("gate/a.mp4,2024-31-01 18:30:01,2024-31-01 18:30:03", "no valid date"),
        ("gate/a.mp4,Jan 31 18:30:01,Jan 31 18:30:03", "no valid date"),
        ("gate/a.mp4,2024-10-27 02:30:00,2024-10-27 02:31:00", r"came twice.*\+0200 or \+0100"),
        ("gate/a.mp4,2024-03-31 02:30:00,2024-03-31 02:31:00", "skipped"),
        ("gate/a.mp4,2024-01-31 18:30:01,5", "'5' is not a date and time"),
        ("gate/a.mp4,2023-01-31 18:30:01,2023-01-31 18:30:03", "no footage"),
        ("yard/a.mp4,2024-01-31 18:30:01,2024-01-31 18:30:03", "not known"),
        (",2024-01-31 18:30:01,2024-01-31 18:30:03", "camera column"),
        (",1,3", "names no file"),
        ("gtae/c.mp4,1,3", "Did you mean gate/c.mp4"),
        ("a.mp4,1,3", "could be gate/a.mp4 or yard/a.mp4"),
        ("gate/a.mp4,11,12", "ends at 10.0 s"),
        ("gate/a.mp4,,\ngate/a.mp4,1,2", "marked normal"),
    ],
)
def test_a_doubtful_row_is_refused_with_its_line(row, message):
    with pytest.raises(UsageError, match=f"line 3: .*{message}"):
        anomalous(f"file,start,end\n\n{row}\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("gate/a.mp4,1,3", "no header"),
        ("file,first_frame,last_frame\n", "no rows"),
        ("file,start,end,end_s\n", "two columns"),
        ("file,first_frame,last_frame\ngate/a.mp4,1.5,3", "not a frame number"),
        ("file,first_frame,last_frame\ngate/a.mp4,100,120", "the last of gate/a.mp4 is 99"),
    ],
)
def test_a_wrong_table_is_refused(text, message):
    with pytest.raises(UsageError, match=message):
        anomalous(text)


def test_another_cameras_label_does_not_match_a_bare_name():
    with pytest.raises(UsageError, match="no file"):
        match_labels(read_labels("file,start,end\nyard/a.mp4,1,2", ZONE), [("gate", "a.mp4", None)])


@given(st.integers(0, 10**7), st.sampled_from(["{:.2f}", "{:,.2f}"]), st.booleans())
def test_seconds_survive_any_number_format(hundredths, form, european):
    text = form.format(hundredths / 100).translate(str.maketrans(".,", ",.") if european else {})
    (label,) = read_labels(f"file;start;end\na;{text};{text}", ZONE)
    assert label.span.first == hundredths / 100


@given(
    st.datetimes(datetime(2001, 1, 1), datetime(2068, 1, 1), timezones=st.just(UTC)),
    st.sampled_from(
        [
            "%Y-%m-%dT%H:%M:%S%z",
            "%d/%m/%Y %H:%M:%S",
            "%m/%d/%y %I:%M:%S %p",
            "%B %d, %Y %H:%M:%S",
            "%d-%b-%y %H:%M:%S",
        ]
    ),
)
def test_a_date_is_read_rightly_or_refused_as_ambiguous(moment, form):
    local = moment.replace(microsecond=0).astimezone(ZoneInfo("Asia/Tokyo"))
    text = f"start;end\n{local:{form}};{local:{form}}"
    if "/" in form and local.month != local.day <= 12:
        with pytest.raises(UsageError, match="day first"):
            read_labels(text, "Asia/Tokyo")
    else:
        assert read_labels(text, "Asia/Tokyo")[0].span.first == local.timestamp()


@given(st.text('0123456789:.,;-/ "\nTZ+ap\u0663\u00b2', max_size=40))
def test_no_text_crashes_the_reader(text):
    for header in ("file,start,end\na,", "file,first_frame,last_frame\na,1,"):
        try:
            labels = read_labels(header + text, ZONE)
        except UsageError:
            continue
        assert all(label.span is None or label.span.first <= label.span.last for label in labels)


@needs_shared
def test_the_benchmark_labels():
    files = [(p.parent.name, f"{p.parent.name}/{p.name}", None) for p in (SHARED / "benchmark").glob("*/*")]
    matched = match_labels(read_labels((SHARED / "benchmark-labels.csv").read_text(), ZONE), files)
    frame = np.arange(200)
    assert len(matched) == 56
    assert matched["ped1/Test005.avi"].truth(frame, frame / 10).sum() == 86 + 61
