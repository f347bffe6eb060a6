"""One filled copy of a reference form: a row of the table that `--like` writes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

from omrkit.errors import ReadError, UsageError
from omrkit.geometry import Box, Transform
from omrkit.template.columns import LAST_COLUMN, LEADING_COLUMNS, Column, ColumnKind, Form, as_place

FORMAT = 1
SEPARATOR = "; "  # between the options of an answer, and between the names of doubtful cells

Status = Literal["answered", "blank", "conflict"]


class Place(NamedTuple):
    """Where a column's box is in a copy's file."""

    page: int
    bbox: Box


class AlignedPage(NamedTuple):
    form_page: int
    """The number of the reference's page."""
    page: int
    """The number of the page that shows it, in the copy's file."""
    transform: Transform
    """From the first's coordinates to the second's."""
    extra_boxes: Sequence[Box] = ()
    """Those that were found on it and have no column, in the first's coordinates."""


@dataclass(frozen=True)
class Answer:
    """A copy's cell in a table by question."""

    question: str
    columns: tuple[str, ...]
    answer: tuple[str, ...]
    """The checked options."""
    status: Status
    needs_review: bool
    """One of its boxes is doubtful or was not read, or it is a conflict that no person has confirmed."""


@dataclass(frozen=True)
class Copy:
    """The answers on one copy of a form, or pages that are no copy of it, with the reason in `error`."""

    source: str
    pages: tuple[int, ...]
    """The pages of the file that make up this copy, in the order of the reference's pages."""
    answers: Mapping[str, bool | None]
    """Whether each box of the reference is checked, by column name and in column order. None where unknown."""
    doubtful: tuple[str, ...] = ()
    """The columns that a person should check: those without an answer, and those with an unsure one."""
    error: str | None = None
    reviewed: tuple[str, ...] = ()
    """The columns that a person has settled."""
    notes: tuple[str, ...] = ()
    """Why cells are doubtful, where the cause is not the mark itself."""
    form: Form | None = field(default=None, repr=False)
    """None in a result from version 0.1, which knows its columns only by name."""
    places: Mapping[str, Place] = field(default_factory=dict, repr=False)
    """By column name. The columns of a missing page have none."""
    aligned: tuple[AlignedPage, ...] = field(default=(), repr=False, compare=False)
    """It is not stored."""

    @property
    def needs_review(self) -> bool:
        return bool(self.doubtful or self.error) or any(answer.needs_review for answer in self.questions)

    @cached_property
    def questions(self) -> tuple[Answer, ...]:
        """An answer for each question of the form, in order. Without a `form`, each box is a question of its own."""
        alone = {name: [Column(name, name, "1", False, 0, (0, 0, 0, 0))] for name in self.answers if not self.form}
        doubtful, reviewed, answers = set(self.doubtful), set(self.reviewed), []
        for question, columns in (self.form.questions if self.form else alone).items():
            names = tuple(column.name for column in columns)
            checked = [column for column in columns if self.answers[column.name]]
            is_conflict = sum(column.single for column in checked) > 1
            is_open = is_conflict and not reviewed.issuperset(column.name for column in checked)
            options = tuple(column.option for column in checked)
            status: Status = "conflict" if is_conflict else "answered" if checked else "blank"
            answers.append(Answer(question, names, options, status, is_open or not doubtful.isdisjoint(names)))
        return tuple(answers)

    def to_row(self, columns: ColumnKind = "boxes") -> dict[str, Any]:
        """A row for a CSV file or a DataFrame: the leading columns, the cells, and the names of those to check.

        A box's cell is 1, 0 or None. A question's is its checked options, joined by "; ".
        """
        cells: dict[str, Any]
        if columns == "questions":
            cells = {answer.question: SEPARATOR.join(answer.answer) for answer in self.questions}
        elif columns == "boxes":
            cells = {name: None if checked is None else int(checked) for name, checked in self.answers.items()}
        else:
            raise UsageError(f"the columns are boxes or questions, not {columns!r}")
        leading = (self.source, " ".join(map(str, self.pages)), self.needs_review, self.error)
        row = dict(zip(LEADING_COLUMNS, leading, strict=True)) | cells
        row.setdefault(LAST_COLUMN, SEPARATOR.join(self.to_check(columns)))  # version 0.1 let a box have this name
        return row

    def to_check(self, columns: ColumnKind = "boxes") -> list[str]:
        """The headings of the cells that a person should look at: doubtful ones, and the marks of a conflict."""
        unsettled = [answer for answer in self.questions if answer.needs_review]
        if columns == "questions":
            return [answer.question for answer in unsettled]
        conflicting = {name for answer in unsettled if answer.status == "conflict" for name in answer.columns}
        names = {name for name in conflicting.difference(self.reviewed) if self.answers[name]}.union(self.doubtful)
        return [name for name in self.answers if name in names]

    def to_dict(self) -> dict[str, Any]:
        """Plain data, ready for JSON."""
        return {
            "format": FORMAT,
            "source": self.source,
            "pages": list(self.pages),
            "needs_review": self.needs_review,
            "error": self.error,
            "answers": dict(self.answers),
            "doubtful": list(self.doubtful),
            "reviewed": list(self.reviewed),
            "notes": list(self.notes),
            "places": {name: {"page": place.page, "bbox": list(place.bbox)} for name, place in self.places.items()},
            "form": self.form and self.form.to_dict(),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Load what `to_dict` gave. Raises ReadError.

        The `form` says which columns there are and in what order. One that `answers` lacks is unknown and doubtful.
        """
        try:
            if float(data.get("format", FORMAT)) > FORMAT:
                raise ReadError(f"the result has format {data['format']}, from a newer omrkit: upgrade omrkit")
            form = Form.from_dict(data["form"]) if data.get("form") else None
            stored, error = dict(data["answers"]), data["error"]
            names = [column.name for column in form.columns] if form else stored
            answers = {name: _state(stored.get(name)) for name in names}
            unsure, settled, places = set(data["doubtful"]), set(data.get("reviewed", ())), data.get("places", {})
            unsure.update(name for name in answers if name not in stored and not error)
            return cls(
                data["source"],
                tuple(int(float(page)) for page in data["pages"]),
                answers,
                tuple(name for name in answers if name in unsure),
                error,
                tuple(name for name in answers if name in settled),
                tuple(data.get("notes", ())),
                form,
                {name: Place(*as_place(places[name])) for name in answers if name in places},
            )
        except KeyError as problem:
            raise ReadError(f"the data is not a row of an omrkit table: it lacks {problem}") from problem
        except (AttributeError, OverflowError, TypeError, ValueError) as problem:
            raise ReadError(f"the data is not a row of an omrkit table: {problem}") from problem


def _state(stored: object) -> bool | None:
    if stored not in (True, False, None):
        raise ValueError(f"an answer is true, false or null, not {stored!r}")
    return None if stored is None else bool(stored)
