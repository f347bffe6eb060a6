"""A PDF page's form fields. PDFium has no call for a value that a widget inherits, so pikepdf reads them."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from pikepdf import Dictionary

from omrkit.geometry import Box
from omrkit.questions.layers import Layers
from omrkit.reading.pdf_keys import at, dictionaries, inherited, integer, lineage, listed, text
from omrkit.reading.pdf_page import PdfPage
from omrkit.reading.pdfium import PDFIUM_LOCK

HIDDEN = 1 << 1 | 1 << 5  # the annotation flags Hidden and NoView
RADIO, PUSH_BUTTON, COMB, RADIOS_IN_UNISON = 1 << 15, 1 << 16, 1 << 24, 1 << 25  # field flags
MARKS = {"Ink", "FreeText", "Stamp", "Line", "PolyLine", "Polygon"}  # the annotations with which people tick a box
OFF_WORDS = {"", "off", "no", "false", "0"}  # what programs write for an empty box, unless it is the on-state's name


@dataclass(frozen=True)
class Widget:
    """A visible checkbox or radio button."""

    page_box: Box
    name: str | None
    checked: bool
    drawn_checked: bool
    """Whether its appearance shows a tick, which a careless program leaves at odds with the value."""
    is_ambiguous: bool = False
    """Whether the value fits several radio buttons, and their appearances do not say which is meant."""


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
    groups: dict[tuple[int, int], _Group] = {}
    with PDFIUM_LOCK:  # pikepdf is no safer between threads than PDFium
        layers = Layers(page.pdf.Root)
        for annotation in dictionaries(page.dictionary.get("/Annots")):
            kind = text(annotation.get("/Subtype"))
            if (kind != "Widget" and kind not in MARKS) or not (rectangle := _rectangle(annotation)):
                continue
            flags = integer(inherited(annotation, "/Ff"))
            is_button = text(inherited(annotation, "/FT")) == "Btn"
            is_comb = flags & COMB and integer(inherited(annotation, "/MaxLen")) > 1  # one cell may take a typed X
            if kind == "Widget" and not is_button and not is_comb:
                continue
            if integer(annotation.get("/F")) & HIDDEN or not layers.shows(annotation.get("/OC")):
                continue
            x0, top, x1, bottom = page_box = from_pdf.box(rectangle)
            if not (0 <= (x0 + x1) / 2 <= page.width and 0 <= (top + bottom) / 2 <= page.height):
                continue
            if kind in MARKS:
                found.marks.append(page_box)
            elif is_button and not flags & PUSH_BUTTON:
                found.widgets.append(_widget(page_box, annotation, flags, groups))
            else:
                found.look_alikes.append(page_box)
    return found


class _Group:
    """The field that holds a value, and what its widgets have in common. It is worked out once for all of them."""

    def __init__(self, owner: Dictionary) -> None:
        self.owner, self.value = owner, text(owner.get("/V"))
        self.kids = dictionaries(owner.get("/Kids"))
        self.named = [kid for kid in self.kids if self.value in _on_states(kid)]
        """The widgets whose on-state is the value."""
        self.shown_count = sum(text(kid.get("/AS")) == self.value for kid in self.named)

    @cached_property
    def exporting(self) -> set[tuple[int, int]]:
        """The widgets that /Opt lists with the value."""
        exports = listed(inherited(self.owner, "/Opt"))
        pairs = zip(exports, self.kids, strict=True) if len(exports) == len(self.kids) else ()
        return {kid.objgen for export, kid in pairs if text(export) == self.value}


def _widget(page_box: Box, widget: Dictionary, flags: int, groups: dict[tuple[int, int], _Group]) -> Widget:
    nodes = list(lineage(widget))
    name = ".".join(part for node in reversed(nodes) if (part := text(node.get("/T")))) or None
    on_states = _on_states(widget)
    shown = text(widget.get("/AS"))
    is_on = shown not in (None, "", "Off") and (shown in on_states or not on_states)
    is_drawn = is_on and bool(on_states)
    owner = next((node for node in nodes if "/V" in node), None)
    if owner is None:
        return Widget(page_box, name, is_on, is_drawn)
    if owner.objgen not in groups or not owner.is_indirect:
        groups[owner.objgen] = _Group(owner)
    group = groups[owner.objgen]
    if group.value in on_states and len(group.named) > 1 and flags & (RADIO | RADIOS_IN_UNISON) == RADIO:
        return Widget(page_box, name, is_on or not group.shown_count, is_drawn, is_ambiguous=group.shown_count != 1)
    return Widget(page_box, name, _is_chosen(widget, group, on_states, is_on, flags), is_drawn)


def _is_chosen(widget: Dictionary, group: _Group, on_states: set[str], is_on: bool, flags: int) -> bool:
    """Whether a field's value selects this widget of it."""
    value = group.value or ""
    if value in on_states:
        return True
    if value in ("", "Off") or group.named:
        return False
    if group.exporting:
        return widget.objgen in group.exporting
    is_one_of_several = len(group.kids) > 1 or (not group.kids and "/Parent" in widget and "/T" not in widget)
    if is_one_of_several or (on_states and flags & RADIO):
        return is_on and (bool(on_states) or text(widget.get("/AS")) == value)  # only the appearance says which
    return is_on or value.casefold() not in OFF_WORDS


def _on_states(widget: Dictionary) -> set[str]:
    looks = (at(widget, "/AP", key) for key in ("/N", "/D"))
    return {key[1:] for look in looks if isinstance(look, Dictionary) for key in look.keys()} - {"Off"}  # noqa: SIM118


def _rectangle(annotation: Dictionary) -> list[float] | None:
    with suppress(TypeError, ValueError):
        x0, y0, x1, y1 = map(float, listed(annotation.get("/Rect")))
        return [x0, y0, x1, y1] if x0 != x1 and y0 != y1 else None
    return None
