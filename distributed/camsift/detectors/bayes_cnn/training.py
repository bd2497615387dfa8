"""Incremental training: learn from all syntheses, then from those that the model finds anomalous."""

from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.metrics import average_precision_score
from torch.nn import functional

from camsift.detectors.bayes_cnn.config import BayesCnnConfig
from camsift.detectors.bayes_cnn.inference import Belief, believe
from camsift.detectors.bayes_cnn.network import Classifier
from camsift.learning.loop import Curves, Session, fast_precision, weights_of, with_weights

LAST_THRESHOLD = 0.5
LEAST_ADMITTED = 10


@dataclass(frozen=True)
class Examples:
    images: np.ndarray
    where: np.ndarray
    kind: np.ndarray
    """`anomaly`, `control` or `real`. Only the first is labelled anomalous."""
    time_s: np.ndarray

    def __getitem__(self, chosen: np.ndarray) -> Examples:
        return Examples(self.images[chosen], self.where[chosen], self.kind[chosen], self.time_s[chosen])

    def held_out(self, share: float) -> np.ndarray:
        """The end of each third of the time, since neighbouring frames are near copies."""
        moments, moment = np.unique(self.time_s, return_inverse=True)
        return moment * 3 / len(moments) % 1 >= 1 - share


@dataclass(frozen=True)
class Round:
    threshold: float
    """1 for the first model, which learns from every synthesis."""
    admitted: int
    validation_area: float | None
    """Under the precision-recall curve. None when too few were admitted to train on."""


@dataclass(frozen=True)
class Fitted:
    model: Classifier
    rounds: list[Round]
    chosen: int
    chance: float
    """The validation area of guessing."""
    curves: Curves


def train_classifier(
    examples: Examples, held_out: np.ndarray, config: BayesCnnConfig, session: Session
) -> Fitted:
    learner = _Learner(session.build(lambda: Classifier(config, pretrained=True)), examples, config, session)
    is_synthesis, validation = examples.kind == "anomaly", examples[held_out]
    truth = is_synthesis[held_out]

    def validate(threshold: float, admitted: np.ndarray) -> Round:
        area = average_precision_score(truth, learner.belief_in(validation).logit)
        return Round(threshold, int(admitted.sum()), float(area))

    learner.learn(~held_out, config.first_steps, config.learning_rate)
    rounds = [validate(1.0, is_synthesis & ~held_out)]
    chosen, best_weights = 0, weights_of(learner.model)
    admission = np.full(len(is_synthesis), -np.inf)
    if config.rounds:
        admission[is_synthesis] = learner.belief_in(examples[is_synthesis]).admission
    for threshold in np.linspace(LAST_THRESHOLD, 0, config.rounds)[::-1].round(6).tolist():
        taught = (admission <= threshold) & ~held_out
        if (count := int(np.sum(taught & is_synthesis))) < LEAST_ADMITTED:
            rounds.append(Round(threshold, count, None))
            continue
        learner.learn(taught, config.round_steps, config.learning_rate / 3)
        latest = validate(threshold, taught & is_synthesis)
        if (latest.validation_area or 0) > (rounds[chosen].validation_area or 0):
            chosen, best_weights = len(rounds), weights_of(learner.model)
        rounds.append(latest)
    with_weights(learner.model, best_weights)
    # A path that only the held-out footage shows would otherwise pass for an anomaly.
    learner.learn(admission <= rounds[chosen].threshold, config.refit_steps, config.learning_rate)
    return Fitted(learner.model.eval(), rounds, chosen, float(truth.mean()), learner.curves)


class _Learner:
    def __init__(
        self, model: Classifier, examples: Examples, config: BayesCnnConfig, session: Session
    ) -> None:
        self.model, self._network = model, session.parallel(model)
        self._examples, self._config, self._session = examples, config, session
        self.curves: Curves = {}
        self._done = 0

    def belief_in(self, examples: Examples) -> Belief:
        return believe(self.model, examples.images, examples.where, self._config.samples, self._session.seed)

    def learn(self, taught: np.ndarray, steps: int, rate: float) -> None:
        """Half of each batch is normal, and half syntheses."""
        config, session, parameters = self._config, self._session, list(self.model.parameters())
        is_synthesis = self._examples.kind == "anomaly"
        pools = np.flatnonzero(taught & ~is_synthesis), np.flatnonzero(taught & is_synthesis)
        optimizer = (
            torch.optim.SGD(parameters, rate, momentum=0.9, fused=True)
            if config.optimizer == "sgd"
            else torch.optim.Adam(parameters, rate, fused=True)
        )
        for step in session.steps(f"bayes_cnn-{self._done}", steps, self.model, optimizer, self.curves):
            halves = [session.random.choice(pool, config.batch_size // 2) for pool in pools]
            batch = self._examples[session.share(np.concatenate(halves))]
            images, where, labels = (
                torch.from_numpy(array).to(session.device)
                for array in (batch.images, batch.where, batch.kind == "anomaly")
            )
            with fast_precision(session.device) if config.network != "compact" else nullcontext():
                logits = self._network(images, where).float()
            loss = functional.binary_cross_entropy_with_logits(
                logits, labels.float(), pos_weight=logits.new_tensor(config.anomaly_weight)
            )
            loss.backward()
            torch.nn.utils.clip_grad_norm_(parameters, 5.0)
            session.record(self.curves, self._done + step, {"loss": loss})
        self._done += steps
