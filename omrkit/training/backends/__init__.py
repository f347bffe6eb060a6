"""The detectors that omrkit can train. Each is imported only when it is asked for."""

from typing import TYPE_CHECKING

from omrkit.errors import UsageError, needs_extra

if TYPE_CHECKING:
    from omrkit.training.backends.protocol import Backend, NetworkSpec

BUNDLED_ARCH = "yolo-nas-n"
ARCHITECTURES = (BUNDLED_ARCH, "yolo-nas-s", "yolo-nas-m", "yolo-nas-l", "retinanet", "detr")


def build_backend(spec: "NetworkSpec") -> "Backend":
    """The network that `spec` names, with untrained weights."""
    if spec.arch not in ARCHITECTURES:
        raise UsageError(f"there is no architecture {spec.arch!r}: choose from {', '.join(ARCHITECTURES)}")
    if spec.arch == "retinanet":
        from omrkit.training.backends.retinanet import RetinaNet

        return RetinaNet(spec)
    if spec.backbone or spec.mish:
        raise UsageError(f"--backbone and --mish are for retinanet, not for {spec.arch}")
    if spec.arch == "detr":
        with needs_extra("detr", "DETR"):
            from omrkit.training.backends.detr import Detr

        return Detr(spec)
    from omrkit.training.backends.yolo_nas.backend import YoloNas

    return YoloNas(spec)
