"""`evaluate`, on a model with fixed outputs, whose errors are known beforehand."""

import json

import numpy as np
import onnx
import pytest
from PIL import Image

import omrkit
from omrkit.cli.main import main
from omrkit.datasets.coco import read_scored_pages
from omrkit.datasets.coco_writer import CocoWriter
from omrkit.datasets.labelled import CHECKED, IGNORED, UNCHECKED
from omrkit.evaluation.scoring import score_pages
from omrkit.inference.contract import Contract

# The model says the same of any page: a box, and its scores for checked and unchecked.
SAID = [
    ([100, 100, 120, 120], [0.99, 0]),  # right
    ([300, 100, 320, 120], [0, 0.98]),  # right
    ([500, 100, 520, 120], [0.97, 0]),  # the wrong state
    ([100, 500, 120, 520], [0, 0.96]),  # spurious
    ([300, 500, 320, 520], [0.95, 0]),  # on a box that counts neither way
]
TRUTH = [SAID[0][0], SAID[1][0], SAID[2][0], SAID[4][0], [700, 900, 720, 920]]  # the last is missed
STATES = [CHECKED, UNCHECKED, UNCHECKED, IGNORED, UNCHECKED]


@pytest.fixture
def model(tmp_path):
    boxes, scores = (",".join(map(str, np.ravel(column))) for column in zip(*SAID, strict=True))
    graph = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 17]>
        fixed (uint8[B, 1, H, W] image) => (float[B, K, 4] boxes, float[B, K, 2] scores) {{
            batch = Shape <end = 1> (image)
            ones = Constant <value_ints = [1, 1]> ()
            repeats = Concat <axis = 0> (batch, ones)
            some_boxes = Constant <value = float[1, 5, 4] {{{boxes}}}> ()
            some_scores = Constant <value = float[1, 5, 2] {{{scores}}}> ()
            boxes = Tile(some_boxes, repeats)
            scores = Tile(some_scores, repeats)
        }}""")
    onnx.helper.set_model_props(graph, Contract("fixed").to_metadata())
    onnx.save(graph, tmp_path / "fixed.onnx")
    return tmp_path / "fixed.onnx"


@pytest.fixture
def dataset(tmp_path):
    page = Image.new("L", (1082, 1400), 255)  # the working scale, so the model's pixels are the page's
    for box in TRUTH:
        page.paste(0, box)
    with CocoWriter(tmp_path / "forms") as writer:
        writer.add("$cost$ 表.png", page, TRUTH, STATES)
    return tmp_path / "forms"


def test_the_figures_are_those_of_the_known_errors(dataset, model, capsys):
    assert main(["evaluate", str(dataset), "--model", str(model), "--json"]) == 0
    figures = json.loads(capsys.readouterr().out)
    counts = [figures[key] for key in ("boxes", "missed", "spurious", "wrong_state", "errors_per_100")]
    assert counts == [4, 1, 1, 1, 75]
    assert figures["classes"]["checked"] == pytest.approx({"boxes": 1, "precision": 0.5, "recall": 1, "f1": 2 / 3})
    assert figures["classes"]["unchecked"] == pytest.approx({"boxes": 3, "precision": 0.5, "recall": 1 / 3, "f1": 0.4})
    assert figures["ap50"] == pytest.approx((1 + 34 / 101) / 2)  # a third of COCO's 101 recall levels, and all of them


def test_the_boxes_that_are_scored_are_those_that_detect_reports(detector, samples):
    (page,) = score_pages(read_scored_pages(samples / "dataset")[:1], detector).pages
    detected = sorted([*box.bbox, box.checked, box.confidence] for box in detector.detect(page.truth.path).checkboxes)
    scored = np.column_stack([page.found.boxes.round(2), page.found.states == CHECKED, page.found.confidences])
    np.testing.assert_allclose(sorted(scored.tolist()), detected, atol=1e-3)


def test_a_report_replaces_the_last_one_and_nothing_else(dataset, model, tmp_path):
    report = tmp_path / "report"
    report.mkdir()
    for name in ("worst-02.png", "notes.txt"):
        (report / name).touch()
    evaluation = omrkit.evaluate(dataset, model, report=report)
    assert str(evaluation).startswith("75.00 errors per 100 boxes")
    names = {"confusion.png", "evaluation.json", "notes.txt", "precision-recall.png", "worst-01.png"}
    assert {path.name for path in report.iterdir()} == names
    assert json.loads((report / "evaluation.json").read_bytes()) == evaluation.to_dict()


def test_a_wrong_call_ends_with_its_cause(dataset, model, capsys):
    assert main(["evaluate", str(dataset), "--model", str(model), "--classes", "unchecked,checked"]) == 2
    assert "would make the class 'checked'" in capsys.readouterr().err
    assert main(["evaluate", str(dataset), "--model", str(model), "--report", str(model)]) == 1
    assert f"{model} cannot be written" in capsys.readouterr().err
