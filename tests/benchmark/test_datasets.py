import csv
import shutil
import tarfile

import numpy as np
import pytest

from camsift.benchmark.datasets.finding import find_data_sets
from camsift.benchmark.footage import open_footage
from camsift.benchmark.published import differences, published
from camsift.errors import UsageError
from camsift.settings import Settings
from camsift.store.location import Location
from data_sets import write_avenue, write_shanghaitech, write_ucsd
from footage import SHARED, needs_shared

FRAMES = [np.full((32, 48, 3), 20 * number, np.uint8) for number in range(8)]
BOX = [10, 4, 30, 12]


def clip(*anomalous):
    masks = np.zeros((len(FRAMES), 32, 48), np.uint8)
    masks[list(anomalous), 4:12, 10:30] = 1
    return FRAMES, masks


@pytest.fixture
def downloads(tmp_path):
    root = tmp_path / "2024-05-06 downloads"
    ucsd = root / "UCSD_Anomaly_Dataset.v1p2"
    write_ucsd(ucsd / "UCSDped1", [clip(0, 1, 5), clip(7)], [FRAMES], "UCSDped1", unmasked=[2])
    write_ucsd(ucsd / "UCSDped2", [clip(2, 3)])
    (ucsd / "README.txt").write_text("UCSD")
    write_avenue(root, [clip(3, 4), clip(0)], [FRAMES])
    tests = {"01_0014": clip(6, 7), "02_0128": clip(1)}
    write_shanghaitech(root / "shanghaitech", tests, {"01_001": FRAMES, "13_001": FRAMES})
    return root


def opened(folder, mode="partial"):
    settings = Settings(run={"archive": str(folder), "out": "/nowhere/out"})
    return {footage.name: footage for footage in open_footage(settings, mode)}


def anomalous_frames(labels, frames=8):
    return np.flatnonzero(labels.truth(np.arange(frames), np.arange(frames) / 10)).tolist()


def test_every_data_set_in_a_folder_of_downloads_is_read(downloads):
    found = opened(downloads)
    assert {
        (name, footage.config.frame_rate, r.camera, r.file): anomalous_frames(footage.labels[r.file])
        for name, footage in found.items()
        for r in footage.archive.recordings
    } == {
        ("ped1", 10, "ped1", "Test/Test001"): [0, 1, 5],
        ("ped1", 10, "ped1", "Test/Test002"): [7],
        ("ped2", 10, "ped2", "Test/Test001"): [2, 3],
        ("avenue", 25, "avenue", "testing_videos/01.avi"): [3, 4],
        ("avenue", 25, "avenue", "testing_videos/02.avi"): [0],
        ("shanghaitech", 24, "scene01", "testing/frames/01_0014"): [6, 7],
        ("shanghaitech", 24, "scene02", "testing/frames/02_0128"): [1],
    }
    assert [len(found[name].outlines) for name in ("ped1", "ped2", "avenue", "shanghaitech")] == [1, 1, 2, 2]
    for footage in found.values():
        for file, outlines in footage.outlines.items():
            boxes = {n: outline.boxes.tolist() for n, outline in enumerate(outlines.frames) if outline}
            assert boxes == {frame: [BOX] for frame in anomalous_frames(footage.labels[file])}


def test_merge_mode_adds_the_training_clips_of_scenes_that_are_tested(downloads):
    added = {
        (r.camera, r.file)
        for footage in opened(downloads, "merge").values()
        for r in footage.archive.recordings
        if r.file not in footage.labels
    }
    assert added == {
        ("ped1", "Train/Train001"),
        ("avenue", "training_videos/01.avi"),
        ("scene01", "training/videos/01_001.avi"),
    }


@pytest.mark.parametrize(
    ("folder", "names"),
    [
        ("UCSD_Anomaly_Dataset.v1p2", ["ped1", "ped2"]),
        ("UCSD_Anomaly_Dataset.v1p2/UCSDped2", ["ped2"]),
        ("Avenue Dataset", ["avenue"]),
        ("shanghaitech", ["shanghaitech"]),
    ],
)
def test_one_download_may_be_given(downloads, folder, names):
    assert list(opened(downloads / folder)) == names


PED2 = "UCSD_Anomaly_Dataset.v1p2/UCSDped2/Test"
AVENUE_MASKS = "ground_truth_demo/testing_label_mask"


