"""Boxes in the right group, with no OCR."""

import json
from pathlib import Path

import omrkit
from benchmarks.tables import print_table
from omrkit.evaluation.errors import match_boxes
from omrkit.geometry import as_boxes


def measure(detector: omrkit.Detector, dataset: Path, options: int) -> None:
    """`dataset` is a COCO folder whose labels come question by question, each with so many options."""
    coco = json.loads((dataset / "annotations.json").read_bytes())
    right = total = 0
    for image in coco["images"]:
        notes = [note for note in coco["annotations"] if note["image_id"] == image["id"]]
        boxes = as_boxes([note["bbox"] for note in notes])
        boxes[:, 2:] += boxes[:, :2]
        [page] = detector.detect(dataset / "images" / Path(image["file_name"]).name).pages
        found = dict(match_boxes(boxes, as_boxes([box.bbox for box in page.checkboxes])).tolist())
        groups = {frozenset(group.options) for group in page.groups}
        for start in range(0, len(notes), options):
            if not notes[start]["iscrowd"]:
                total += options
                right += options * (frozenset(found.get(at) for at in range(start, start + options)) in groups)
    print_table(["Boxes", "In exactly the right group"], [[str(total), f"{right / total:.1%}"]])
