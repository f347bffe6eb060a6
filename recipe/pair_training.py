"""Train the pair classifier on stored pairs, the harder ones more often."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from shards import SHARD, read_shards
from torch import nn
from torch.nn import functional
from tqdm import trange

from omrkit.datasets.synth.rng import Rng
from omrkit.files import replacing
from omrkit.geometry import Pixels
from omrkit.training.machine import choose_device, choose_precision
from omrkit.training.muon import Muon

BATCH, STEPS_A_DRAW = 128, 250
WARM_UP = 0.03  # of the steps
# A picture is drawn in proportion to its last loss, within limits: the worst ones are often wrongly labelled.
LEAST_WEIGHT, UNSEEN_WEIGHT, MOST_WEIGHT = 0.15, 0.8, 1.2


def train_pairs(
    network: nn.Module, varied: Callable[[Pixels, Rng], Pixels], folder: Path, out: Path, pictures: int, rate: float
) -> None:
    """Train `network` in place on the shards in `folder`. `out` holds the state, from which a stopped run goes on."""
    cv2.setNumThreads(1)
    shards, device = read_shards(folder), choose_device(None, 1)
    precision = choose_precision(device)
    network.to(device, memory_format=torch.channels_last).train()
    learning = [weight for weight in network.parameters() if weight.requires_grad]
    kernels, others = [w for w in learning if w.ndim > 1], [w for w in learning if w.ndim == 1]
    groups = [{"params": kernels, "weight_decay": 0.08, "orthogonal": True}, {"params": others, "weight_decay": 0}]
    optimizer, weights, done = Muon(groups, precision), np.full(len(shards) * SHARD, UNSEEN_WEIGHT), 0
    if out.exists():
        state = torch.load(out, weights_only=True)
        network.load_state_dict(state["network"])
        optimizer.load_state_dict(state["optimizer"])
        done = state["draws"]
    draws = pictures // (BATCH * STEPS_A_DRAW)
    for draw in (progress := trange(done, draws)):
        rng, total = Rng(f"{out.name} {draw}"), 0.0
        drawn = rng.arrays.choice(len(weights), (STEPS_A_DRAW, BATCH), replace=False, p=weights / weights.sum())
        for step, chosen in enumerate(drawn):
            share = (draw + (step + 1) / STEPS_A_DRAW) / draws
            for group in optimizer.param_groups:
                group["lr"] = rate * min(share / WARM_UP, (1 - share) / (1 - WARM_UP))
            rows = [shards[index // SHARD][index % SHARD] for index in chosen]
            batch = torch.from_numpy(np.stack([varied(row["picture"], rng) for row in rows]))
            right = torch.tensor([int(row["verdict"]) for row in rows], device=device)
            with torch.autocast(device.type, torch.bfloat16, enabled=precision == "bfloat16"):
                logits = network(batch.to(device))
            losses = functional.cross_entropy(logits, right, reduction="none", label_smoothing=0.005)
            optimizer.zero_grad()
            losses.mean().backward()
            optimizer.step()
            weights[chosen] = np.clip(losses.detach().cpu().numpy(), LEAST_WEIGHT, MOST_WEIGHT)
            total += losses.mean().item()
        progress.set_postfix(loss=total / STEPS_A_DRAW)
        with replacing(out) as aside:
            torch.save({"network": network.state_dict(), "optimizer": optimizer.state_dict(), "draws": draw + 1}, aside)
    network.cpu()
