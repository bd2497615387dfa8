"""Algorithm 1 of the LBR-SPR paper."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from camsift.detectors.lbr_spr.config import LbrSprConfig
from camsift.detectors.lbr_spr.network import LOSSES, Autoencoders, Pair
from camsift.detectors.lbr_spr.refinement import sample_weights, thresholds
from camsift.detectors.lbr_spr.texture import FOLDS, folds_of
from camsift.learning.loop import Curves, Session

PROBINGS = 15
SEEDING_CUBES = 256


@dataclass(frozen=True)
class Fitted:
    model: Autoencoders
    curves: Curves
    probes: np.ndarray
    """The indices of the cubes whose losses were followed through training."""
    probe_steps: np.ndarray
    probe_losses: np.ndarray
    """(moments, probes, `LOSSES`)."""


@dataclass(frozen=True)
class _Examples:
    cubes: np.ndarray
    usual_speed: np.ndarray
    fold: np.ndarray

    def inputs(self, pair: Pair, chosen: np.ndarray, session: Session) -> tuple[Tensor, ...]:
        return pair.inputs(self.cubes[chosen], self.usual_speed[chosen], session.device)


def train_autoencoders(
    cubes: np.ndarray, usual_speed: np.ndarray, time_s: np.ndarray, config: LbrSprConfig, session: Session
) -> Fitted:
    model = session.build(lambda: Autoencoders(config))
    examples, band = _Examples(cubes, usual_speed, folds_of(time_s)), model.band_of(cubes)
    probes = np.unique(np.linspace(0, len(cubes) - 1, config.probes).astype(int))
    probe_losses = np.zeros((PROBINGS, len(probes), len(LOSSES)), np.float32)
    curves: Curves = {}
    for index, pair in enumerate(model.pairs):
        # A band in which hardly anything was seen learns from the whole picture.
        members = np.flatnonzero((band == index) | (np.sum(band == index) < config.batch_size))
        own, prefix = band[probes] == index, f"band{index}_" if config.bands > 1 else ""
        moments, probe_losses[:, own] = _train_pair(
            pair, examples, members, probes[own], prefix, curves, config, session
        )
        if config.network == "published":
            model.standardise(index, model.eval().losses(cubes[members], usual_speed[members]))
    return Fitted(model.eval(), curves, probes, moments, probe_losses)


def _train_pair(
    pair: Pair,
    examples: _Examples,
    members: np.ndarray,
    probes: np.ndarray,
    prefix: str,
    curves: Curves,
    config: LbrSprConfig,
    session: Session,
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the steps at which the `probes` were measured, and their losses then."""
    for fold in range(FOLDS):
        pool = members[examples.fold[members] == fold]
        first = np.random.default_rng(session.seed).choice(pool if len(pool) else members, SEEDING_CUBES)
        pair.prepare(fold, *examples.inputs(pair, first, session))
    count = config.epochs * math.ceil(len(members) / config.batch_size) if config.epochs else config.steps
    moments = np.linspace(0, count - 1, PROBINGS).astype(int)
    probed = torch.zeros(PROBINGS, len(probes), len(LOSSES), device=session.device)
    checkpointed = nn.ModuleDict({"pair": pair})
    checkpointed.register_buffer("probed", probed)
    network = session.parallel(pair)
    optimizer = torch.optim.Adam(pair.parameter_groups(config.learning_rate), fused=True)
    for step in session.steps(f"{prefix}lbr_spr", count, checkpointed, optimizer, curves, config.decay_share):
        if len(probes) and step in moments:
            with torch.no_grad():
                probed[moments == step] = pair.eval()(*examples.inputs(pair, probes, session))[0]
            pair.train()
        batch = session.share(session.random.choice(members, config.batch_size))
        fold_B = torch.from_numpy(examples.fold[batch]).to(session.device)
        losses_B3, objective_B = network(*examples.inputs(pair, batch, session), fold_B=fold_B)
        refined_step = step - round(count * config.warm_up_share)
        weights_B, figures = refine(pair, losses_B3.detach(), refined_step, config, session)
        (weights_B * objective_B).mean().backward()
        session.record(curves, step, {prefix + name: value for name, value in figures.items()})
    return moments, probed.cpu().numpy()


def refine(
    pair: Pair, losses_B3: Tensor, step: int, config: LbrSprConfig, session: Session
) -> tuple[Tensor, dict[str, Tensor]]:
    """This rank's weights, by the whole batch's thresholds, and figures to log. Warm-up's steps are < 0."""
    all_losses_B3 = session.gather(losses_B3)
    figures = dict(zip((f"{name}_loss" for name in LOSSES), all_losses_B3.mean(0), strict=True))
    if step < 0 or not config.refinement:
        return losses_B3.new_ones(len(losses_B3)), figures
    lower, upper = thresholds(all_losses_B3[:, pair.refined_by], step, config.shrink_rate)
    figures["dropped_share"] = (all_losses_B3[:, pair.refined_by] > upper).any(1).float().mean()
    for name, low, high in zip(LOSSES[pair.refined_by], lower, upper, strict=True):
        figures |= {f"{name}_lower_threshold": low, f"{name}_upper_threshold": high}
    return sample_weights(losses_B3[:, pair.refined_by], lower, upper).prod(1), figures
