import numpy as np
import pytest

from camsift.detectors.model import Sightings
from camsift.detectors.place import CUES
from camsift.detectors.place.maps import PlaceMaps
from camsift.detectors.place.model import PlaceModel
from camsift.judging.conditions import Views
from camsift.judging.objects import Objects
from camsift.judging.oddness import Scale, loudest, witnessed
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
    objects, values = measured(place, movers)
    return place, {cue: Scale.fit(CUES[cue], values[cue], objects) for cue in CUES if cue in values}


def measured(place, movers):
    glances, objects = np.zeros(1, GLANCE), Objects(movers, movers.objects["track"])
    sightings = Sightings(
        objects, np.zeros(len(movers), int), glances, np.zeros(1, int), Views(glances), (WIDTH, HEIGHT)
    )
    return objects, place.measure(sightings, 0, np.zeros((len(movers), 0)))


@pytest.fixture(scope="module")
def normal():
    return learned()


def verdict(normal, *paths):
    """The highest score, its cue, and all that was measured then."""
    place, scales = normal
    objects, values = measured(place, walkers(*paths))
    scores = {cue: scale.scores(CUES[cue], values[cue], objects) for cue, scale in scales.items()}
    score, cue = loudest(witnessed(scores, CUES), CUES)
    return score.max(), cue[score.argmax()], {name: own[score.argmax()] for name, own in values.items()}


@pytest.mark.parametrize(
    "path", [(0, 10, 40, 16, 0, 13, 220), (0, 10, 65, 62, 0, 3.3, 850), (0, 100, 40, 0, 0, 4, 200)]
)
def test_a_walker_a_car_in_its_lane_and_a_pause_are_ordinary(normal, path):
    assert verdict(normal, path)[0] < 0.5


@pytest.mark.parametrize(
    ("path", "cues", "speed"),
    [
        ((0, 10, 40, 45, 0, 4, 200), ("speed", "pace"), 3),
        ((0, 200, 40, -15, 0, 10, 200), ("direction",), 1),
        ((0, 10, 130, 15, 0, 10, 200), ("position",), None),
    ],
)
def test_each_kind_of_anomaly_is_odd_for_its_own_reason(normal, path, cues, speed):
    score, cue, values = verdict(normal, path)
    assert score >= 1
    assert cue in cues
    assert speed is None or values["speed_ratio"] == pytest.approx(speed, rel=0.15)


def test_a_stop_is_measured_in_seconds_and_a_walk_has_none(normal):
    stands, walks = (
        measured(normal[0], walkers((0, 10, 40, speed, 0, 13, 200)))[1]["stay"].max() for speed in (0, 15)
    )
    assert (stands, walks) == pytest.approx((13, 0), abs=1)


def test_a_path_that_few_take_but_again_and_again_is_not_odd():
    normal = learned(*((start_s, 10, 130, 15, 0, 14, 200) for start_s in range(0, 600, 100)))
    assert verdict(normal, (0, 20, 130, 15, 0, 10, 200))[0] < 1


def test_a_rush_takes_most_of_a_crowd(normal):
    def rush(*speeds):
        crowd = [(0, 10 + 20 * place, 40, speed, 0, 3, 200) for place, speed in enumerate(speeds)]
        return np.nan_to_num(measured(normal[0], walkers(*crowd))[1]["rush"]).max()

    assert rush(30, 30, 30, 30, 15) == pytest.approx(2, rel=0.1)
    assert rush(30, 15, 15, 15, 15) == pytest.approx(1, rel=0.1)
    assert rush(30, 30) == 0


def test_a_solid_thing_is_large_and_a_group_of_the_same_area_is_not(normal):
    def size_of(radius):
        movers = walkers((0, 10, 40, 15, 0, 10, 1000))
        movers.objects["radius"] = radius
        return np.median(normal[0].maps[0].measure(movers)["size"])

    assert size_of(np.sqrt(1000) / 3) == pytest.approx(5, rel=0.1)
    assert size_of(np.sqrt(200) / 3) < 1.6


@pytest.mark.parametrize(("pictures", "unexplained"), [(1, 0.1), (2, 1.0)], ids=["freeze", "damaged frame"])
def test_a_leap_is_no_speed(normal, pictures, unexplained):
    movers = walkers((0, 10, 40, 15, 0, 10, 200))
    movers.objects["vx"][50 : 50 + pictures] = 900
    movers.objects["unexplained"][50 : 50 + pictures] = unexplained
    assert np.abs(movers.velocity).max() < 30
