"""What the trainer and the exporter ask of a backend: a network, a loss and a decoding."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn

from omrkit.geometry import Floats


@dataclass(frozen=True)
class NetworkSpec:
    """All that is needed to build a network again before its weights are loaded."""

    arch: str
    backbone: str | None = None  # None is the backend's own default
    mish: bool = False


@dataclass(frozen=True)
class Profile:
    """How a backend wants to be fed and trained. The user's settings override the training values."""

    crop_size: int = 256  # px: the side of a training crop
    size_multiple: int = 32  # px: what both sides of an input must be a multiple of
    long_side: int = 1400  # px: the working scale, as the long side of a Letter or A4 page
    batch_size: int = 16  # on a CPU; a GPU takes four times as many
    learning_rate: float = 2e-3  # the peak of a run that starts without a checkpoint
    fine_tuning_rate: float = 3e-4  # the peak of a run that starts from one
    backbone_rate: float = 1.0  # the backbone's rate, as a multiple of the others'
    weight_decay: float = 0.03  # on kernels and matrices only
    gradient_clip: float = 10.0  # the largest norm
    # For a run that has much to learn. Fine-tuning uses neither.
    muon: bool = False  # whether kernels learn by Muon, in place of AdamW
    mosaic_share: float = 0.0  # of the crops


@dataclass
class Targets:
    """The true boxes of a whole batch, in one run with no padding. There may be none."""

    boxes: Tensor  # float32 [G, 4]: x0, top, x1, bottom in input pixels
    states: Tensor  # int64 [G]: CHECKED, UNCHECKED or IGNORED
    images: Tensor  # int64 [G], ascending: which image of the batch each box is in


class Backend(nn.Module, ABC):
    """The proposal stage. Its constructor takes a NetworkSpec and downloads nothing.

    Whatever it learns from the data, such as anchor sizes, must be in its state dict.
    """

    profile: Profile

    @abstractmethod
    def forward(self, pixels: Tensor) -> Any:
        """Raw outputs for grey uint8 pixels [B, 1, H, W], where paper is 255. May run under autocast."""

    @abstractmethod
    def loss(self, raw: Any, targets: Targets) -> dict[str, Tensor]:
        """Named, weighted float32 scalars, which the trainer adds up. Runs outside autocast: cast `raw` first."""

    @abstractmethod
    def decode(self, raw: Any) -> tuple[Tensor, Tensor]:
        """Boxes [B, K, 4] in input pixels and scores [B, K, 2] (checked, unchecked), before suppression.

        It is traced for ONNX together with `forward`, with a free batch size and free sides.
        """

    def scores(self, raw: Any) -> Tensor:
        """Those of every place, [B, K, 2], in an order that depends only on the input's size."""
        return self.decode(raw)[1]

    @abstractmethod
    def backbone_module(self) -> nn.Module:
        """The part that can be frozen, and that trains at `backbone_rate`."""

    def start(self, box_sizes: Floats) -> None:
        """Get ready for a run that has no checkpoint: load pretrained weights, size the anchors.

        `box_sizes` [N, 2] are the widths and heights of boxes in a sample of training crops, in pixels.
        """

    def presence_loss(self, pixels: Tensor, targets: Targets) -> dict[str, Tensor]:
        """The loss of an optional first phase that asks the backbone which classes are in each crop."""
        raise NotImplementedError

    @property
    def has_own_start(self) -> bool:
        return type(self).start is not Backend.start

    @property
    def has_backbone_phase(self) -> bool:
        return type(self).presence_loss is not Backend.presence_loss

    def fuse(self) -> None:
        """Rewrite the network in place for export, with the same outputs. It cannot train afterwards."""

    def stored_weights(self) -> dict[str, Tensor]:
        """The weights as a checkpoint holds them."""
        return dict(self.state_dict())

    def load_weights(self, weights: Mapping[str, Tensor]) -> None:
        """The inverse of `stored_weights`."""
        self.load_state_dict(weights)
