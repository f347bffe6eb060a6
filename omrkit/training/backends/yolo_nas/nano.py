"""Size n: one grey channel, one head at stride 8, and context brought down to it from stride 32.

Every layer stays in onnxruntime's blocked memory layout: channels come in sixteens, shortcuts have no weight, and
maps are enlarged by repetition.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from omrkit.training.backends.yolo_nas.blocks import Conv, QARepVGG, fixed_conv, stage
from omrkit.training.backends.yolo_nas.heads import Bins, YoloOutputs, class_predictor, gather_levels, side_predictor


class Stem(nn.Module):
    """Go to stride 4 at once, as layers at full resolution cost the most."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.conv = QARepVGG(4, outputs, stride=2)
        self.fused: nn.Conv2d | None = None

    def forward(self, pixels: Tensor) -> Tensor:
        ink = 255 - pixels.float()  # so that the zeros which pad a convolution are blank paper
        if self.fused is not None:
            return functional.relu(self.fused(ink))
        return self.conv(functional.pixel_unshuffle(ink / 255, 2).contiguous(memory_format=torch.channels_last))

    def fuse(self) -> None:
        """A 3x3 kernel over 2x2 cells is a 6x6 kernel over pixels."""
        kernel, bias = self.conv.as_one_kernel()
        self.fused = fixed_conv(functional.pixel_shuffle(kernel, 2) / 255, bias, stride=4, padding=2)


class TopDown(nn.Module):
    """Add a coarse map to the next finer one."""

    def __init__(self, coarse: int, fine: int, outputs: int) -> None:
        super().__init__()
        self.conv = Conv(coarse, outputs)
        self.reduce_skip = Conv(fine, outputs)
        self.mix = QARepVGG(outputs, outputs)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        context = functional.interpolate(self.conv(coarse), scale_factor=2.0)
        skip = self.reduce_skip(fine)
        if context.dtype != skip.dtype:  # autocast enlarges in float32; a needless cast would be exported
            context = context.to(skip.dtype)
        return self.mix(skip + context)


class NanoNetwork(nn.Module):
    # A box smaller than a cell may hold no anchor, so a side may lie behind its anchor.
    bins = Bins(first=-1, count=10)

    def __init__(self) -> None:
        super().__init__()
        self.backbone = nn.ModuleDict(
            {
                "stem": Stem(32),
                "stage1": stage(32, 48, hidden=32, depth=1, dense=False, weighted_shortcut=False),
                "stage2": stage(48, 64, hidden=48, depth=1, dense=False, weighted_shortcut=False),
                "stage3": stage(64, 128, hidden=80, depth=1, dense=False, weighted_shortcut=False),
            }
        )
        self.neck1 = TopDown(128, 64, 48)
        self.neck2 = TopDown(48, 48, 32)
        self.cls_conv = Conv(32, 32)
        self.cls_pred = class_predictor(32)
        self.reg_pred = side_predictor(32, self.bins)

    def forward(self, pixels: Tensor) -> YoloOutputs:
        maps = [pixels]
        for layer in self.backbone.values():
            maps.append(layer(maps[-1]))
        c3, c4, c5 = maps[2:]
        x = self.neck2(self.neck1(c5, c4), c3)
        return gather_levels([(self.cls_pred(self.cls_conv(x)), self.reg_pred(x))], (8,))
