import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

from camsift.detectors.lbr_spr.config import LbrSprConfig
from camsift.detectors.lbr_spr.network import Autoencoders
from camsift.detectors.lbr_spr.paradigms import judged_frames, shown_frames
from camsift.detectors.lbr_spr.training import train_autoencoders
from camsift.learning.loop import Session, weights_of
from examples import COUNT, ODD, cubes_of

SMALL = {"channels": 8, "code_size": 4, "textures": 4, "steps": 60, "batch_size": 32, "shrink_rate": 0.1}


def train(cubes, session=None, **config):
    speeds, time_s = np.full(COUNT, 10, np.float32), np.arange(COUNT) / 2
    trained = train_autoencoders(cubes, speeds, time_s, LbrSprConfig(**SMALL | config), session or Session(0))
    return trained, trained.model.errors(cubes, speeds)


@pytest.mark.parametrize("network", ["compact", "published"])
@pytest.mark.parametrize(("column", "odd_in"), [(0, "appearance"), (1, "motion")])
def test_what_is_rare_is_rebuilt_worse(network, column, odd_in):
    _, errors = train(cubes_of(network, odd_in), network=network, channels=4 if network == "published" else 8)
    assert roc_auc_score(ODD, errors[:, column]) > 0.97


def test_refinement_keeps_the_odd_ones_from_being_learned():
    cubes = cubes_of("compact", "appearance")
    (refined, with_spr), (plain, without) = (
        train(cubes, steps=250, refinement=refinement, probes=COUNT) for refinement in (True, False)
    )
    assert with_spr[ODD, 0].mean() > 2 * without[ODD, 0].mean()
    assert refined.curves["dropped_share"][-1][1] > 0
    assert "dropped_share" not in plain.curves
    assert refined.probe_losses[-1, :, 0] == pytest.approx(with_spr[:, 0], rel=0.05)
    assert refined.probe_losses[0, ~ODD, 0].mean() > 3 * refined.probe_losses[-1, ~ODD, 0].mean()


def test_each_band_is_standardised_by_its_own_cubes_as_in_equation_12():
    cubes = cubes_of("published", "motion")
    _, errors = train(cubes, network="published", channels=4, bands=2, steps=4)
    for band in (cubes["row"] < 0.5, cubes["row"] >= 0.5):
        assert errors[band, :2].mean(0) == pytest.approx([0, 0], abs=0.02)
        assert errors[band, :2].std(0) == pytest.approx([1, 1], abs=0.02)


def test_the_published_pair_has_the_authors_size():
    count = sum(weights.numel() for weights in Autoencoders(LbrSprConfig(network="published")).parameters())
    assert round(count / 1e6, 1) == 5.1


def test_paradigms_hide_reverse_and_shuffle_frames():
    frames = torch.arange(1, 6).repeat(50, 1)
    assert shown_frames(frames, "prediction", True)[0].tolist() == [1, 2, 3, 4, 0]
    assert frames[0, judged_frames("prediction")].tolist() == [5]
    assert shown_frames(frames, "reverse", False)[0].tolist() == [5, 4, 3, 2, 1]
    shuffled = shown_frames(frames, "shuffle", True)
    assert (shuffled.sort(1).values == frames).all()
    assert len(shuffled.unique(dim=0)) > 10
    assert len(shown_frames(frames, "shuffle", False).unique(dim=0)) == 1


@pytest.mark.parametrize("paradigm", ["prediction", "reverse", "shuffle"])
def test_every_paradigm_finds_the_fast(paradigm):
    assert (
        roc_auc_score(ODD, train(cubes_of("compact", "motion"), paradigm=paradigm, steps=20)[1][:, 1]) > 0.97
    )


@pytest.mark.parametrize("network", ["compact", "published"])
def test_training_that_is_resumed_ends_as_if_unbroken(network):
    cubes, config = cubes_of(network, "motion"), {"network": network, "channels": 4, "steps": 24, "probes": 5}
    states = []
    whole, _ = train(cubes, Session(0, lambda _, state: states.append(state), checkpoint_s=0), **config)
    resumed, _ = train(cubes, Session(0, load=lambda _: states[12]), **config)
    for name, weights in weights_of(whole.model).items():
        assert np.array_equal(weights, weights_of(resumed.model)[name]), name
    assert resumed.curves == whole.curves
    assert np.array_equal(resumed.probe_losses, whole.probe_losses)
