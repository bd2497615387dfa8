"""Each metric against its definition, worked out by hand or by trying every threshold."""

from itertools import product

import numpy as np
import pytest

from camsift.metrics import frame_metrics
from camsift.metrics.advantage import ANOMALOUS, NORMAL, UNKNOWN, advantage_curves, cube_kinds
from camsift.metrics.event_metrics import Incidents
from camsift.metrics.outlines import Outlines
from camsift.metrics.region_metrics import Matches
from camsift.metrics.scorecard import Detections, ScoredClip, scorecard, summary

SIDE = 24


def scored(truth, score, **more):
    frames = np.arange(len(truth))
    return ScoredClip(
        "clip", np.array(truth, bool), frames / 10, frames, {"d": np.array(score, float)}, **more
    )


def random_clips(seed, count=6):
    """With tied scores, and a clip of each kind alone."""
    random = np.random.default_rng(seed)
    truths = [np.zeros(9, bool), np.ones(5, bool), *(np.arange(20) >= 4 + n for n in range(count - 2))]
    return [scored(truth, random.integers(6, size=len(truth)) + 2 * truth) for truth in truths]


def by_pairs(clips):
    truth, score = np.concatenate([c.truth for c in clips]), np.concatenate([c.scores["d"] for c in clips])
    return np.mean((np.sign(score[truth, None] - score[~truth]) + 1) / 2)


def mask_of(*boxes):
    mask = np.zeros((SIDE, SIDE), bool)
    for x0, y0, x1, y1 in boxes:
        mask[y0:y1, x0:x1] = True
    return mask


def test_micro_auroc_is_over_all_frames_and_macro_over_clips_with_both_kinds():
    clips = random_clips(0)
    figures = scorecard(clips, "d").figures
    assert figures["micro_auroc"] == pytest.approx(by_pairs(clips))
    assert figures["macro_auroc"] == pytest.approx(np.mean([by_pairs([clip]) for clip in clips[2:]]))
    assert "macro_auroc" not in scorecard(clips[:2], "d").figures


def test_scores_are_not_normalised_by_clip():
    figures = scorecard([scored([0, 1], [1, 2]), scored([0, 1], [3, 4])], "d").figures
    assert (figures["micro_auroc"], figures["macro_auroc"]) == (0.75, 1)


def test_frames_that_were_not_judged_count_with_the_lowest_score():
    assert scorecard([scored([0, 1, 1], [0.5, 0.9, np.nan])], "d").figures["micro_auroc"] == 0.5


def test_average_precision_is_the_mean_precision_at_each_anomaly():
    figures = scorecard([scored([1, 0, 1, 0, 0, 1], [6, 5, 4, 3, 2, 1])], "d").figures
    assert figures["average_precision"] == pytest.approx((1 + 2 / 3 + 3 / 6) / 3)


@pytest.mark.parametrize(
    ("truth", "score", "rate"),
    [
        ([0, 0, 1, 1], [1, 2, 3, 4], 0),
        ([1, 1, 0, 0], [1, 2, 3, 4], 1),
        ([0, 0, 0, 1], [1, 1, 1, 1], 0.5),
        ([0, 0, 0, 1, 0, 1, 1, 1], range(8), 0.25),
        ([0, 0, 1, 0, 1], range(5), 1 / 3),
    ],
)
def test_equal_error_rate(truth, score, rate):
    assert scorecard([scored(truth, score)], "d").figures["eer"] == pytest.approx(rate)


def test_the_interval_is_that_of_really_resampled_clips():
    seeds = [random_clips(1), random_clips(2)]
    draws = [np.repeat(np.arange(6), counts) for counts in frame_metrics.clip_draws(6)]
    mixed = [draw for draw in draws if set(draw) not in ({0}, {1})]
    means = [np.mean([by_pairs([clips[n] for n in draw]) for clips in seeds]) for draw in mixed]
    found, each = summary([scorecard(clips, "d") for clips in seeds]), list(map(by_pairs, seeds))
    assert [found["micro_auroc_low"], found["micro_auroc_high"]] == pytest.approx(
        np.percentile(means, [2.5, 97.5])
    )
    assert found["micro_auroc"] == pytest.approx(np.mean(each))
    assert found["micro_auroc_sd"] == pytest.approx(abs(each[0] - each[1]) / 2**0.5)
    assert not {"micro_auroc_low", "micro_auroc_sd"} & summary([scorecard(seeds[0][2:3], "d")]).keys()


