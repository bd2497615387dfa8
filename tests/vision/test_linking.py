import numpy as np
import pytest

from camsift.vision.linking import NO_TRACK, UsualSize, link
from camsift.vision.localization import boxes_of
from pictures import FPS, HEIGHT, WIDTH, parts_of, striped, tracks_of, with_figures, with_moths
from scenes import nuisances

SIZE = WIDTH, HEIGHT
RED, BLUE = striped((20, 20, 200)), striped((200, 40, 20))


def walk(x, y, speed, start_s=0.0):
    return lambda t: (x + speed * (t - start_s), y)


def following(tracks, figure, extent=(12, 24), within_px=5):
    """The one track that has the figure's box nearly all the time."""

    def errors(track):
        corners = np.array([figure(t) for t in track["time_s"]])
        return np.abs(boxes_of(track) - np.hstack([corners, corners + extent])).max(1)

    (track,) = [track for track in tracks if np.quantile(errors(track), 0.9) < within_px]
    return track


def span_s(track):
    return track["time_s"][[0, -1]].tolist()


@pytest.fixture(scope="module")
def usual():
    return UsualSize.fit(*parts_of(with_figures(8, walk(2, 20, 30), walk(240, 100, -25))), SIZE)


def test_the_usual_size_is_the_walkers(usual):
    assert usual.at(np.array([44, 124])) == pytest.approx(np.array([[12, 24], [12, 24]]), abs=3)


@pytest.mark.parametrize("fps", [2, 10, 30])
def test_figures_that_cross_keep_their_tracks(fps, usual):
    a, b = walk(10, 60, 28), walk(234, 64, -28)
    tracks = tracks_of(with_figures(8, a, b, fps=fps, looks={a: RED, b: BLUE}), fps, usual)
    assert len(tracks) == 2
    for figure in (a, b):
        assert span_s(following(tracks, figure)) == pytest.approx([0, 8], abs=0.6)


def test_figures_that_meet_and_turn_back_are_told_apart_by_colour(usual):
    def a(t):
        return 120 - 25 * max(abs(t - 5) - 0.5, 0), 60

    def b(t):
        return 124 + 25 * max(abs(t - 5) - 0.5, 0), 62

    tracks = tracks_of(with_figures(10, a, b, looks={a: RED, b: BLUE}), usual=usual)
    assert len(tracks) == 2
    for figure in (a, b):
        assert span_s(following(tracks, figure, within_px=7)) == pytest.approx([0, 10], abs=0.6)


def test_figures_that_touch_for_a_while_stay_two(usual):
    def joining(t):
        return 10 + 22 * t + 13 + 12 * max(abs(t - 4.5) - 2, 0), 62

    a = walk(10, 60, 22)
    tracks = tracks_of(with_figures(8, a, joining, looks={a: RED, joining: BLUE}), usual=usual)
    assert len(tracks) == 2
    assert min(len(following(tracks, figure)) for figure in (a, joining)) > 70


def test_a_track_goes_on_behind_a_pillar(usual):
    figure, pillar = walk(10, 60, 25), walk(100, 40, 0)
    frames = with_figures(9, figure, pillar, looks={pillar: np.full((70, 60, 3), 200, np.uint8)})
    (track,) = tracks_of(frames, usual=usual)
    assert span_s(track) == pytest.approx([0, 9], abs=0.3)
    assert np.diff(track["time_s"]).max() > 1.5


def test_what_stops_keeps_its_track_for_minutes_while_others_pass(usual):
    def pausing(t):
        return min(25 * (t - 16), 100) + 25 * max(t - 200, 0), 60

    def passing(t):
        return 250 - 30 * (t % 40 - 25), 66

    tracks = tracks_of(with_figures(205, pausing, passing, fps=5, looks={passing: RED}), 5, usual)
    assert span_s(following(tracks, pausing)) == pytest.approx([16, 205], abs=0.6)
    assert len(tracks) == 1 + 5


def test_what_stops_keeps_its_track_at_2_fps(usual):
    def pausing(t):
        return min(10 * (t - 16), 100) + 10 * max(t - 50, 0), 60

    (track,) = tracks_of(with_figures(54, pausing, fps=2), 2, usual)
    assert span_s(following([track], pausing)) == pytest.approx([16, 54], abs=0.6)
    assert np.diff(track["time_s"]).max() < 2


