"""What an exported model says about itself, in its ONNX metadata."""

import base64
import binascii
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Self

import numpy as np

from omrkit.errors import ModelError
from omrkit.geometry import Floats

VERSION = 1
METADATA_KEY, JUDGE_KEY = "omrkit", "omrkit.judge"
INPUT, BOXES, SCORES = "image", "boxes", "scores"
PORTRAITS, VERDICTS = "portraits", "verdicts"  # the judge's input and output
STRONGEST = 0.99  # two scores can add up to more than 1, and beyond this they say nothing more


def logit(probability: Floats) -> Floats:
    clipped = np.clip(probability, 1e-4, 1 - 1e-4)
    return np.log(clipped / (1 - clipped))


def sigmoid(value: Floats) -> Floats:
    return 1 / (1 + np.exp(-value))


def presence_logit(scores: Floats) -> Floats:
    return logit(np.minimum(scores.sum(1), STRONGEST))


@dataclass(frozen=True)
class Calibration:
    """Platt scaling of a network's raw scores. The default changes nothing."""

    presence_slope: float = 1.0
    presence_offset: float = 0.0
    state_slope: float = 1.0

    def presence(self, scores: Floats) -> Floats:
        """The probability that each box is there, from scores [N, 2]."""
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
    judge: StoredJudge | None = None

    @property
    def final_calibration(self) -> Calibration:
        return (self.judge or self).calibration

    def to_metadata(self) -> dict[str, str]:
        values = asdict(self)
        judge = values.pop("judge")
        entries = {METADATA_KEY: {"version": VERSION, **values}}
        if judge:
            entries[JUDGE_KEY] = {**judge, "onnx": base64.b64encode(judge["onnx"]).decode()}
        return {key: json.dumps(entry) for key, entry in entries.items()}

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str], name: str) -> Self:
        try:
            values = json.loads(metadata[METADATA_KEY])
            if (version := values.pop("version")) > VERSION:
                raise ModelError(f"{name} has contract version {version}, from a newer omrkit: upgrade omrkit")
            contract = cls(**{**values, "calibration": Calibration(**values["calibration"])})
            if JUDGE_KEY not in metadata:
                return contract
            judge = json.loads(metadata[JUDGE_KEY])
            stored = StoredJudge(base64.b64decode(judge["onnx"]), Calibration(**judge["calibration"]))
            return replace(contract, judge=stored)
        except (KeyError, TypeError, AttributeError, json.JSONDecodeError, binascii.Error) as problem:
            raise ModelError(f"{name} has damaged omrkit metadata: export it again") from problem
