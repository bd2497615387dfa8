import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

from camsift.detectors.bayes_cnn.config import BayesCnnConfig
from camsift.detectors.bayes_cnn.evidence import trust_in
from camsift.detectors.bayes_cnn.inference import believe
from camsift.detectors.bayes_cnn.inputs import WHERE
from camsift.detectors.bayes_cnn.network import Classifier
from camsift.detectors.bayes_cnn.training import train_classifier
from camsift.learning.loop import Session, weights_of
from examples import street


@pytest.fixture(scope="module")
def trained():
    examples, _ = street(1200, 0)
    config = BayesCnnConfig(size_px=16, batch_size=64, first_steps=200, round_steps=15, refit_steps=40)
    return train_classifier(examples, examples.held_out(0.3), config, Session(0))


def test_it_learns_which_look_belongs_where(trained):
    unseen, misplaced = street(400, 1)
    belief = believe(trained.model, unseen.images, unseen.where, 10, 0)
    assert roc_auc_score(misplaced, belief.logit) > 0.99
    assert belief.deviation.max() > 0
    assert belief.admission == pytest.approx(belief.mean - belief.deviation / 2)


def test_rounds_admit_more_as_the_threshold_rises_and_the_best_is_chosen(trained):
    first, *later = trained.rounds
    assert [one.threshold for one in later] == [0, 0.1, 0.2, 0.3, 0.4, 0.5]
    admitted = [one.admitted for one in later]
    assert admitted == sorted(admitted)
    assert admitted[0] < admitted[-1] <= first.admitted
    assert trained.rounds[trained.chosen].validation_area == max(
        r.validation_area or 0 for r in trained.rounds
    )


def test_validation_is_split_by_time():
    examples, _ = street(1000, 0)
    held_out = examples.held_out(0.3)
    assert held_out.mean() == pytest.approx(0.3, abs=0.01)
    assert np.count_nonzero(np.diff(held_out)) == 5


def test_a_picture_scores_the_same_in_any_batch(trained):
    unseen, _ = street(50, 2)
    together = believe(trained.model, unseen.images, unseen.where, 10, 0)
    alone = believe(trained.model, unseen.images[7:8], unseen.where[7:8], 10, 0)
    assert alone.logit == pytest.approx(together.logit[7:8], abs=1e-4)


def test_vgg19_has_the_papers_layers_and_dropout():
    layers = list(Classifier(BayesCnnConfig(network="vgg19", size_px=32)).modules())
    assert [layer.p for layer in layers if isinstance(layer, torch.nn.Dropout)] == [
        0.1,
        0.1,
        0.3,
        0.4,
        0.4,
        0.5,
        0.5,
    ]
    assert sum(isinstance(layer, torch.nn.Conv2d | torch.nn.Linear) for layer in layers) == 19


def test_resnet50_takes_weights_from_a_folder_and_scoring_leaves_them_alone(tmp_path):
    import timm

    published = timm.create_model("resnet50")
    timm.models.save_for_hf(published, tmp_path, safe_serialization=True)
    model = Classifier(BayesCnnConfig(network="resnet50", size_px=32, weights=str(tmp_path)), pretrained=True)
    images = np.random.default_rng(0).integers(0, 255, (3, 3, 32, 32), np.uint8)
    assert believe(model.train(), images, np.zeros((3, WHERE), np.float32), 10, 0).deviation.max() == 0
    for name, weights in weights_of(model.trunk.network).items():
        assert np.array_equal(weights, published.state_dict()[name].numpy()), name


def test_trust_needs_skill_and_quiet():
    time_s, quiet = np.repeat(np.arange(20), 5), np.full(100, 0.2)
    assert trust_in(quiet, time_s, validation_area=0.9, chance=0.3) == 1
    assert trust_in(quiet, time_s, validation_area=0.3, chance=0.3) == 0
    assert trust_in(np.tile([0, 0, 0, 0, 3.6], 20), time_s, 0.9, 0.3) == pytest.approx(0.25)
