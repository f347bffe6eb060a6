from importlib.metadata import distribution

import numpy as np
import pytest
from PIL import Image, ImageDraw

from omrkit.inference.model import open_session
from omrkit.text.ocr_graph import ModelProto, TensorProto, _quantize, quicker_recogniser
from omrkit.text.ocr_models import LINE_HEIGHT, RECOGNISER, SKIM_HEIGHT, OcrModels

TEXT = "Marital status: 12"


def line(height):
    picture = Image.new("L", (320, LINE_HEIGHT), 255)
    ImageDraw.Draw(picture).text((8, 2), TEXT, font_size=36)
    return np.asarray(picture.resize((320, height)))


@pytest.mark.parametrize(("int8", "tolerance"), [(False, 1e-4), (True, 0.05)])
def test_the_edited_recogniser_gives_the_probabilities_of_the_original(int8, tolerance):
    original = distribution("rapidocr").locate_file(f"rapidocr/models/{RECOGNISER}").read_bytes()
    batch = {"x": np.tile(line(LINE_HEIGHT) / np.float32(127.5) - 1, (1, 3, 1, 1))}
    before, after = (
        open_session(graph, RECOGNISER, "cpu", 1).run(None, batch)[0]
        for graph in (original, quicker_recogniser(original, int8=int8))
    )
    assert np.abs(after - before).sum(-1).mean() / 2 < tolerance  # the total variation of each step


def test_the_weights_that_suit_this_cpu_give_what_unsigned_ones_do():
    original = distribution("rapidocr").locate_file(f"rapidocr/models/{RECOGNISER}").read_bytes()
    unsigned = ModelProto.FromString(quicker_recogniser(original, int8=False))
    _quantize(unsigned, TensorProto.UINT8)
    batch = {"x": np.tile(line(LINE_HEIGHT) / np.float32(127.5) - 1, (1, 3, 1, 1))}
    expected, given = (
        open_session(graph, RECOGNISER, "cpu", 1).run(None, batch)[0]
        for graph in (unsigned.SerializeToString(), quicker_recogniser(original, int8=True))
    )
    assert np.abs(given - expected).sum(-1).mean() / 2 < 0.005


def test_a_line_is_read_at_either_height():
    models = OcrModels("cpu", threads=1)
    for height in LINE_HEIGHT, SKIM_HEIGHT:
        assert "".join(letter.text for letter in models.read(line(height))).strip() == TEXT