def test_what_is_left_behind_gets_a_track_from_where_it_was_left(usual):
    carrier = walk(0, 60, 25, start_s=16)

    def bag(t):
        return min(carrier(t)[0], 100) + 10, 74

    frames = with_figures(60, carrier, bag, looks={bag: np.full((10, 10, 3), (20, 20, 160), np.uint8)})
    tracks = tracks_of(frames, usual=usual)
    assert len(tracks) == 2
    assert span_s(following(tracks, bag, (10, 10))) == pytest.approx([21, 60], abs=1)
    assert span_s(following(tracks, carrier, within_px=11)) == pytest.approx([16, 25.7], abs=0.6)


@pytest.mark.parametrize("stands_s", [0, 3, 10])
def test_a_subject_in_the_first_picture_is_an_object_and_leaves_no_ghost(stands_s, usual):
    def figure(t):
        return 120 + 30 * max(t - stands_s, 0), 60

    tracks = tracks_of(with_figures(stands_s + 6, figure), usual=usual)
    assert len(tracks) == 1
    assert span_s(following(tracks, figure)) == pytest.approx([0, stands_s + 4.1], abs=0.3)


@pytest.mark.parametrize("speed", [25, 70])
def test_a_car_beside_a_person_is_one_track(speed, usual):
    person, car = walk(240, 84, -25), walk(0, 54, speed)
    look = np.full((30, 64, 3), (200, 30, 30), np.uint8)
    for x in range(3, 60, 12):
        look[4:12, x : x + 8], look[22:, x + 4 : x + 9] = 240, 10
    tracks = tracks_of(with_figures(8, car, person, looks={car: look}), usual=usual)
    assert len(tracks) == 2
    assert len(following(tracks, person)) > 55
    # The parts leave out up to a third of its length, as they do a limb.
    assert span_s(following(tracks, car, (64, 30), 21)) == pytest.approx([0, 192 / speed], abs=0.3)


def test_a_plain_van_that_flow_breaks_up_is_one_track(usual):
    van = walk(0, 54, 70)
    assert len(tracks_of(with_figures(8, van, looks={van: striped((180, 30, 30), 64, 30)}), usual=usual)) == 1


@pytest.mark.parametrize(("fps", "speed"), [(2, 70), (10, 70), (10, 200)])
def test_a_runner_is_one_track(fps, speed, usual):
    runner = walk(0, 60, speed, start_s=2)
    (track,) = tracks_of(with_figures(8, runner, fps=fps), fps, usual)
    assert span_s(following([track], runner)) == pytest.approx([2, 2 + 244 / speed], abs=1 / fps)


@pytest.mark.parametrize("name", ["clock", "foliage", "rain", "sensor_noise", "shake", "clouds", "moths"])
def test_under_a_nuisance_only_the_figure_has_a_track(name, usual):
    figure = walk(0, 100, 30, start_s=15)
    frames = with_figures(30, figure)
    frames = with_moths(frames) if name == "moths" else getattr(nuisances, name)(frames, FPS, 1)
    tracks = tracks_of(frames, usual=usual)
    assert len(tracks) == 1
    assert span_s(following(tracks, figure)) == pytest.approx([15, 23.1], abs=0.6)


def test_a_small_bright_runner_who_speeds_up_is_not_taken_for_a_moth(usual):
    def runner(t):
        return (20 * (t - 2) + 22 * (t - 2) * abs(t - 2), 60)

    frames = with_figures(6, runner, looks={runner: np.full((10, 8, 3), 250, np.uint8)})
    (track,) = tracks_of(frames, usual=usual)
    assert np.ptp(track["x0"]) > 200


def test_every_part_of_a_figure_gets_its_track_and_no_track_crosses_a_jump_in_time(usual):
    parts, time_s = parts_of(with_figures(6, walk(10, 60, 30)))
    is_later = time_s >= 3
    assert link(parts, time_s + 60 * is_later, usual, SIZE).track.tolist() == is_later.astype(int).tolist()


@pytest.mark.parametrize("count", [0, 1, 2])
def test_too_few_parts_give_no_size_and_no_track(count):
    parts, time_s = (rows[:count] for rows in parts_of(with_figures(2, walk(10, 60, 30))))
    linked = link(parts, time_s, UsualSize.fit(parts, time_s, SIZE), SIZE)
    assert linked.track.tolist() == [NO_TRACK] * count
    assert not len(linked.boxes)


def test_with_no_usual_size_a_figure_is_still_followed():
    figure = walk(10, 60, 30)
    unknown = UsualSize.fit(*parts_of(with_figures(1)), SIZE)
    assert len(following(tracks_of(with_figures(6, figure), usual=unknown), figure)) == 60
