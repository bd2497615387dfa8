"""The whole pipeline, on footage with a known answer."""

import numpy as np
from sklearn.metrics import roc_auc_score

from nights import NO_CLASSIFIER, Site
from pictures import FPS, WIDTH, with_figures
from scenes.video import write_video


def test_an_object_that_only_looks_wrong_is_found_by_lbr_spr_and_not_by_place(tmp_path):
    site, random = Site(tmp_path), np.random.default_rng(0)
    figures = [
        lambda t, start=start, speed=speed: (speed * (t - start), 20 + start % 9 * 12)
        for start, speed in zip(range(0, 90, 3), random.normal(30, 2, 30), strict=True)
    ]
    looks = {figure: np.repeat(random.integers(0, 50, (24, 1, 1)), 3, 2) for figure in figures}
    looks[figures[15]] = np.repeat([[(255, 0, 255)], [(0, 255, 255)]] * 4, 3, 0)
    looks = {figure: np.broadcast_to(look, (24, 12, 3)) for figure, look in looks.items()}
    site.config.write_text("vision.enlarge = false\nlbr_spr = { steps = 150, channels = 8 }")
    write_video(site.archive / "gate" / "day.mp4", with_figures(90, *figures, looks=looks), FPS)
    site.score(NO_CLASSIFIER)
    frames = site.rows("frames")
    truth = [0 <= figures[15](row["offset_s"])[0] <= WIDTH - 12 for row in frames]
    assert roc_auc_score(truth, [row["score_lbr_spr"] for row in frames]) > 0.97
    assert roc_auc_score(truth, [row["score_place"] for row in frames]) < 0.8
    (event,) = site.rows("events")
    assert event["cue"] in ("texture", "appearance")
    assert np.abs(np.subtract((event["x0"], event["y0"]), figures[15](event["peak_s"]))).max() < 4
