import json
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from omrkit.geometry import as_boxes, overlaps
from samples.making.__main__ import main as make_samples


@pytest.fixture(scope="module")
def expected(samples):
    return json.loads((samples / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", ["scan.pdf", "photo.jpg", "filled.pdf", "blank.pdf"])
def test_every_box_of_a_sample_is_found_and_read(detector, samples, expected, name):
    found, true = detector.detect(samples / name).checkboxes, expected[name]
    assert [(box.page, box.checked) for box in found] == [(box["page"], box["checked"]) for box in true]
    shared = overlaps(as_boxes([box.bbox for box in found]), as_boxes([box["bbox"] for box in true]))
    assert np.diag(shared).min() > 0.6


def run_example(script, folder, *arguments):
    return subprocess.run(
        [sys.executable, script, *arguments], cwd=folder, capture_output=True, text=True, check=True
    ).stdout


def test_the_detection_example(samples, expected, tmp_path):
    lines = run_example(samples / "detect.py", tmp_path).splitlines()
    assert sum(len(line.split("; ")) for line in lines) == sum(box["checked"] for box in expected["filled.pdf"])
    assert "Marital status: Married" in lines[0]
    assert Image.open(tmp_path / "page-1.png").size == (1275, 1650)


def test_the_batch_example(samples, expected, tmp_path):
    scan, missing, photo = run_example(samples / "detect_many.py", tmp_path).splitlines()
    assert f"of {len(expected['scan.pdf'])} boxes" in scan
    assert "missing.pdf cannot be read" in missing
    assert f"of {len(expected['photo.jpg'])} boxes" in photo


def test_the_fine_tuning_example(samples, expected, tmp_path):
    output = run_example(samples / "fine_tune.py", tmp_path, "0.1")
    assert int(re.search(r"scan\.pdf has (\d+) boxes", output)[1]) == pytest.approx(len(expected["scan.pdf"]), abs=2)


def test_the_script_makes_the_samples_that_are_committed(samples, expected, tmp_path):
    make_samples(tmp_path)
    assert json.loads((tmp_path / "expected.json").read_text(encoding="utf-8")) == expected
    for labels in ("dataset/train.json", "dataset/val.json"):
        made, kept = (json.loads((folder / labels).read_bytes())["annotations"] for folder in (tmp_path, samples))
        assert [box["bbox"] for box in made] == [box["bbox"] for box in kept]
