"""Which of a PDF's layers (its optional content) a viewer shows on opening the file."""

from typing import Any

from pikepdf import Array, Dictionary, Object

from omrkit.reading.pdf_keys import DEEPEST_TREE, at, dictionaries, listed, text

MAX_TERMS = 1000  # of one visibility expression; a damaged one may hold itself


class Layers:
    def __init__(self, root: Object) -> None:
        settings = at(root, "/OCProperties", "/D")
        self._starts_on = text(at(settings, "/BaseState")) != "OFF"
        self._exceptions = {group.objgen for group in dictionaries(at(settings, "/OFF" if self._starts_on else "/ON"))}
        self._terms_left = MAX_TERMS

    def shows(self, layer: Any) -> bool:
        """`layer` is the value of an /OC key: a group, a membership dictionary or None."""
        if not isinstance(layer, Dictionary):
            return True
        if text(layer.get("/Type")) != "OCMD":
            return self._is_on(layer)
        if isinstance(expression := layer.get("/VE"), Array):
            self._terms_left = MAX_TERMS
            return self._holds(expression)
        policy = text(layer.get("/P")) or "AnyOn"
        wanted = [self._is_on(group) == policy.endswith("On") for group in dictionaries(layer.get("/OCGs"))]
        return not wanted or (all(wanted) if policy.startswith("All") else any(wanted))

    def _is_on(self, group: Dictionary) -> bool:
        if state := text(at(group, "/Usage", "/View", "/ViewState")):  # as PDFium draws it: this comes first
            return state != "OFF"
        return (group.objgen in self._exceptions) != self._starts_on

    def _holds(self, term: Any, depth: int = 0) -> bool:
        self._terms_left -= 1
        if isinstance(term, Dictionary):
            return self._is_on(term)
        if not isinstance(term, Array) or not len(term) or depth > DEEPEST_TREE or self._terms_left < 0:
            return False
        operator, *operands = listed(term)
        values = [self._holds(operand, depth + 1) for operand in operands if operand is not None]
        return {"And": all(values), "Or": any(values), "Not": not any(values)}.get(text(operator) or "", False)
