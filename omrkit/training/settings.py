"""Everything that decides how a run goes. It is saved with the run."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from omrkit.errors import UsageError

Engine = Literal["omrkit", "super-gradients"]
ScheduleName = Literal["cosine", "one-cycle"]
Precision = Literal["float32", "bfloat16", "float16"]

DEFAULT_MINUTES = 4.0  # enough to fine-tune the bundled model on two cores, and to have it exported within five
MACHINE_SETTINGS = ("device", "devices", "nodes", "precision", "workers")  # may change when a run is resumed
_ABOVE_ZERO = (
    *("epochs", "minutes", "epoch_size", "batch_size", "crop_size", "long_side", "learning_rate"),
    *("patience", "devices", "nodes"),
)
_ZERO_OR_MORE = ("seed", "validations", "workers")
_EXCLUSIVE = (
    *(("epochs", "minutes"), ("init", "scratch"), ("freeze_backbone", "backbone_phase")),
    *(("freeze_proposals", "backbone_phase"), ("freeze_proposals", "scratch")),
)
_FRACTIONAL = ("minutes", "learning_rate")


@dataclass(frozen=True)
class Settings:
    """The options of `omrkit.train` and `omrkit train`. None leaves the choice to the architecture or the machine."""

    arch: str | None = None  # that of `init`, or else yolo-nas-n
    init: str | None = None  # a checkpoint or a run's folder; YOLO-NAS starts from the bundled weights
    scratch: bool = False  # start from no checkpoint at all
    retrain: bool = False  # from a checkpoint, learn as a run from scratch does, where the default is to fine-tune
    backbone: str | None = None  # retinanet only
    mish: bool = False  # retinanet only
    engine: Engine = "omrkit"

    epochs: int | None = None
    minutes: float | None = None  # counted from the first step; the schedule follows the clock
    epoch_size: int | None = None  # crops; by default, about enough to cover the dataset's pages once
    schedule: ScheduleName = "cosine"
    learning_rate: float | None = None  # the peak
    find_rate: bool = False  # choose the peak by a range test
    freeze_backbone: bool = False
    freeze_proposals: bool | None = None  # train only the later stages; by default, if the proposals miss no box
    backbone_phase: float = 0.0  # the first share of the run, which asks only which classes are in each crop
    validations: int = 5  # evenly spaced; with 0, the last averaged weights are kept
    patience: int | None = None  # stop after this many validations in a row with no better F1

    classes: str | None = None
    generated_share: float | None = None  # of the crops; they keep the model from forgetting other forms
    forms: str | None = None  # a folder of blank fillable PDFs to generate pages from
    crop_size: int | None = None  # px
    long_side: int | None = None  # px: the working scale
    batch_size: int | None = None  # crops a step on each device
    seed: int = 0

    device: str | None = None  # cpu, cuda, cuda:N or mps; a GPU where there is one
    devices: int = 1  # on each machine
    nodes: int = 1  # machines
    precision: Precision | None = None  # mixed where the device gains from it
    workers: int | None = None  # processes that make crops, for each device

    def __post_init__(self) -> None:
        for name in (*_ABOVE_ZERO, *_ZERO_OR_MORE):
            if (value := getattr(self, name)) is None:
                continue
            if not isinstance(value, int | float if name in _FRACTIONAL else int):
                raise UsageError(f"{flag(name)} must be a {'' if name in _FRACTIONAL else 'whole '}number: {value!r}")
            if not (0 < value < math.inf or (value == 0 and name in _ZERO_OR_MORE)):
                raise UsageError(f"{flag(name)} must be {'above 0' if name in _ABOVE_ZERO else '0 or more'}: {value}")
        for name, kind in (("engine", Engine), ("schedule", ScheduleName), ("precision", Precision)):
            if getattr(self, name) not in (None, *get_args(kind)):
                raise UsageError(f"{flag(name)} is {' or '.join(get_args(kind))}, not {getattr(self, name)!r}")
        if not 0 <= (self.generated_share or 0) <= 1:
            raise UsageError(f"--generated-share is a share from 0 to 1, not {self.generated_share}")
        if not 0 <= self.backbone_phase < 1:
            raise UsageError(f"--backbone-phase is a share of the run, from 0 to under 1, not {self.backbone_phase}")
        for one, other in _EXCLUSIVE:
            if getattr(self, one) and getattr(self, other):
                raise UsageError(f"{flag(one)} and {flag(other)} do not go together: leave one out")
        if self.patience and not self.validations:
            raise UsageError("--patience counts validations, so --validations cannot be 0")
        if self.find_rate and self.devices * self.nodes > 1:
            raise UsageError("--find-rate runs on one device: find the rate there, then pass it as --learning-rate")


def flag(name: str) -> str:
    """A setting's name on the command line."""
    return "--" + name.replace("_", "-")
