"""The crop classifier: what each candidate looks like, whatever its size, lighting and contrast."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from omrkit.training.backends.yolo_nas.blocks import Bottleneck, Conv
from omrkit.training.candidates import Candidates

NEAR_SAMPLES = 40  # across the near crop, which shows the box and its mark
NEAR_SPAN = 3.6  # box sides
NEAR_SHARPNESS = 0.6  # the spacing of its middle samples, as a share of an even spacing
WIDE_SAMPLES = 32  # across the wide crop, which shows the caption, the rules and the next boxes
WIDE_SPAN = 10  # box sides
WIDE_POOLING = 4  # px averaged for the wide crop, whose samples are too far apart to meet a thin line
MIN_SPREAD = 4  # tones: the noise of bare paper must not be stretched into ink
EMBEDDING = 128  # channels
# Of the number of crops. Kernels are planned anew for each batch size, and batch norm cannot train on one crop.
GPU_ROUNDING = 1024
CPU_ROUNDING = 8

Crops = tuple[Tensor, ...]  # all that a classifier is shown of N candidates: pictures [N, 1, S, S] and sizes [N, 2]


def sample_crops(ink: Tensor, found: Candidates, offsets: Tensor, stride: int = 1) -> Tensor:
    """Bilinear crops [N, 1, S, S] of `ink` [B, 1, H, W], which has one value for each `stride` input pixels.

    `offsets` [S] or [N, 2, S] are in input pixels from each centre. Beyond its image, a crop has no ink.
    """
    # grid_sample would do, but onnxruntime's is several times slower on a crowded page.
    height, width, side = ink.shape[2], ink.shape[3], int(offsets.shape[-1])
    x, y = ((found.centres[:, :, None] + offsets) / stride - 0.5).unbind(1)  # [N, S] each
    flat, column_taps, lines = ink.flatten(), _taps(x, width), []
    for rows, down in _taps(y, height):  # a tap at a time: all four at once take twice the memory
        starts = ((rows + found.images[:, None] * height) * width)[:, :, None]
        left, right = (
            flat.gather(0, (starts + columns[:, None]).flatten()).reshape(-1, side, side) * across[:, None]
            for columns, across in column_taps
        )
        lines.append((left + right) * down[:, :, None])
    return (lines[0] + lines[1]).reshape(-1, 1, side, side)


def _taps(positions: Tensor, length: int) -> list[tuple[Tensor, Tensor]]:
    """For positions [N, S], the pixel before each with its weight, and then the pixel after it with its weight."""
    before = positions.floor()
    pixels, share = torch.stack([before, before + 1]).long(), positions - before
    inside = (pixels >= 0) & (pixels < length)
    return list(zip((pixels * inside).unbind(), (torch.stack([1 - share, share]) * inside).unbind(), strict=True))


def standardise(crops: Tensor, min_spread: float = MIN_SPREAD) -> tuple[Tensor, Tensor]:
    """Crops [N, C, H, W] free of their lighting and contrast, and those two, [N, 2 * C]."""
    mean = crops.mean((2, 3), keepdim=True)
    centred = crops - mean
    spread = (centred * centred).mean((2, 3), keepdim=True).sqrt() + min_spread
    return centred / spread, torch.cat([mean / 128, (spread / 32).log()], dim=1).flatten(1)


class Flattening(nn.Sequential):
    """Not pooling: where a thing lies in a crop is most of what it means."""

    def __init__(self, channels: int, side: int) -> None:
        super().__init__(nn.Conv2d(channels, EMBEDDING, side, bias=False), nn.BatchNorm2d(EMBEDDING), nn.ReLU())


class CropClassifier(nn.Module):
    near_offsets: Tensor
    wide_offsets: Tensor

    def __init__(self) -> None:
        super().__init__()
        near, wide = ((torch.arange(count) + 0.5) * 2 / count - 1 for count in (NEAR_SAMPLES, WIDE_SAMPLES))
        near = NEAR_SHARPNESS * near + (1 - NEAR_SHARPNESS) * near**3
        self.register_buffer("near_offsets", near * NEAR_SPAN / 2, persistent=False)
        self.register_buffer("wide_offsets", wide * WIDE_SPAN / 2, persistent=False)
        residual = partial(Bottleneck, block=partial(Conv, kernel=3), weighted_shortcut=False)
        self.near = nn.Sequential(
            *(nn.PixelUnshuffle(2), Conv(4, 32, 3), Conv(32, 48, 3, 2), Conv(48, 48, 3)),
            *(Conv(48, 96, 3, 2), residual(96), Flattening(96, NEAR_SAMPLES // 8)),
        )
        self.wide = nn.Sequential(
            *(nn.PixelUnshuffle(4), Conv(16, 48, 3), Conv(48, 64, 3, 2), residual(64)),
            Flattening(64, WIDE_SAMPLES // 8),
        )
        self.embed = nn.Sequential(nn.Linear(2 * EMBEDDING + 6, EMBEDDING), nn.ReLU())

    def cut(self, ink: Tensor, found: Candidates) -> Crops:
        """The crops of each candidate in `ink` [B, 1, H, W], where paper is 0."""
        with torch.autocast(ink.device.type, enabled=False):
            # Halfway to the box's own shape, so that a flat one fills more of its crop and still looks flat.
            sides = (found.sizes * (found.sizes[:, :1] * found.sizes[:, 1:]).sqrt()).sqrt()[:, :, None]
            near = sample_crops(ink, found, sides * self.near_offsets)
            # Rows first: onnxruntime pools with vector instructions only at a stride of 1 or 2 across.
            coarse = functional.avg_pool2d(functional.avg_pool2d(ink, (WIDE_POOLING, 2)), (1, WIDE_POOLING // 2))
            return near, sample_crops(coarse, found, sides * self.wide_offsets, WIDE_POOLING), found.sizes

    def forward(self, crops: Crops) -> Tensor:
        """Embeddings [N, EMBEDDING]."""
        (near, near_tones), (wide, wide_tones) = standardise(crops[0]), standardise(crops[1])
        looks = [in_round_batches(self.near, near), in_round_batches(self.wide, wide)]
        return self.embed(torch.cat([*looks, near_tones, wide_tones, (crops[2] / 16).log()], dim=1))


def in_round_batches(network: Callable[[Tensor], Tensor], crops: Tensor) -> Tensor:
    """The network's outputs, flattened to [N, C]."""
    if torch.jit.is_tracing():
        return network(crops).flatten(1)
    count, rounding = len(crops), GPU_ROUNDING if crops.is_cuda else CPU_ROUNDING
    repeated = crops[torch.arange(count + -count % rounding, device=crops.device) % count]
    return network(repeated).flatten(1)[:count]
