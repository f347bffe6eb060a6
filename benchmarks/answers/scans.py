"""Captions and questions by OCR, against the `caption` and `question` of COCO annotations."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import omrkit
from benchmarks.answers.captions import is_same, is_same_question
from benchmarks.tables import print_table
from omrkit.evaluation.errors import match_boxes
from omrkit.geometry import as_boxes


def measure(detector: omrkit.Detector, datasets: list[Path]) -> None:
    """Each dataset is a COCO folder. Images whose `split` is other than "test" are left out."""
    rows, shares = [], []
    for dataset in datasets:
        outcomes = [outcome for image, notes in _labelled(dataset) for outcome in _outcomes(detector, image, notes)]
        shares.append(np.mean(outcomes, axis=0))
        rows.append([f"`{dataset.name}`", str(len(outcomes)), *(f"{share:.0%}" for share in shares[-1])])
    rows.append(["Mean", "", *(f"{share:.0%}" for share in np.mean(shares, axis=0))])
    print_table(["Pages", "Boxes", "Caption and question right", "Flagged", "Misled"], rows)


def _labelled(dataset: Path) -> Iterator[tuple[Path, list[dict]]]:
    coco = json.loads((dataset / "annotations.json").read_bytes())
    for image in coco["images"]:
        notes = [note for note in coco["annotations"] if note["image_id"] == image["id"] and not note.get("iscrowd")]
        if image.get("split", "test") == "test" and any(note.get("caption") or note.get("question") for note in notes):
            yield dataset / "images" / Path(image["file_name"]).name, notes


def _outcomes(detector: omrkit.Detector, image: Path, notes: list[dict]) -> Iterator[tuple[bool, bool, bool]]:
    """For each box that has a labelled text and was found: whether its texts are right, are flagged, and mislead."""
    [page] = detector.detect(image).pages
    flagged = {at for question in page.questions if question.needs_review for at in question.group.options}
    places = as_boxes([note["bbox"] for note in notes])
    places[:, 2:] += places[:, :2]
    for true, found in match_boxes(places, as_boxes([box.bbox for box in page.checkboxes])).tolist():
        box, note = page.checkboxes[found], notes[true]
        pairs = [(note.get("caption"), box.caption, is_same), (note.get("question"), box.question, is_same_question)]
        wrong = [given for text, given, same in pairs if text and not same(text, given or "")]
        if any(text for text, _, _ in pairs):
            yield not wrong, found in flagged, any(wrong) and found not in flagged
