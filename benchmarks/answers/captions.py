"""Captions and questions against labels.

The labels are `{"pages": [{"file", "page", "boxes": [{"bbox", "caption", "question"}]}]}`. A caption or question is a
list of the texts that count as right, empty where the right answer is null, and left out where a reader cannot say.
A text is a string, or a list of [start, stop] among the characters that PDFium gives for the page.
"""

import json
import re
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path

import pypdfium2

import omrkit
from benchmarks.tables import print_table
from omrkit.evaluation.errors import match_boxes
from omrkit.geometry import as_boxes

LABELS = Path(__file__).with_name("form_questions.json")
LETTERS_A_SLIP = 20  # a shorter text must be exact: "Male" is not "Female"
_NUMBER_OR_HINT = re.compile(r"^\W*(\d[\d.]*[a-z]?|[A-Za-z])[.):]\s+(?=\w)|[(（][^)）]*[)）]")


def is_same(true: str, given: str) -> bool:
    first, second = (re.sub(r"\W+", "", text.casefold()) for text in (true, given))
    if first == second or abs(len(first) - len(second)) > len(first) // LETTERS_A_SLIP:
        return first == second
    edits = SequenceMatcher(None, first, second, autojunk=False).get_opcodes()
    slips = sum(max(a1 - a0, b1 - b0) for kind, a0, a1, b0, b1 in edits if kind != "equal")
    return slips <= len(first) // LETTERS_A_SLIP


def is_same_question(true: str, given: str) -> bool:
    """A question counts with or without its number and its hints in brackets."""
    first, second = (_NUMBER_OR_HINT.sub("", text) for text in (true, given))
    return is_same(true, given) or (bool(first.strip()) and is_same(first, second))


def measure(detector: omrkit.Detector, forms: Path, labels: Path, list_errors: bool) -> None:
    counts: Counter[tuple[str, str]] = Counter()
    for page in json.loads(labels.read_bytes())["pages"]:
        found = detector.detect(forms / page["file"], pages=[page["page"]]).checkboxes
        with pypdfium2.PdfDocument(forms / page["file"]) as document:
            printed = document[page["page"] - 1].get_textpage().get_text_range()
        pairs = match_boxes(as_boxes([box["bbox"] for box in page["boxes"]]), as_boxes([box.bbox for box in found]))
        partners = dict(pairs.tolist())
        for index, box in enumerate(page["boxes"]):
            for key in box.keys() & {"caption", "question"}:
                same = is_same if key == "caption" else is_same_question
                given = getattr(found[partners[index]], key) if index in partners else None
                texts = [own if isinstance(own, str) else " ".join(printed[a:b] for a, b in own) for own in box[key]]
                right = any(same(text, given) for text in texts) if given else not texts
                kind = f"{key.capitalize()}s" if box[key] else f"Boxes that have no {key}"
                counts[kind, "right" if right else "wrong" if given else "null"] += 1
                if list_errors and not right:
                    print(f"{page['file']} {box['bbox']} {key}: {given!r}, not {texts[:1]}")
    rows = []
    for kind in sorted({kind for kind, _ in counts}, key=len):
        shares = [counts[kind, outcome] for outcome in ("right", "null", "wrong")]
        rows.append([kind, str(sum(shares)), *(f"{share / sum(shares):.1%}" for share in shares)])
    print_table(["", "Boxes", "Right", "Null", "Wrong"], rows)
