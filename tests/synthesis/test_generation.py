import cv2
import numpy as np
import pytest

from camsift.judging.movers import Movers
from camsift.learning.loop import Session
from camsift.synthesis.config import SegmenterConfig, SynthesisConfig
from camsift.synthesis.generation import Synthesizer
from camsift.synthesis.ground import Ground
from camsift.synthesis.segmenter import train_segmenter
from camsift.synthesis.snapshot import Snapshot
from pictures import HEIGHT, WIDTH, observed, pictures_of, walkers, with_figures

PATHS = (lambda t: (10 + 30 * t, 20), lambda t: (230 - 30 * t, 100))


@pytest.fixture(scope="module")
def street():
    observations = observed(with_figures(7, *PATHS))
    snapshots = [Snapshot(now.source.time_s, now.planes, now.background, now.mask) for now in observations]
    time_s = np.repeat([s.time_s for s in snapshots], [len(now.objects) for now in observations])
    movers = Movers(np.concatenate([now.objects for now in observations]), time_s)
    return snapshots, movers, Ground.fit((s.mask for s in snapshots), movers, WIDTH, HEIGHT)


def syntheses_of(street, count=30):
    snapshots, movers, ground = street
    now = snapshots[30]
    upper = movers.objects[(movers.time_s == now.time_s) & (movers.objects["y"] < 70)]
    synthesizer = Synthesizer(ground, SynthesisConfig(), movers.objects)
    return list(synthesizer.transform(now, now.mask, upper, snapshots[:30], count, np.random.default_rng(0)))


def test_the_motion_map_is_where_things_moved(street):
    motion_map = street[2].motion_map
    assert motion_map[22:42, 15:220].all()
    assert motion_map[102:122, 30:235].all()
    assert not motion_map[50:95].any()


def test_no_ghost_is_left_and_nothing_comes_along_with_the_object(street):
    without_upper = pictures_of(with_figures(3.1, PATHS[1]))[30].planes.astype(int)
    for synthesis in syntheses_of(street):
        elsewhere = cv2.dilate(synthesis.pasted, np.ones((3, 3), np.uint8)) == 0
        assert np.abs(synthesis.planes - without_upper)[:, elsewhere].max() <= 10
        assert 0.75 < synthesis.pasted.sum() / (12 * 24) < 1.25
        assert np.ptp(synthesis.planes[0][synthesis.pasted > 0]) > 200


def test_anomalies_land_all_over_the_map_and_controls_on_the_objects_own_path(street):
    rows = {"anomaly": [], "control": []}
    for synthesis in syntheses_of(street):
        rows[synthesis.kind].append(np.argwhere(synthesis.pasted)[:, 0].mean())
    assert min(rows["anomaly"]) < 50 < 95 < max(rows["anomaly"])
    assert rows["control"] == pytest.approx([32] * 30, abs=8)


def test_growth_is_measured_within_tracks():
    movers = walkers(
        *((start, x, 30, 0, 15, 6, area) for start, x, area in ((0, 50, 100), (7, 99, 400), (14, 150, 50)))
    )
    movers.objects["area"] *= np.exp(0.02 * movers.objects["y"])
    assert Ground.fit([], movers, WIDTH, HEIGHT).scale(40, 90) == pytest.approx(np.exp(0.5), rel=0.01)


def test_the_segmenter_is_better_than_the_noisy_masks_that_it_learns_from(street):
    random = np.random.default_rng(0)

    def spoiled(snapshot):
        mask = snapshot.mask.copy()
        x, y = random.integers(WIDTH - 12), random.integers(HEIGHT - 12)
        mask[y : y + 12, x : x + 12] = 1
        return Snapshot(snapshot.time_s, snapshot.planes, snapshot.background, mask)

    taught, truth = [spoiled(snapshot) for snapshot in street[0]], street[0][33].mask
    model, _ = train_segmenter(taught, 40, SegmenterConfig(), Session(0))
    off_outline = cv2.morphologyEx(truth, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) == 0
    learned, given = (
        np.sum((mask != truth) & off_outline) for mask in (model.segment(taught[33]), taught[33].mask)
    )
    assert learned < given / 4
