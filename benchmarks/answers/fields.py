"""Forms are filled at random, with another library than the one that reads them, and read back."""

import io
import random
import warnings
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import pikepdf
import pypdf
from pypdf.generic import NameObject

import omrkit
from benchmarks.tables import print_table

HIDDEN, PUSH_BUTTON = 1 << 1 | 1 << 5, 1 << 16
WAYS = {"Value and appearance set": True, "Only the value set": False}

Truth = tuple[int, list[float], str, bool]
"""A widget's page, rectangle, field and state."""


def editable(form: Path) -> pypdf.PdfWriter:
    """Without the encryption that many official forms have, for which pypdf needs another library."""
    with pikepdf.open(form) as pdf, warnings.catch_warnings(action="ignore"):
        pdf.save(plain := io.BytesIO())
    return pypdf.PdfWriter(clone_from=plain)


def filled(form: Path, with_appearance: bool) -> tuple[bytes, list[Truth]]:
    writer, chance = editable(form), random.Random(form.name)
    groups = defaultdict(list)
    for number, page in enumerate(writer.pages, 1):
        for widget in (annotation.get_object() for annotation in page.annotations or ()):
            is_box = (
                widget and widget.get_inherited("/FT") == "/Btn" and not widget.get_inherited("/Ff", 0) & PUSH_BUTTON
            )
            if is_box and not widget.get("/F", 0) & HIDDEN:
                groups[_name(widget)].append((number, widget))
    truths = []
    for name, members in groups.items():
        value = NameObject(chance.choice(["/Off", _on_states(chance.choice(members)[1])[0]]))
        for number, widget in members:
            is_on = value in _on_states(widget)
            (widget if "/T" in widget else widget["/Parent"])[NameObject("/V")] = value
            if with_appearance:
                widget[NameObject("/AS")] = value if is_on else NameObject("/Off")
            x0, y0, x1, y1 = rectangle = [float(side) for side in widget["/Rect"]]
            shown = writer.pages[number - 1].cropbox
            if shown.left <= (x0 + x1) / 2 <= shown.right and shown.bottom <= (y0 + y1) / 2 <= shown.top:
                truths.append((number, rectangle, name, is_on))
    writer.write(file := io.BytesIO())
    return file.getvalue(), truths


def _name(node: Any) -> str:
    parent = _name(node["/Parent"]) if "/Parent" in node else ""
    return ".".join(filter(None, (parent, node.get_inherited("/T") if "/T" in node else "")))


def _on_states(widget: Any) -> list[str]:
    normal = widget["/AP"]["/N"] if "/N" in widget.get("/AP", {}) else {}
    return [state for state in normal if state != "/Off" and "/BBox" not in normal] or ["/Yes"]


def _is_right(truth: Truth, boxes: tuple[omrkit.Checkbox, ...], truths: list[Truth]) -> bool:
    number, rectangle, name, is_on = truth
    named = [box for box in boxes if (box.page, box.field) == (number, name)]
    nearest = min(named, key=lambda box: _apart(rectangle, box.pdf_rect), default=None)
    if not nearest or _apart(rectangle, nearest.pdf_rect) > 1:
        return False
    # Two widgets of one field on one spot are one box.
    twins = (other for other in truths if (other[0], other[2]) == (number, name) and _apart(rectangle, other[1]) < 0.2)
    return nearest.checked == (is_on or any(other[3] for other in twins))


def _apart(first: Any, second: Any) -> float:
    """The distance between the centres of two rectangles, in sizes of the first."""
    size = max(abs(first[2] - first[0]), abs(first[3] - first[1]))
    return max(abs(first[axis] + first[axis + 2] - second[axis] - second[axis + 2]) / 2 for axis in (0, 1)) / size


def measure(detector: omrkit.Detector, forms: Path) -> None:
    rows = []
    for way, with_appearance in WAYS.items():
        counts: Counter[str] = Counter()
        for form in sorted(forms.glob("*.pdf")):
            content, truths = filled(form, with_appearance)
            boxes = detector.detect(content, pages=sorted({truth[0] for truth in truths}) or [1]).checkboxes
            wrong = [truth for truth in truths if not _is_right(truth, boxes, truths)]
            flagged = sum(box.needs_review for box in boxes if box.field)
            counts.update(forms=1, widgets=len(truths), wrong=len(wrong), flagged=flagged)
            if wrong:
                print(form.name, len(wrong), wrong[0])
        rows.append([way, *(str(counts[key]) for key in ("forms", "widgets", "wrong", "flagged"))])
    print_table(["Filling", "Forms", "Widgets", "Wrong or missing", "Flagged"], rows)
