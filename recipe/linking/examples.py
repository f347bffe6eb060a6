"""Pages with what is known of their captions, groups and prompts: generated ones, labelled scans and fillable forms."""

import csv
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
from layouts import generated_page

from omrkit.geometry import as_boxes, carried
from omrkit.questions.attach import text_layer
from omrkit.questions.linking.layout import Layout
from omrkit.questions.linking.paragraphs import join_candidates
from omrkit.questions.linking.wording import HINT, LABEL
from omrkit.reading import open_source
from omrkit.text.ocr import ocr_text
from omrkit.text.ocr_models import OcrModels

MIN_LIKENESS = 0.8  # between a label and the pieces that are taken for it

Run = tuple[int, ...]
"""Pieces of text, in order. An empty run says that there is no such text."""


@dataclass
class Example:
    """Each dictionary is by box, and leaves out what is not known."""

    name: str
    family: str
    """Pages of one family are held aside together."""
    layout: Layout
    runs: dict[str, dict[int, Run]] = field(default_factory=lambda: defaultdict(dict))
    """For "caption", "prompt" and "heading"."""
    texts: dict[str, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    groups: dict[int, object] = field(default_factory=dict)
    paragraphs: list[Run] = field(default_factory=list)

    @property
    def kind(self) -> str:
        return "generated" if self.family == "generated" else "form" if self.name.count(".pdf#") else "scan"

    def without_text(self) -> "Example":
        layout = Layout(None, self.layout.boxes, [False] * len(self.layout.boxes))
        return Example(self.name, self.family, layout, groups=self.groups)


def generated(seed: int) -> Example | None:
    page = generated_page(seed)
    if not page.boxes:
        return None
    text, paragraph_of = page.page_text()
    boxes = as_boxes([box.place for box in page.boxes])
    boxes += np.random.default_rng(seed).normal(0, 0.05 if page.scanned else 0.015, boxes.shape)
    boxes[:, 1::2] += page.slope * (boxes[:, :1] - 30)
    layout = Layout(text, boxes, [page.chance(0.2) for _ in boxes])
    example = Example(str(seed), "generated", layout, groups={at: box.group for at, box in enumerate(page.boxes)})
    members, mixed = defaultdict(list), set()
    for at, piece in enumerate(layout.pieces):
        own = {paragraph_of[id(word)] for word in piece.words}
        members[min(own)].append(at)
        mixed |= own if len(own) > 1 else set()
    example.paragraphs = [tuple(run) for paragraph, run in members.items() if paragraph not in mixed]
    for at, box in enumerate(page.boxes):
        known = {"caption": box.caption, "prompt": page.prompts[box.group]}
        known |= {"heading": page.headings[box.group]} if box.group in page.headings else {}
        for task, paragraph in known.items():
            if paragraph not in mixed:
                example.runs[task][at] = tuple(members.get(paragraph, ()))
    return example


def scans(folder: Path, models: OcrModels) -> Iterator[Example]:
    """The `tune` pages of a COCO folder, some of whose boxes have a `caption` and a `question`."""
    coco = json.loads((folder / "annotations.json").read_bytes())
    states = {category["id"]: category["name"] for category in coco["categories"]}
    for image in coco["images"]:
        notes = [note for note in coco["annotations"] if note["image_id"] == image["id"]]
        if image["split"] == "tune" and any(note.get("caption") for note in notes):
            boxes = as_boxes([note["bbox"] for note in notes])
            boxes[:, 2:] += boxes[:, :2]
            with open_source(folder / "images" / Path(image["file_name"]).name) as file, file.page(1) as page:
                text = ocr_text(page, boxes, models)
            layout = Layout(
                text, carried(boxes, text.to_upright), [states[note["category_id"]] == "checked" for note in notes]
            )
            labels = {
                at: (note["caption"], note.get("question") or None)
                for at, note in enumerate(notes)
                if note.get("caption")
            }
            yield labelled(Example(f"{folder.name}/{image['file_name']}", image["form"], layout), labels)


def forms(folder: Path, results: Path) -> Iterator[Example]:
    """The `tune` PDFs of a folder, labelled by a JSON Lines file of omrkit's results and by their radio groups."""
    with (folder / "manifest.csv").open(encoding="utf-8") as manifest:
        issuers = {row["file"]: row["issuer"] for row in csv.DictReader(manifest) if row["split"] == "tune"}
    for document in map(json.loads, results.read_bytes().splitlines()):
        name = Path(document["source"]).name
        for stored in document["pages"] if name in issuers else []:
            boxes = as_boxes([box["bbox"] for box in stored["checkboxes"]])
            with open_source(folder / name) as file, file.page(stored["number"]) as page:
                text = text_layer(page, boxes, None) if len(boxes) else None
            if not text:
                continue
            layout = Layout(text, carried(boxes, text.to_upright), [False] * len(boxes))
            labels = {at: (box["caption"], box["question"] or "") for at, box in enumerate(stored["checkboxes"])}
            example = labelled(Example(f"{name}#{stored['number']}", issuers[name], layout), labels)
            widgets = Counter(box["field"] for box in stored["checkboxes"])
            example.groups = {at: question for at, (_, question) in labels.items() if question}
            for at, box in enumerate(stored["checkboxes"]):
                if box["field"] and widgets[box["field"]] > 1:
                    example.groups[at] = box["field"]
            yield example


def labelled(example: Example, labels: dict[int, tuple[str | None, str | None]]) -> Example:
    """Find each box's caption and prompt among the page's pieces. None is not known, and "" is known to be absent."""
    layout, joins, onward = example.layout, join_candidates(example.layout), defaultdict(list)
    for piece, following in zip(joins.queries.tolist(), joins.items.tolist(), strict=True):
        onward[piece] += [following] * (following >= 0)
    letters = [plain(piece.text) for piece in layout.pieces]
    matches = {
        text: _matches(text, letters, onward) for text in {text for pair in labels.values() for text in pair if text}
    }
    for box, pair in labels.items():
        for task, text in zip(("caption", "prompt"), pair, strict=True):
            if text is None:
                continue
            example.texts[task][box] = text
            if not text or (task == "caption" and plain(layout.letters[box][0]) == plain(text)):
                example.runs[task][box] = ()
            elif found := [(_distance(layout, box, run) - 100 * likeness, run) for run, likeness in matches[text]]:
                distance, run = min(found)
                if task == "prompt" and len(run) > 1:
                    run = run[bool(LABEL.match(layout.pieces[run[0]].text)) :]
                    run = run[:-1] if len(run) > 1 and HINT.match(layout.pieces[run[-1]].text) else run
                if len(plain(text)) > 3 or distance < -90 or (task == "caption" and distance < -60):
                    example.runs[task][box] = run
    example.paragraphs = list({run for runs in example.runs.values() for run in runs.values() if run})
    return example


def plain(text: str | None) -> str:
    return re.sub(r"\W+", "", (text or "").casefold())


def _distance(layout: Layout, box: int, run: Run) -> float:
    places, own = layout.places[list(run)], layout.boxes[box]
    across, down = np.maximum(np.maximum(places[:, :2] - own[2:], own[:2] - places[:, 2:]), 0).T
    return float((across / 3 + down * (1 + (across > 0) + 2 * (places[:, 1] > own[3]))).min())


def _matches(text: str, letters: list[str], onward: dict[int, list[int]]) -> list[tuple[Run, float]]:
    """The runs of pieces that read as a text does, each with its likeness."""
    target, found = plain(text), []
    for first in (at for at, own in enumerate(letters) if own and set(own[:3]) & set(target[:3])):
        beam: list[tuple[Run, str]] = [((first,), letters[first])]
        for run, read in beam:
            if len(beam) > 200 or SequenceMatcher(None, read, target[: len(read)], False).ratio() < MIN_LIKENESS - 0.1:
                continue
            if (likeness := SequenceMatcher(None, read, target, False).ratio()) >= MIN_LIKENESS and letters[run[-1]]:
                found.append((run, likeness))
            if len(read) < len(target):
                beam += [((*run, at), read + letters[at]) for at in onward[run[-1]] if at not in run]
    return found
