"""The network: a ResNet-50, an encoder and a decoder whose queries are each tied to one cell of the picture.

DETR's free queries take hundreds of epochs to learn where to look. Here, as in Anchor DETR and SMCA, a query starts
from its cell's features, attends mostly to what is near, and gives its box relative to the cell. The queries grow in
number with the picture, so a dense sheet cannot use them up. Attention stays within windows, as in Swin, so its cost
grows only with the area.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from transformers import DetrConfig
from transformers.models.detr import modeling_detr

from omrkit.inference.prepare import PAPER
from omrkit.training.backends.anchors import grid_anchors
from omrkit.training.backends.resnet import GreyResNet

CELL = 16  # px a token and a query: about one checkbox, where DETR's own 32 px would hold four
WINDOW = 10  # cells a side: DETR's 100 queries
LAYERS = 2  # of the six in the encoder and in the decoder
LAST_BLOCKS = 2  # of the six in the ResNet's stage at stride 16
NO_OBJECT = 2  # the third class, after CHECKED and UNCHECKED
PRIOR = 0.02  # each state's probability at the start
SHARPEST_FALL = 2.0  # of the first head's attention logits, a cell of distance; each later head's is half as steep


@dataclass
class Guess:
    """What one stage of the network says for each query."""

    classes: Tensor  # logits [B, Q, 3]
    shifts: Tensor  # [B, Q, 4]


@dataclass
class DetrOutputs:
    first: Guess  # from the backbone alone, where several cells may report one box
    refined: list[Guess]  # after each decoder layer
    anchors: Tensor  # [Q, 4]: each query's cell, as centre x, y, width, height


class DetrNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        # Augmented crops never repeat, so dropout only slows learning; on 100 tokens plain attention is the fastest.
        config = DetrConfig.from_dict({"dropout": 0.0}, attn_implementation="eager")
        width = config.d_model
        self.backbone = GreyResNet("resnet50", (None, None, LAST_BLOCKS), frozen_stage=True)
        fine, coarse = self.backbone.channels
        self.from_fine = nn.Conv2d(fine, width, 2, stride=2, bias=False)  # keeps where in its cell an edge lies
        self.from_coarse = nn.Conv2d(coarse, width, 1, bias=False)
        self.token_norm = nn.BatchNorm2d(width)
        self.positions = modeling_detr.DetrSinePositionEmbedding(width // 2, normalize=True)
        encoder = nn.ModuleList(modeling_detr.DetrEncoderLayer(config) for _ in range(LAYERS))
        decoder = nn.ModuleList(modeling_detr.DetrDecoderLayer(config) for _ in range(LAYERS))
        self.encoder = nn.ModuleDict({"layers": encoder})
        self.decoder = nn.ModuleDict({"layers": decoder})
        self.first_head, self.refining_head = _head(width), _head(width)
        with torch.no_grad():
            self.first_head.get_parameter("layers.1.bias")[NO_OBJECT] = math.log((1 - 2 * PRIOR) / PRIOR)
        self._heads = config.encoder_attention_heads

    def forward(self, pixels: Tensor) -> DetrOutputs:
        bottom, right = ((WINDOW * CELL - side % (WINDOW * CELL)) % (WINDOW * CELL) for side in pixels.shape[2:])
        fine, coarse = self.backbone(nn.functional.pad(pixels.float(), (0, right, 0, bottom), value=PAPER))
        cells = self.token_norm(self.from_fine(fine) + self.from_coarse(coarse))
        anchors = grid_anchors(cells, CELL, torch.full((1, 2), float(CELL), device=cells.device))
        anchors = _in_windows(anchors.T.reshape(1, 4, *cells.shape[2:]))
        shape = torch.Size([1, int(cells.shape[1]), WINDOW, WINDOW])
        positions = self.positions(shape, cells.device, torch.float32).flatten(2).transpose(1, 2)  # [1, 100, width]
        nearness = self._nearness(anchors[0])

        queries = memory = _in_windows(cells)
        first = self.first_head(queries).float()
        for layer in self.encoder["layers"].children():
            memory = layer(memory, nearness, positions)
        refined = []
        for layer in self.decoder["layers"].children():
            queries = layer(queries, nearness, positions, positions, memory, encoder_attention_mask=nearness)
            refined.append(_guess(first + self.refining_head(queries).float(), pixels))
        return DetrOutputs(_guess(first, pixels), refined, anchors.reshape(-1, 4))

    def _nearness(self, anchors: Tensor) -> Tensor:
        """What is added to the attention logits, [1, heads, 100, 100]."""
        distances = (anchors[:, None, :2] - anchors[:, :2]).abs().sum(-1) / CELL
        falls = SHARPEST_FALL * 0.5 ** torch.arange(self._heads, device=anchors.device).float()
        return -falls[None, :, None, None] * distances


def _head(width: int) -> modeling_detr.DetrMLPPredictionHead:
    """Three class logits and four shifts, all zero at the start."""
    head = modeling_detr.DetrMLPPredictionHead(width, width, 3 + 4, num_layers=2)
    for parameter in head.layers[-1].parameters():
        nn.init.zeros_(parameter)
    return head


def _in_windows(maps: Tensor) -> Tensor:
    """From [B, C, H, W] to [B * windows, 100, C]."""
    channels = int(maps.shape[1])
    cells = maps.permute(0, 2, 3, 1).reshape(-1, WINDOW, maps.shape[3] // WINDOW, WINDOW, channels)
    return cells.transpose(1, 2).reshape(-1, WINDOW**2, channels)


def _guess(by_window: Tensor, pixels: Tensor) -> Guess:
    outputs = by_window.reshape(pixels.shape[0], -1, 3 + 4)
    return Guess(outputs[..., :3], outputs[..., 3:])
