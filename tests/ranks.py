"""One rank of a short training: `ranks.py FOLDER RANK WORLD`. It leaves what it computed in FOLDER."""

import sys
from unittest.mock import patch

import numpy as np
import torch
import torch.distributed as dist

from camsift.detectors.bayes_cnn.config import BayesCnnConfig
from camsift.detectors.bayes_cnn.training import train_classifier
from camsift.detectors.lbr_spr import training
from camsift.detectors.lbr_spr.config import LbrSprConfig
from camsift.learning.loop import Session
from examples import COUNT, cubes_of, street


def train(network, batch_size, session):
    if network == "bayes_cnn":
        examples, _ = street(301, 0)
        config = BayesCnnConfig(size_px=16, batch_size=batch_size, first_steps=2, rounds=0, refit_steps=0)
        train_classifier(examples, examples.held_out(0.3), config, session)
        return
    config = LbrSprConfig(
        network=network, channels=4, steps=2, batch_size=batch_size, warm_up_share=0, shrink_rate=1
    )
    speeds, time_s = np.full(COUNT, 10, np.float32), np.arange(COUNT) / 2
    training.train_autoencoders(cubes_of(network, "appearance"), speeds, time_s, config, session)


def recorded(network, batch_size):
    """Each step's gradients and SPR weights, with dropout off and batch norm frozen."""
    gradients, weights, refine, set_mode = [], [], training.refine, torch.nn.Module.train

    def step(optimizer):
        own = [p.grad for group in optimizer.param_groups for p in group["params"]]
        gradients.append(torch.cat([gradient.flatten() for gradient in own]).numpy())

    def refine_and_keep(*arguments):
        found = refine(*arguments)
        weights.append(found[0].numpy())
        return found

    with (
        patch.object(torch.optim.Adam, "step", step),
        patch.object(training, "refine", refine_and_keep),
        patch.object(torch.nn.Module, "train", lambda module, mode=True: set_mode(module, False)),
        patch.object(torch.cpu, "get_capabilities", dict),  # bfloat16 would blur the comparison
    ):
        train(network, batch_size, Session(0, device=torch.device("cpu")))
    return {f"{network} gradients": gradients, f"{network} weights": weights}


if __name__ == "__main__":
    folder, rank, world = sys.argv[1], *map(int, sys.argv[2:])
    dist.init_process_group(
        "gloo", store=dist.FileStore(f"{folder}/ranks", world), rank=rank, world_size=world
    )
    results = {}
    for network in ("compact", "published", "bayes_cnn"):
        results |= recorded(network, 64)
        train(network, 7, Session(0, device=torch.device("cpu")))  # A batch that two cannot share evenly.
    np.savez(f"{folder}/{rank}.npz", **results)
    dist.destroy_process_group()
