"""A small network that sees a copy's box beside the reference's, and so tells a mark from print and stray ink."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from omrkit.geometry import Floats, Pixels
from omrkit.inference.model import BUNDLED, open_session

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

FILE = BUNDLED.with_name("comparer.onnx")
AT_ONCE = 32


def classify_pairs(pairs: Pixels) -> Floats:
    """From pairs of crops [N, 2, VIEW, VIEW] to logits [N, 3] for checked, unchecked and nothing."""
    batches = (pairs[start : start + AT_ONCE] for start in range(0, len(pairs), AT_ONCE))
    name = _session().get_inputs()[0].name
    return np.concatenate([_session().run(None, {name: batch})[0] for batch in batches])


@cache
def _session() -> "InferenceSession":
    return open_session(FILE.read_bytes(), FILE.name, "cpu", threads=1)
