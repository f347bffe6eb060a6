"""The second stage of checkpoints that hold a `judge`: the large classifier on every candidate, with no context."""

import torch
from torch import Tensor

from omrkit.inference.released import WEIGHTS
from omrkit.training.candidates import Candidates
from omrkit.training.cascade import LargeClassifier
from omrkit.training.classifier import Crops
from omrkit.training.model import Refined, SecondStage


class Judge(LargeClassifier, SecondStage):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("calibration", torch.tensor(WEIGHTS), persistent=False)

    def cut(self, ink: Tensor, found: Candidates) -> Crops:
        return (self.crops(ink, found),)

    def embed(self, crops: Crops) -> Tensor:
        return self.embeddings(crops[0])

    def decide(self, ink: Tensor, embeddings: Tensor, found: Candidates, thorough: bool = True) -> Refined:
        return Refined({"crop": self.logits(embeddings)}, torch.zeros_like(found.boxes))
