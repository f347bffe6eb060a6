"""A small network that sees a copy's box beside the reference's, and so tells a mark from print and stray ink."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from omrkit.geometry import Floats, Pixels
from omrkit.inference.model import BUNDLED, open_session

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

FILE = BUNDLED.with_name("comparer.onnx")
MAX_BOXES = 128  # that are read together, as context for each other; it bounds the memory
# Added to the logits. The network is trained on twice the usual share of marks that were taken back.
PRIOR_SHIFT = np.array([0.5, 0, 0])
CLEAR_LOGIT = 3  # between checked and unchecked; a page with a closer call is read again, mirrored


def classify_pairs(pairs: Pixels) -> Floats:
    """From the pairs of crops of one page [N, 2, VIEW, VIEW] to logits [N, 3] for checked, unchecked and nothing."""
    logits = _logits(pairs)
    is_clear = np.abs(logits[:, 0] - logits[:, 1]).min() >= CLEAR_LOGIT
    return logits if is_clear else (logits + _logits(pairs[..., ::-1])) / 2


def _logits(pairs: Pixels) -> Floats:
    batches = np.array_split(pairs, 1 + (len(pairs) - 1) // MAX_BOXES)
    return np.concatenate([_session().run(None, {"pairs": batch})[0] for batch in batches]) + PRIOR_SHIFT


@cache
def _session() -> "InferenceSession":
    return open_session(FILE.read_bytes(), FILE.name, "cpu", threads=1)
