"""DETR as the trainer and the exporter see it."""

from torch import Tensor, nn

from omrkit.geometry import Floats
from omrkit.training.backends.anchors import shifted_boxes
from omrkit.training.backends.detr.loss import set_loss
from omrkit.training.backends.detr.network import CELL, NO_OBJECT, WINDOW, DetrNetwork, DetrOutputs
from omrkit.training.backends.protocol import Backend, NetworkSpec, Profile, Targets
from omrkit.training.backends.resnet import pretrained_weights

PRETRAINED = "facebook/detr-resnet-50"
BACKBONE_PREFIX = "model.backbone.conv_encoder.model."


class Detr(Backend):
    profile = Profile(
        crop_size=WINDOW * CELL,
        batch_size=8,
        learning_rate=6e-4,
        fine_tuning_rate=1e-4,
        backbone_rate=0.5,
        weight_decay=1e-4,
        gradient_clip=1.0,
        mosaic_share=0.4,
    )

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        self.network = DetrNetwork()

    def start(self, box_sizes: Floats) -> None:
        weights = pretrained_weights(PRETRAINED)
        self.network.backbone.load_pretrained({name.removeprefix(BACKBONE_PREFIX): w for name, w in weights.items()})
        for part in ("encoder", "decoder"):
            layers = self.network.get_submodule(part)
            layers.load_state_dict({name: weights[_published_name(part, name)] for name in layers.state_dict()})

    def forward(self, pixels: Tensor) -> DetrOutputs:
        return self.network(pixels)

    def loss(self, raw: DetrOutputs, targets: Targets) -> dict[str, Tensor]:
        return set_loss(raw, targets)

    def decode(self, raw: DetrOutputs) -> tuple[Tensor, Tensor]:
        last = raw.refined[-1]
        return shifted_boxes(raw.anchors, last.shifts), last.classes.softmax(-1)[..., :NO_OBJECT]

    def backbone_module(self) -> nn.Module:
        return self.network.backbone


def _published_name(part: str, name: str) -> str:
    """The published file is older than the names that transformers gives its layers now."""
    return f"model.{part}.{name}".replace(".o_proj.", ".out_proj.").replace(".mlp.", ".")
