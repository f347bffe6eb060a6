"""Pages with what is known of their captions, groups and prompts: generated ones, and the real ones of labels.jsonl.

A line of labels.jsonl has a page's `file`, `page`, `family` and `questions`, each with its `options` and `prompt`, and
a `captions` entry for each box. A PDF's `boxes` are listed; an image's are its COCO annotations, in their order. A
prompt or caption is null where it is not known, or else a list of the texts that count as right. A text is given by its
place: [x0, y0, x1, y1] along the middle of each of its lines, in page coordinates. An empty one means there is none.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from layouts import generated_page
from printing import PIXELS_PER_EM

from omrkit.geometry import Floats, Pixels, Transform, as_boxes, carried, centres, sizes
from omrkit.questions.attach import text_layer, whole_page
from omrkit.reading import open_source
from omrkit.reading.page import Raster
from omrkit.text.ocr import ocr_text
from omrkit.text.ocr_models import OcrModels
from omrkit.text.phrases import PageText, Phrase

LABELS = Path(__file__).with_name("labels.jsonl")
MIN_SHARE = 0.7  # of a text's length and of its pieces', which must be in common
LOST_SHARE = 0.02  # of the lines of a page that is scanned again

Text = Floats
"""The middles of its lines [N, 4], in upright space."""
Run = tuple[int, ...]
"""Pieces of text, in order."""


@dataclass
class Example:
    name: str
    family: str
    """Pages of one family are held aside together."""
    kind: str
    """"generated", "form" or "scan"."""
    text: PageText
    pixels: Pixels
    to_pixels: Transform
    """From upright space, which the boxes and texts are in."""
    boxes: Floats
    checked: list[bool]
    groups: dict[int, int]
    """By box, leaving out what is not known."""
    texts: dict[str, dict[int, list[Text]]]
    """For "caption", "prompt" and "heading", likewise."""
    wording: dict[int, dict[str, str | None]] = field(default_factory=dict)
    """By box, the true "caption" and "prompt" where the COCO file spells them out."""


def covered(text: Text, places: Floats) -> Floats:
    """[lines, places]: the length along which each line of a text runs through each rectangle."""
    level = np.abs(centres(text)[:, 1:] - centres(places)[:, 1]) < 0.4 * sizes(places)[:, 1]
    return level * np.maximum(np.minimum(text[:, 2:3], places[:, 2]) - np.maximum(text[:, :1], places[:, 0]), 0)


def run_of(text: Text, places: Floats) -> Run | None:
    """The pieces that make up a text, or None where it was not found or was cut in other places."""
    shared = covered(text, places)
    inside = shared.sum(0) > MIN_SHARE * np.abs(sizes(places)[:, 0])
    if shared[:, inside].sum() < MIN_SHARE * sizes(text)[:, 0].sum():
        return None
    return tuple(sorted(np.flatnonzero(inside).tolist(), key=lambda at: (shared[:, at].argmax(), places[at, 0])))


def generated(seed: int) -> Example | None:
    page = generated_page(seed)
    text, lines = page.page_text(pixels := page.drawn())
    if not page.boxes or not text.phrases:
        return None
    boxes = as_boxes([box.place for box in page.boxes])
    boxes += (rng := np.random.default_rng(seed)).normal(0, 0.05 if page.scanned else 0.015, boxes.shape)
    boxes[:, 1::2] += page.slope * (boxes[:, :1] - 30)
    texts, paragraphs = defaultdict(dict), defaultdict(lambda: [as_boxes([])])
    paragraphs |= {paragraph: [as_boxes(own)] for paragraph, own in lines.items()}
    for at, box in enumerate(page.boxes):
        texts["caption"][at], texts["prompt"][at] = paragraphs[box.caption], paragraphs[page.prompts[box.group]]
        if box.group in page.headings:
            texts["heading"][at] = paragraphs[page.headings[box.group]]
    groups = {at: box.group for at, box in enumerate(page.boxes)}
    level = Transform(np.array([[1, 0, 0], [-page.slope, 1, 30 * page.slope], [0, 0, 1]]))
    to_pixels, checked = level.then(Transform.scaling(PIXELS_PER_EM)), _answered(groups, len(boxes), rng)
    return Example(str(seed), "generated", "generated", text, pixels, to_pixels, boxes, checked, groups, texts)


def _answered(groups: dict[int, int], count: int, rng: np.random.Generator) -> list[bool]:
    """Marks on a page that is blank, partly filled in or complete. Most questions get one."""
    checked, share = rng.random(count) < rng.choice((0, 0, 0.01, 0.15)), rng.choice((0, 0.4, 0.9, 1))
    chosen = {groups[box]: box for box in rng.permutation(list(groups)).tolist()}
    checked[[box for box in chosen.values() if rng.random() < share]] = True
    return checked.tolist()


def rescanned(example: Example, rng: np.random.Generator) -> Example:
    """A real page once more, as another scan of it might be read: filled in anew, less exact, and with lines lost."""

    def noisy(phrase: Phrase) -> Phrase:
        lift, growth = rng.normal(0, 0.05 * phrase.size, 2) * (not phrase.turned)
        sure = 1 - rng.exponential(0.02)
        return replace(
            phrase,
            top=phrase.top + lift - growth,
            bottom=phrase.bottom + lift + growth,
            weight=phrase.weight * rng.normal(1, 0.08),
            order=0,
            skim=None,
            read=lambda: [word._replace(confidence=min(word.confidence, sure)) for word in phrase.words],
        )

    phrases = [noisy(phrase) for at, phrase in enumerate(example.text.phrases) if not at or rng.random() > LOST_SHARE]
    boxes = example.boxes + rng.normal(0, 0.05, example.boxes.shape) * sizes(example.boxes).min(1, keepdims=True)
    checked = _answered(example.groups, len(boxes), rng) if example.kind == "form" else example.checked
    return replace(example, text=replace(example.text, phrases=phrases), boxes=boxes, checked=checked)


def real(root: Path, models: OcrModels) -> Iterator[Example]:
    """The labelled pages, whose files are under `root`."""
    for labels in map(json.loads, LABELS.read_bytes().splitlines()):
        path = root / labels["file"]
        boxes, notes = (as_boxes(labels["boxes"]), []) if "boxes" in labels else _annotated(path)
        with open_source(path) as file, file.page(labels["page"]) as page:
            text = text_layer(page, boxes, None) if page.to_pdf else ocr_text(page, boxes, 0, models)
            yield labelled(labels, text, whole_page(page, None), boxes, notes)


def labelled(labels: dict, text: PageText, raster: Raster, page_boxes: Floats, notes: list[dict]) -> Example:
    def upright(texts: list[list[list[float]]]) -> list[Text]:
        return [as_boxes(text.to_upright.points(np.reshape(lines, (-1, 2)))) for lines in texts]

    texts, groups = defaultdict(dict), {}
    texts["caption"] = {box: upright(own) for box, own in enumerate(labels["captions"]) if own}
    for index, question in enumerate(labels["questions"]):
        groups |= dict.fromkeys(question["options"], index)
        texts["prompt"] |= dict.fromkeys(question["options"], upright(question["prompt"])) if question["prompt"] else {}
    name, kind = f"{labels['file']}#{labels['page']}", "form" if "boxes" in labels else "scan"
    boxes, checked = (
        carried(page_boxes, text.to_upright),
        [note["checked"] for note in notes] or [False] * len(page_boxes),
    )
    wording = {box: {"caption": note.get("caption"), "prompt": note.get("question")} for box, note in enumerate(notes)}
    to_pixels = raster.to_page.then(text.to_upright).inverse()
    return Example(name, labels["family"], kind, text, raster.pixels, to_pixels, boxes, checked, groups, texts, wording)


def _annotated(image: Path) -> tuple[Floats, list[dict]]:
    coco = json.loads((image.parents[1] / "annotations.json").read_bytes())
    [own] = [entry["id"] for entry in coco["images"] if Path(entry["file_name"]).name == image.name]
    [checked] = [category["id"] for category in coco["categories"] if category["name"] == "checked"]
    notes = [note for note in coco["annotations"] if note["image_id"] == own]
    boxes = as_boxes([note["bbox"] for note in notes])
    boxes[:, 2:] += boxes[:, :2]
    return boxes, [note | {"checked": note["category_id"] == checked} for note in notes]
