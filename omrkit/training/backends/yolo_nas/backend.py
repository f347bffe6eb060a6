"""YOLO-NAS as the trainer and the exporter see it."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from omrkit.training.backends.protocol import Backend, NetworkSpec, Profile, Targets
from omrkit.training.backends.yolo_nas.blocks import QARepVGG
from omrkit.training.backends.yolo_nas.heads import YoloOutputs
from omrkit.training.backends.yolo_nas.loss import ppyoloe_loss
from omrkit.training.backends.yolo_nas.nano import NanoNetwork, Stem
from omrkit.training.backends.yolo_nas.standard import SIZES, StandardNetwork

# Only the best anchors are decoded. Their number grows with the input, so the number of boxes has no cap.
KEPT_AT_LEAST = 4096
KEPT_ONE_IN = 4
FUSED_NAME = "rbr_reparam"  # super-gradients stores room for each block's fused kernel, and wants it back


class YoloNas(Backend):
    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        self.network: StandardNetwork | NanoNetwork
        if spec.arch in SIZES:
            self.network = StandardNetwork(SIZES[spec.arch])
            self.profile = Profile(
                crop_size=192, batch_size=8, learning_rate=2.5e-3, fine_tuning_rate=5e-5, muon=True, mosaic_share=0.7
            )
        else:
            self.network = NanoNetwork()
            self.profile = Profile(learning_rate=5e-3, fine_tuning_rate=1e-4, muon=True, mosaic_share=0.5)

    def forward(self, pixels: Tensor) -> YoloOutputs:
        return self.network(pixels)

    def loss(self, raw: YoloOutputs, targets: Targets) -> dict[str, Tensor]:
        return ppyoloe_loss(raw, targets, self.network.bins)

    def decode(self, raw: YoloOutputs) -> tuple[Tensor, Tensor]:
        count = raw.classes.shape[2]
        if torch.jit.is_tracing():  # where a size is a tensor, and must stay one to remain free
            kept = (count // KEPT_ONE_IN).clamp(min=KEPT_AT_LEAST).minimum(count)  # type: ignore[attr-defined]
        else:
            kept = min(max(count // KEPT_ONE_IN, KEPT_AT_LEAST), count)
        best = raw.classes.amax(1).topk(kept, sorted=False).indices  # [B, K]

        def at_best(logits: Tensor) -> Tensor:
            return logits.gather(2, best[:, None].expand(-1, logits.shape[1], -1)).transpose(1, 2).float()

        return self.network.bins.boxes(at_best(raw.sides), raw.anchors[best]), at_best(raw.classes).sigmoid()

    def scores(self, raw: YoloOutputs) -> Tensor:
        return raw.classes.float().sigmoid().mT

    def backbone_module(self) -> nn.Module:
        return self.network.backbone

    def fuse(self) -> None:
        for module in list(self.modules()):
            if isinstance(module, QARepVGG | Stem):
                module.fuse()

    def stored_weights(self) -> dict[str, Tensor]:
        weights = {}
        for name, tensor in self.network.state_dict().items():
            weights[name] = tensor
            block = name.removesuffix(".post_bn.num_batches_tracked")
            if block != name and isinstance(self.network, StandardNetwork):
                # In this very place: super-gradients pairs weights up by their order.
                module = self.network.get_submodule(block)
                assert isinstance(module, QARepVGG)
                weights[f"{block}.{FUSED_NAME}.weight"], weights[f"{block}.{FUSED_NAME}.bias"] = module.as_one_kernel()
        return weights

    def load_weights(self, weights: Mapping[str, Tensor]) -> None:
        self.network.load_state_dict({name: tensor for name, tensor in weights.items() if FUSED_NAME not in name})
