"""The judge: a second network, which says of one portrait whether it shows a checked box, an empty one or nothing.

It has three times the first network's weights, and can afford them as it sees only a few dozen places a page.
"""

import torch
from torch import Tensor, nn

from omrkit.inference.portraits import BOXES_ACROSS, PORTRAIT
from omrkit.training.backends.resnet import GreyResNet
from omrkit.training.backends.yolo_nas.blocks import Conv

SEEN = 80  # px a side, after the squeeze
MIDDLE = 3.1  # box sides that would fit across at the scale of the middle
LEAST_SPREAD = 8  # tones: the noise of bare paper must not be stretched into ink


class Judge(nn.Module):
    squeeze: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("squeeze", _squeeze(), persistent=False)
        self.backbone = GreyResNet("resnet18", blocks=(1, 1, 1))
        self.narrow = Conv(self.backbone.channels[-1], 48)
        # Not pooled: where a thing lies in the portrait is most of what it means.
        self.gather = nn.Sequential(nn.Conv2d(48, 128, SEEN // 16, bias=False), nn.BatchNorm2d(128), nn.ReLU())
        self.verdict = nn.Conv2d(128, 3, 1)

    def forward(self, portraits: Tensor) -> Tensor:
        """From [N, 1, PORTRAIT, PORTRAIT] to logits [N, 3]: checked, unchecked, nothing."""
        seen = (self.squeeze @ (portraits.float() - 128) @ self.squeeze.T).float()
        seen = seen - seen.mean((2, 3), keepdim=True)
        seen = seen / ((seen * seen).mean((2, 3), keepdim=True).sqrt() + LEAST_SPREAD)
        return self.verdict(self.gather(self.narrow(self.backbone.maps(seen)[-1]))).flatten(1).float()


def _squeeze() -> Tensor:
    """Resampling weights [SEEN, PORTRAIT] that keep the middle sharp and shrink the surroundings."""
    along, share = torch.linspace(-1, 1, SEEN + 1), MIDDLE / BOXES_ACROSS
    edges = (share * along + (1 - share) * along**3 + 1) * PORTRAIT / 2
    middles, widths = (edges[1:] + edges[:-1]) / 2, edges.diff().clamp(min=1)
    weights = (1 - (torch.arange(PORTRAIT) + 0.5 - middles[:, None]).abs() / widths[:, None]).clamp(min=0)
    return weights / weights.sum(1, keepdim=True)
