"""The whole model, as trained, validated and exported: proposals, crop classifier, context, cascade and calibration."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from omrkit.inference.contract import MAX_CANDIDATES
from omrkit.training.backends.protocol import Backend
from omrkit.training.candidates import Candidates, select, suppress
from omrkit.training.cascade import Cascade
from omrkit.training.classifier import EMBEDDING, CropClassifier, Crops
from omrkit.training.context import Context

MIN_SCORE = 0.12  # of a proposal that becomes a candidate: 0.2 halves their number, and loses boxes of unseen kinds


class Refined(NamedTuple):
    logits: dict[str, Tensor]  # [N, 3] by stage, the deciding one last: checked, unchecked, no box
    shifts: Tensor  # [N, 4]: of each edge, in box sizes

    @property
    def final(self) -> Tensor:
        return list(self.logits.values())[-1]


class SecondStage(nn.Module, ABC):
    # Presence from this stage's logit, the proposal's and 1; then the state from this stage's and the proposal's.
    calibration: Tensor

    @abstractmethod
    def cut(self, ink: Tensor, found: Candidates) -> Crops:
        """From ink [B, 1, H, W] to each candidate's crops."""

    @abstractmethod
    def embed(self, crops: Crops) -> Tensor:
        """What each candidate looks like, [N, E]."""

    @abstractmethod
    def decide(self, ink: Tensor, embeddings: Tensor, found: Candidates, thorough: bool = True) -> Refined:
        """Unless `thorough`, without the stages that look at the ink again."""


class Refiner(SecondStage):
    """It sees only pixels, boxes and scores, so the same one serves every backend."""

    def __init__(self, cascade: bool = True) -> None:
        super().__init__()
        self.classifier, self.context = CropClassifier(), Context(EMBEDDING + 2)
        self.cascade = Cascade() if cascade else None  # older checkpoints have none
        self.classes, self.shifts = nn.Linear(EMBEDDING, 3), nn.Linear(EMBEDDING, 4)
        self.register_buffer("calibration", torch.tensor([1.0, 0, 0, 1, 0]))

    def cut(self, ink: Tensor, found: Candidates) -> Crops:
        return self.classifier.cut(ink, found)

    def embed(self, crops: Crops) -> Tensor:
        return self.classifier(crops).float()

    def decide(self, ink: Tensor, embeddings: Tensor, found: Candidates, thorough: bool = True) -> Refined:
        in_context, states, around = self.context(torch.cat([embeddings, found.logits], dim=1), found, ink.shape[0])
        logits = {"crop": self.classes(embeddings).float(), "context": in_context}
        if self.cascade and thorough:
            logits |= self.cascade(ink, found, states, around, logits)
        return Refined(logits, self.shifts(embeddings).float() / 10)


class Evidence(NamedTuple):
    """All that the model knows of a batch's candidates, before calibration."""

    found: Candidates
    boxes: Tensor  # [N, 4]: theirs, refined
    presence: Tensor  # [N, 3]: the terms that the calibration weighs
    state: Tensor  # [N, 2]
    rows: Tensor  # int64 [N]: among the proposals


class CheckboxModel(nn.Module):
    def __init__(self, backend: Backend, second_stage: SecondStage) -> None:
        super().__init__()
        self.backend, self.second_stage = backend, second_stage

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """From uint8 [B, C, H, W] to boxes [B, K, 4] and the probabilities [B, K, 2] of checked and unchecked.

        Each candidate has one row, and the other rows are 0.
        """
        boxes, scores = self.backend.decode(self.backend(pixels))
        seen, terms = self.weigh(pixels, boxes, scores), self.second_stage.calibration
        presence, checked = (seen.presence @ terms[:3, None]).sigmoid(), (seen.state @ terms[3:, None]).sigmoid()
        kept = suppress(seen.found, presence[:, 0])[:, None]
        presence = torch.zeros_like(presence).scatter(0, kept, presence.gather(0, kept))
        final = torch.cat([seen.boxes, presence * checked, presence * (1 - checked)], dim=1)
        table = final.new_zeros(boxes.shape[0] * boxes.shape[1], 6).scatter(0, seen.rows[:, None].expand(-1, 6), final)
        table = table.reshape(boxes.shape[0], -1, 6)
        return table[..., :4], table[..., 4:]

    def weigh(self, pixels: Tensor, boxes: Tensor, scores: Tensor) -> Evidence:
        """`boxes` and `scores` are the backend's proposals for `pixels`."""
        found, rows = select(boxes, scores, MIN_SCORE, MAX_CANDIDATES)
        stage, ink = self.second_stage, as_ink(pixels)
        refined = stage.decide(ink, stage.embed(stage.cut(ink, found)), found)
        checked, unchecked, nothing = refined.final.unbind(1)
        either = unchecked + functional.softplus(checked - unchecked)
        presence = torch.stack([either - nothing, found.logits[:, 0], torch.ones_like(either)], dim=1)
        state = torch.stack([checked - unchecked, found.logits[:, 1]], dim=1)
        return Evidence(found, found.boxes + refined.shifts * found.sizes.repeat(1, 2), presence, state, rows)


def as_ink(pixels: Tensor) -> Tensor:
    """[B, 1, H, W], where paper is 0."""
    ink = 255 - pixels.float()
    return ink if int(pixels.shape[1]) == 1 else ink.mean(1, keepdim=True)
