"""A PDF page's form fields. PDFium has no call for a value that a widget inherits, so pikepdf reads them."""

import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import pikepdf
from pikepdf import Array, Dictionary, Name
from pypdfium2.raw import FPDF_REMOVE_SECURITY

from omrkit.geometry import Box
from omrkit.reading.page import SourceFile
from omrkit.reading.pdf_page import PdfPage
from omrkit.reading.pdfium import PDFIUM_LOCK

HIDDEN = 1 << 1 | 1 << 5  # the annotation flags Hidden and NoView
RADIO, PUSH_BUTTON, COMB = 1 << 15, 1 << 16, 1 << 24  # field flags
DEEPEST_TREE = 32  # parents; a damaged file may have a loop of them
MARKS = {"Ink", "FreeText", "Stamp", "Line", "PolyLine", "Polygon"}  # the annotations with which people tick a box
OFF_WORDS = {"", "off", "no", "false", "0"}  # what programs write for an empty box, unless it is the on-state's name

_open_files: WeakKeyDictionary[SourceFile, pikepdf.Pdf] = WeakKeyDictionary()


@dataclass(frozen=True)
class Widget:
    """A visible checkbox or radio button."""

    page_box: Box
    name: str | None
    checked: bool
    drawn_checked: bool
    """Whether its appearance shows a tick, which a careless program leaves at odds with the value."""


@dataclass(frozen=True)
class PageFields:
    widgets: list[Widget] = field(default_factory=list)
    marks: list[Box] = field(default_factory=list)
    """Where something was drawn or typed over the page."""
    look_alikes: list[Box] = field(default_factory=list)
    """Push buttons and rows of letter cells, which hold no checkbox whatever they look like."""


def read_fields(page: PdfPage) -> PageFields:
    found = PageFields()
    from_pdf = page.to_pdf.inverse()
    with PDFIUM_LOCK:  # pikepdf is no safer between threads than PDFium
        pdf = _opened(page)
        for annotation in _dictionaries(pdf.pages[page.number - 1].obj.get("/Annots")):
            kind = _text(annotation.get("/Subtype"))
            if (kind != "Widget" and kind not in MARKS) or not (rectangle := _rectangle(annotation)):
                continue
            lineage = list(_lineage(annotation))
            flags = _number(_inherited(lineage, "/Ff"))
            is_button = _text(_inherited(lineage, "/FT")) == "Btn"
            if (kind == "Widget" and not is_button and not flags & COMB) or not _is_shown(pdf, annotation):
                continue
            x0, top, x1, bottom = page_box = from_pdf.box(rectangle)
            if not (0 <= (x0 + x1) / 2 <= page.width and 0 <= (top + bottom) / 2 <= page.height):
                continue
            if kind in MARKS:
                found.marks.append(page_box)
            elif is_button and not flags & PUSH_BUTTON:
                found.widgets.append(_widget(page_box, lineage))
            else:
                found.look_alikes.append(page_box)
    return found


def _opened(page: PdfPage) -> pikepdf.Pdf:
    file = page.file
    if file not in _open_files:
        content = io.BytesIO(file.content) if isinstance(file.content, bytes) else file.content
        with suppress(pikepdf.PdfError, pikepdf.PasswordError):
            pdf = pikepdf.open(content, password=file.password or "", inherit_page_attributes=False)
            if len(pdf.pages) == file.page_count:
                _open_files[file] = pdf
    if file not in _open_files:  # the two libraries repair damage differently, and the pages shown are PDFium's
        page.document.save(copy := io.BytesIO(), flags=FPDF_REMOVE_SECURITY)
        _open_files[file] = pikepdf.open(copy, inherit_page_attributes=False)
    return _open_files[file]


