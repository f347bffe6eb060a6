"""Weights with all that is needed to build their network. Loading runs no code from the file."""

import os
import zipfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor

from omrkit.datasets.classes import Classes
from omrkit.errors import ModelError
from omrkit.files import atomic_write
from omrkit.inference.contract import Contract
from omrkit.inference.model import BUNDLED
from omrkit.training.backends import build_backend
from omrkit.training.backends.protocol import Backend, NetworkSpec
from omrkit.training.model import CheckboxModel, Refiner, SecondStage
from omrkit.training.released_judge import Judge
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
    refiner: dict[str, Tensor] | None = None  # the weights of the crop classifier and the context stage
    judge: dict[str, Tensor] | None = None  # or of the second stage that came before them
    trained_on: tuple[str, ...] = ()  # the fingerprints of the pages

    def with_second_stage(self, stage: SecondStage) -> Self:
        weights = stage.state_dict()
        return replace(self, refiner=weights) if isinstance(stage, Refiner) else replace(self, judge=weights)

    @property
    def has_second_stage(self) -> bool:
        return self.refiner is not None or self.judge is not None

    def model(self) -> CheckboxModel:
        """With the bundled second stage, where the checkpoint has none of its own."""
        backend = build_backend(self.spec)
        try:
            backend.load_weights(self.weights)
            return CheckboxModel(backend, self.second_stage())
        except RuntimeError as problem:
            cause = str(problem).splitlines()[-1].strip()[:200]
            raise ModelError(f"the checkpoint's weights do not fit {self.spec.arch}: {cause}") from problem

    def second_stage(self) -> SecondStage:
        if not (weights := self.refiner or self.judge):
            return read_checkpoint(BUNDLED_CHECKPOINT).second_stage()
        stage = Refiner(any(name.startswith("cascade.") for name in weights)) if self.refiner else Judge()
        stage.load_state_dict(weights)
        return stage

    def contract(self, backend: Backend) -> Contract:
        """What a model exported from this checkpoint says about itself."""
        multiple = backend.profile.size_multiple
        return Contract(self.spec.arch, self.channels, None, multiple, self.long_side, trained_on=self.trained_on)

    def save(self, path: Path) -> None:
        about = {"version": VERSION, "spec": asdict(self.spec)}
        about |= {"crop_size": self.crop_size, "long_side": self.long_side, "channels": self.channels}
        weights = {name: tensor.detach().cpu().contiguous() for name, tensor in self.weights.items()}
        content: dict[str, Any] = {"omrkit": about, "net": weights}  # super-gradients looks for weights under "net"
        content["trained_on"] = self.trained_on
        for key, stage in (("refiner", self.refiner), ("judge", self.judge)):
            if stage:  # in half the room: its kernels lose nothing that int8 would keep
                content[key] = {name: (w.half() if w.ndim > 1 else w).cpu().contiguous() for name, w in stage.items()}
        with atomic_write(path) as file:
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
        about |= {key: content[key] for key in ("refiner", "judge", "trained_on") if key in content}
        return Checkpoint(NetworkSpec(**about.pop("spec")), content["net"], **about)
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
