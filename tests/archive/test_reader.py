import struct
from datetime import UTC, datetime
from fractions import Fraction
from itertools import pairwise

import av
import cv2
import numpy as np
import pytest

from camsift.archive.config import ArchiveConfig
from camsift.archive.discovery import discover
from camsift.archive.video.reader import Reader, UnreadableError
from camsift.store.location import Location
from footage import (
    SHARED,
    needs_shared,
    numbered_image,
    overwrite,
    packet_positions,
    shown_number,
    write_video,
)

FASTSTART = {"container_options": {"movflags": "+faststart"}}
FRAGMENTED = {"container_options": {"movflags": "frag_keyframe+empty_moov"}}
OPEN_GOP = {"b_frames": 3, "options": {"x264-params": "open-gop=1"}}


def open_path(path, **settings):
    config = ArchiveConfig(timezone="UTC", **settings)
    archive = discover(Location.parse(path), config)
    return Reader(archive.root, archive.recordings[0], config)


def seen(frames):
    """Each frame's index, its offset, and the number that its picture shows."""
    return [(f.index, round(f.offset_s, 3), shown_number(f.planes(160, 96)[0])) for f in frames]


def expected(numbers, rate=10):
    return [(number, round(number / rate, 3), number) for number in numbers]


def read_all(path, **settings):
    with open_path(path, **settings) as reader:
        return seen(reader.frames()), reader.losses


def error_from_source(frame):
    return np.abs(frame.planes(160, 96)[0].astype(int) - numbered_image(frame.index)[..., 0]).mean()


@pytest.mark.parametrize(
    ("name", "encoding", "seekable"),
    [
        ("a.mp4", {}, True),
        ("a.mp4", {"b_frames": 3}, True),
        ("a.mp4", OPEN_GOP, True),
        ("a.mp4", {"codec": "libx265", "b_frames": 3}, True),
        ("a.mp4", FRAGMENTED, False),
        ("a.mov", {"codec": "mpeg4", "b_frames": 2}, True),
        ("a.avi", {"codec": "mpeg4"}, True),
        ("a.avi", {"codec": "mpeg4", "b_frames": 2}, True),
        ("a.avi", {"codec": "mjpeg", "pix_fmt": "yuvj422p"}, True),
        ("a.avi", {}, True),
        ("a.avi", {"b_frames": 3}, False),
        ("a.mkv", {"b_frames": 3}, False),
        ("a.ts", OPEN_GOP, False),
        ("a.flv", {}, False),
        ("a.ps", {"format": "vob"}, False),
        ("a.mpg", {"b_frames": 2}, False),
        ("a.mpg", {"codec": "mpeg2video", "b_frames": 2}, False),
        ("a.h264", {"b_frames": 3}, False),
        ("a.265", {"codec": "libx265", "format": "hevc"}, False),
    ],
)
def test_any_range_has_the_true_numbers_times_and_pictures(tmp_path, name, encoding, seekable):
    path = write_video(tmp_path / name, 90, **encoding)
    with open_path(path) as reader:
        assert (reader.width, reader.height, reader.seekable) == (160, 96, seekable)
        assert seen(reader.frames()) == expected(range(90))
        assert not reader.losses
    with open_path(path) as reader:
        for first, last in [(3, 8), (8, 12), (39, 42), (41, 44), (78, 90), (20, 21), (95, 90), (0, 2)]:
            assert seen(reader.frames(first / 10, max(first, last) / 10)) == expected(range(first, last))
        assert not reader.losses


def test_an_edit_list_hides_the_first_frames(tmp_path):
    path = write_video(tmp_path / "a.mp4", 80, times=[(i - 4) / 10 for i in range(80)], b_frames=2)
    with open_path(path) as reader:
        assert seen(reader.frames(6, 6.2)) == [(60, 6.0, 64), (61, 6.1, 65)]
        assert seen(reader.frames()) == [(i, i / 10, i + 4) for i in range(76)]


@needs_shared
@pytest.mark.parametrize(
    ("name", "count", "size"),
    [
        ("camera_1080p_h264.ps", 74, (1920, 1080)),
        ("A231130_171422_171436.265", 175, (2560, 1920)),
        ("dvr_960x1080_mpeg4.avi", 59, (960, 1080)),
        ("nvr_1fps.mp4", 10, (320, 240)),
        ("no_initial_keyframe.ts", 15, (626, 352)),
        ("rotated_90.mov", 3, (320, 568)),
    ],
)
def test_files_from_real_devices(name, count, size):
    with open_path(SHARED / "formats" / name) as reader:
        assert [frame.index for frame in reader.frames()] == list(range(count))
        assert ((reader.width, reader.height), reader.losses) == (size, [])


