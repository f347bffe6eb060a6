"""What detection gives: a Document of Pages of Checkboxes and Questions, or a Failure, named as in the JSON."""

import io
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

from omrkit.errors import ReadError, UsageError

if TYPE_CHECKING:
    from PIL.Image import Image

    from omrkit.geometry import Box

FORMAT = 1
COORDINATE_DIGITS = 2  # a hundredth of a point or pixel is far finer than any box is placed
CONFIDENCE_DIGITS = 4
GROUP_DIGITS = 2  # of a group's confidence: few enough to be recovered from a stored question's
SURE_GROUP = 0.9  # the confidence in a question's grouping and texts under which it is flagged


@dataclass(frozen=True)
class Checkbox:
    page: int
    bbox: "Box"
    """x0, top, x1, bottom of the printed box's outer edge, from the top left of the page as shown, in its unit."""
    checked: bool
    confidence: float
    """The probability that the box is there and its state is right."""
    pdf_rect: "Box | None" = None
    """The same box in the PDF's user space, as an annotation's /Rect takes it. None for an image."""
    needs_review: bool = False
    state_from: Literal["image", "field", "review"] = "image"
    caption: str | None = None
    question: str | None = None
    field: str | None = None
    """The form field's full dotted name; for a radio button, its group's."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "checked", bool(self.checked))
        # Rounded here and not on the way out, so that a stored result loads equal to the one that was stored.
        object.__setattr__(self, "bbox", _rounded(self.bbox))
        object.__setattr__(self, "pdf_rect", None if self.pdf_rect is None else _rounded(self.pdf_rect))
        object.__setattr__(self, "confidence", round(float(self.confidence), CONFIDENCE_DIGITS))

    def to_dict(self) -> dict[str, Any]:
        """Plain data, without the page's number."""
        values = {key: getattr(self, key) for key in BOX_KEYS}
        return values | {"bbox": list(self.bbox), "pdf_rect": self.pdf_rect and list(self.pdf_rect)}


BOX_KEYS = ("bbox", "pdf_rect", "checked", "confidence", "needs_review", "state_from", "caption", "question", "field")
ROW_KEYS = ("source", "page", *BOX_KEYS, "error")
PAGE_KEYS = ("number", "width", "height", "unit", "rotation", "needs_review")
_NUMBER_KEYS = {"number", "width", "height", "rotation", "bbox", "pdf_rect", "confidence", "options", "threshold"}
_WHOLE_NUMBER_KEYS = {"number", "rotation", "options"}
_FLAG_KEYS = {"checked", "needs_review"}


@dataclass(frozen=True)
class Group:
    """What the printed form says of a question, however it is marked."""

    options: tuple[int, ...]
    """Indexes into the page's checkboxes."""
    exclusive: bool = False
    """Whether the form is known to allow only one answer."""
    confidence: float = field(default=1.0, compare=False)
    """The probability that these boxes make up the question, and that their texts are right."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "options", tuple(self.options))
        object.__setattr__(self, "confidence", round(float(self.confidence), GROUP_DIGITS))


@dataclass(frozen=True)
class Question:
    """A group of boxes and the answer that their marks give."""

    options: tuple[Checkbox, ...]
    group: Group

    @property
    def text(self) -> str | None:
        """The prompt, or None where it is unknown or too doubtful to give."""
        return next((box.question for box in self.options if box.question), None)

    @property
    def answer(self) -> list[str]:
        """The captions of the checked options. An option with no caption goes by its place: "1", "2" and so on."""
        return [label for label, box in zip(self.labels, self.options, strict=True) if box.checked]

    @property
    def labels(self) -> list[str]:
        """What each option is called in `answer`."""
        return [box.caption or str(place) for place, box in enumerate(self.options, 1)]

    @property
    def exclusive(self) -> bool:
        """Whether the form is known to allow only one answer."""
        return self.group.exclusive

    @property
    def status(self) -> Literal["answered", "blank", "conflict"]:
        marks = len(self.answer)
        if marks > 1 and self.exclusive:
            return "conflict"
        return "answered" if marks else "blank"

    @property
    def confidence(self) -> float:
        """The probability that the grouping, the text and the answer are all right."""
        return round(self.group.confidence * math.prod(box.confidence for box in self.options), CONFIDENCE_DIGITS)

    @property
    def needs_review(self) -> bool:
        doubtful = self.group.confidence < SURE_GROUP or any(box.needs_review for box in self.options)
        return doubtful or self.status == "conflict"

    def __repr__(self) -> str:
        return f"Question({self.text!r}, answer={self.answer}, status={self.status!r}, confidence={self.confidence})"

    def to_dict(self) -> dict[str, Any]:
        """Plain data, with the options as indexes into the page's checkboxes."""
        return {key: getattr(self, key) for key in QUESTION_KEYS} | {"options": list(self.group.options)}


QUESTION_KEYS = ("text", "options", "answer", "status", "confidence", "needs_review", "exclusive")


