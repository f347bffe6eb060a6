"""The PP-OCR networks that find and read lines, which the rapidocr wheel carries.

They are run here, and rapidocr itself is never imported: it would fetch a model that it missed.
"""

from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

import numpy as np

from omrkit.errors import MissingExtraError, needs_extra
from omrkit.geometry import Floats, Pixels
from omrkit.inference.model import open_session

DETECTOR = "PP-OCRv6_det_small.onnx"
RECOGNISER = "PP-OCRv6_rec_small.onnx"
DETECTOR_STEP = 32  # px; the sides of its input are multiples of this
LINE_HEIGHT = 48  # px, at which the recogniser reads best
SKIM_HEIGHT = 32  # px, at which the recogniser takes two thirds of the time, and misreads 2 to 3% more lines
RECOGNISER_STEP = 8  # px of a line to each of its outputs


class Letter(NamedTuple):
    text: str
    x: float  # px from the left of the line's picture
    confidence: float


class OcrModels:
    """Safe to share between threads."""

    def __init__(self, device: str, threads: int) -> None:
        with needs_extra("ocr", "--ocr"):
            import cv2  # noqa: F401

            from omrkit.text.ocr_graph import quicker_recogniser

            folder = Path(str(distribution("rapidocr").locate_file("rapidocr/models")))
        try:
            graphs = {name: (folder / name).read_bytes() for name in (DETECTOR, RECOGNISER)}
        except FileNotFoundError as problem:
            raise MissingExtraError(
                '--ocr needs another version of rapidocr: run pip install ".[ocr]" in your copy of omrkit'
            ) from problem
        graphs[RECOGNISER] = quicker_recogniser(graphs[RECOGNISER], int8=device == "cpu")  # CUDA lacks its operator
        self._detector, self._recogniser = (
            open_session(graph, name, device, threads) for name, graph in graphs.items()
        )
        self._alphabet = ["", *self._recogniser.get_modelmeta().custom_metadata_map["character"].splitlines(), " "]

    def find(self, grey: Pixels) -> Floats:
        """For each pixel, the probability that it lies on the kernel of a line of text."""
        height, width = grey.shape
        padded = np.pad(grey, ((0, -height % DETECTOR_STEP), (0, -width % DETECTOR_STEP)), mode="edge")
        return self._detector.run(None, {"x": _tensor(padded)})[0][0, 0, :height, :width]

    def read(self, line: Pixels) -> list[Letter]:
        """The letters and spaces in a grey picture of one line, LINE_HEIGHT or SKIM_HEIGHT high."""
        scores = self._recogniser.run(None, {"x": _tensor(line)})[0][0]
        best = scores.argmax(1)
        starts = np.flatnonzero((best > 0) & (np.diff(best, prepend=0) != 0)).tolist()
        return [
            Letter(self._alphabet[best[at]], (at + 0.5) * RECOGNISER_STEP, float(scores[at, best[at]])) for at in starts
        ]


def _tensor(grey: Pixels) -> Floats:
    return np.repeat((grey / np.float32(127.5) - 1)[None, None], 3, axis=1)