def test_a_dahua_file(tmp_path):
    def wrap(number, packet):
        date = 24 << 26 | 1 << 22 | 31 << 17 | 10 << 12 | number // 10
        extension = bytes([0x80, 0, 160 // 8, 96 // 8, 0x81, 0, 2, 10])
        size = 24 + len(extension) + packet.size + 8
        kind = 0xFD if packet.is_keyframe else 0xFC
        header = struct.pack("<4sB3xIIIHBx", b"DHAV", kind, number, size, date, 100 * number, len(extension))
        return header + extension + bytes(packet) + struct.pack("<4sI", b"dhav", size)

    with av.open(str(write_video(tmp_path / "a.h264"))) as raw:
        content = b"".join(wrap(i, packet) for i, packet in enumerate(raw.demux()) if packet.size)
    (tmp_path / "a.dav").write_bytes(content)
    assert read_all(tmp_path / "a.dav") == (expected(range(40)), [])


def test_a_hikvision_header_is_stepped_over(tmp_path):
    path = write_video(tmp_path / "ch01_20240131183005.mp4", format="vob")
    path.write_bytes(b"IMKH".ljust(40, b"\1") + path.read_bytes())
    assert read_all(path) == (expected(range(40)), [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (bytes(5000), "zeros"), (b"Dear diary, " * 500, "not in a known video format")],
    ids=["empty", "zeros", "text"],
)
def test_what_is_no_video_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(UnreadableError, match=cause):
        open_path(tmp_path / "a.mp4")


def test_an_mp4_cut_before_its_index_is_refused(tmp_path):
    path = write_video(tmp_path / "a.mp4")
    path.write_bytes(path.read_bytes()[: packet_positions(path)[30][0]])
    with pytest.raises(UnreadableError, match="cut off"):
        open_path(path)


@pytest.mark.parametrize(
    "script",
    [
        "ffconcat version 1.0\nfile '{}'\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{}\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_is_refused(tmp_path, script):
    (tmp_path / "a.mp4").write_text(script.format(write_video(tmp_path / "private.ts")))
    with pytest.raises(UnreadableError, match="playlist"):
        open_path(tmp_path / "a.mp4")


@pytest.mark.parametrize(
    ("name", "encoding"), [("a.mp4", FASTSTART), ("a.mkv", {}), ("a.avi", {"codec": "mpeg4"})]
)
def test_a_file_cut_short_gives_its_first_part_and_lists_the_rest(tmp_path, name, encoding):
    path = write_video(tmp_path / name, 80, **encoding)
    path.write_bytes(path.read_bytes()[: packet_positions(path)[35][0]])
    frames, (loss,) = read_all(path)
    assert frames == expected(range(35))
    assert (loss.start_s, loss.end_s, loss.cause) == (
        pytest.approx(3.5),
        pytest.approx(8),
        "the file is cut short",
    )


@pytest.mark.parametrize("frames_hit", [1, 4])
@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("a.mp4", {}),
        ("a.mp4", {"b_frames": 3}),
        ("a.mp4", OPEN_GOP),
        ("a.avi", {"codec": "mpeg4"}),
        ("a.mkv", {"container_options": {"cluster_time_limit": "900"}}),
        ("a.ts", {}),
        ("a.ts", {"b_frames": 3}),
    ],
)
def test_damage_is_skipped_to_the_next_keyframe(tmp_path, name, encoding, frames_hit):
    path = write_video(tmp_path / name, 80, **encoding)
    positions = packet_positions(path)
    start = positions[33][0] + positions[33][1] // 3
    overwrite(path, start, positions[33 + frames_hit][0] - start + (8 if frames_hit > 1 else -8))
    with open_path(path) as reader:
        frames = list(reader.frames())
        (loss,) = reader.losses
    numbers = [frame.index for frame in frames]
    assert seen(frames) == expected(numbers)
    assert max(map(error_from_source, frames)) < 5
    assert {*range(30), *range(40, 80)} <= set(numbers)
    assert 3 <= loss.start_s <= 3.51
    assert loss.end_s == pytest.approx(4)
    assert [frame.index for frame in frames if frame.after_loss] == [40]


def test_hevc_damage_is_skipped(tmp_path):
    path = write_video(tmp_path / "a.mp4", 60, codec="libx265")
    positions = packet_positions(path)
    overwrite(path, positions[34][0] - 20, 40)
    frames, (loss,) = read_all(path)
    assert frames == expected([*range(33), *range(40, 60)])
    assert (loss.start_s, loss.end_s) == pytest.approx((3.3, 4))


def test_ranges_share_a_loss_without_counting_it_twice(tmp_path):
    path = write_video(tmp_path / "a.mp4", 80)
    overwrite(path, packet_positions(path)[53][0], 30)
    for start_s, end_s, lost in [(0, 5.5, (5.2, 5.5)), (5.5, 8, (5.5, 6))]:
        with open_path(path) as reader:
            list(reader.frames(start_s, end_s))
            assert [(loss.start_s, loss.end_s) for loss in reader.losses] == [pytest.approx(lost)]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "a.h264", "a.mpg"])
