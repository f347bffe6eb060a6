"""Weights with all that is needed to build their network. Loading runs no code from the file."""

import os
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from omrkit.datasets.classes import Classes
from omrkit.errors import ModelError
from omrkit.files import written_aside
from omrkit.inference.contract import Contract
from omrkit.inference.model import BUNDLED
from omrkit.training.backends import build_backend
from omrkit.training.backends.protocol import Backend, NetworkSpec
from omrkit.training.run import Run

VERSION = 1
BUNDLED_CHECKPOINT = BUNDLED.with_suffix(".pt")


@dataclass(frozen=True)
class Checkpoint:
    spec: NetworkSpec
    weights: dict[str, Tensor]
    crop_size: int  # px
    long_side: int  # px: the working scale that it was trained at
    channels: int = 1  # 3 where it was trained on colour
    judge: dict[str, Tensor] | None = None  # the weights of a second network, for doubtful places

    def backend(self) -> Backend:
        backend = build_backend(self.spec)
        try:
            backend.load_weights(self.weights)
            if self.judge is not None:
                from omrkit.training.judge.network import Judge

                backend.judge = Judge()
                backend.judge.load_state_dict(self.judge)
        except RuntimeError as problem:
            cause = str(problem).splitlines()[-1].strip()[:200]
            raise ModelError(f"the checkpoint's weights do not fit {self.spec.arch}: {cause}") from problem
        return backend

    def contract(self, backend: Backend) -> Contract:
        """What a model exported from this checkpoint says about itself, before calibration."""
        input_size = self.crop_size if backend.profile.fixed_size else None
        return Contract(self.spec.arch, self.channels, input_size, backend.profile.size_multiple, self.long_side)

    def save(self, path: Path) -> None:
        about = {"version": VERSION, "spec": asdict(self.spec)}
        about |= {"crop_size": self.crop_size, "long_side": self.long_side, "channels": self.channels}
        weights = {name: tensor.detach().cpu().contiguous() for name, tensor in self.weights.items()}
        content: dict[str, Any] = {"omrkit": about, "net": weights}  # super-gradients looks for weights under "net"
        if self.judge is not None:  # in half the room: its kernels lose nothing that int8 would keep
            content["judge"] = {name: (w.half() if w.ndim > 1 else w).cpu() for name, w in self.judge.items()}
        with written_aside(path) as file:
            torch.save(content, file)


def read_checkpoint(source: str | os.PathLike[str], classes: Classes | None = None) -> Checkpoint:
    """Read a run's folder, an omrkit checkpoint or a super-gradients one. Only the last may need `classes`."""
    path = Path(source)
    if path.is_dir():
        path = Run(path).checkpoint
    content = _load_data(path)
    if not isinstance(content, dict) or "omrkit" not in content:
        from omrkit.training.super_gradients.weights import from_super_gradients

        return from_super_gradients(content, str(path), classes)
    try:
        about = dict(content["omrkit"])
        if (version := about.pop("version")) > VERSION:
            raise ModelError(f"{path} has checkpoint version {version}, from a newer omrkit: upgrade omrkit")
        return Checkpoint(NetworkSpec(**about.pop("spec")), content["net"], judge=content.get("judge"), **about)
    except (KeyError, TypeError) as problem:
        raise ModelError(f"{path} is a damaged omrkit checkpoint: {problem!r}") from problem


class _Inert:
    """Stands in for each class and function that a file names, such as super-gradients' preprocessing steps."""

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        pass


def _load_data(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            if not zipfile.is_zipfile(file):
                raise ModelError(f"{path} is not a checkpoint, or is cut short: give a run's folder or a .pt file")
        named = torch.serialization.get_unsafe_globals_in_checkpoint(path)
        with torch.serialization.safe_globals([(_Inert, name) for name in named]):
            return torch.load(path, map_location="cpu", weights_only=True)
    except ModelError:
        raise
    except OSError as problem:
        raise ModelError(f"the checkpoint {path} cannot be read: {problem.strerror}") from problem
    except Exception as problem:  # a damaged file fails in many ways
        raise ModelError(
            f"{path} is damaged, or holds code that omrkit will not run: save the weights alone"
        ) from problem
