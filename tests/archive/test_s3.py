import numpy as np
import pytest
import s3fs

from camsift.archive.config import ArchiveConfig
from camsift.archive.discovery import discover
from camsift.archive.video.reader import Reader
from camsift.errors import CamsiftError
from camsift.store.location import Location
from footage import write_video

CONFIG = ArchiveConfig(timezone="UTC")
FRAMES = 360


@pytest.fixture
def fetched(monkeypatch):
    """The size of each range fetched from S3."""
    sizes, fetch = [], s3fs.S3File._fetch_range

    def counted(self, start, end):
        data = fetch(self, start, end)
        sizes.append(len(data))
        return data

    monkeypatch.setattr(s3fs.S3File, "_fetch_range", counted)
    return sizes


def upload_noise(bucket, path, **encoding):
    """About 13 MB."""
    noise = np.random.default_rng(0).integers(0, 256, (FRAMES, 128, 192, 3), np.uint8)
    write_video(path, noise, options={"preset": "ultrafast", "crf": "1"}, **encoding)
    (Location(bucket) / f"gate/{path.name}").write(path.read_bytes())
    archive = discover(Location(bucket), CONFIG)
    return archive.root, archive.recordings[0]


def test_a_bucket_is_discovered_like_a_folder(tmp_path, s3_bucket):
    root = Location(s3_bucket) / "nvr"
    for file in [
        "4K0ABC/2024-01-31/001/dav/10/10.00.00-10.05.00[M][0@0][0].dav",
        "caf\u00e9 100%/a=b.MP4",
        "caf\u00e9 100%/._a=b.MP4",
        "out/camsift-store.json",
        "out/report/clip.mp4",
        *(f"stills/{i}.jpg" for i in range(4)),
    ]:
        for place in (root, Location.parse(tmp_path / "nvr")):
            (place / file).write(b"x")
    (Location(s3_bucket) / "nvr2/other.mp4").write(b"x")

    def found(place):
        return [(r.camera, r.file, r.size, r.start) for r in discover(place, CONFIG).recordings]

    assert len(found(root)) == 3
    for part in ["nvr", "nvr/stills", "nvr/caf\u00e9 100%/a=b.MP4"]:
        assert found(Location(s3_bucket) / part) == found(Location.parse(tmp_path / part))
    for missing in [root / "nothing", Location("s3://no-such-bucket"), Location("s3://no-such-bucket/a")]:
        with pytest.raises(CamsiftError, match="does not exist"):
            discover(missing, CONFIG)


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", {}), ("a.mp4", {"movflags": "frag_keyframe+empty_moov"}), ("a.ts", {})]
)
def test_a_full_read_fetches_each_byte_about_once(tmp_path, s3_bucket, fetched, name, options):
    root, recording = upload_noise(s3_bucket, tmp_path / name, container_options=options)
    with Reader(root, recording, CONFIG) as reader:
        assert sum(fetched) < recording.size / 2
        assert len(list(reader.frames())) == FRAMES
    assert sum(fetched) <= 1.1 * recording.size


def test_a_late_range_skips_the_earlier_bytes(tmp_path, s3_bucket, fetched):
    root, recording = upload_noise(s3_bucket, tmp_path / "a.mp4")
    with Reader(root, recording, CONFIG) as reader:
        assert [frame.index for frame in reader.frames(34)] == list(range(340, FRAMES))
    assert sum(fetched) < recording.size / 3


def test_a_dropped_connection_is_not_damage_or_the_end(tmp_path, s3_bucket, monkeypatch):
    def drop(*_, **__):
        raise RuntimeError("connection closed")

    root, recording = upload_noise(s3_bucket, tmp_path / "a.mkv")
    with Reader(root, recording, CONFIG) as reader:
        monkeypatch.setattr(s3fs.core, "_fetch_range", drop)
        for start_s in (0, 30):
            with pytest.raises(OSError, match="connection closed"):
                list(reader.frames(start_s))
        assert not reader.losses
    with pytest.raises(OSError, match="connection closed"):
        Reader(root, recording, CONFIG)