def test_random_damage_never_breaks_the_order(tmp_path, name):
    path = write_video(tmp_path / name, 50, b_frames=2)
    sound = path.read_bytes()
    for seed in range(25):
        random = np.random.default_rng(seed)
        path.write_bytes(sound[: len(sound) if seed % 3 else random.integers(100, len(sound))])
        overwrite(path, random.integers(path.stat().st_size), random.integers(1, 600), seed)
        try:
            reader = open_path(path)
        except UnreadableError:
            continue
        with reader:
            frames = [*reader.frames(0, 1), *reader.frames(3.5)]
        assert all(a.index < b.index and a.offset_s < b.offset_s for a, b in pairwise(frames))
        assert all(frame.duration_s > 0 for frame in frames)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_sound_and_a_cover_image_are_ignored(tmp_path, name):
    def add_tracks(container, _):
        sound = container.add_stream("aac", 8000, layout="mono")
        cover = container.add_stream("mjpeg", 1, width=320, height=320, pix_fmt="yuvj420p")
        cover.disposition = av.stream.Disposition.attached_pic
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 56_000), np.float32), "fltp", "mono")
        silence.sample_rate, silence.pts = 8000, 0
        image = av.VideoFrame.from_ndarray(numbered_image(0, 320, 320), "bgr24")
        return [*cover.encode(image), *cover.encode(), *sound.encode(silence), *sound.encode()]

    assert read_all(write_video(tmp_path / name, prepare=add_tracks)) == (expected(range(40)), [])


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_times_come_from_timestamps_not_the_header(tmp_path, name):
    times = [i / 20 for i in range(20)] + [1 + i / 2 for i in range(20)]
    with open_path(write_video(tmp_path / name, rate=100, times=times)) as reader:
        frames = list(reader.frames())
        assert not reader.losses
    assert seen(frames) == [(i, time, i) for i, time in enumerate(times)]
    assert [frame.duration_s for frame in frames[:-1]] == pytest.approx(np.diff(times))


def test_a_stream_that_starts_between_keyframes(tmp_path):
    path = write_video(tmp_path / "a.ts")
    path.write_bytes(path.read_bytes()[packet_positions(path)[4][0] :])
    assert read_all(path) == ([(i, i / 10, i + 10) for i in range(30)], [])


@pytest.mark.parametrize("b_frames", [0, 2])
@pytest.mark.parametrize("starts_s", [(500, 20), (500, 501), (500, 40_000), (95_441, 95_443)], ids=str)
def test_timestamps_that_jump_or_wrap(tmp_path, starts_s, b_frames):
    parts = [
        write_video(
            tmp_path / "part.ts",
            [numbered_image(20 * part + i) for i in range(20)],
            times=[start_s + i / 10 for i in range(20)],
            b_frames=b_frames,
        ).read_bytes()
        for part, start_s in enumerate(starts_s)
    ]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    assert read_all(tmp_path / "a.ts") == (expected(range(40)), [])


def test_resolution_and_pixel_format_change_within_a_file(tmp_path):
    kinds = [(160, 96, "yuv420p"), (320, 192, "yuvj420p"), (240, 144, "yuv422p10le"), (160, 96, "yuv444p")]
    parts = [
        write_video(
            tmp_path / "part.h264", [numbered_image(10 * part + i, w, h) for i in range(10)], pix_fmt=pix_fmt
        ).read_bytes()
        for part, (w, h, pix_fmt) in enumerate(kinds)
    ]
    (tmp_path / "a.h264").write_bytes(b"".join(parts))
    with open_path(tmp_path / "a.h264") as reader:
        frames = list(reader.frames())
    assert seen(frames) == expected(range(40))
    assert max(map(error_from_source, frames)) < 5


@pytest.mark.parametrize(
    "pix_fmt", ["yuv420p", "yuv444p", "yuv420p10le", "yuv422p12le", "gray", "gray16le", "bgr0", "gbrp10le"]
)
def test_every_pixel_format_gives_the_same_planes(tmp_path, pix_fmt):
    image = np.zeros((99, 161, 3), np.uint8)
    image[:, :40], image[:, 40:80], image[:, 80:120] = (255, 255, 255), (40, 90, 200), (180, 120, 30)
    with open_path(write_video(tmp_path / "a.mkv", [image], codec="ffv1", pix_fmt=pix_fmt)) as reader:
        assert (reader.width, reader.height) == (161, 99)
        planes = next(reader.frames()).planes(40, 24)
    y, v, u = cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb)[0, [20, 60, 100, 140]].T
    truth = [y, [128] * 4, [128] * 4] if "gray" in pix_fmt else [y, u, v]
    assert (planes.shape, planes.dtype) == ((3, 24, 40), np.uint8)
    assert np.abs(planes[:, 12, [5, 15, 25, 35]].astype(int) - truth).max() <= 3


