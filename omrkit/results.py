"""What detection gives: a Document of Pages of Checkboxes, or a Failure. The names are those of the JSON output."""

import io
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields
from typing import TYPE_CHECKING, Any, Literal, Self

from omrkit.errors import ReadError, UsageError

if TYPE_CHECKING:
    from PIL.Image import Image

    from omrkit.geometry import Box

FORMAT = 1
COORDINATE_DIGITS = 2  # a hundredth of a point or pixel is far finer than any box is placed
CONFIDENCE_DIGITS = 4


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
        if self.checked not in (True, False):
            raise ValueError(f"checked is true or false, not {self.checked!r}")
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
    half_seen: "tuple[Box, ...]" = field(default=(), compare=False, repr=False)
    """Places under the threshold where a box may have been missed. They are not stored."""
    picture: "Callable[[], Image] | None" = field(default=None, compare=False, repr=False)
    """Reads the page's picture from its source again. None for a page that was loaded from plain data."""

    def draw(self, on: "Image | None" = None) -> "Image":
        """The page with its boxes outlined. `on` is a picture of the whole page, of any size, to use for the source."""
        from omrkit.drawing import draw_page

        if on is not None:
            return draw_page(self, on)
        if self.picture is None:
            raise UsageError("a page that was loaded from plain data has no picture: pass one, as in page.draw(image)")
        return draw_page(self, self.picture())

    def _repr_png_(self) -> bytes | None:
        if self.picture is None:
            return None
        self.draw().save(png := io.BytesIO(), "PNG", compress_level=1)
        return png.getvalue()

    def to_dict(self) -> dict[str, Any]:
        values = {item.name: getattr(self, item.name) for item in fields(self) if item.compare}
        return values | {"checkboxes": [box.to_dict() for box in self.checkboxes]}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        boxes = (Checkbox(data["number"], **{key: box[key] for key in BOX_KEYS}) for box in data["checkboxes"])
        values = {item.name: data[item.name] for item in fields(cls) if item.compare}
        values["checkboxes"] = tuple(boxes)
        return cls(**values)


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
    def needs_review(self) -> bool:
        return any(page.needs_review for page in self.pages)

    def to_dict(self) -> dict[str, Any]:
        """Plain data, ready for JSON."""
        pages = [page.to_dict() for page in self.pages]
        return {"format": FORMAT, "source": self.source, "model": asdict(self.model), "pages": pages}

    def to_rows(self) -> list[dict[str, Any]]:
        """A row a box, for `pandas.DataFrame`. A file with no box has one row, with only its source."""
        blank = dict.fromkeys(ROW_KEYS) | {"source": self.source}
        return [blank | {"page": box.page} | box.to_dict() for box in self.checkboxes] or [blank]

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        with _stored(data):
            if "error" in data:
                raise ReadError(f"the result of {data['source']} holds no pages, but an error: {data['error']}")
            model = ModelInfo(*(data["model"][item.name] for item in fields(ModelInfo)))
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
        return Failure(data["source"], data["error"]) if "error" in data else Document.from_dict(data)


@contextmanager
def _stored(data: Mapping[str, Any]) -> Iterator[None]:
    try:
        if data["format"] > FORMAT:
            raise ReadError(f"the result has format {data['format']}, from a newer omrkit: upgrade omrkit")
        yield
    except KeyError as problem:
        raise ReadError(f"the data is not an omrkit result: it lacks {problem}") from problem
    except (TypeError, ValueError) as problem:
        raise ReadError(f"the data is not an omrkit result: {problem}") from problem


def _rounded(box: "Box") -> "Box":
    x0, top, x1, bottom = (round(float(value), COORDINATE_DIGITS) for value in box)
    return x0, top, x1, bottom