@pytest.mark.parametrize(
    ("path", "content", "message"),
    [
        (f"{PED2}/UCSDped2.m", b"TestVideoFile = {};", "has ranges for 0 clips, and none for Test001"),
        (f"{PED2}/UCSDped2.m", b"x.gt_frame = [5:2];", "'5:2' is not a range of frames"),
        (f"{PED2}/UCSDped2.m", b"x.gt_frame = [0:2];", "'0:2' is not a range of frames"),
        (f"{PED2}/Test001_gt/004.bmp", b"", "004.bmp is damaged"),
        (f"{PED2}/Test001", None, "none of its test clips"),
        (f"{AVENUE_MASKS}/2_label.mat", None, "2_label.mat is missing"),
        (f"{AVENUE_MASKS}/2_label.mat", b"<html>" * 40, "2_label.mat cannot be read"),
        (AVENUE_MASKS, None, "Unpack ground_truth_demo.zip"),
        ("shanghaitech/testing/test_frame_mask/02_0128.npy", None, "02_0128.npy is missing"),
        ("shanghaitech/testing/test_pixel_mask/02_0128.npy", b"\x93NUMPY", "02_0128.npy cannot be read"),
        ("shanghaitech/testing/frames/02_0128", b"", "neither a video nor a folder of numbered frames"),
    ],
)
def test_a_damaged_download_is_refused_by_name(downloads, path, content, message):
    target = downloads / path
    shutil.rmtree(target) if target.is_dir() else target.unlink()
    if content is not None:
        target.write_bytes(content)
    with pytest.raises(UsageError, match=message):
        opened(downloads)


def test_folders_that_are_no_data_set_or_hold_it_twice_are_refused(downloads):
    with pytest.raises(UsageError, match="does not exist"):
        opened(downloads / "absent")
    for path in ("ground_truth_demo", "UCSD_Anomaly_Dataset.v1p2/README.txt"):
        with pytest.raises(UsageError, match="For other footage, give --labels"):
            opened(downloads / path)
    shutil.copytree(downloads / "shanghaitech", downloads / "copy")
    with pytest.raises(UsageError, match="2 copies of shanghaitech"):
        opened(downloads)


def test_a_clip_of_another_length_than_its_ground_truth_is_refused(downloads):
    found = opened(downloads)
    masked, ranged = found["avenue"].labels["testing_videos/01.avi"], found["ped1"].labels["Test/Test002"]
    assert (anomalous_frames(masked, 9), anomalous_frames(ranged, 200)) == ([3, 4], [7])
    for labels, frames in ((masked, 20), (masked, 4), (ranged, 4)):
        with pytest.raises(UsageError, match=f"has {frames} frames, but its ground truth covers 8"):
            anomalous_frames(labels, frames)


def test_published_figures_follow_the_mode_and_the_variants():
    assert published("UCSDped2", "partial", [])["LBR-SPR"] == 0.957
    assert "LBR, without SPR" not in published("ped2", "merge", ["default"])
    assert published("ped2", "merge", ["no-spr"])["LBR, without SPR"] == 0.918
    assert (published("gate", "partial", []), differences("gate", 1, 1, None)) == ({}, [])


def test_a_subset_is_told_from_the_whole():
    assert differences("ped2", 12, 2010, None) == differences("ped2", 12, 2010, 16) == []
    assert differences("avenue", 6, 1400, None) == ["6 test clips were scored, and the data set has 21"]
    assert "1,005 frames" in differences("ped2", 12, 1005, None)[0]
    assert "0 training clips" in differences("ped2", 12, 2010, 0)[0]


@needs_shared
def test_the_authors_ground_truth_gives_the_known_ranges(tmp_path):
    for name in ("ucsd", "avenue"):
        with tarfile.open(SHARED / f"ground-truth/{name}.tar.xz") as packed:
            packed.extractall(tmp_path / name, filter="data")
    expected = {}
    for row in csv.DictReader((SHARED / "benchmark-labels.csv").read_text().splitlines()):
        camera, stem = row["file"].rpartition(".")[0].split("/")
        if row["first_frame"]:
            file = f"testing_videos/{stem[4:]}.avi" if camera == "avenue" else f"Test/{stem}"
            (tmp_path / ("avenue" if camera == "avenue" else f"ucsd/UCSD{camera}") / file).mkdir(
                parents=True, exist_ok=True
            )
            frames = range(int(row["first_frame"]), int(row["last_frame"]) + 1)
            expected.setdefault((camera, file), []).extend(frames)
    found = [data_set for _, data_set in find_data_sets(Location.parse(tmp_path))]
    assert expected == {
        (data_set.name, file): np.flatnonzero(truth.anomalous).tolist()
        for data_set in found
        for file, truth in data_set.testing.items()
    }
    assert [sum(bool(truth.outlines) for truth in each.testing.values()) for each in found] == [6, 10, 12]
