import time
from dataclasses import replace

import numpy as np
import pytest

from camsift.archive.config import ArchiveConfig
from camsift.archive.discovery import discover
from camsift.stages.decoding import DELETED, Decoded, Unreadable, decode
from camsift.stages.source import Source
from camsift.stages.spans import Span
from camsift.store.location import Location
from camsift.vision.config import VisionConfig
from deadly import deadly_path
from footage import write_video


@pytest.fixture
def video(tmp_path):
    config = ArchiveConfig(timezone="UTC")
    archive = discover(Location.parse(write_video(tmp_path / "gate" / "a.mp4", 30, rate=30)), config)
    return Source(archive.root, config, VisionConfig(size_px=128), isolated=True), archive.recordings[0]


def test_a_subprocess_gives_the_same_frames(video):
    source, recording = video
    isolated, here = (
        [
            item
            for item in decode(replace(source, isolated=isolated), recording, Span())
            if isinstance(item, Decoded)
        ]
        for isolated in (True, False)
    )
    assert [item.index for item in here if item.planes is not None] == list(range(0, 30, 3))
    for theirs, ours in zip(isolated, here, strict=True):
        assert np.array_equal(theirs.planes, ours.planes)


def test_a_crash_is_the_files_fault(video, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", deadly_path(tmp_path / "hook", crashes=["a.mp4"]))
    (fault,) = decode(*video, Span())
    assert "crashes the decoder" in fault.cause
    assert not fault.is_transient


def test_a_hang_is_ended_and_tried_again_another_night(video, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", deadly_path(tmp_path / "hook", hangs=["a.mp4"]))
    source, recording = video
    assert list(decode(replace(source, stall_s=1), recording, Span())) == [
        Unreadable("Decoding it stalled for 1 s.", is_transient=True)
    ]


def test_slow_detectors_are_not_taken_for_a_stalled_decoder(video):
    source, recording = video
    items = decode(replace(source, stall_s=2, size=(640, 384)), recording, Span())
    next(items), next(items)
    time.sleep(2.5)
    assert [type(item) for item in items] == [Decoded] * 29


def test_a_file_that_has_just_been_deleted_is_no_error(video, tmp_path):
    (tmp_path / "gate" / "a.mp4").unlink()
    assert list(decode(*video, Span())) == [Unreadable(DELETED, is_transient=True)]
