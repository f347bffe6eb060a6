"""The pretrained backbone of RetinaNet, DETR and the cascade: a grey ResNet that stops at stride 16."""

from collections.abc import Mapping
from typing import Self

import torch
from torch import Tensor, nn
from torchvision import models

from omrkit.errors import ModelError, needs_extra

RESNETS = {"resnet18": models.resnet18, "resnet50": models.resnet50, "resnet101": models.resnet101}
GREY_MEAN = 114.5  # of ImageNet's pixels, over its three channels
GREY_SPREAD = 57.6


class GreyResNet(nn.Module):
    """Gives maps at strides 8 and 16. The stage at stride 32 holds most of a ResNet's weights and sees far more than
    a checkbox needs, so it is left out.

    The stem, and with `frozen_stage` the first stage too, never trains: it finds edges well enough as it is, and at
    its resolution a backward pass costs the most. `blocks` cuts each of the three stages short.
    """

    def __init__(self, name: str, blocks: tuple[int | None, ...] = (None,) * 3, frozen_stage: bool = False) -> None:
        super().__init__()
        resnet = RESNETS[name]()
        self.conv1 = nn.Conv2d(1, 64, 7, stride=2, padding=3, bias=False)
        self.bn1, self.maxpool = resnet.bn1, resnet.maxpool
        stages = (resnet.layer1, resnet.layer2, resnet.layer3)
        self.layer1, self.layer2, self.layer3 = (stage[:count] for stage, count in zip(stages, blocks, strict=True))
        self.channels = [stage[0].downsample[0].out_channels for stage in (self.layer2, self.layer3)]
        self._frozen = [self.conv1, self.bn1, *([self.layer1] if frozen_stage else [])]
        for module in self._frozen:
            module.requires_grad_(False)
        self.train()

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        return self.maps((pixels.float() - GREY_MEAN) / GREY_SPREAD)

    def maps(self, normalised: Tensor) -> tuple[Tensor, Tensor]:
        edges = self.bn1(self.conv1(normalised))
        # With one input channel the layout is ambiguous, and the later layers run fastest in this one.
        edges = self.maxpool(edges.contiguous(memory_format=torch.channels_last)).relu()
        fine = self.layer2(self.layer1(edges))
        return fine, self.layer3(fine)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for module in self._frozen:
            module.eval()
        return self

    def load_pretrained(self, weights: Mapping[str, Tensor]) -> None:
        """Take what is needed from a whole RGB ResNet's weights, named as torchvision and timm name them."""
        own = {name: weights[name] for name in self.state_dict() if not name.endswith("num_batches_tracked")}
        self.load_state_dict({**own, "conv1.weight": own["conv1.weight"].sum(1, keepdim=True)})


def pretrained_weights(repository: str) -> dict[str, Tensor]:
    """A model's weights from Hugging Face's cache, downloaded the first time."""
    with needs_extra("train", "a pretrained backbone"):
        from huggingface_hub import hf_hub_download
        from safetensors.torch import load_file

    try:
        return load_file(hf_hub_download(repository, "model.safetensors"))
    except OSError as problem:
        raise ModelError(
            f"the pretrained weights {repository} cannot be fetched from Hugging Face: connect once, copy them into "
            f"its cache (HF_HOME), or start from a checkpoint with --init. The cause: {problem}"
        ) from problem
