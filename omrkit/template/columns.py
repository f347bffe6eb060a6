"""The columns of a table: the boxes of a reference form, each with a heading and the question that it belongs to."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

from omrkit.geometry import Box
from omrkit.results import Checkbox, Document, Group, Page

LEADING_COLUMNS = ("source", "pages", "needs_review", "error")
LAST_COLUMN = "doubtful"

ColumnKind = Literal["boxes", "questions"]


@dataclass(frozen=True)
class Column:
    name: str
    """The heading in a table by box."""
    question: str
    """The heading in a table by question. The columns that share it are that question's options."""
    option: str
    """What the question's answer holds when this box is checked."""
    single: bool
    """Whether the question allows only one mark."""
    page: int
    bbox: Box
    """On that page of the reference, in its unit."""


class PageSize(NamedTuple):
    number: int
    width: float
    height: float
    unit: Literal["pt", "px"]


@dataclass(frozen=True)
class Form:
    """What a table knows of its reference. Raises ValueError unless each column has its own name and is on a page."""

    source: str
    pages: tuple[PageSize, ...]
    columns: tuple[Column, ...]

    def __post_init__(self) -> None:
        names, numbers = {*LEADING_COLUMNS}, {page.number for page in self.pages}
        for column in self.columns:
            if not all(isinstance(text, str) for text in (column.name, column.question, column.option)):
                raise ValueError(f"the name, question and option of the column {column.name!r} must be text")
            if column.name in names or column.name == LAST_COLUMN or column.question in (*LEADING_COLUMNS, LAST_COLUMN):
                raise ValueError(f"the column {column.name!r} has a heading that another column has: rename it")
            if column.page not in numbers:
                raise ValueError(f"the column {column.name!r} is on page {column.page}, which the form lacks")
            names.add(column.name)

    @classmethod
    def of(cls, document: Document) -> Self:
        """A column for each box, in order. A repeated heading is numbered from its second use, as in "Yes (2)"."""
        groups = [(page, group) for page in document.pages for group in page.groups]
        headings = _unique([_heading(page, group) for page, group in groups])
        grouping = {}
        for (page, group), heading in zip(groups, headings, strict=True):
            texts = [_tidy(page.checkboxes[at].caption) or str(place) for place, at in enumerate(group.options, 1)]
            for at, option in zip(group.options, _unique(texts, taken=()), strict=True):
                grouping[page.number, at] = heading, option, group.exclusive
        boxes = [(page.number, index, box) for page in document.pages for index, box in enumerate(page.checkboxes)]
        names = _unique([_name(box, index + 1) for _, index, box in boxes])
        columns = (
            Column(name, *grouping[number, index], number, box.bbox)
            for name, (number, index, box) in zip(names, boxes, strict=True)
        )
        sizes = (PageSize(page.number, page.width, page.height, page.unit) for page in document.pages)
        return cls(str(document.source), tuple(sizes), tuple(columns))

    @cached_property
    def questions(self) -> dict[str, list[Column]]:
        """Each question's heading and its options, in the order of their first columns."""
        questions: dict[str, list[Column]] = {}
        for column in self.columns:
            questions.setdefault(column.question, []).append(column)
        return questions

    def headings(self, columns: ColumnKind = "boxes") -> tuple[str, ...]:
        """The keys of `Copy.to_row`."""
        names = self.questions if columns == "questions" else [column.name for column in self.columns]
        return (*LEADING_COLUMNS, *names, LAST_COLUMN)

    def to_dict(self) -> dict[str, Any]:
        columns = [asdict(column) | {"bbox": list(column.bbox)} for column in self.columns]
        return {"source": self.source, "pages": [page._asdict() for page in self.pages], "columns": columns}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        pages = (
            PageSize(int(float(page["number"])), float(page["width"]), float(page["height"]), page.get("unit", "px"))
            for page in data["pages"]
        )
        columns = (
            Column(item["name"], item["question"], item["option"], bool(item["single"]), *as_place(item))
            for item in data["columns"]
        )
        return cls(data["source"], tuple(pages), tuple(columns))


def as_place(item: Mapping[str, Any]) -> tuple[int, Box]:
    """The `page` and `bbox` of stored data. Raises ValueError or TypeError unless they are numbers."""
    x0, top, x1, bottom = map(float, item["bbox"])
    return int(float(item["page"])), (x0, top, x1, bottom)


def _heading(page: Page, group: Group) -> str:
    boxes = [page.checkboxes[index] for index in group.options]
    if len(boxes) == 1:
        return _name(boxes[0], group.options[0] + 1)
    text = next(filter(None, (_tidy(box.question) for box in boxes)), None)
    return text or f"page {page.number} boxes {group.options[0] + 1}-{group.options[-1] + 1}"


def _name(box: Checkbox, place: int) -> str:
    question, caption, field = map(_tidy, (box.question, box.caption, box.field))
    if caption:
        return f"{question}: {caption}" if question else caption
    return field or (f"{question}: box {place}" if question else f"page {box.page} box {place}")


def _tidy(text: object) -> str:
    return " ".join(str(text or "").split())


def _unique(wanted: Sequence[str], taken: Sequence[str] = (*LEADING_COLUMNS, LAST_COLUMN)) -> list[str]:
    names, given, reserved = [], set(taken), set(wanted)
    uses: dict[str, int] = {}
    for name in wanted:
        unique = name
        while unique in given or (unique != name and unique in reserved):
            uses[name] = uses.get(name, 1) + 1
            unique = f"{name} ({uses[name]})"
        given.add(unique)
        names.append(unique)
    return names
