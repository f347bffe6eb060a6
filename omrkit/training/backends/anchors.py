"""Boxes given relative to anchors on a grid, as RetinaNet and DETR predict them."""

import torch
from torch import Tensor

LARGEST_GROWTH = 4.0  # of the log of a side: an untrained network must not overflow


def grid_anchors(feature_map: Tensor, stride: int, sizes: Tensor) -> Tensor:
    """An anchor of each of `sizes` [S, 2] in each cell, row by row: [cells * S, 4] as centre x, y, width, height."""
    rows, columns = (torch.arange(side, device=sizes.device).float() + 0.5 for side in feature_map.shape[2:])
    y, x = torch.meshgrid(rows, columns, indexing="ij")
    centres = torch.stack([x, y], dim=-1).reshape(-1, 1, 2) * stride
    return torch.cat(torch.broadcast_tensors(centres, sizes[None]), dim=-1).reshape(-1, 4)


def shifted_boxes(anchors: Tensor, shifts: Tensor) -> Tensor:
    """Corners [..., 4], from shifts [..., 4]: the centre's in anchor sides, and the log of each side's growth."""
    centres = anchors[..., :2] + shifts[..., :2] * anchors[..., 2:]
    halves = anchors[..., 2:] * shifts[..., 2:].clamp(-LARGEST_GROWTH, LARGEST_GROWTH).exp() / 2
    return torch.cat([centres - halves, centres + halves], dim=-1)
