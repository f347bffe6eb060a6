"""Values from a PDF's dictionaries, where any key may hold any kind of thing."""

import re
from collections.abc import Iterator
from typing import Any

from pikepdf import Array, Dictionary, Name, Object, Stream, String

DEEPEST_TREE = 32  # parents; a damaged file may have a loop of them

_NAME = rb"/(?:[^\s/<>\[\](){}%#\0]|#(?!00)[\da-fA-F]{2})++"
_USES = re.compile(rb"(%b)\s+(?:[-+.\d]+\s+)?(Do|Tf|gs|cs|CS|sh|scn|SCN)\b" % _NAME)
_CATEGORIES = {b"Do": "/XObject", b"Tf": "/Font", b"gs": "/ExtGState", b"sh": "/Shading"}
_CATEGORIES |= {b"cs": "/ColorSpace", b"CS": "/ColorSpace", b"scn": "/Pattern", b"SCN": "/Pattern"}


def lineage(node: Any) -> Iterator[Dictionary]:
    """A page or a field, and then its parents."""
    for _ in range(DEEPEST_TREE):
        if not isinstance(node, Dictionary):
            return
        yield node
        node = node.get("/Parent")


def inherited(node: Any, key: str) -> Any:
    """The value of a key in a page or a field, or else in its nearest parent that has it, or None."""
    return next((value for ancestor in lineage(node) if (value := ancestor.get(key)) is not None), None)


def at(node: Any, *keys: Any) -> Any:
    """The value at the end of a path of keys, or None."""
    for key in keys:
        node = node.get(key) if isinstance(node, Dictionary | Stream) else None
    return node


def listed(value: Any) -> list[Any]:
    """The items of a key that holds one thing or an array of them."""
    return list(value) if isinstance(value, Array) else [] if value is None else [value]


def dictionaries(value: Any) -> list[Dictionary]:
    return [item for item in listed(value) if isinstance(item, Dictionary)]


def integer(value: Any) -> int:
    return value if isinstance(value, int) else 0


def text(value: Any) -> str | None:
    """A name or a string, which programs write for each other, without a name's slash."""
    if isinstance(value, Name):
        return bytes(value)[1:].decode(errors="surrogateescape")
    return None if value is None else str(value).removeprefix("/") if isinstance(value, String | int) else ""


def content_of(streams: Any) -> bytes:
    """The decoded bytes of a content stream, or of an array of them."""
    return b"\n".join(stream.read_bytes() for stream in listed(streams) if isinstance(stream, Stream))


def used_resources(content: bytes, resources: Any) -> Iterator[tuple[str, Any]]:
    """The category and the value of each resource that content names. Pages often share one list of them all."""
    for name, operator in dict.fromkeys(_USES.findall(content)):
        yield _CATEGORIES[operator], at(resources, _CATEGORIES[operator], Object.parse(name))
