"""Damage in the objects that a PDF page is drawn from. The rest of the file is not read."""

import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import pikepdf
from pikepdf import Array, Dictionary, Name, Object, Stream

from omrkit.reading.pdf_keys import at, content_of, inherited, integer, lineage, listed, used_resources
from omrkit.reading.pdf_streams import FLATE, JPEG, filters_of, stream_damage

MISSING = "part of its content is missing"
GARBLED = "part of its content is garbled"
LENGTH_SLACK = 32  # bytes by which a sound stream may fall short of its /Length: line ends, and AES's padding
NEXT_PART_BYTES = 24  # enough for the start of an object
QPDF_ERRORS = (pikepdf.PdfError, pikepdf.PasswordError, pikepdf.DataDecodingError, RuntimeError, ValueError, TypeError)
IN_OBJECT_STREAM = 2  # the type of a cross-reference entry

_REPAIR = re.compile("Attempting to reconstruct cross-reference table")
_BAD_SYNTAX = re.compile(
    "unknown token|expected dictionary key|dictionary ended prematurely|unexpected|too many errors|EOF while"
    "|parse error|invalid character|unable to recover stream|treating bad|error decoding stream|not found in file"
)
_NO_END = re.compile(r"offset (\d+)\): expected endobj")
_NEXT_PART = re.compile(rb"\d+\s+\d+\s+obj|xref")  # where that follows, the writer has only left out the keyword
_BLANKED = re.compile(rb"\0{16}")  # legal as white space, but no program writes it
_OPERATOR = re.compile(rb"[A-Za-z]{1,3}\*?|d[01]|['\"]|INLINE IMAGE")  # the last is pikepdf's own
# Keys that lead to nothing that is drawn, or only to numbers. Resources are followed where content names them.
_NOT_FOLLOWED = {"/Parent", "/Metadata", "/PieceInfo", "/Alternates", "/OPI", "/AF", "/Widths", "/W", "/Resources"}


class DamageError(Exception):
    """Its message says what is wrong with the page."""


