"""The judge alone, on days of made-up walks across a square."""

import numpy as np
import pytest

from camsift.judging.config import EventsConfig
from camsift.judging.history import History
from camsift.judging.judge import judge, summarise, with_track_cues
from camsift.judging.tracks import EVIDENCE, Tracks
from walks import circle, paths_of, walk

CONFIG = EventsConfig()
PLAIN = walk((0, 200), (640, 200))
PACING = walk((0, 200), *[(400, 200), (250, 200)] * 6, (640, 200), speed=90)


def judged(number, earlier, *others, anywhere=()):
    """600 people cross from 8:00 to 18:00. Each other is an hour, a walk and a score for speed.

    Returns the others' kinds, all the verdicts, and the history with this day in it.
    """
    random = np.random.default_rng(number)
    walks = [own[1] for own in others]
    for y, pause_s, speed in zip(
        random.normal(200, 15, (600, 3)), random.exponential(0.3, 600), random.normal(40, 4, 600), strict=True
    ):
        walks.append(walk((0, y[0]), (320, y[1]), pause_s, (640, y[2]), speed=speed))
    hour = np.append([own[0] for own in others], random.integers(8, 18, 600)).astype(int)
    speed = np.zeros(len(walks), EVIDENCE)
    speed["value"], speed["peak_s"] = np.append([own[2] for own in others], random.exponential(0.1, 600)), 3
    tracks = Tracks(paths_of(walks), 24 * number + hour, hour, np.full(len(walks), "a"), {"speed": speed})
    history = History.total([earlier, summarise(tracks, {"days": 1, "hours": 24, "seconds": 86400}, earlier)])
    verdicts = judge(with_track_cues(tracks, history), history, anywhere)
    kinds = np.where(verdicts.per_day <= CONFIG.most_per_day, "anomaly", "recurring")
    return np.where(verdicts.score >= CONFIG.alarm, kinds, "ordinary").tolist(), verdicts, history


def history_of(days, *others):
    history = History()
    for number in range(days):
        history = judged(number, history, *others)[2]
    return history


def test_an_ordinary_first_day_has_no_anomaly():
    assert "anomaly" not in judged(0, History())[0]


@pytest.mark.parametrize(
    ("path", "speed", "cue"),
    [
        (PLAIN, 3, "speed"),
        (PACING, 0, "turning"),
        (walk((0, 200), *circle(320, 200, 25, 5), (640, 200)), 0, "turning"),
        (walk((0, 200), (300, 200), 120, (640, 200)), 0, "stay"),
        (walk((0, 440), (640, 440)), 0, "route"),
        (walk((0, 200), (640, 200), speed=3), 0, "time_in_view"),
    ],
)
def test_each_kind_of_incident_is_the_days_one_anomaly_for_its_own_reason(path, speed, cue):
    kinds, verdicts, _ = judged(0, History(), (12, path, speed))
    assert (kinds[0], kinds.count("anomaly")) == ("anomaly", 1)
    assert verdicts.cue[0] == cue


def test_a_few_incidents_alike_on_one_day_do_not_excuse_each_other_but_one_every_hour_does():
    assert judged(0, History(), *((hour, PLAIN, 3) for hour in (9, 12, 15)))[0][:3] == ["anomaly"] * 3
    assert judged(0, History(), *((hour, PLAIN, 3) for hour in range(8, 18)))[0][:10] == ["recurring"] * 10


def test_what_happens_daily_recurs_but_not_if_it_is_far_odder_or_elsewhere():
    cyclist = (9, PLAIN, 2)
    history = history_of(5, cyclist)
    kinds, verdicts, history = judged(
        5, history, cyclist, (12, PLAIN, 4), (15, walk((400, 200), (640, 200)), 2)
    )
    assert kinds[:3] == ["recurring", "anomaly", "anomaly"]
    assert (verdicts.precedents[0], history.extent) == (6, "6 days")
    assert verdicts.per_day[0] == pytest.approx(5 / 6)


def test_an_hour_in_which_nobody_comes_is_odd_once_the_history_can_tell():
    visitor = (3, PLAIN, 0)
    assert judged(2, history_of(2), visitor)[0][0] == "ordinary"
    kinds, verdicts, _ = judged(9, history_of(9), visitor)
    assert (kinds[0], verdicts.cue[0]) == ("anomaly", "hour")
    assert judged(9, history_of(9, visitor), visitor)[0][0] == "ordinary"


def test_a_cue_that_is_not_local_has_precedents_all_over_the_picture():
    here, there = (9, PLAIN, 1.3), (15, walk((400, 200), (640, 200)), 1.3)
    assert judged(0, History(), here, there)[0][:2] == ["anomaly"] * 2
    assert judged(0, History(), here, there, anywhere=["speed"])[0][:2] == ["recurring"] * 2
