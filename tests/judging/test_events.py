import pytest
from hypothesis import given
from hypothesis import strategies as st

from camsift.judging.config import EventsConfig
from camsift.judging.events import OddTrack, incidents_of, rarity_in_words

CONFIG = EventsConfig()


def odd(name, begin, score=2.0, cue="speed", per_day=0.0, x=0, seconds=2):
    return OddTrack(str(name), begin, begin + seconds, cue, score, per_day, (x, 0, x + 10, 10))


def ids(incidents):
    return sorted(sorted(track.id for track in incident.tracks) for incident in incidents)


TRACKS = st.lists(
    st.tuples(
        st.integers(0, 60),
        st.floats(0.5, 3),
        st.sampled_from(["speed", "stay"]),
        st.sampled_from([0, 5]),
        st.integers(0, 60),
    )
).map(lambda rows: [odd(name, *row) for name, row in enumerate(rows)])


@given(TRACKS)
def test_every_odd_track_is_in_one_incident_whatever_their_order(tracks):
    incidents = incidents_of(tracks, CONFIG)
    members = [track.id for incident in incidents for track in incident.tracks]
    assert sorted(members) == sorted(track.id for track in tracks if track.score >= 1)
    assert ids(incidents_of(tracks[::-1], CONFIG)) == ids(incidents)
    for incident in incidents:
        assert (incident.kind == "anomaly") == any(track.per_day == 0 for track in incident.tracks)


def test_many_that_run_together_are_one_event_and_someone_who_stands_elsewhere_is_another():
    runners = [odd(name, name, x=100 * name) for name in range(3)]
    found = incidents_of([*runners, odd("stands", 1, cue="stay", x=500), odd("later", 60)], CONFIG)
    assert ids(found) == [["0", "1", "2"], ["later"], ["stands"]]


def test_what_is_rare_describes_an_incident_though_something_common_in_it_is_odder():
    (incident,) = incidents_of([odd("common", 0, 5, per_day=9), odd("rare", 1, 1.2, "route")], CONFIG)
    assert (incident.kind, incident.tracks[0].id, incident.begin, incident.end) == ("anomaly", "rare", 0, 3)


@pytest.mark.parametrize(("sensitivity", "count"), [("low", 1), ("normal", 2), ("high", 4)])
def test_sensitivity_lets_through_what_is_less_odd_and_less_rare(sensitivity, count):
    tracks = [odd(0, 0), odd(1, 100, 1.2, per_day=0.2), odd(2, 200, 0.8), odd(3, 300, per_day=0.6)]
    found = incidents_of(tracks, EventsConfig(sensitivity=sensitivity))
    assert sum(incident.kind == "anomaly" for incident in found) == count


@pytest.mark.parametrize(
    ("per_day", "precedents", "words"),
    [
        (0.01, 0, "nothing like it in 12 days"),
        (0.25, 0, "to be expected about every 4 days, going by 12 days"),
        (1.1, 0, "to be expected about once a day, going by 12 days"),
        (0.1, 1, "something like it on 1 other occasion in 12 days"),
        (9, 1, "to be expected about 9 times a day, going by 12 days"),
    ],
)
def test_a_reason_says_how_rare_and_on_how_much_history(per_day, precedents, words):
    assert rarity_in_words(per_day, precedents, "12 days") == words