@dataclass(frozen=True)
class Page:
    number: int
    """From 1."""
    width: float
    height: float
    unit: Literal["pt", "px"]
    rotation: int = 0
    """The clockwise turn in degrees, from /Rotate or EXIF, that the size and the boxes already include."""
    needs_review: bool = False
    checkboxes: tuple[Checkbox, ...] = ()
    weak_candidates: "tuple[Box, ...]" = field(default=(), compare=False, repr=False)
    """Places under the threshold where a box may have been missed. They are not stored."""
    picture: "Callable[[], Image] | None" = field(default=None, compare=False, repr=False)
    """Reads the page's picture from its source again. None for a page that was loaded from plain data."""
    groups: tuple[Group, ...] = field(default=(), repr=False)
    """Which boxes make up each question. A box that is left out is grouped by its `question`, or stands alone."""
    damage: str | None = None
    """Why the page may not be as it was saved, where a decoder had to skip or make up some of it."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "groups", _covering(self.groups, self.checkboxes))

    @cached_property
    def questions(self) -> tuple[Question, ...]:
        """In reading order. Every box is in exactly one."""
        return tuple(Question(tuple(self.checkboxes[at] for at in group.options), group) for group in self.groups)

    @cached_property
    def conflicting(self) -> set[int]:
        """The indexes of the checked boxes whose question allows one mark and has several."""
        conflicts = (question.group for question in self.questions if question.status == "conflict")
        return {at for group in conflicts for at in group.options if self.checkboxes[at].checked}

    def with_checkboxes(self, checkboxes: Sequence[Checkbox], origins: Sequence[int | None] | None = None) -> Self:
        """The page with corrected boxes, and with the questions and the flag that follow from them.

        If boxes were added, removed or reordered, `origins` gives the index that each had, or None for a new one.
        """
        origins = range(len(self.checkboxes)) if origins is None else origins
        if len(origins) != len(checkboxes):
            raise UsageError("boxes were added or removed: pass `origins`, with the index that each had or None")
        moved = {old: new for new, old in enumerate(origins)}
        groups = (
            replace(group, options=tuple(sorted(moved[old] for old in group.options if old in moved)))
            for group in self.groups
        )
        page = replace(self, checkboxes=tuple(checkboxes), groups=tuple(groups))
        doubt = self.damage or self.weak_candidates or any(box.needs_review for box in checkboxes)
        return replace(page, needs_review=bool(page.conflicting or doubt))

    def draw(self, on: "Image | None" = None) -> "Image":
        """The page with its boxes outlined. `on` is a picture of the whole page, of any size, to use for the source."""
        from omrkit.drawing import draw_boxes

        if on is not None:
            return draw_boxes(on, self.checkboxes, self.width, self.height)
        if self.picture is None:
            raise UsageError("a page that was loaded from plain data has no picture: pass one, as in page.draw(image)")
        return self.draw(self.picture())

    def _repr_png_(self) -> bytes | None:
        if self.picture is None:
            return None
        self.draw().save(png := io.BytesIO(), "PNG", compress_level=1)
        return png.getvalue()

    def to_dict(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in PAGE_KEYS} | {
            "damage": self.damage,
            "checkboxes": [box.to_dict() for box in self.checkboxes],
            "questions": [question.to_dict() for question in self.questions],
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Load a stored page. Its answers are worked out afresh from its boxes, which may have been corrected."""
        values = _values(data, PAGE_KEYS)
        boxes = tuple(Checkbox(values["number"], **_values(box, BOX_KEYS)) for box in data["checkboxes"])
        questions = [own | _values(own, ("options", "confidence")) for own in data.get("questions", ())]
        if sorted(at for question in questions for at in question["options"]) != list(range(len(boxes))):
            questions = _found_by_text(questions, boxes)  # a box was added or deleted, so the indexes no longer hold
        groups = tuple(_stored_group(question, boxes) for question in questions)
        return cls(**values, checkboxes=boxes, groups=groups, damage=data.get("damage"))


@dataclass(frozen=True)
class ModelInfo:
    name: str
    sha256: str
    threshold: float


@dataclass(frozen=True)
class Document:
    source: str
    model: ModelInfo
    pages: tuple[Page, ...]
    error: None = field(default=None, init=False, repr=False)
    """Always None, so that `result.error` tells a Document from a Failure."""

    @property
    def checkboxes(self) -> tuple[Checkbox, ...]:
        """Every page's boxes, in reading order."""
        return tuple(box for page in self.pages for box in page.checkboxes)

    @property
    def questions(self) -> tuple[Question, ...]:
        """Every page's questions, in reading order."""
        return tuple(question for page in self.pages for question in page.questions)

    @property
    def needs_review(self) -> bool:
        return any(page.needs_review for page in self.pages)

    def to_dict(self) -> dict[str, Any]:
        """Plain data, ready for JSON."""
        pages = [page.to_dict() for page in self.pages]
        return {"format": FORMAT, "source": self.source, "model": asdict(self.model), "pages": pages}

    def to_rows(self) -> list[dict[str, Any]]:
        """A row a box, for `pandas.DataFrame`. A file with no box has one row, with its source and any flag."""
        blank = dict.fromkeys(ROW_KEYS) | {"source": self.source, "needs_review": self.needs_review or None}
        return [blank | {"page": box.page} | box.to_dict() for box in self.checkboxes] or [blank]

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        with _stored(data):
            if data.get("error") is not None:
                raise ReadError(f"the result of {data['source']} holds no pages, but an error: {data['error']}")
            model = ModelInfo(**_values(data["model"], [item.name for item in fields(ModelInfo)]))
            return cls(data["source"], model, tuple(map(Page.from_dict, data["pages"])))


