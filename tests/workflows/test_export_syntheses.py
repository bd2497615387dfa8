import json
from unittest.mock import patch

import cv2
import numpy as np
import pytest

from camsift import api
from camsift.errors import UsageError
from camsift.workflows import export_syntheses
from nights import DirectEngine, Site
from pictures import FPS, HEIGHT, WIDTH, with_figures
from scenes.video import write_video


def export(site, count):
    with patch.object(export_syntheses, "Engine", lambda *_: DirectEngine()):
        return api.synthesize(
            site.archive, site.out, config=site.config, settings={"synthesis": {"count": count}}
        )


@pytest.fixture
def grey(tmp_path):
    site, frames = Site(tmp_path), with_figures(7, lambda t: (10 + 30 * t, 20), lambda t: (230 - 30 * t, 100))
    write_video(site.archive / "thermal/a.mp4", (cv2.merge([frame[..., 1]] * 3) for frame in frames), FPS)
    return site


def test_a_short_grey_clip_gives_images_masks_and_boxes_that_agree(grey):
    export(grey, 30)
    exported = export(grey, 12)
    coco = json.loads((grey.out / "annotations.json").read_text())
    assert (exported.cameras, exported.exit_status) == ({"thermal": 12}, 0)
    assert (
        len(coco["images"])
        == len(list(grey.out.glob("images/*/*")))
        == len(list(grey.out.glob("masks/*/*")))
        == 12
    )
    for image in coco["images"]:
        picture, mask = (cv2.imread(str(grey.out / image[name])) for name in ("file_name", "mask_name"))
        assert picture.shape == mask.shape == (image["height"], image["width"], 3) == (HEIGHT, WIDTH, 3)
        assert np.ptp(picture, axis=2).max() <= 3
        moved, *stayed = (row for row in coco["annotations"] if row["image_id"] == image["id"])
        rows, columns = np.nonzero(mask[..., 0])
        assert moved["bbox"] == [columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1]
        assert (moved["category_id"], moved["area"]) == (1, len(rows))
        assert [row["category_id"] for row in stayed] == [2]
        assert picture[rows, columns].max() > 200


def test_somebody_elses_images_are_not_replaced(grey):
    (grey.out / "images").mkdir(parents=True)
    (grey.out / "images" / "mine.jpg").write_text("mine")
    with pytest.raises(UsageError, match="not camsift's"):
        export(grey, 10)
    assert (grey.out / "images" / "mine.jpg").exists()


def test_footage_with_nothing_to_cut_out_says_so(tmp_path):
    site = Site(tmp_path)
    write_video(site.archive / "yard/a.mp4", with_figures(3), FPS)
    (site.archive / "yard/b.mp4").write_bytes(b"not a video" * 100)
    exported = export(site, 10)
    assert exported.exit_status == 1
    assert "yard: No whole moving object to cut out." in exported.notes
    assert any(note.startswith("yard/b.mp4: ") for note in exported.notes)
