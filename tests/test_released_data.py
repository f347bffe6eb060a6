"""What users stored with the released omrkit still opens whole."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

import omrkit
from omrkit.datasets.coco import read_scored_pages
from omrkit.datasets.labelled import CHECKED
from omrkit.results import result_from_dict
from tests.commands import detect_forms

RELEASED = Path(__file__).with_name("released")
RESULTS = [json.loads(line) for line in (RELEASED / "results.jsonl").read_bytes().splitlines()]
(REVIEWED,) = json.loads((RELEASED / "review-results.json").read_bytes())
COPY = json.loads((RELEASED / "copies.jsonl").read_bytes())
PART = RESULTS[1]["pages"][0]["checkboxes"]


def holds_all_of(now, stored):
    """Whether plain data has every stored value. It may have gained keys."""
    if isinstance(stored, dict):
        return all(holds_all_of(now[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(now) == len(stored) and all(map(holds_all_of, now, stored))
    return now == stored


def assert_reads_the_part(model):
    boxes = omrkit.Detector(model).detect(RELEASED / "part.png").checkboxes
    assert [box.checked for box in boxes] == [box["checked"] for box in PART]
    np.testing.assert_allclose([box.bbox for box in boxes], [box["bbox"] for box in PART], atol=2)
    return [box.confidence for box in boxes]


@pytest.mark.parametrize("stored", [*RESULTS, REVIEWED], ids=["a form", "a picture", "a failure", "corrections"])
def test_results(stored):
    assert holds_all_of(result_from_dict(stored).to_dict(), stored)


def test_a_row_of_a_stack_converts_to_csv():
    (row,) = csv.DictReader(detect_forms(RELEASED / "copies.jsonl", "--format", "csv").stdout.splitlines())
    assert {name: row[name] for name in COPY["answers"]} == {name: f"{on:d}" for name, on in COPY["answers"].items()}


def test_an_edited_reference_keeps_its_edits(detector):
    reference = omrkit.Reference.load(RELEASED / "reference.json", detector)
    (copy,) = reference.read(RELEASED / "filled.pdf", detector)
    first, _deleted, *rest = COPY["answers"].items()
    assert list(copy.answers.items()) == [("Edited: première", first[1]), *rest]


@pytest.mark.parametrize(
    ("name", "boxes"), [("dataset", PART), ("review-dataset.zip", REVIEWED["pages"][0]["checkboxes"])]
)
def test_datasets(name, boxes):
    (page,) = read_scored_pages(RELEASED / name)
    assert (page.states == CHECKED).tolist() == [box["checked"] for box in boxes]
    np.testing.assert_allclose(page.load().boxes, [box["bbox"] for box in boxes], atol=0.1)


def test_a_model_runs_with_both_of_its_networks(tmp_path):
    with_both = assert_reads_the_part(RELEASED / "model.onnx")
    content = (RELEASED / "model.onnx").read_bytes()
    (tmp_path / "first.onnx").write_bytes(content.replace(b"omrkit.judge", b"passed.over."))
    assert assert_reads_the_part(tmp_path / "first.onnx") != with_both


def test_a_run_is_trained_on_and_exported(tmp_path):
    pytest.importorskip("lightning")
    brief = {"epochs": 1, "epoch_size": 2, "batch_size": 2, "crop_size": 64, "learning_rate": 1e-6, "validations": 0}
    run = omrkit.train(
        RELEASED / "dataset", tmp_path / "run", init=RELEASED / "run", workers=0, generated_share=0, **brief
    )
    assert_reads_the_part(omrkit.export(run, tmp_path / "model.onnx", calibration_pages=0))
