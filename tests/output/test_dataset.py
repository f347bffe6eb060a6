import json

import numpy as np
from PIL import Image

from omrkit.datasets.coco import read_scored_pages
from tests.commands import detect_forms, strip


def test_boxes_are_in_the_pixels_of_each_picture(detector, samples, tmp_path):
    detect_forms(samples / "scan.pdf", "--pages", "2", "--format", "coco", "-o", tmp_path)
    (found,) = detector.detect(samples / "scan.pdf", pages=[2]).pages
    (page,) = read_scored_pages(tmp_path)
    assert page.path == tmp_path / "images/scan-p2.jpg"
    with Image.open(page.path) as picture:
        assert picture.size == (1700, 2200)
    np.testing.assert_allclose(page.boxes, np.array([box.bbox for box in found.checkboxes]) * 200 / 72, atol=0.02)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["annotations.json", "images"]


def test_the_labels_keep_the_import_rules_of_labelling_tools(samples, tmp_path):
    inputs = [strip(tmp_path / "a/my form.png"), strip(tmp_path / "b/my form.png"), samples / "photo.jpg"]
    detect_forms(*inputs, "--format", "coco", "-o", tmp_path / "out")
    labels = json.loads((tmp_path / "out/annotations.json").read_text())
    assert labels["categories"] == [{"id": 1, "name": "checked"}, {"id": 2, "name": "unchecked"}]
    assert [image["file_name"] for image in labels["images"]] == ["my_form-p1.jpg", "my_form-p1-2.jpg", "photo-p1.jpg"]
    for image in labels["images"]:
        with Image.open(tmp_path / "out/images" / image["file_name"]) as picture:
            assert picture.size == (image["width"], image["height"])
    assert [box["id"] for box in labels["annotations"]] == list(range(1, len(labels["annotations"]) + 1))
    assert {(box["iscrowd"], len(box["segmentation"])) for box in labels["annotations"]} == {(0, 0)}


def test_a_dataset_is_never_replaced(tmp_path):
    (tmp_path / "annotations.json").write_text("corrected")
    done = detect_forms(strip(tmp_path / "a.png"), "--format", "coco", "-o", tmp_path, status=2)
    assert "already exists" in done.stderr
    assert (tmp_path / "annotations.json").read_text() == "corrected"
