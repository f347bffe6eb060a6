"""Train the pair classifier on the stored pairs of generated copies, the harder copies more often."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np
import torch
from torch.nn import functional
from tqdm import trange

from omrkit.datasets.synth import capture
from omrkit.datasets.synth.rng import Rng
from omrkit.files import replacing
from omrkit.geometry import Pixels
from omrkit.training.machine import choose_device
from omrkit.training.muon import Muon

if TYPE_CHECKING:
    from comparer import PairClassifier

BATCH = 128  # pairs; always as many, since a CPU's kernels are compiled anew for each size
COPIES_A_STEP = 40  # that are drawn; the first that fill a batch are used
MAX_BOXES_A_COPY = 8  # in one step
STEPS_A_DRAW = 50
WARM_UP = 0.03  # of the steps
ALONE_WEIGHT = 0.3  # of the loss of each pair alone, beside that in context
# A copy is drawn in proportion to its last summed loss, within limits: the worst ones are often unreadable.
MIN_WEIGHT = 0.25
UNSEEN_WEIGHT = 2.0
MAX_WEIGHT = 1.5


def train_pairs(network: "PairClassifier", copies: Sequence[np.ndarray], out: Path, steps: int, rate: float) -> None:
    """Train `network` in place on each copy's rows. `out` holds the state, from which a stopped run goes on."""
    cv2.setNumThreads(1)
    network.to(device := choose_device(None, 1), memory_format=torch.channels_last)
    kernels, others = ([w for w in network.parameters() if (w.ndim > 1) == is_kernel] for is_kernel in (True, False))
    groups = [{"params": kernels, "weight_decay": 0.08, "orthogonal": True}, {"params": others, "weight_decay": 0}]
    optimizer = Muon(groups, "bfloat16" if network.in_bfloat16 else "float32")
    weights, done = np.full(len(copies), UNSEEN_WEIGHT), 0
    if out.exists():
        state = torch.load(out, weights_only=True)
        network.load_state_dict(state["network"])
        optimizer.load_state_dict(state["optimizer"])
        done = state["draws"]
    draws = steps // STEPS_A_DRAW
    for draw in (progress := trange(done, draws)):
        rng, total = Rng(f"{out.name} {draw}"), 0.0
        drawn = rng.arrays.choice(len(copies), (STEPS_A_DRAW, COPIES_A_STEP), p=weights / weights.sum())
        for step, chosen in enumerate(drawn):
            share = (draw + (step + 1) / STEPS_A_DRAW) / draws
            for group in optimizer.param_groups:
                group["lr"] = rate * min(share / WARM_UP, (1 - share) / (1 - WARM_UP))
            batch = list(_batch([copies[at] for at in chosen], rng))
            pairs = torch.from_numpy(np.concatenate([_varied(rows["pair"], rng) for rows in batch])).to(device)
            labels = torch.from_numpy(np.concatenate([rows["label"] for rows in batch])).to(device, torch.long)
            on_page = torch.block_diag(*(torch.ones(len(rows), 1, device=device) for rows in batch))
            alone, in_context = (
                functional.cross_entropy(logits, labels, reduction="none", label_smoothing=0.001)
                for logits in network.logits(pairs, on_page)
            )
            optimizer.zero_grad()
            (ALONE_WEIGHT * alone + in_context).mean().backward()
            optimizer.step()
            losses = (in_context.detach() @ on_page).cpu().numpy()
            weights[chosen[: len(batch)]] = losses.clip(MIN_WEIGHT, MAX_WEIGHT)
            total += in_context.mean().item()
        progress.set_postfix(loss=total / STEPS_A_DRAW)
        with replacing(out) as aside:
            torch.save({"network": network.state_dict(), "optimizer": optimizer.state_dict(), "draws": draw + 1}, aside)
    network.cpu()


def _batch(copies: Sequence[np.ndarray], rng: Rng) -> Iterator[np.ndarray]:
    """Some rows of each copy in turn, until there are BATCH."""
    left = BATCH
    for rows in copies:
        if left:
            yield (taken := rows[rng.arrays.permutation(len(rows))[: min(left, MAX_BOXES_A_COPY)]])
            left -= len(taken)


def _varied(pairs: Pixels, rng: Rng) -> Pixels:
    """The pairs of one copy, all changed alike. Both views are in the reference's frame, which is mostly upright."""
    sides = [view.reshape(len(view), -1) for view in pairs.swapaxes(0, 1)]
    toned = np.stack([capture.toned(side, rng) if rng.chance(0.3) else side for side in sides], 1).reshape(pairs.shape)
    shifted = np.roll(toned, rng.arrays.integers(-1, 2, 2), (2, 3)) if rng.chance(0.5) else toned
    turned = np.rot90(shifted, rng.pick({0: 64, 1: 12, 2: 12, 3: 12}), axes=(2, 3))
    return turned[..., ::-1] if rng.chance(0.25) else turned