def test_events_are_found_once_and_false_alarms_count_again_when_they_last():
    truth, score = np.zeros(3600, bool), np.zeros(3600)
    truth[100:200] = truth[1000:1100] = truth[2000:2100] = True
    score[150], score[1050], score[2050] = 6, 2.4, 1
    score[205] = 9  # Within the margin of an event.
    score[500:503] = score[540] = 3  # One alarm.
    score[3000:3250] = 2  # 25 s, so three.
    normal_h = (360 - 3 * 12) / 3600
    figures = scorecard([scored(truth, score, alarm=2)], "d").figures
    assert figures["event_recall"] == pytest.approx(2 / 3)
    assert figures["false_alarms_per_hour"] == pytest.approx(4 / normal_h, rel=0.005)
    assert figures["event_recall_at_1_per_hour"] == pytest.approx(1 / 3)
    curve = Incidents.of([(truth, np.arange(3600) / 10, score)]).curve()
    assert np.allclose(curve, [(0, 1 / 3), (1 / normal_h, 2 / 3), (4 / normal_h, 1)], rtol=0.005)


def test_false_alarms_in_separate_clips_are_separate():
    clips = [scored([0] * 10, [1] * 10), scored([0] * 10, [1] * 10), scored([1], [1])]
    assert scorecard(clips, "d").figures["false_alarms_per_hour"] == pytest.approx(3600)


def test_regions_keep_their_tracks_for_as_long_as_they_overlap():
    left, right = (0, 0, 6, 6), (12, 2, 18, 8)
    masks = [mask_of(left, right), mask_of((2, 3, 8, 9), (13, 0, 19, 6)), mask_of((0, 18, 4, 22)), mask_of()]
    frames = Outlines.trace([*masks, mask_of((0, 18, 4, 22))]).frames
    tracks = [frame and dict(zip(frame.boxes[:, 0], frame.tracks, strict=True)) for frame in frames]
    assert (tracks[1][2], tracks[1][13], tracks[3]) == (tracks[0][0], tracks[0][12], None)
    assert len({tracks[0][0], tracks[0][12], tracks[2][0], tracks[4][0]}) == 4


