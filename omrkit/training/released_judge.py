"""The second stage of checkpoints that hold a `judge`: a ResNet on one crop, with no context."""

import torch
from torch import Tensor, nn

from omrkit.inference.released import CROP_SPAN, WEIGHTS
from omrkit.training.backends.resnet import GreyResNet
from omrkit.training.backends.yolo_nas.blocks import Conv
from omrkit.training.candidates import Candidates
from omrkit.training.classifier import Crops, sample_crops, standardise
from omrkit.training.model import Refined, SecondStage

SAMPLES = 80  # across a crop
MIDDLE_SPAN = 3.1  # box sides that would fit across at the spacing of its middle samples
MIN_SPREAD = 8  # tones


class Judge(SecondStage):
    offsets: Tensor

    def __init__(self) -> None:
        super().__init__()
        along, share = (torch.arange(SAMPLES) + 0.5) * 2 / SAMPLES - 1, MIDDLE_SPAN / CROP_SPAN
        self.register_buffer("offsets", (share * along + (1 - share) * along**3) * CROP_SPAN / 2, persistent=False)
        self.register_buffer("calibration", torch.tensor(WEIGHTS), persistent=False)
        self.backbone = GreyResNet("resnet18", blocks=(1, 1, 1))
        self.narrow = Conv(self.backbone.channels[-1], 48)
        self.gather = nn.Sequential(nn.Conv2d(48, 128, SAMPLES // 16, bias=False), nn.BatchNorm2d(128), nn.ReLU())
        self.verdict = nn.Conv2d(128, 3, 1)

    def cut(self, ink: Tensor, found: Candidates) -> Crops:
        with torch.autocast(ink.device.type, enabled=False):
            sides = (found.sizes[:, :1] * found.sizes[:, 1:]).sqrt()[:, :, None]
            return (standardise(-sample_crops(ink, found, sides * self.offsets), MIN_SPREAD)[0],)

    def embed(self, crops: Crops) -> Tensor:
        return self.gather(self.narrow(self.backbone.maps(crops[0])[-1])).flatten(1).float()

    def decide(self, embeddings: Tensor, found: Candidates, batch: int) -> Refined:
        logits = self.verdict(embeddings[:, :, None, None]).flatten(1).float()
        return Refined({"crop": logits}, torch.zeros_like(found.boxes))