def _widget(page_box: Box, lineage: list[Dictionary]) -> Widget:
    widget = lineage[0]
    parts = [part for node in reversed(lineage) if (part := _text(node.get("/T")))]
    on_states = _on_states(widget)
    shown = _text(widget.get("/AS"))
    is_on = shown not in (None, "", "Off") and (shown in on_states or not on_states)
    value = _text(_inherited(lineage, "/V"))
    checked = is_on if value is None else _is_chosen(value, on_states, is_on, lineage)
    return Widget(page_box, ".".join(parts) or None, checked, is_on and bool(on_states))


def _is_chosen(value: str, on_states: set[str], is_on: bool, lineage: list[Dictionary]) -> bool:
    """Whether a field's value selects this widget of it."""
    if value in on_states:
        return True
    widget, owner = lineage[0], next(node for node in lineage if "/V" in node)
    kids = [] if owner is widget else list(_dictionaries(owner.get("/Kids")))
    if value in ("", "Off") or any(value in _on_states(kid) for kid in kids):
        return False
    exports = _inherited(lineage, "/Opt")
    if isinstance(exports, Array) and len(exports) == len(kids) and value in (names := list(map(_text, exports))):
        return any(name == value and kid.objgen == widget.objgen for name, kid in zip(names, kids, strict=True))
    is_one_of_several = len(kids) > 1 or (not kids and len(lineage) > 1 and "/T" not in widget)
    if is_one_of_several or (on_states and _number(_inherited(lineage, "/Ff")) & RADIO):
        return is_on and (bool(on_states) or _text(widget.get("/AS")) == value)  # only the appearance says which
    return is_on or value.casefold() not in OFF_WORDS


def _on_states(widget: Dictionary) -> set[str]:
    appearances = widget.get("/AP")
    looks = (appearances.get(key) for key in ("/N", "/D")) if isinstance(appearances, Dictionary) else ()
    return {key[1:] for look in looks if isinstance(look, Dictionary) for key in look.keys()} - {"Off"}  # noqa: SIM118


def _is_shown(pdf: pikepdf.Pdf, annotation: Dictionary) -> bool:
    if _number(annotation.get("/F")) & HIDDEN:
        return False
    layer, layers = annotation.get("/OC"), pdf.Root.get("/OCProperties")
    defaults = layers.get("/D") if isinstance(layers, Dictionary) else None
    if not isinstance(layer, Dictionary) or not isinstance(defaults, Dictionary):
        return True
    starts_on = _text(defaults.get("/BaseState")) != "OFF"
    exceptions = {group.objgen for group in _dictionaries(defaults.get("/OFF" if starts_on else "/ON"))}
    groups = list(_dictionaries(layer.get("/OCGs"))) if _text(layer.get("/Type")) == "OCMD" else [layer]
    policy = _text(layer.get("/P")) or "AnyOn"
    wanted = [((group.objgen in exceptions) != starts_on) == policy.endswith("On") for group in groups]
    return not groups or (all(wanted) if policy.startswith("All") else any(wanted))


def _lineage(node: Any) -> Iterator[Dictionary]:
    for _ in range(DEEPEST_TREE):
        if not isinstance(node, Dictionary):
            return
        yield node
        node = node.get("/Parent")


def _inherited(lineage: list[Dictionary], key: str) -> Any:
    return next((value for node in lineage if (value := node.get(key)) is not None), None)


def _dictionaries(value: Any) -> Iterator[Dictionary]:
    return (item for item in (value if isinstance(value, Array) else [value]) if isinstance(item, Dictionary))


def _rectangle(annotation: Dictionary) -> list[float] | None:
    with suppress(TypeError, ValueError):
        x0, y0, x1, y1 = map(float, annotation.get("/Rect"))  # type: ignore[arg-type]
        return [x0, y0, x1, y1] if x0 != x1 and y0 != y1 else None
    return None


def _number(value: Any) -> int:
    return value if isinstance(value, int) else 0


def _text(value: Any) -> str | None:
    """A name or a string, which programs write for each other, without a name's slash."""
    if isinstance(value, Name):
        return bytes(value)[1:].decode(errors="surrogateescape")
    return None if value is None else str(value).removeprefix("/")
