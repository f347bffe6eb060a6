"""Prioritised replay of hard crops. On a CPU, finding one costs ten times as much as learning from it again."""

import torch
from torch import Tensor

from omrkit.training.classifier import Crops

CAPACITY = 8192  # crops; the oldest go first, so a wrong label is not learned for long
FADING = 0.35  # of a priority and the latest loss, each time that a crop is replayed
UNTURNED_SHARE = 0.4  # of the draws


class Replay:
    def __init__(self) -> None:
        self.crops: Crops = ()
        self.wanted = torch.zeros(CAPACITY, 3)  # probabilities
        self.priorities = torch.zeros(CAPACITY)
        self._added = 0

    def add(self, crops: Crops, wanted: Tensor, priorities: Tensor) -> None:
        self.crops = self.crops or tuple(part.new_zeros(CAPACITY, *part.shape[1:]) for part in crops)
        rows = (self._added + torch.arange(len(wanted))) % CAPACITY
        for kept, new in zip((*self.crops, self.wanted, self.priorities), (*crops, wanted, priorities), strict=True):
            kept[rows] = new
        self._added += len(wanted)

    def draw(self, most: int) -> tuple[Tensor, Crops]:
        """Rows in proportion to their priorities, and their crops, perhaps mirrored or turned. `add` comes first."""
        rows = (self.priorities + 1e-9)[: self._added].multinomial(min(most, self._added))
        crops = tuple(part[rows] for part in self.crops)
        changes = (torch.rand(3, len(rows)) < 0.5) & (torch.rand(len(rows)) > UNTURNED_SHARE)
        for part in crops:
            across, down, swapped = changes
            if part.ndim == 2:  # widths and heights
                part[swapped] = part[swapped].flip(1)
            else:
                part[across] = part[across].flip(3)
                part[down] = part[down].flip(2)
                part[swapped] = part[swapped].mT
        return rows, crops

    def update(self, rows: Tensor, losses: Tensor) -> None:
        self.priorities[rows] = FADING * (self.priorities[rows] + losses)
