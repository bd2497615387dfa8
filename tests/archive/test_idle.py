"""Skipping idle packets, against decoding all of them."""

from datetime import datetime
from itertools import pairwise

import av
import cv2
import numpy as np
import pytest

from camsift.archive.config import ArchiveConfig
from camsift.archive.discovery import discover
from camsift.stages.source import Source
from camsift.stages.spans import Span
from camsift.stages.timeline import Reading, timelines
from camsift.store.location import Location
from camsift.vision.config import VisionConfig
from pictures import ground
from scenes import nuisances

FPS, SECONDS, SIZE = 15, 20, (1920, 1080)
CROSSING_S = (14.4, 15.4)


def write(path, codec, parameters, figure, size=SIZE, overlay=lambda frames: frames):
    """`figure` gives the corner of a plain 60-pixel figure at a time. Keyframes are 2 s apart."""
    scene = cv2.resize(ground(), size)

    def frames():
        for index in range(SECONDS * FPS):
            frame, (x, y) = scene.copy(), map(int, figure(index / FPS))
            yield cv2.rectangle(frame, (x, y), (x + 24, y + 60), (50, 50, 50), -1)

    options = {
        "preset": "ultrafast",
        f"{codec[3:]}-params": f"keyint={2 * FPS}:scenecut=0:bframes=0:{parameters}",
    }
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, FPS, options, width=size[0], height=size[1])
        for frame in overlay(frames()):
            planes = cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_I420)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, format="yuv420p")))
        container.mux(stream.encode())


def read(path, skip_idle, isolated=False):
    archive = discover(Location.parse(path), ArchiveConfig())
    source = Source(archive.root, ArchiveConfig(), VisionConfig(skip_idle=skip_idle), isolated=isolated)
    reading = Reading(archive.recordings[0], Span())
    pictures = [picture for timeline in timelines(source, [reading]) for picture in timeline]
    assert (reading.frames, reading.losses) == (SECONDS * FPS, [])
    return pictures


def compared(path):
    """The share of pictures that were skipped, and the times of those that then differ from the truth."""
    hasty, whole = read(path, True), read(path, False)
    assert [picture.tag for picture in hasty] == [picture.tag for picture in whole]
    wrong = [
        a.time_s
        for a, b in zip(hasty, whole, strict=True)
        if cv2.absdiff(a.planes[0], b.planes[0]).max() > 16
    ]
    return 1 - len({id(picture.planes) for picture in hasty}) / len(hasty), wrong


def across_a_corner(time_s):
    share = (time_s - CROSSING_S[0]) / (CROSSING_S[1] - CROSSING_S[0])
    return -24 + 260 * share, 200 - 260 * share


@pytest.mark.parametrize(
    ("codec", "parameters", "size", "skips"),
    [
        ("libx264", "crf=30", SIZE, True),
        ("libx265", "crf=28:log-level=none", (640, 360), True),
        ("libx264", "bitrate=1000:vbv-maxrate=1000:vbv-bufsize=1000:nal-hrd=cbr", (640, 360), False),
        ("libx264", "crf=23:bframes=2", (640, 360), False),
    ],
)
def test_a_figure_that_comes_and_goes_between_two_keyframes_is_not_lost(
    tmp_path, codec, parameters, size, skips
):
    write(tmp_path / "a.mp4", codec, parameters, across_a_corner, size)
    skipped, wrong = compared(tmp_path / "a.mp4")
    assert not wrong
    assert skipped > 0.25 if skips else skipped == 0


def test_what_creeps_in_is_at_most_six_seconds_late(tmp_path):
    write(tmp_path / "a.mp4", "libx264", "crf=30", lambda t: (-25 + 2 * (t - 10), 100), (640, 360))
    skipped, wrong = compared(tmp_path / "a.mp4")
    assert skipped > 0.1
    assert np.ptp(wrong or [0]) < 6


@pytest.mark.parametrize(("start_s", "period_s"), [(0, 1.3), (7, 1.3), (0, 1), (7, 1)])
def test_someone_who_sways_on_the_spot_is_not_taken_for_a_clock(tmp_path, start_s, period_s):
    def sways(time_s):
        return 300 + 9 * np.sin(2 * np.pi * max(time_s - start_s, 0) / period_s), 150

    write(tmp_path / "a.mp4", "libx264", "crf=26", sways, (640, 360))
    assert compared(tmp_path / "a.mp4")[1] == []


def test_open_groups_survive_the_skipping_of_their_pictures(tmp_path):
    parameters = "crf=28:log-level=none:keyint=32:open-gop=1:log2-max-poc-lsb=6"
    write(tmp_path / "a.mp4", "libx265", parameters, across_a_corner, (640, 360))
    skipped, wrong = compared(tmp_path / "a.mp4")
    assert (skipped > 0.25, wrong) == (True, [])


def test_a_decoder_in_its_own_process_repeats_the_same_pictures(tmp_path):
    write(tmp_path / "a.mp4", "libx264", "crf=30", across_a_corner, (640, 360))
    here, apart = (
        [a.planes is b.planes for a, b in pairwise(read(tmp_path / "a.mp4", True, isolated))]
        for isolated in (False, True)
    )
    assert (any(here), apart) == (True, here)


def test_a_burned_in_clock_does_not_keep_a_scene_from_being_idle(tmp_path):
    def clock(frames):
        return nuisances.clock(frames, FPS, 0, datetime(2025, 6, 1, 12, 0, 0))

    write(tmp_path / "a.mp4", "libx264", "crf=23", lambda t: (-99, 0), (1280, 720), clock)
    assert compared(tmp_path / "a.mp4")[0] > 0.3