def random_scene(seed, frames=60):
    """Each frame's true boxes by track, and its detections' boxes and scores."""
    random, scene = np.random.default_rng(seed), []
    for frame in range(frames):
        true = {("top", frame // 16): (frame % 16, 0, frame % 16 + 5, 8)} if frame % 16 > 3 else {}
        true |= {"bottom": (10, 14, 18, 22)} if 20 <= frame < 45 else {}
        corners = random.integers(18, size=(random.integers(5), 2))
        boxes = np.c_[corners, np.minimum(corners + random.integers(3, 14, corners.shape), SIDE)]
        scene.append((true, boxes, random.random(len(boxes))))
    return scene


def region_figures(scene):
    outlines = Outlines.trace(mask_of(*true.values()) for true, *_ in scene).frames
    frames = [(outline, boxes, scores) for outline, (_, boxes, scores) in zip(outlines, scene, strict=True)]
    return Matches.of([frames]).figures()[0]


def thresholds(scene):
    return [np.inf, *sorted(np.concatenate([scores for *_, scores in scene]), reverse=True)]


def area(points):
    """Up to 1, going on level from the last point."""
    x, y = np.array([*points, (1, points[-1][1])]).T
    return np.trapezoid(y, x.clip(max=1))


@pytest.mark.parametrize("seed", range(2))
def test_pixel_auroc_is_that_of_the_40_percent_rule_at_every_threshold(seed):
    scene, points = random_scene(seed), []
    for level in thresholds(scene):
        pairs = [(mask_of(*true.values()), mask_of(*boxes[scores >= level])) for true, boxes, scores in scene]
        hits = [5 * (found & true).sum() >= 2 * true.sum() for true, found in pairs if true.any()]
        points.append((np.mean([found.any() for true, found in pairs if not true.any()]), np.mean(hits)))
    assert region_figures(scene)["pixel_auroc"] == pytest.approx(area(points))
    assert 0 < area(points) < 1


@pytest.mark.parametrize("seed", range(2))
def test_rbdc_and_tbdc_are_those_of_matching_at_every_threshold(seed):
    scene, regions, tracks = random_scene(seed), [], []
    meets = {
        (frame, track, n): 10 * (mask_of(a) & mask_of(b)).sum() >= (mask_of(a) | mask_of(b)).sum()
        for frame, (true, boxes, _) in enumerate(scene)
        for (track, a), (n, b) in product(true.items(), enumerate(boxes))
    }
    for level in thresholds(scene):
        false, found = 0, {}
        for frame, (true, _, scores) in enumerate(scene):
            raised = np.flatnonzero(scores >= level)
            false += sum(not any(meets[frame, track, n] for track in true) for n in raised)
            for track in true:
                found.setdefault(track, []).append(any(meets[frame, track, n] for n in raised))
        regions.append((false / len(scene), np.concatenate(list(found.values())).mean()))
        tracks.append((false / len(scene), np.mean([10 * sum(own) >= len(own) for own in found.values()])))
    assert regions[-1][0] > 1
    figures = region_figures(scene)
    assert (figures["rbdc"], figures["tbdc"]) == pytest.approx((area(regions), area(tracks)))


@pytest.mark.parametrize(("width", "auroc"), [(4, 1), (3, 0)])
def test_exactly_40_percent_is_enough(width, auroc):
    nothing = ({}, np.zeros((0, 4), int), np.zeros(0))
    scene = [({"a": (0, 0, 10, 10)}, np.array([[0, 0, width, 10]]), np.ones(1)), nothing]
    assert region_figures(scene)["pixel_auroc"] == auroc


def test_frames_between_analysed_ones_take_the_nearest_detections():
    outlines = Outlines.trace([mask_of(), mask_of(), mask_of((0, 0, 8, 8)), mask_of((1, 0, 9, 8))])
    found = Detections(np.array([3]), np.array([[0, 0, 8, 8]]), {"d": np.ones(1)}, outlines)
    frames, scores = np.arange(4), {"d": np.zeros(4)}
    clip = ScoredClip(
        "clip", outlines.anomalous, frames / 10, np.array([0, 0, 3, 3]), scores, detections=found
    )
    assert scorecard([clip], "d").figures["rbdc"] == 1


def test_a_cube_is_anomalous_where_the_masks_say_and_else_where_its_frame_is():
    outlines = Outlines.trace([mask_of(), mask_of((0, 0, 8, 8))])
    found = Detections(np.zeros(0), np.zeros((0, 4)), {}, outlines)
    masked, plain = scored([0, 1], [0, 0], size=(48, 48), detections=found), scored([0, 1], [0, 0])
    on, beside, whole = (10, 10, 16, 16), (14, 14, 30, 30), (0, 0, 48, 48)
    origins = {
        "file": ["a"] * 4 + ["b", "c"],
        "frame": [0, 1, 1, 1, 1, 1],
        "box": [on, on, beside, whole, on, on],
    }
    kinds = cube_kinds({"a": masked, "b": plain}, origins)
    assert kinds.tolist() == [NORMAL, ANOMALOUS, NORMAL, ANOMALOUS, UNKNOWN, UNKNOWN]
    assert cube_kinds({"a": plain, "b": plain}, origins).tolist() == [NORMAL, *[ANOMALOUS] * 4, UNKNOWN]


def test_the_advantage_is_the_mean_loss_of_each_kind_at_each_step():
    losses = np.zeros((2, 4, 3))
    losses[:, :, 1] = [[4, 6, 5, 99], [1, 2, 4, 99]]
    assert advantage_curves(np.array([0, 50]), losses, np.array([NORMAL, NORMAL, ANOMALOUS, UNKNOWN])) == {
        "motion": {
            "normal": [(0, 5), (50, 1.5)],
            "anomalous": [(0, 5), (50, 4)],
            "auroc": [(0, 0.5), (50, 1)],
        }
    }