class DamageChecker:
    """Walks the objects of `pdf`, which was opened from `file`, and tells what each page has lost."""

    def __init__(self, pdf: pikepdf.Pdf, file: BinaryIO, *, is_repaired: bool = False) -> None:
        self._file = file
        self.pdf, self.pages = pdf, [page.obj for page in pdf.pages]
        self.is_repaired = is_repaired
        """Whether the table of objects had to be rebuilt. That is harmless, so long as none has gone missing."""
        self._seen: set[tuple[int, int]] = set()
        self._with_jpegs = True
        self._file_damage = self._first_damage(self._shared_parts())

    def on_page(self, number: int, with_jpegs: bool) -> str | None:
        """What is wrong with a page, if anything. Objects that an earlier call found sound are not looked at again."""
        self._with_jpegs = with_jpegs
        return self._file_damage or self._first_damage(self._page_parts(self.pages[number - 1]))

    def _first_damage(self, parts: Iterator[Any]) -> str | None:
        try:
            try:
                for part in parts:
                    waiting = [part]
                    while waiting:
                        waiting += self._checked(waiting.pop())
            finally:
                self._check_warnings()
        except DamageError as problem:
            self._seen.clear()
            return str(problem)
        except QPDF_ERRORS:
            return GARBLED
        return None

    def _check_warnings(self) -> None:
        warnings = "\n".join(self.pdf.get_warnings()).replace(self.pdf.filename, "")
        self.is_repaired |= bool(_REPAIR.search(warnings))
        if _BAD_SYNTAX.search(warnings):
            raise DamageError(GARBLED)
        for offset in _NO_END.findall(warnings):
            self._file.seek(int(offset))
            if not _NEXT_PART.match(self._file.read(NEXT_PART_BYTES)):
                raise DamageError(GARBLED)

    def _shared_parts(self) -> Iterator[Any]:
        """The streams in which other objects are packed, and the layers."""
        table = self.pdf.get_xref_table()
        for number in {entry.obj_stream_number for entry in table.values() if entry.type == IN_OBJECT_STREAM}:
            yield self.pdf.get_object(integer(number), 0)
        for number, generation in table:
            if generation:  # rare, and if it is wrong, only asking for it makes qpdf repair the table
                self.pdf.get_object(number, generation)
        yield from self._values(self.pdf.Root, "/OCProperties")

    def _page_parts(self, page: Dictionary) -> Iterator[Any]:
        self._values(page, "/Annots", "/Resources", "/MediaBox", "/CropBox", "/Rotate")
        for contents in self._values(page, "/Contents"):
            if contents is None or not all(isinstance(stream, Stream) for stream in listed(contents)):
                raise DamageError(MISSING)
            yield contents
            if not any(map(filters_of, listed(contents))):  # plain text has no checksum, only its grammar
                _check_operators(page)
        yield from self._resources(page, content_of(page.get("/Contents")), inherited(page, "/Resources"))
        for annotation in listed(page.get("/Annots")):
            if annotation is None:
                self._dangling_reference()
            elif isinstance(annotation, Dictionary) and annotation.get("/Subtype") != Name.Link:
                yield from self._annotation_parts(annotation)

    def _annotation_parts(self, annotation: Dictionary) -> Iterator[Any]:
        if inherited(annotation, "/FT") in (Name.Tx, Name.Ch):
            return
        if "/Subtype" not in annotation or "/Rect" not in annotation:
            raise DamageError(GARBLED)
        for field in lineage(annotation):
            self._values(field, "/Parent", "/V", "/Kids")
        for appearances in self._values(annotation, "/AP"):
            yield from self._values(appearances, "/N")

    def _resources(self, owner: Object, content: bytes, resources: Any) -> Iterator[Any]:
        """The resources that `content` draws with. Raises DamageError where one has been lost."""
        if _BLANKED.search(content) and b"ID" not in content:  # an inline image may hold anything
            raise DamageError(GARBLED)
        is_page = not isinstance(owner, Stream)  # a group may borrow its page's resources
        for category, resource in used_resources(content, resources):
            if resource is not None:
                yield resource
            elif category == "/Font" and is_page:
                self._dangling_reference()
            elif category == "/XObject" and (is_page or at(resources, category) is not None):
                drawn = pikepdf.parse_content_stream(owner, "Do")  # since it may have been only words in a string
                if any(at(resources, category, *use.operands) is None for use in drawn):
                    raise DamageError(MISSING)

    def _checked(self, node: Any) -> list[Any]:
        """Check one object, and give those that it leads to."""
        if not isinstance(node, Dictionary | Stream | Array):
            return []
        if node.is_indirect:
            if node.objgen in self._seen:
                return []
            self._seen.add(node.objgen)
        if isinstance(node, Array):
            return [item for item in node if isinstance(item, Object)]
        inner = [value for key, value in node.items() if key not in _NOT_FOLLOWED]
        if any(value is None for value in inner):
            self._dangling_reference()
        if isinstance(node, Stream):
            self._check_data(node)
            if "/BBox" in node:  # a form, a pattern or an appearance: it has content of its own
                inner += self._resources(node, node.read_bytes(), node.get("/Resources"))
        return inner

    def _values(self, node: Any, *keys: str) -> list[Any]:
        """The values of those keys that a dictionary has. pikepdf's `get` cannot tell a lost object from no key."""
        values = [value for key, value in node.items() if key in keys] if isinstance(node, Dictionary) else []
        if any(value is None for value in values):
            self._dangling_reference()
        return values

    def _dangling_reference(self) -> None:
        """A reference leads nowhere. Editors leave such references in sound files, but not in ones that need repair."""
        self._check_warnings()
        if self.is_repaired:
            raise DamageError(MISSING)

    def _check_data(self, stream: Stream) -> None:
        data, filters = stream.read_raw_bytes(), filters_of(stream)
        if len(data) < integer(stream.get("/Length")) - LENGTH_SLACK and not set(filters) & set(FLATE):
            self._dangling_reference()
        if set(filters) & set(JPEG) and not self._with_jpegs:
            self._seen.discard(stream.objgen)
        elif damage := stream_damage(stream, data):
            raise DamageError(damage)


def _check_operators(page: Dictionary) -> None:
    """A spoiled number reads as an operator, and PDFium then skips the instruction that it belongs to."""
    if not all(_OPERATOR.fullmatch(step.operator.unparse()) for step in pikepdf.parse_content_stream(page)):
        raise DamageError(GARBLED)
