from types import SimpleNamespace

import numpy as np
import pytest

from camsift.detectors.lbr_spr.config import LbrSprConfig
from camsift.detectors.lbr_spr.network import LOSSES
from camsift.detectors.model import Sightings
from camsift.detectors.normal import Normal
from camsift.detectors.place.lingering import lingering
from camsift.detectors.place.maps import PlaceMaps
from camsift.detectors.place.model import PlaceModel
from camsift.judging.conditions import Views
from camsift.vision.views import GLANCE
from pictures import HEIGHT, WIDTH, walkers


def learned(*others):
    """People walk to the right along two pavements, with a narrow and quiet road between them."""
    random = np.random.default_rng(0)
    people = [
        (start_s + random.random(), 10, y, random.normal(15, 1), 0, 14, 200)
        for start_s in range(0, 600, 6)
        for y in (40, 90)
    ]
    cars = [(start_s, 10, 65, 60, 0, 3.5, 900) for start_s in range(0, 600, 50)]
    movers = walkers(*people, *cars, *others)
    place = PlaceModel([PlaceMaps.fit(movers, WIDTH, HEIGHT)])
    losses = dict(zip(LOSSES, random.normal(1, 0.05, (3, len(movers))), strict=True))
    return place, Normal.calibrated(movers, measured(place, movers) | losses)


def measured(place, movers):
    glances = np.zeros(1, GLANCE)
    sightings = Sightings(
        movers, np.zeros(len(movers), int), glances, np.zeros(1, int), Views(glances), (WIDTH, HEIGHT)
    )
    return place.measure(sightings, 0, np.zeros((len(movers), 0)))


@pytest.fixture(scope="module")
def normal():
    return learned()


def verdict(normal, path, suspicion=None, trust=0.0, contrast=0.0):
    (place, normal), movers = normal, walkers(path)
    models = {"place": place, "lbr_spr": SimpleNamespace(config=LbrSprConfig())}
    values = dict.fromkeys(LOSSES, 1.0) | {"contrast": contrast}
    if suspicion:
        models["bayes_cnn"], values["misplaced"] = SimpleNamespace(trust=trust), suspicion
    others = {name: np.full(len(movers), value) for name, value in values.items()}
    verdicts = normal.judge(movers, measured(place, movers) | others, models)
    peak = verdicts.scores["fused"].argmax()
    return verdicts.scores["fused"][peak], verdicts.cue[peak], verdicts.measure[peak]


@pytest.mark.parametrize(
    "path", [(0, 10, 40, 16, 0, 13, 220), (0, 10, 65, 62, 0, 3.3, 850), (0, 100, 40, 0, 0, 4, 200)]
)
def test_a_walker_a_car_in_its_lane_and_a_pause_are_ordinary(normal, path):
    assert verdict(normal, path)[0] < 0.5


@pytest.mark.parametrize(
    ("path", "cue", "measure"),
    [
        ((0, 10, 40, 45, 0, 4, 200), "speed", 3),
        ((0, 200, 40, -15, 0, 10, 200), "direction", None),
        ((0, 10, 130, 15, 0, 10, 200), "position", None),
        ((0, 100, 40, 0, 0, 40, 200), "stay", 40),
    ],
)
def test_each_kind_of_anomaly_is_an_alarm_for_its_own_reason(normal, path, cue, measure):
    score, found, measured = verdict(normal, path)
    assert score >= 1
    assert found == cue
    assert np.isnan(measured) if measure is None else measured == pytest.approx(measure, rel=0.15)


def test_a_long_wait_is_ordinary_where_stops_are_usual():
    normal = learned(*((start_s, 100, 40, 0, 0, 14, 200) for start_s in range(0, 600, 90)))
    assert verdict(normal, (0, 100, 40, 0, 0, 60, 200))[0] < 1
    assert verdict(normal, (0, 200, 90, 0, 0, 60, 200))[0] >= 1


def test_a_path_that_few_take_but_again_and_again_is_no_alarm():
    normal = learned(*((start_s, 10, 130, 15, 0, 14, 200) for start_s in range(0, 600, 100)))
    assert verdict(normal, (0, 20, 130, 15, 0, 10, 200), suspicion=6.0, trust=1.0)[0] < 1


def test_the_classifier_is_heard_only_with_trust_and_where_visits_agree(normal):
    usual, in_the_road = (0, 10, 40, 15, 0, 10, 200), (0, 10, 65, 15, 0, 10, 200)
    assert verdict(normal, usual, suspicion=6.0, trust=1.0)[0] < 0.5
    assert verdict(normal, in_the_road, suspicion=6.0, trust=1.0)[1] == "misplaced"
    assert verdict(normal, in_the_road, suspicion=6.0, trust=0.0)[:2] == verdict(normal, in_the_road)[:2]


def test_a_solid_thing_is_large_and_a_group_of_the_same_area_is_not(normal):
    def size_of(radius):
        movers = walkers((0, 10, 40, 15, 0, 10, 1000))
        movers.objects["radius"] = radius
        return np.median(normal[0].maps[0].measure(movers)["size"])

    assert size_of(np.sqrt(1000) / 3) == pytest.approx(5, rel=0.1)
    assert size_of(np.sqrt(200) / 3) < 1.6


def test_what_lingers_is_told_from_what_passes_and_from_exposure():
    empty = np.full((12, 64, 96), 100, np.uint8)
    seen = empty.copy()
    seen[:, 20:40, 10:20] = 200
    seen[5:8, 20:40, 60:70] = 200
    seen[4:] = seen[4:] * 1.2
    spots = np.array([[15 / 96, 0.5], [65 / 96, 0.5], [1, 1]])
    assert lingering(seen, empty, np.full(3, 6), spots) == pytest.approx([80, 0, 0], abs=4)


def test_lingering_ranks_what_stirs_on_the_spot_but_is_no_alarm(normal):
    score, cue, _ = verdict(normal, (0, 100, 40, 0, 0, 4, 200), contrast=200.0)
    assert (score, cue) == (pytest.approx(0.6, abs=0.01), "lingering")
    assert verdict(normal, (0, 10, 40, 16, 0, 13, 220), contrast=200.0)[1] != "lingering"


@pytest.mark.parametrize(("pictures", "unexplained"), [(1, 0.1), (2, 1.0)], ids=["freeze", "damaged frame"])
def test_a_leap_is_no_speed(normal, pictures, unexplained):
    movers = walkers((0, 10, 40, 15, 0, 10, 200))
    movers.objects["vx"][50 : 50 + pictures] = 900
    movers.objects["unexplained"][50 : 50 + pictures] = unexplained
    assert np.abs(movers.velocity).max() < 30
