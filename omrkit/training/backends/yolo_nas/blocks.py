"""The building blocks of every size. Attribute names are those of super-gradients' checkpoints."""

from collections import OrderedDict
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

Block = Callable[[int, int], nn.Module]
# With fewer channels than this, the gradient of a strided 1x1 convolution overruns a buffer in torch's CPU library.
VECTOR_CHANNELS = 16


def _norm(channels: int) -> nn.BatchNorm2d:
    return nn.BatchNorm2d(channels, eps=1e-3, momentum=0.03)


def _through_norm(kernel: Tensor, bias: Tensor | float, norm: nn.BatchNorm2d) -> tuple[Tensor, Tensor]:
    """The one convolution that equals a convolution followed by `norm`."""
    assert norm.running_var is not None and norm.running_mean is not None
    gain = norm.weight / (norm.running_var + norm.eps).sqrt()
    return kernel * gain[:, None, None, None], (bias - norm.running_mean) * gain + norm.bias


@torch.no_grad()
def settle_norms(network: nn.Module, inputs: Tensor, biases: dict[nn.Module, Tensor]) -> None:
    """Measure every batch norm's statistics on `inputs`. The first channels of those in `biases` then only add them."""

    def measure(norm: nn.BatchNorm2d, seen: tuple[Tensor]) -> None:
        norm.running_var, norm.running_mean = variance, mean = torch.var_mean(seen[0], (0, 2, 3))
        if (added := biases.get(norm)) is not None:
            norm.weight[: len(added)] = (variance[: len(added)] + norm.eps).sqrt()
            norm.bias[: len(added)] = mean[: len(added)] + added

    norms = (module for module in network.modules() if isinstance(module, nn.BatchNorm2d))
    hooks = [norm.register_forward_pre_hook(measure) for norm in norms]
    network.eval()(inputs)
    for hook in hooks:
        hook.remove()


def fixed_conv(kernel: Tensor, bias: Tensor, stride: int, padding: int) -> nn.Conv2d:
    conv = nn.Conv2d(kernel.shape[1], kernel.shape[0], kernel.shape[2], stride, padding)
    conv.load_state_dict({"weight": kernel, "bias": bias})
    return conv


class Conv(nn.Module):
    """Convolution, batch norm, ReLU."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
        self.bn = _norm(outputs)

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(self.bn(self.conv(x)), inplace=True)

    def as_one_kernel(self) -> tuple[Tensor, Tensor]:
        return _through_norm(self.conv.weight, 0.0, self.bn)


class QARepVGG(nn.Module):
    """A 3x3, a 1x1 and an identity branch that fuse into one 3x3 convolution.

    Only the 3x3 branch and the sum are normalised, which keeps the fused kernel in a range that int8 can hold.
    """

    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        self.stride = stride
        self.has_identity = inputs == outputs and stride == 1
        self.branch_3x3 = nn.ModuleDict(
            OrderedDict(conv=nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), bn=_norm(outputs))
        )
        self.subsampling = stride if inputs < VECTOR_CHANNELS else 1
        self.branch_1x1 = nn.Conv2d(inputs, outputs, 1, stride // self.subsampling)
        self.post_bn = _norm(outputs)
        self.fused: nn.Conv2d | None = None

    def forward(self, x: Tensor) -> Tensor:
        if self.fused is not None:
            return functional.relu(self.fused(x))
        centres = x if self.subsampling == 1 else x[:, :, :: self.subsampling, :: self.subsampling]
        total = self.branch_3x3["bn"](self.branch_3x3["conv"](x)) + self.branch_1x1(centres)
        return functional.relu(self.post_bn(total + x if self.has_identity else total), inplace=True)

    @torch.no_grad()
    def as_one_kernel(self) -> tuple[Tensor, Tensor]:
        conv, norm = self.branch_3x3.values()
        assert isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d) and self.branch_1x1.bias is not None
        kernel, bias = _through_norm(conv.weight, 0.0, norm)
        kernel[:, :, 1, 1] += self.branch_1x1.weight[:, :, 0, 0]
        if self.has_identity:
            kernel[:, :, 1, 1] += torch.eye(len(kernel), device=kernel.device)
        return _through_norm(kernel, bias + self.branch_1x1.bias, self.post_bn)

    def fuse(self) -> None:
        self.fused = fixed_conv(*self.as_one_kernel(), self.stride, 1)


class Bottleneck(nn.Module):
    def __init__(self, channels: int, block: Block, weighted_shortcut: bool) -> None:
        super().__init__()
        self.alpha = nn.Parameter(torch.ones(1)) if weighted_shortcut else None
        self.cv1 = block(channels, channels)
        self.cv2 = block(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        return (x if self.alpha is None else self.alpha.to(x.dtype) * x) + self.cv2(self.cv1(x))


class CSPLayer(nn.Module):
    """Half of the work goes through a chain of bottlenecks, and the other half round it.

    With `dense`, every link of the chain reaches the last convolution, not only its end.
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        hidden: int,
        depth: int,
        *,
        dense: bool = False,
        block: Block = QARepVGG,
        weighted_shortcut: bool = True,
    ) -> None:
        super().__init__()
        self.dense = dense
        self.conv1 = Conv(inputs, hidden)
        self.conv2 = Conv(inputs, hidden)
        self.conv3 = Conv(hidden * (2 + dense * depth), outputs)
        self.bottlenecks = nn.ModuleList(Bottleneck(hidden, block, weighted_shortcut) for _ in range(depth))

    def forward(self, x: Tensor) -> Tensor:
        chain = [self.conv1(x)]
        for bottleneck in self.bottlenecks:
            chain.append(bottleneck(chain[-1]))
        return self.conv3(torch.cat([*(chain if self.dense else chain[-1:]), self.conv2(x)], dim=1))


def stage(inputs: int, outputs: int, hidden: int, depth: int, dense: bool, weighted_shortcut: bool) -> nn.Module:
    """Halve the resolution, then a CSP layer."""
    return nn.Sequential(
        OrderedDict(
            downsample=QARepVGG(inputs, outputs, stride=2),
            blocks=CSPLayer(outputs, outputs, hidden, depth, dense=dense, weighted_shortcut=weighted_shortcut),
        )
    )
