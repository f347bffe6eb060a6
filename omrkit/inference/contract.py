"""What an exported model says about itself, in its ONNX metadata."""

import base64
import binascii
import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from omrkit.errors import ModelError
from omrkit.geometry import Floats

VERSION = 1
METADATA_KEY, JUDGE_KEY, TRAINED_KEY = "omrkit", "omrkit.judge", "omrkit.trained_on"
INPUT, BOXES, SCORES = "image", "boxes", "scores"
PORTRAITS, VERDICTS = "portraits", "verdicts"  # the judge's input and output
MAX_CANDIDATES = 3000  # that a graph looks at for each image; their neighbours take memory by the square of it
STRONGEST = 0.99  # two scores can add up to more than 1, and beyond this they say nothing more


def fingerprint(path: Path) -> str:
    """Enough of a file's hash to tell whether a model was trained on it."""
    return hashlib.sha256(path.read_bytes()).hexdigest()[:12]


def logit(probability: Floats) -> Floats:
    clipped = np.clip(probability, 1e-4, 1 - 1e-4)
    return np.log(clipped / (1 - clipped))


def sigmoid(value: Floats) -> Floats:
    return 1 / (1 + np.exp(-value))


def presence_logit(scores: Floats) -> Floats:
    return logit(np.minimum(scores.sum(1), STRONGEST))


@dataclass(frozen=True)
class Calibration:
    """Platt scaling of a graph's scores. The default, which every new export has, changes nothing."""

    presence_slope: float = 1.0
    presence_offset: float = 0.0
    state_slope: float = 1.0

    def presence(self, scores: Floats) -> Floats:
        """The probability that each box is there, from scores [N, 2]."""
        if self == Calibration():  # the graph has calibrated them
            return np.minimum(scores.sum(1), 1)
        return sigmoid(self.presence_slope * presence_logit(scores) + self.presence_offset)

    def checked(self, scores: Floats) -> Floats:
        """The probability that each box, if it is there, is checked."""
        return sigmoid(self.state_slope * logit(scores[:, 0] / np.maximum(scores.sum(1), 1e-9)))


@dataclass(frozen=True)
class StoredJudge:
    """A second ONNX model inside the first one's file, which a program that knows nothing of it can pass over."""

    onnx: bytes = field(repr=False)
    calibration: Calibration = field(default_factory=Calibration)  # of the scores once it has had its say


@dataclass(frozen=True)
class Contract:
    architecture: str
    channels: int = 1  # 1 is grey, 3 is RGB
    input_size: int | None = None  # px: the side of the one square input allowed, or None for any size
    size_multiple: int = 32  # px: what both sides must be a multiple of
    long_side: int = 1400  # px: the working scale, as the long side of a Letter or A4 page
    threshold: float = 0.5  # on the calibrated probability that a box is there
    calibration: Calibration = field(default_factory=Calibration)
    judge: StoredJudge | None = None  # only in files from before the crop classifier was part of the graph
    trained_on: tuple[str, ...] = field(default=(), repr=False)  # the fingerprints of pages

    @property
    def final_calibration(self) -> Calibration:
        return (self.judge or self).calibration

    def to_metadata(self) -> dict[str, str]:
        values = {key: value for key, value in asdict(self).items() if key not in ("judge", "trained_on")}
        return {METADATA_KEY: json.dumps({"version": VERSION, **values}), TRAINED_KEY: json.dumps(self.trained_on)}

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str], name: str) -> Self:
        try:
            values = json.loads(metadata[METADATA_KEY])
            if (version := values.pop("version")) > VERSION:
                raise ModelError(f"{name} has contract version {version}, from a newer omrkit: upgrade omrkit")
            values["trained_on"] = tuple(json.loads(metadata.get(TRAINED_KEY, "[]")))
            contract = cls(**{**values, "calibration": Calibration(**values["calibration"])})
            if JUDGE_KEY not in metadata:
                return contract
            judge = json.loads(metadata[JUDGE_KEY])
            stored = StoredJudge(base64.b64decode(judge["onnx"]), Calibration(**judge["calibration"]))
            return replace(contract, judge=stored)
        except (KeyError, TypeError, AttributeError, json.JSONDecodeError, binascii.Error) as problem:
            raise ModelError(f"{name} has damaged omrkit metadata: export it again") from problem