@dataclass(frozen=True)
class Failure:
    """The result of a file that could not be read."""

    source: str
    error: str

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, "source": self.source, "error": self.error}

    def to_rows(self) -> list[dict[str, Any]]:
        return [dict.fromkeys(ROW_KEYS) | {"source": self.source, "error": self.error}]


Result = Document | Failure


def result_from_dict(data: Mapping[str, Any]) -> Result:
    """Load what `to_dict` gave, or one parsed line of the JSON Lines output. Raises ReadError."""
    with _stored(data):
        return Document.from_dict(data) if data.get("error") is None else Failure(data["source"], data["error"])


@contextmanager
def _stored(data: Mapping[str, Any]) -> Iterator[None]:
    try:
        if int(data["format"]) > FORMAT:
            raise ReadError(f"the result has format {data['format']}, from a newer omrkit: upgrade omrkit")
        yield
    except KeyError as problem:
        raise ReadError(f"the data is not an omrkit result: it lacks {problem}") from problem
    except (TypeError, ValueError) as problem:
        raise ReadError(f"the data is not an omrkit result: {problem}") from problem


def _values(data: Mapping[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    return {key: _value(key, data[key]) for key in keys}


def _value(key: str, stored: Any) -> Any:
    """A stored value in its key's type. An editor may have saved a number as text, or a caption as a number."""
    if key in _FLAG_KEYS:
        if stored not in (True, False):
            raise ValueError(f'"{key}" is true or false, not {stored!r}')
        return bool(stored)
    if stored is None and (key == "pdf_rect" or key not in _NUMBER_KEYS):
        return None
    if key not in _NUMBER_KEYS:
        if isinstance(stored, list | dict):
            raise ValueError(f'"{key}" holds {stored!r} in place of a text')
        return str(stored)
    if isinstance(stored, list):
        return [_value(key, own) for own in stored]
    with suppress(TypeError, ValueError):
        if math.isfinite(number := float(stored)):
            return int(number) if key in _WHOLE_NUMBER_KEYS or isinstance(stored, int) else number
    raise ValueError(f'"{key}" holds {stored!r} in place of a number, such as 12.5')


def _found_by_text(questions: list[dict[str, Any]], boxes: Sequence[Checkbox]) -> list[dict[str, Any]]:
    """The stored questions that have a text of their own, each with the boxes that carry it."""
    uses, options = Counter(question.get("text") for question in questions), defaultdict(list)
    for at, box in enumerate(boxes):
        options[box.question].append(at)
    return [own | {"options": options[text]} for own in questions if (text := own.get("text")) and uses[text] == 1]


def _stored_group(question: Mapping[str, Any], boxes: Sequence[Checkbox]) -> Group:
    of_marks = math.prod(boxes[at].confidence for at in question["options"])
    confidence = min(1.0, question["confidence"] / of_marks) if of_marks else 0.0
    return Group(question["options"], bool(question.get("exclusive", question["status"] == "conflict")), confidence)


def _covering(groups: Sequence[Group], boxes: Sequence[Checkbox]) -> tuple[Group, ...]:
    """Groups that hold each box once, in the order of their first boxes."""
    members = [list(group.options) for group in groups]
    owners = {at: options for options in members for at in options}
    if len(owners) != sum(map(len, members)) or not all(0 <= at < len(boxes) for at in owners):
        raise ValueError("the questions' options are not the page's checkboxes, each at most once")
    by_text = {boxes[at].question: options for at, options in owners.items()}
    for at in sorted(set(range(len(boxes))) - owners.keys()):
        text = boxes[at].question
        if not text or text not in by_text:
            by_text[text] = []
            members.append(by_text[text])
        by_text[text].append(at)
    kinds = [*groups, *[Group(())] * (len(members) - len(groups))]
    filled = (replace(group, options=tuple(sorted(own))) for group, own in zip(kinds, members, strict=True) if own)
    return tuple(sorted(filled, key=lambda group: group.options))


def _rounded(box: "Box") -> "Box":
    x0, top, x1, bottom = (round(float(value), COORDINATE_DIGITS) for value in box)
    return x0, top, x1, bottom
