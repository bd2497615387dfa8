"""The `bayes_cnn` detector: trained on a camera's syntheses, and weighed on those that were held out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from camsift.detectors.bayes_cnn.config import BayesCnnConfig
from camsift.detectors.bayes_cnn.evidence import suspicion, trust_in
from camsift.detectors.bayes_cnn.inference import believe, blame, features_of
from camsift.detectors.bayes_cnn.inputs import WHERE, views_of
from camsift.detectors.bayes_cnn.network import Classifier
from camsift.detectors.model import Arrays, DetectorModel, Sightings, Trained, TrainingData
from camsift.judging.cues import Cue
from camsift.learning.loop import Session, weights_of, with_weights
from camsift.vision.config import VisionConfig
from camsift.vision.cubes import DEPTH
from camsift.vision.localization import boxes_of
from camsift.vision.observer import NO_OBJECTS, Observation

EMBEDDED_PER_KIND = 150
LEAST_TRUST = 1e-3
BYSTANDER_DISCOUNT = 0.1
"""Where a whole frame is classified, the objects that are not most to blame get a logit this much lower."""


@dataclass(frozen=True)
class BayesCnnModel(DetectorModel):
    classifier: Classifier
    config: BayesCnnConfig
    trust: float
    output_count = 2
    """The logit and the uncertainty."""

    @classmethod
    def train(
        cls,
        data: TrainingData,
        settings: BayesCnnConfig,
        earlier: Mapping[str, DetectorModel],
        session: Session,
    ) -> Trained:
        # scikit-learn is slow to load, and measuring does without it.
        from sklearn.manifold import TSNE

        from camsift.detectors.bayes_cnn.training import LEAST_ADMITTED, Examples, train_classifier

        table = data.syntheses()
        examples = Examples(table["image"], table["where"].reshape(-1, WHERE), table["kind"], table["time_s"])
        labelled = examples[examples.kind != "suspect"]
        held_out = labelled.held_out(settings.validation_share)
        counts = (
            np.sum(labelled.kind[part] == kind)
            for part in (held_out, ~held_out)
            for kind in ("real", "anomaly")
        )
        if min(counts) < LEAST_ADMITTED:
            return Trained({})
        fitted = train_classifier(labelled, held_out, settings, session)

        real = examples[np.isin(examples.kind, ("real", "suspect"))]
        logit = believe(fitted.model, real.images, real.where, settings.samples, session.seed).logit
        area = fitted.rounds[fitted.chosen].validation_area or 0
        trust = trust_in(suspicion(logit, settings.anomaly_weight), real.time_s, area, fitted.chance)

        random = np.random.default_rng(session.seed)
        kinds = (np.flatnonzero(examples.kind == kind) for kind in ("real", "anomaly", "suspect"))
        shown = np.concatenate([random.permutation(members)[:EMBEDDED_PER_KIND] for members in kinds])
        features = features_of(fitted.model, examples.images[shown], examples.where[shown])
        embedding = TSNE(
            perplexity=min(30, len(shown) / 4), max_iter=300, init="random", random_state=session.seed
        )
        history = {
            "rounds": fitted.rounds,
            "chosen_round": fitted.chosen,
            "chance": fitted.chance,
            "curves": fitted.curves,
            "embedded": {name: table[name][shown].tolist() for name in ("kind", "file", "frame")},
        }
        arrays = {f"bayes_cnn/{name}": value for name, value in weights_of(fitted.model).items()}
        arrays |= {"embedded/features": features, "embedded/points": embedding.fit_transform(features)}
        return Trained(arrays, {"evidence": {"trust": trust}}, history)

    @classmethod
    def restore(
        cls,
        description: Mapping[str, Any],
        arrays: Arrays,
        settings: BayesCnnConfig,
        earlier: Mapping[str, DetectorModel],
    ) -> Self:
        return cls(
            with_weights(Classifier(settings), arrays),
            settings,
            max(description["evidence"]["trust"], LEAST_TRUST),
        )

    def cut(self, neighbours: list[Observation], view: int, vision: VisionConfig) -> tuple[np.ndarray, ...]:
        """Images, where they are, how many objects each shows, and each object's discount."""
        now = neighbours[DEPTH // 2]
        images, where = views_of(now.planes, now.background, now.objects, self.config)
        discount = self._discounts(now) if self.config.view == "frame" else np.zeros(len(now.objects))
        return images, where, np.full(len(images), len(now.objects) // len(images)), discount

    def infer(self, inputs: tuple[np.ndarray, ...], seed: int) -> np.ndarray:
        images, where, objects, discount = inputs
        belief = believe(self.classifier, images, where, self.config.samples, seed)
        return np.column_stack([belief.logit.repeat(objects) - discount, belief.deviation.repeat(objects)])

    def measure(self, sightings: Sightings, view: int, outputs: np.ndarray) -> Arrays:
        return {
            "misplaced": self.trust * suspicion(outputs[:, 0], self.config.anomaly_weight),
            "uncertainty": outputs[:, 1],
        }

    def own_score(self, scores: Arrays, measured: Arrays, cues: Mapping[str, Cue]) -> np.ndarray:
        """As if it were trusted in full, so that the column shows the network itself."""
        return scores["misplaced"] / self.trust

    def _discounts(self, now: Observation) -> np.ndarray:
        (image, where), (empty, _) = (
            views_of(p, p, NO_OBJECTS, self.config) for p in (now.planes, now.background)
        )
        shares = blame(self.classifier, image, empty, where)
        boxes = (boxes_of(now.objects) * len(shares) / np.tile(now.mask.shape[::-1], 2)).astype(int)
        totals = np.array([shares[y0 : y1 + 1, x0 : x1 + 1].sum() for x0, y0, x1, y1 in boxes])
        return BYSTANDER_DISCOUNT * (totals < totals.max())
