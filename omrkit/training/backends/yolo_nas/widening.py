"""Start size s, m or l from size n, whose every layer fits inside theirs (Net2Net: Chen et al., 2016).

The first channels of each layer compute what size n does, and take nothing from the others. Those keep their random
weights, and gain a say as the network trains.
"""

import torch
from torch import Tensor, nn

from omrkit.training.backends.yolo_nas.blocks import Conv, CSPLayer, QARepVGG, settle_norms
from omrkit.training.backends.yolo_nas.nano import NanoNetwork, TopDown
from omrkit.training.backends.yolo_nas.standard import StandardNetwork, UpStage

Kernel = tuple[Tensor, Tensor]  # weights [O, I, k, k] and biases [O]
ALIVE = 1e-4  # the output of a branch that is to add nothing: at 0, its ReLU would never pass a gradient
NEVER = -12  # the logit of a distance that size n does not know


@torch.no_grad()
def widen(small: NanoNetwork, large: StandardNetwork, pixels: Tensor) -> None:
    """Give `large` the outputs of `small`, in place. `pixels` [B, 1, H, W] set its batch norms' statistics."""
    layers = _Layers()
    cells = torch.zeros(4, 3, 3, 3)  # each pixel of a 2x2 cell as a channel of ink
    for cell in range(4):
        cells[cell, :, 1 + cell // 2, 1 + cell % 2] = -1 / 3
    part, own = large.get_submodule, small.get_submodule
    layers.put(part("backbone.stem.conv"), (cells, torch.ones(4)))
    width = layers.copy(part("backbone.stage1.downsample"), own("backbone.stem.conv"))
    layers.bypass(part("backbone.stage1.blocks"), width)
    for number in (1, 2, 3):
        stage, source = f"backbone.stage{number + 1}", f"backbone.stage{number}"
        width = layers.copy(part(f"{stage}.downsample"), own(f"{source}.downsample"))
        layers.copy_csp(part(f"{stage}.blocks"), own(f"{source}.blocks"))
    for name in ("cv1", "cv2"):
        layers.put(part(f"backbone.context_module.{name}"), _identity(width))
    layers.copy_neck(large.neck.neck1, small.neck1)
    width = layers.copy_neck(large.neck.neck2, small.neck2)
    for name in ("stem", "reg_convs.0"):
        layers.put(part(f"heads.head1.{name}.seq"), _identity(width))
    layers.copy(part("heads.head1.cls_convs.0.seq"), small.cls_conv)
    layers.copy(part("heads.head1.cls_pred"), small.cls_pred)
    layers.put(part("heads.head1.reg_pred"), _rebinned(small, large))
    settle_norms(large, pixels, layers.biases)


def _identity(width: int) -> Kernel:
    return torch.eye(width)[:, :, None, None], torch.zeros(width)


def _kernel(layer: nn.Module) -> Kernel:
    if isinstance(layer, Conv | QARepVGG):
        return layer.as_one_kernel()
    return layer.get_parameter("weight"), layer.get_parameter("bias")


def _rebinned(small: NanoNetwork, large: StandardNetwork) -> Kernel:
    """The predictor of the sides, less the distances behind an anchor, which only size n has."""
    weights, biases = (
        values.unflatten(0, (4, -1))[:, large.bins.first - small.bins.first :] for values in _kernel(small.reg_pred)
    )
    missing = large.bins.count - biases.shape[1]
    weights = torch.cat([weights, weights.new_zeros(4, missing, *weights.shape[2:])], dim=1)
    return weights.flatten(0, 1), nn.functional.pad(biases, (0, missing), value=NEVER).flatten()


def _place(conv: nn.Module, weights: Tensor, offset: int = 0) -> None:
    """Its first outputs get `weights`, centred, on the inputs from `offset`, and nothing else."""
    rows = conv.get_parameter("weight")[: len(weights)].zero_()
    margin = (rows.shape[2] - weights.shape[2]) // 2
    rows[:, offset : offset + weights.shape[1]] = nn.functional.pad(weights, (margin,) * 4)


class _Layers:
    """The layers that have been filled so far."""

    def __init__(self) -> None:
        self.biases: dict[nn.Module, Tensor] = {}  # all that each batch norm is to do to its first channels

    def put(self, layer: nn.Module, kernel: Kernel, offset: int = 0) -> None:
        weights, biases = kernel
        if isinstance(layer, QARepVGG):
            _place(layer.branch_3x3["conv"], weights, offset)
            _place(layer.branch_1x1, -_identity(len(weights))[0] if layer.has_identity else 0 * weights[..., :1, :1])
            layer.branch_1x1.get_parameter("bias")[: len(biases)] = 0
            self.biases |= {layer.branch_3x3["bn"]: 0 * biases, layer.post_bn: biases}
        elif isinstance(layer, Conv):
            _place(layer.conv, weights, offset)
            self.biases[layer.bn] = biases
        else:
            _place(layer, weights, offset)
            layer.get_parameter("bias")[: len(biases)] = biases

    def copy(self, layer: nn.Module, source: nn.Module) -> int:
        """Gives the number of channels."""
        self.put(layer, kernel := _kernel(source))
        return len(kernel[1])

    def bypass(self, layer: nn.Module, width: int) -> None:
        assert isinstance(layer, CSPLayer)
        self.put(layer.conv2, _identity(width))
        self.put(layer.conv3, _identity(width), layer.conv3.conv.in_channels - layer.conv2.conv.out_channels)

    def copy_csp(self, layer: nn.Module, source: nn.Module) -> None:
        assert isinstance(layer, CSPLayer) and isinstance(source, CSPLayer)
        for name in ("conv1", "conv2", "bottlenecks.0.cv1", "bottlenecks.0.cv2"):
            width = self.copy(layer.get_submodule(name), source.get_submodule(name))
        weights, biases = _kernel(source.conv3)
        gap = weights.new_zeros(len(weights), layer.conv1.conv.out_channels - width, 1, 1)
        self._end_chain(layer, width, (torch.cat([weights[:, :width], gap, weights[:, width:]], dim=1), biases))

    def copy_neck(self, stage: UpStage, source: TopDown) -> int:
        width = self.copy(stage.conv, source.conv)
        same = _identity(width)
        stage.upsample.weight[:, :width] = 0  # it is transposed: inputs come first
        stage.upsample.weight[:width, :width] = same[0]
        stage.upsample.get_parameter("bias")[:width] = 0
        self.copy(stage.reduce_skip1, source.reduce_skip)
        both = torch.eye(width, stage.upsample.out_channels).repeat(1, 2)[:, :, None, None]
        self.put(stage.reduce_after_concat, (both, same[1]))
        part = stage.blocks.get_submodule
        self.put(part("conv1"), same)
        self.copy(part("bottlenecks.0.cv1"), source.mix)
        self.put(part("bottlenecks.0.cv2"), same)
        stage.blocks.get_parameter("bottlenecks.0.alpha").zero_()
        self._end_chain(stage.blocks, width, same)
        return width

    def _end_chain(self, layer: CSPLayer, width: int, last: Kernel) -> None:
        """The bottlenecks after the first add nothing, and `last` reads from the end of their chain."""
        for number in range(1, len(layer.bottlenecks)):
            self.put(
                layer.get_submodule(f"bottlenecks.{number}.cv2"), (0 * _identity(width)[0], torch.full((width,), ALIVE))
            )
        self.put(layer.conv3, last, layer.conv3.conv.in_channels - 2 * layer.conv1.conv.out_channels)
