"""Train the judge on mined portraits."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch.nn import functional
from tqdm import trange

from omrkit.datasets.generated import capture
from omrkit.datasets.generated.dice import Dice
from omrkit.files import replacing
from omrkit.geometry import Pixels, Transform
from omrkit.inference.portraits import PORTRAIT
from omrkit.training.backends.resnet import pretrained_weights
from omrkit.training.judge.network import Judge
from omrkit.training.machine import choose_device, choose_precision

BATCH, STEPS_A_DRAW = 64, 500
WARM_UP = 0.03  # of the steps
# A portrait is drawn in proportion to its last loss, within limits: the worst ones are often wrongly labelled.
LEAST_WEIGHT, UNSEEN_WEIGHT, MOST_WEIGHT = 0.15, 0.8, 1.2

Weights = dict[str, torch.Tensor]


def teach(mined: Path, out: Path, portraits: int, rate: float, start: Weights | None) -> Weights:
    """`out` holds the state, from which a stopped run goes on. With no `start`, the backbone is the pretrained one."""
    cv2.setNumThreads(1)
    shards = [np.load(path, mmap_mode="r") for path in sorted(mined.glob("[0-9]*.npy"))]
    size, device = len(shards[0]), choose_device(None, 1)
    judge = Judge().to(device, memory_format=torch.channels_last)
    learning = [weight for weight in judge.parameters() if weight.requires_grad]
    groups = [{"params": [w for w in learning if (w.ndim > 1) == d], "weight_decay": 0.08 * d} for d in (True, False)]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
    weights, done = np.full(len(shards) * size, UNSEEN_WEIGHT), 0
    if out.exists():
        state = torch.load(out, weights_only=True)
        judge.load_state_dict(state["judge"])
        optimizer.load_state_dict(state["optimizer"])
        done = state["draws"]
    elif start:
        judge.load_state_dict(start)
    else:
        judge.backbone.load_pretrained(pretrained_weights("timm/resnet18.a1_in1k"))
    draws, mixed = portraits // (BATCH * STEPS_A_DRAW), choose_precision(device) == "bfloat16"
    for draw in (progress := trange(done, draws)):
        dice, total = Dice(f"{out.name} {draw}"), 0.0
        drawn = dice.arrays.choice(len(weights), (STEPS_A_DRAW, BATCH), replace=False, p=weights / weights.sum())
        for step, chosen in enumerate(drawn):
            share = (draw + (step + 1) / STEPS_A_DRAW) / draws
            for group in optimizer.param_groups:
                group["lr"] = rate * min(share / WARM_UP, (1 - share) / (1 - WARM_UP))
            rows = [shards[index // size][index % size] for index in chosen]
            pictures = torch.from_numpy(np.stack([_varied(row["portrait"][0], dice) for row in rows]))[:, None]
            right = torch.tensor([int(row["verdict"]) for row in rows], device=device)
            with torch.autocast(device.type, torch.bfloat16, enabled=mixed):
                logits = judge(pictures.to(device))
            losses = functional.cross_entropy(logits, right, reduction="none", label_smoothing=0.005)
            optimizer.zero_grad()
            losses.mean().backward()
            optimizer.step()
            weights[chosen] = np.clip(losses.detach().cpu().numpy(), LEAST_WEIGHT, MOST_WEIGHT)
            total += losses.mean().item()
        progress.set_postfix(loss=total / STEPS_A_DRAW)
        with replacing(out) as aside:
            torch.save({"judge": judge.state_dict(), "optimizer": optimizer.state_dict(), "draws": draw + 1}, aside)
    return judge.state_dict()


def _varied(portrait: Pixels, dice: Dice) -> Pixels:
    if dice.chance(0.7):
        angle = dice.uniform(-45, 45) if dice.chance(0.05) else dice.gauss(0, 2)
        scale = dice.spread(0.92, 1.12) / (1 + abs(angle) / 150)  # a turned box is shown by its upright bounds
        view = Transform.shift(-PORTRAIT / 2, -PORTRAIT / 2).then(Transform.rotation(angle))
        view = view.then(Transform.scaling(*scale * dice.arrays.uniform(0.95, 1.05, 2)))
        matrix = view.then(Transform.shift(*dice.arrays.normal(PORTRAIT / 2, 0.8, 2))).between_centres().matrix[:2]
        portrait = cv2.warpAffine(portrait, matrix, portrait.shape, borderMode=cv2.BORDER_REPLICATE)
    if dice.chance(0.4):
        portrait = capture.toned(portrait, dice)
    turned = np.rot90(portrait, dice.pick({0: 52, 1: 16, 2: 16, 3: 16}))
    return turned[:, ::-1] if dice.chance(0.12) else turned
