"""RetinaNet as the trainer and the exporter see it."""

import torch
from torch import Tensor, nn
from torchvision.models.detection.retinanet import RetinaNetHead
from torchvision.ops import FeaturePyramidNetwork

from omrkit.errors import UsageError
from omrkit.geometry import Floats
from omrkit.training.backends.anchors import grid_anchors, shifted_boxes
from omrkit.training.backends.protocol import Backend, NetworkSpec, Profile, Targets
from omrkit.training.backends.resnet import RESNETS, GreyResNet, pretrained_weights
from omrkit.training.backends.retinanet.loss import RetinaOutputs, detection_loss, presence_loss
from omrkit.training.backends.retinanet.sizing import USUAL_SIZES, anchor_sizes

DEFAULT_BACKBONE = "resnet18"
STRIDES = (8, 16)  # px: RetinaNet's coarser levels are for objects of 128 px and more
WIDTH = 64  # channels of the pyramid and the heads, where 80 classes of everyday things take 256


class RetinaNet(Backend):
    profile = Profile(
        crop_size=192, batch_size=8, learning_rate=2.5e-3, fine_tuning_rate=2e-4, muon=True, mosaic_share=0.6
    )
    anchor_sizes: Tensor  # [S, 2] in px, at the finer level; the coarser one doubles them

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        self._resnet = spec.backbone or DEFAULT_BACKBONE
        if self._resnet not in RESNETS:
            raise UsageError(f"there is no backbone {self._resnet!r}: choose from {', '.join(RESNETS)}")
        self.backbone = GreyResNet(self._resnet)
        self.pyramid = FeaturePyramidNetwork(self.backbone.channels, WIDTH, norm_layer=nn.BatchNorm2d)
        self.head = RetinaNetHead(WIDTH, len(USUAL_SIZES), num_classes=2)
        self.presence = nn.Conv2d(self.backbone.channels[-1], 2, 1)
        self.register_buffer("anchor_sizes", torch.tensor(USUAL_SIZES))
        for tower in (self.head.classification_head.conv, self.head.regression_head.conv):
            for block in tower:  # torchvision's start is scaled for 256 channels, and fades away through 64
                nn.init.kaiming_normal_(block[0].weight, nonlinearity="relu")
        if spec.mish:
            _use_mish(self)

    def start(self, box_sizes: Floats) -> None:
        self.backbone.load_pretrained(pretrained_weights(f"timm/{self._resnet}.a1_in1k"))
        self.anchor_sizes.copy_(torch.from_numpy(anchor_sizes(box_sizes)))

    def forward(self, pixels: Tensor) -> RetinaOutputs:
        fine, coarse = self.backbone(pixels)
        levels = list(self.pyramid({"fine": fine, "coarse": coarse}).values())
        outputs = self.head(levels)
        anchors = [
            grid_anchors(level, stride, self.anchor_sizes * (stride / STRIDES[0]))
            for level, stride in zip(levels, STRIDES, strict=True)
        ]
        return RetinaOutputs(outputs["cls_logits"].float(), outputs["bbox_regression"].float(), torch.cat(anchors))

    def loss(self, raw: RetinaOutputs, targets: Targets) -> dict[str, Tensor]:
        return detection_loss(raw, targets)

    def presence_loss(self, pixels: Tensor, targets: Targets) -> dict[str, Tensor]:
        return presence_loss(self.presence(self.backbone(pixels)[-1]).float().amax((2, 3)), targets)

    def decode(self, raw: RetinaOutputs) -> tuple[Tensor, Tensor]:
        return shifted_boxes(raw.anchors, raw.shifts), raw.classes.sigmoid()

    def backbone_module(self) -> nn.Module:
        return self.backbone


def _use_mish(network: nn.Module) -> None:
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.ReLU):
                setattr(parent, name, nn.Mish())
