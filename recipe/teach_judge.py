"""Train the judge on mined portraits."""

from pathlib import Path

import cv2
import numpy as np
import torch
from teach import teach

from omrkit.datasets.generated import capture
from omrkit.datasets.generated.dice import Dice
from omrkit.geometry import Pixels, Transform
from omrkit.inference.portraits import PORTRAIT
from omrkit.training.backends.resnet import pretrained_weights
from omrkit.training.judge.network import Judge

Weights = dict[str, torch.Tensor]


def teach_judge(mined: Path, out: Path, portraits: int, rate: float, start: Weights | None) -> Weights:
    """With no `start`, the backbone is the pretrained one."""
    judge = Judge()
    if start:
        judge.load_state_dict(start)
    else:
        judge.backbone.load_pretrained(pretrained_weights("timm/resnet18.a1_in1k"))
    teach(judge, _varied, mined, out, portraits, rate)
    return judge.state_dict()


def _varied(picture: Pixels, dice: Dice) -> Pixels:
    (portrait,) = picture
    if dice.chance(0.7):
        angle = dice.uniform(-45, 45) if dice.chance(0.08) else dice.gauss(0, 2)
        scale = dice.spread(0.92, 1.12) / (1 + abs(angle) / 150)  # a turned box is shown by its upright bounds
        view = Transform.shift(-PORTRAIT / 2, -PORTRAIT / 2).then(Transform.rotation(angle))
        view = view.then(Transform.scaling(*scale * dice.arrays.uniform(0.95, 1.05, 2)))
        matrix = view.then(Transform.shift(*dice.arrays.normal(PORTRAIT / 2, 0.8, 2))).between_centres().matrix[:2]
        portrait = cv2.warpAffine(portrait, matrix, portrait.shape, borderMode=cv2.BORDER_REPLICATE)
    if dice.chance(0.4):
        portrait = capture.toned(portrait, dice)
    turned = np.rot90(portrait, dice.pick({0: 34, 1: 22, 2: 22, 3: 22}))
    return (turned[:, ::-1] if dice.chance(0.12) else turned)[None]
