"""The judge: a second network, which says of one portrait whether it shows a checked box, an empty one or nothing.

It has three times the first network's weights, and can afford them as it sees only a few dozen places a page.
"""

import torch
from torch import Tensor, nn

from omrkit.inference.portraits import BOXES_ACROSS, PORTRAIT, squeeze
from omrkit.training.backends.resnet import GreyResNet
from omrkit.training.backends.yolo_nas.blocks import Conv

SEEN = 80  # px a side, after the squeeze
MIDDLE = 3.1  # box sides that would fit across at the scale of the middle
LEAST_SPREAD = 8  # tones: the noise of bare paper must not be stretched into ink


class Judge(nn.Module):
    squeeze: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer(
            "squeeze", torch.from_numpy(squeeze(PORTRAIT, SEEN, MIDDLE / BOXES_ACROSS)), persistent=False
        )
        self.backbone = GreyResNet("resnet18", blocks=(1, 1, 1))
        self.narrow = Conv(self.backbone.channels[-1], 48)
        # Not pooled: where a thing lies in the portrait is most of what it means.
        self.gather = nn.Sequential(nn.Conv2d(48, 128, SEEN // 16, bias=False), nn.BatchNorm2d(128), nn.ReLU())
        self.verdict = nn.Conv2d(128, 3, 1)

    def forward(self, portraits: Tensor) -> Tensor:
        """From [N, 1, PORTRAIT, PORTRAIT] to logits [N, 3]: checked, unchecked, nothing."""
        seen = standardised((self.squeeze @ (portraits.float() - 128) @ self.squeeze.T).float())
        return self.verdict(self.gather(self.narrow(self.backbone.maps(seen)[-1]))).flatten(1).float()


def standardised(tones: Tensor) -> Tensor:
    """Each channel of [N, C, H, W] free of its own lighting and contrast."""
    tones = tones - tones.mean((2, 3), keepdim=True)
    return tones / ((tones * tones).mean((2, 3), keepdim=True).sqrt() + LEAST_SPREAD)
