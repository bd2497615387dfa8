import av
import numpy as np

from scenes.video import write_labels, write_video


def test_video_keeps_colour_and_time_with_a_keyframe_every_two_seconds(tmp_path):
    write_video(tmp_path / "a.mp4", [np.full((48, 64, 3), (200, 90, 30), np.uint8)] * 25, fps=5)
    with av.open(tmp_path / "a.mp4") as container:
        frames = list(container.decode(video=0))
    assert np.allclose([frame.time for frame in frames], np.arange(25) / 5)
    assert [frame.time for frame in frames if frame.key_frame] == [0, 2, 4]
    assert np.allclose(frames[-1].to_ndarray(format="bgr24"), (200, 90, 30), atol=4)


def test_bit_rate_bounds_the_file_size(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (60, 96, 128, 3), np.uint8)
    write_video(tmp_path / "a.mp4", noise, fps=10, bit_rate=80_000)
    assert 30_000 < (tmp_path / "a.mp4").stat().st_size < 90_000


def test_labels_include_both_ends_and_name_normal_files(tmp_path):
    write_labels(tmp_path / "labels.csv", {"a.mp4": np.array([1, 1, 0, 1], bool), "b.mp4": np.zeros(3, bool)})
    assert (
        tmp_path / "labels.csv"
    ).read_text() == "file,first_frame,last_frame\na.mp4,0,1\na.mp4,3,3\nb.mp4,,\n"
