"""The cascade: a large classifier looks at the candidates that are still in doubt, and the page is weighed again.

It costs several times as much as the crop classifier, and most candidates do not need it.
"""

import torch
from torch import Tensor, nn

from omrkit.training.backends.resnet import GreyResNet
from omrkit.training.backends.yolo_nas.blocks import Conv
from omrkit.training.candidates import Candidates
from omrkit.training.classifier import EMBEDDING, Flattening, in_round_batches, sample_crops, standardise
from omrkit.training.context import WIDTH, Block, Neighbourhood, class_head

SAMPLES = 80  # across a crop
SPAN = 6  # box sides
MIDDLE_SPAN = 3.1  # box sides that would fit across at the spacing of its middle samples
MIN_SPREAD = 8  # tones
BLOCKS = 2
MIN_DOUBT = 0.01  # the chance that the context stage is wrong, from which a candidate is looked at again
MAX_DOUBTED = 256  # candidates an image: bounds its time and memory
TRAINED_SHARE = 0.4  # of the candidates, drawn by their doubt
MAX_ODDS = 0.1  # the doubt from which all are drawn alike
CROP_ODDS = 0.1  # of the crop classifier's doubt, which lasts on pages that the context stage knows by heart


class LargeClassifier(nn.Module):
    """A ResNet-18 with one block a stage."""

    offsets: Tensor

    def __init__(self) -> None:
        super().__init__()
        along, share = (torch.arange(SAMPLES) + 0.5) * 2 / SAMPLES - 1, MIDDLE_SPAN / SPAN
        self.register_buffer("offsets", (share * along + (1 - share) * along**3) * SPAN / 2, persistent=False)
        self.backbone = GreyResNet("resnet18", blocks=(1, 1, 1))
        self.narrow = Conv(self.backbone.channels[-1], 48)
        self.gather = Flattening(48, SAMPLES // 16)
        self.verdict = nn.Conv2d(EMBEDDING, 3, 1)

    def crops(self, ink: Tensor, found: Candidates) -> Tensor:
        """[N, 1, SAMPLES, SAMPLES] from `ink` [B, 1, H, W]."""
        with torch.autocast(ink.device.type, enabled=False):
            sides = (found.sizes[:, :1] * found.sizes[:, 1:]).sqrt()[:, :, None]
            return standardise(-sample_crops(ink, found, sides * self.offsets), MIN_SPREAD)[0]

    def embeddings(self, crops: Tensor) -> Tensor:
        """[N, EMBEDDING]."""
        return in_round_batches(lambda batch: self.gather(self.narrow(self.backbone.maps(batch)[-1])), crops).float()

    def logits(self, embeddings: Tensor) -> Tensor:
        return nn.functional.linear(embeddings, self.verdict.weight.flatten(1), self.verdict.bias).float()


class Cascade(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.classifier, self.project = LargeClassifier(), nn.Linear(EMBEDDING + 3, WIDTH)
        self.blocks = nn.ModuleList(Block() for _ in range(BLOCKS))
        self.classes = class_head()
        for weight in self.classes[-1].parameters():  # it starts by changing nothing
            nn.init.zeros_(weight)

    def forward(
        self, ink: Tensor, found: Candidates, states: Tensor, around: Neighbourhood, earlier: dict[str, Tensor]
    ) -> dict[str, Tensor]:
        """From the context stage's states [N, WIDTH] and the logits [N, 3] so far, to two more stages' logits."""
        before = earlier["context"]
        doubt = _doubt(before)
        if self.classifier.training:
            odds = doubt.clamp(max=MAX_ODDS) + CROP_ODDS * _doubt(earlier["crop"])
            rows = (odds.nan_to_num(1) + 1e-9).multinomial(int(TRAINED_SHARE * len(odds)) + 1)
            shown = torch.ones_like(doubt)
        else:  # always one, as runtimes differ on empty tensors
            shown = (doubt >= MIN_DOUBT).float()
            rows = (doubt >= doubt.max().clamp(max=MIN_DOUBT)).nonzero()[: MAX_DOUBTED * ink.shape[0], 0]
        embeddings = self.classifier.embeddings(self.classifier.crops(ink, found.taken(rows)))
        logits = self.classifier.logits(embeddings)
        with torch.autocast(ink.device.type, enabled=False):
            news = self.project(torch.cat([embeddings, logits.log_softmax(1).clamp(-8)], dim=1))
            states = states + shown[:, None] * _placed(torch.zeros_like(states), rows, news)
            for block in self.blocks:
                states = block(states, *around)
            return {"large_crop": _placed(before.detach(), rows, logits), "cascade": before + self.classes(states)}


def _doubt(logits: Tensor) -> Tensor:
    return 1 - logits.detach().softmax(1).amax(1)


def _placed(table: Tensor, rows: Tensor, values: Tensor) -> Tensor:
    return table.scatter(0, rows[:, None].expand(-1, int(table.shape[1])), values)
