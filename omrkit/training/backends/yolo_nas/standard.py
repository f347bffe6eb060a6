"""Sizes s, m and l: a four-stage backbone, a PAN neck and heads at strides 8, 16 and 32."""

from collections import OrderedDict
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from omrkit.training.backends.yolo_nas.blocks import Conv, CSPLayer, QARepVGG, stage
from omrkit.training.backends.yolo_nas.heads import Bins, Head, YoloOutputs, gather_levels

Four = tuple[int, int, int, int]
WIDTHS = (48, 96, 192, 384, 768)  # channels at strides 2 to 32, in every size
STAGE_DEPTHS = (2, 3, 5, 2)
POOLS = (5, 9, 13)


@dataclass(frozen=True)
class Size:
    stage_hidden: Four
    dense_stages: int  # how many stages, from the first, are dense
    neck_hidden: Four
    neck_depths: Four
    head_hidden: int  # at stride 8; it doubles with each level


SIZES = {
    "yolo-nas-s": Size((32, 64, 96, 192), 0, (64, 48, 64, 64), (2, 2, 2, 2), 64),
    "yolo-nas-m": Size((64, 128, 256, 384), 3, (192, 64, 192, 256), (2, 3, 2, 3), 96),
    "yolo-nas-l": Size((96, 128, 256, 512), 4, (128, 128, 128, 256), (4, 4, 4, 4), 128),
}


class PyramidPooling(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.cv1 = Conv(channels, channels // 2)
        self.cv2 = Conv(channels // 2 * (len(POOLS) + 1), channels)

    def forward(self, x: Tensor) -> Tensor:
        x = self.cv1(x)
        return self.cv2(torch.cat([x, *(functional.max_pool2d(x, side, 1, side // 2) for side in POOLS)], dim=1))


class UpStage(nn.Module):
    """Bring a coarse map up one level, and mix it with the backbone's maps at that level and the next finer."""

    def __init__(self, inputs: tuple[int, int, int], outputs: int, hidden: int, depth: int) -> None:
        super().__init__()
        coarse, level, fine = inputs
        self.reduce_skip1 = Conv(level, outputs)
        self.reduce_skip2 = Conv(fine, outputs)
        self.conv = Conv(coarse, outputs)
        self.upsample = nn.ConvTranspose2d(outputs, outputs, 2, 2)
        self.downsample = Conv(outputs, outputs, 3, 2)
        self.reduce_after_concat = Conv(3 * outputs, outputs)
        self.blocks = CSPLayer(outputs, outputs, hidden, depth)

    def forward(self, coarse: Tensor, level: Tensor, fine: Tensor) -> tuple[Tensor, Tensor]:
        """The narrowed coarse map, for the way back down, and the mixed map."""
        narrowed = self.conv(coarse)
        maps = [self.upsample(narrowed), self.reduce_skip1(level), self.downsample(self.reduce_skip2(fine))]
        return narrowed, self.blocks(self.reduce_after_concat(torch.cat(maps, dim=1)))


class DownStage(nn.Module):
    def __init__(self, inputs: int, hidden: int, depth: int) -> None:
        super().__init__()
        self.conv = Conv(inputs, inputs, 3, 2)
        self.blocks = CSPLayer(2 * inputs, 2 * inputs, hidden, depth, block=partial(Conv, kernel=3))

    def forward(self, fine: Tensor, level: Tensor) -> Tensor:
        return self.blocks(torch.cat([self.conv(fine), level], dim=1))


class Neck(nn.Module):
    def __init__(self, size: Size) -> None:
        super().__init__()
        _, c2, c3, c4, c5 = WIDTHS
        hidden, depths = size.neck_hidden, size.neck_depths
        self.neck1 = UpStage((c5, c4, c3), c3, hidden[0], depths[0])
        self.neck2 = UpStage((c3, c3, c2), c2, hidden[1], depths[1])
        self.neck3 = DownStage(c2, hidden[2], depths[2])
        self.neck4 = DownStage(c3, hidden[3], depths[3])

    def forward(self, c2: Tensor, c3: Tensor, c4: Tensor, c5: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        kept5, mixed4 = self.neck1(c5, c4, c3)
        kept4, p3 = self.neck2(mixed4, c3, c2)
        p4 = self.neck3(p3, kept4)
        return p3, p4, self.neck4(p4, kept5)


class StandardNetwork(nn.Module):
    bins = Bins(first=0, count=17)

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.backbone = nn.ModuleDict({"stem": nn.Sequential(OrderedDict(conv=QARepVGG(3, WIDTHS[0], stride=2)))})
        for i, (hidden, depth) in enumerate(zip(size.stage_hidden, STAGE_DEPTHS, strict=True)):
            self.backbone[f"stage{i + 1}"] = stage(
                WIDTHS[i], WIDTHS[i + 1], hidden, depth, dense=i < size.dense_stages, weighted_shortcut=True
            )
        self.backbone["context_module"] = PyramidPooling(WIDTHS[-1])
        self.neck = Neck(size)
        self.heads = nn.ModuleDict(
            {f"head{i + 1}": Head(WIDTHS[i + 1], size.head_hidden * 2**i, self.bins) for i in range(3)}
        )

    def forward(self, pixels: Tensor) -> YoloOutputs:
        """From grey or RGB uint8 pixels. The weights expect BGR from 0 to 1."""
        x = pixels.float() / 255
        maps = [x.expand(-1, 3, -1, -1) if pixels.shape[1] == 1 else x[:, [2, 1, 0]]]
        for layer in self.backbone.values():
            maps.append(layer(maps[-1]))
        _, _, c2, c3, c4, _, c5 = maps
        levels = [head(x) for head, x in zip(self.heads.values(), self.neck(c2, c3, c4, c5), strict=True)]
        return gather_levels(levels, (8, 16, 32))
