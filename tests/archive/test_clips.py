import io

import av
import numpy as np
import pytest

from camsift.archive.config import ArchiveConfig
from camsift.archive.discovery import discover
from camsift.archive.video.clips import export_clip, still
from camsift.archive.video.reader import UnreadableError
from camsift.store.location import Location
from footage import numbered_image, shown_number, write_video

CONFIG = ArchiveConfig(timezone="UTC")


def test_a_clip_spans_files_of_different_sizes_and_rates(tmp_path):
    write_video(tmp_path / "1.mp4", [numbered_image(i, 320, 192) for i in range(40)], b_frames=2)
    (tmp_path / "2.mp4").write_bytes(b"broken")
    write_video(tmp_path / "3.mkv", [numbered_image(100 + i) for i in range(20)], rate=5)
    archive = discover(Location.parse(tmp_path), CONFIG)
    first, broken, last = archive.recordings
    clip = export_clip(archive.root, [(first, 3, 4), (broken, 0, 9), (last, 0, 1)], CONFIG, max_width=201)

    assert clip.index(b"moov") < clip.index(b"mdat")
    with av.open(io.BytesIO(clip)) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width, codec.height) == ("h264", "yuv420p", 200, 120)
        assert container.duration == pytest.approx(2e6)
        frames = list(container.decode(video=0))
    assert [shown_number(frame.to_ndarray(format="gray")) for frame in frames] == [
        *range(30, 40),
        *range(100, 105),
    ]
    assert [frame.time for frame in frames] == pytest.approx([*np.arange(10) / 10, *(1 + np.arange(5) / 5)])
    with pytest.raises(UnreadableError):
        export_clip(archive.root, [(first, 50, 60)], CONFIG)


def test_colours_and_orientation_survive(tmp_path):
    image = np.zeros((96, 160, 3), np.uint8)
    image[:48], image[48:] = (30, 60, 220), (240, 240, 240)
    sideways = np.ascontiguousarray(np.rot90(image, -1))
    write_video(tmp_path / "a.mov", [sideways] * 3, prepare=lambda _, track: track.set_display_rotation(90))
    archive = discover(Location.parse(tmp_path), CONFIG)
    with av.open(io.BytesIO(export_clip(archive.root, [(archive.recordings[0], 0, 1)], CONFIG))) as container:
        from_clip = next(container.decode(video=0)).to_ndarray(format="bgr24")
    for picture in (from_clip, still(archive.root, archive.recordings[0], 0, CONFIG)):
        assert np.abs(picture.astype(int) - image).mean() < 4


@pytest.mark.parametrize(("offset_s", "number"), [(0, 0), (2.3, 23), (2.38, 23), (3.0, 30), (99, 39)])
def test_a_still_is_the_frame_on_show(tmp_path, offset_s, number):
    archive = discover(Location.parse(write_video(tmp_path / "a.mp4")), CONFIG)
    picture = still(archive.root, archive.recordings[0], offset_s, CONFIG, max_width=80)
    assert (picture.shape, shown_number(picture[..., 1])) == ((48, 80, 3), number)