def test_scaling_averages_areas(tmp_path):
    image = np.random.default_rng(0).integers(0, 256, (360, 640, 1), np.uint8).repeat(3, axis=2)
    with open_path(write_video(tmp_path / "a.mkv", [image], codec="ffv1", pix_fmt="gray")) as reader:
        luma = next(reader.frames()).planes(64, 36)[0]
    means = image[..., 0].reshape(36, 10, 64, 10).mean(axis=(1, 3))
    assert luma.std() < 1.1 * means.std()
    assert np.corrcoef(luma.ravel(), means.ravel())[0, 1] > 0.7


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_rotated_video_stands_upright(tmp_path, turns):
    images = [np.ascontiguousarray(np.rot90(numbered_image(i), -turns)) for i in range(12)]
    path = write_video(
        tmp_path / "a.mov", images, prepare=lambda _, track: track.set_display_rotation(90 * turns)
    )
    with open_path(path) as reader:
        assert (reader.width, reader.height) == (160, 96)
        assert seen(reader.frames()) == expected(range(12))


def test_anamorphic_video_has_its_displayed_size(tmp_path):
    def widen(_, track):
        track.codec_context.sample_aspect_ratio = Fraction(2)

    with open_path(write_video(tmp_path / "a.mp4", [numbered_image(0, 80, 96)], prepare=widen)) as reader:
        assert (reader.width, reader.height) == (160, 96)


def test_interlaced_fields_are_blended(tmp_path):
    comb = np.full((96, 160, 3), 40, np.uint8)
    comb[::2] = 200
    with open_path(write_video(tmp_path / "a.ts", [comb] * 12, options={"flags": "+ildct+ilme"})) as reader:
        frames = list(reader.frames())
    assert len(frames) == 12
    assert np.abs(frames[0].planes(160, 96)[0].astype(int) - 120).max() < 8


@pytest.mark.parametrize("name", ["A.MP4", "caf\u00e9 100% a=b [1]{2}*?#.mp4", "concat:a|b%03d.mp4"])
def test_odd_names_change_nothing(tmp_path, name):
    write_video(tmp_path / "plain.mp4").rename(tmp_path / name)
    assert read_all(tmp_path) == (expected(range(40)), [])


@pytest.mark.parametrize("ending", ["jpg", "png", "tif", "bmp"])
def test_a_folder_of_frames_with_one_corrupt_and_one_missing(tmp_path, ending):
    for number in set(range(30)) - {20}:
        cv2.imwrite(str(tmp_path / f"{number + 1}.{ending}"), numbered_image(number))
    corrupt = tmp_path / f"12.{ending}"
    corrupt.write_bytes(corrupt.read_bytes()[: corrupt.stat().st_size // 2])
    (tmp_path / f"._001.{ending}").write_bytes(b"resource fork")
    frames, losses = read_all(tmp_path, frame_rate=5)
    assert frames == expected(sorted(set(range(30)) - {11, 20}), rate=5)
    assert [(loss.start_s, loss.end_s) for loss in losses] == [(2.2, 2.4), (4, 4.2)]
    with open_path(tmp_path) as reader:
        assert seen(reader.frames(2.5, 2.7)) == expected([25, 26])


def test_the_frame_rate_setting_times_a_raw_stream(tmp_path):
    assert read_all(write_video(tmp_path / "a.h264"), frame_rate=4) == (expected(range(40), rate=4), [])


def test_the_start_comes_from_the_name_or_else_the_container(tmp_path):
    def stamp(container, _):
        container.metadata["creation_time"] = "2023-05-06T07:08:09Z"

    for name, prepare, start in [
        ("a.mp4", None, None),
        ("b.mp4", stamp, datetime(2023, 5, 6, 7, 8, 9, tzinfo=UTC)),
        ("2024-01-31T18-30-05.mp4", stamp, datetime(2024, 1, 31, 18, 30, 5, tzinfo=UTC)),
    ]:
        with open_path(write_video(tmp_path / name, 2, prepare=prepare)) as reader:
            assert (reader.start, reader.duration_s) == (start, pytest.approx(0.2))


def test_limits(tmp_path):
    with pytest.raises(UnreadableError, match="limit of 48"):
        open_path(write_video(tmp_path / "long.mkv", 2, times=[0, 49 * 3600]))
    (tmp_path / "huge.y4m").write_bytes(b"YUV4MPEG2 W12000 H9000 F10:1 C420\nFRAME\n" + bytes(1000))
    with pytest.raises(UnreadableError, match="megapixels"):
        open_path(tmp_path / "huge.y4m")
