"""Puts results, pictures, styles and scripts into one HTML file."""

import base64
import hashlib
import json
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, Any

from omrkit.datasets.coco_writer import HEADER
from omrkit.errors import UsageError
from omrkit.files import atomic_write, make_folder, writing
from omrkit.output.missed_boxes import MissedBoxes
from omrkit.output.pictures import SavedPicture
from omrkit.output.review.page_data import PageData, copy_page_data, picture_data, plain_page_data, reference_page_data
from omrkit.results import SURE_GROUP, Document, Result
from omrkit.template.columns import LAST_COLUMN, LEADING_COLUMNS, ColumnKind

if TYPE_CHECKING:
    from omrkit.template.copies import Copy
    from omrkit.template.reference import Reference

FORMAT = 1
MAX_PAGES = 1000  # some 400 MB of scans, which is what a browser's tab still opens with ease
SCRIPTS = (
    *("geometry", "dom", "pages", "questions", "edits", "selection", "actions", "columns"),
    *("results", "dataset", "zip", "saving"),
    *("cards", "page_view", "column_list", "table", "summary", "pointer", "controls"),
)
KEYS_OUTSIDE_ID = {"questions", "groups", "damage", "picture", "missed"}  # edits hold whatever these say


class Review:
    """A review of plain results or, given a `reference`, of the table of its copies, opened on the given `columns`.

    Call `close` in the end. Until then the pictures wait in a file with no name, which no kill can leave behind.
    """

    def __init__(self, path: Path, reference: "Reference | None" = None, columns: ColumnKind = "boxes") -> None:
        self.path = path
        self._documents: list[dict[str, Any]] = []
        self._sheets: list[PageData] = []
        self._table: dict[str, Any] | None = None
        self._picture_count = self._page_count = 0
        self._missed = MissedBoxes()
        shown = [reference_page_data(reference.form, page) for page in reference.document.pages] if reference else []
        make_folder(path.parent)
        with writing(path):
            self._pictures = tempfile.TemporaryFile(dir=path.parent)  # noqa: SIM115
        for sheet, jpeg in shown:
            self._sheets.append(sheet | {"picture": jpeg and self._add_picture(jpeg)})
        if reference:
            form = replace(reference.form, columns=()).to_dict()  # its columns are in the sheets
            self._table = {"form": form, "by": columns, "reserved": [*LEADING_COLUMNS, LAST_COLUMN]}

    def check_room(self, pages: int) -> None:
        """Raise UsageError if so many more pages would not fit."""
        if self._page_count + pages > MAX_PAGES:
            raise UsageError(f"a review is limited to {MAX_PAGES:,} pages: give fewer files, or choose with --pages")

    def add(self, result: Result, pictures: Sequence[SavedPicture], copies: "Sequence[Copy]" = ()) -> None:
        """Add one file: its result, a picture of each of its pages and, with a reference, its rows of the table."""
        self.check_room(len(pictures))
        self._page_count += len(pictures)
        pages = tuple(result.pages) if isinstance(result, Document) else ()
        shown = list(zip(pages, pictures, strict=True))
        pictured = {
            page.number: picture_data(result.source, page, picture, self._add_picture(picture.jpeg))
            for page, picture in shown
        }
        if not self._table:
            for index, (page, picture) in enumerate(shown):
                place = {"document": len(self._documents), "page": index}
                self._sheets.append(place | pictured[page.number] | plain_page_data(page, picture))
            self._documents.append(result.to_dict())
        self._missed.add(copies)
        by_number = {page.number: page for page in pages}
        for copy in copies:
            for sheet in copy_page_data(copy, by_number):
                self._sheets.append({"document": len(self._documents)} | pictured[sheet["number"]] | sheet)
            # The page makes the rest again from the cells and the columns, as they stand when it saves.
            self._documents.append(replace(copy, answers={}, doubtful=(), places={}, form=None).to_dict())

    def write(self) -> None:
        for sheet in (sheet for sheet in self._sheets if sheet.get("kind") == "reference"):
            sheet["missed"] = self._missed.on_page(sheet["number"]).tolist()
        content = {"documents": self._documents, "sheets": self._sheets}
        settings = {"name": self.path.stem, "dataset": HEADER, "sure_group": SURE_GROUP, "table": self._table}
        review = {"format": FORMAT, "id": _review_id(content)} | settings | content
        data = json.dumps(review).replace("<", "\\u003c")  # no caption can close the script element
        before, after = _asset("page.html").split("$data")
        parts = {"style": _asset("style.css"), "script": "\n".join(_asset(f"{name}.js") for name in SCRIPTS)}
        with atomic_write(self.path) as file:
            file.write(Template(before).substitute(parts).encode())
            file.write(f'<script type="application/json" id="review">{data}</script>\n'.encode())
            self._pictures.seek(0)
            shutil.copyfileobj(self._pictures, file)
            file.write(Template(after).substitute(parts).encode())

    def close(self) -> None:
        with writing(self.path):
            self._pictures.close()

    def _add_picture(self, jpeg: bytes) -> int:
        """Store a picture until the page is written, and give its index."""
        element = b'<script type="text/plain" id="picture-%d">%b</script>\n'
        with writing(self.path):
            self._pictures.write(element % (self._picture_count, base64.b64encode(jpeg)))
        self._picture_count += 1
        return self._picture_count - 1


def _review_id(content: dict[str, Any]) -> str:
    """A hash of the boxes. The browser keeps edits under it, so they outlive the file and never reach other results."""
    boxes = json.loads(
        json.dumps(content), object_pairs_hook=lambda pairs: {k: v for k, v in pairs if k not in KEYS_OUTSIDE_ID}
    )
    return hashlib.sha256(json.dumps(boxes).encode()).hexdigest()


def _asset(name: str) -> str:
    return files("omrkit.output.review").joinpath(name).read_text(encoding="utf-8")
