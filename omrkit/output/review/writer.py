"""Puts results, pictures, styles and scripts into one HTML file."""

import base64
import hashlib
import json
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from omrkit.datasets.coco_writer import HEADER, safe_name
from omrkit.errors import UsageError
from omrkit.files import written_aside
from omrkit.geometry import Transform
from omrkit.output.pictures import SavedPicture, picture_name
from omrkit.results import Document, Result

FORMAT = 1
MOST_PAGES = 1000  # some 400 MB of scans, which is what a browser's tab still opens with ease
SCRIPTS = ("edits", "zip", "saving", "cards", "sheets", "actions", "controls")


class Review:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._documents: list[dict[str, Any]] = []
        self._sheets: list[dict[str, Any]] = []
        self._pictures: list[Path] = []

    def check_room(self, pages: int) -> None:
        if len(self._sheets) + pages > MOST_PAGES:
            raise UsageError(f"a review is limited to {MOST_PAGES:,} pages: give fewer files, or choose with --pages")

    def add(self, result: Result, pictures: Sequence[SavedPicture]) -> None:
        """The pictures must stay where they are until `write`."""
        self.check_room(len(pictures))
        pages = result.pages if isinstance(result, Document) else ()
        for index, (page, picture) in enumerate(zip(pages, pictures, strict=True)):
            self._pictures.append(picture.path)
            self._sheets.append(
                {
                    "document": len(self._documents),
                    "page": index,
                    "file_name": safe_name(f"{len(self._pictures):04}-{picture_name(result.source, page.number)}"),
                    "width": picture.size[0],
                    "height": picture.size[1],
                    "to_picture": _affine(picture.to_page.inverse()),
                    "to_page": _affine(picture.to_page),
                    "to_pdf": picture.to_pdf and _affine(picture.to_pdf),
                    "half_seen": page.half_seen,
                }
            )
        self._documents.append(result.to_dict())

    def write(self) -> None:
        content = {"documents": self._documents, "sheets": self._sheets}
        # The browser keeps edits under this id, so they outlive the file and never land on other results.
        identity = hashlib.sha256(json.dumps(content).encode()).hexdigest()
        review = {"format": FORMAT, "id": identity, "name": self.path.stem, "dataset": HEADER} | content
        data = json.dumps(review).replace("<", "\\u003c")  # no caption can close the script element
        before, after = _asset("page.html").split("$data")
        parts = {"style": _asset("style.css"), "script": "\n".join(_asset(f"{name}.js") for name in SCRIPTS)}
        with written_aside(self.path) as file:
            file.write(Template(before).substitute(parts).encode())
            file.write(f'<script type="application/json" id="review">{data}</script>\n'.encode())
            for index, path in enumerate(self._pictures):
                picture = base64.b64encode(path.read_bytes())
                file.write(b'<script type="text/plain" id="picture-%d">%b</script>\n' % (index, picture))
            file.write(Template(after).substitute(parts).encode())


def _affine(transform: Transform) -> list[float]:
    return transform.matrix[:2].ravel().tolist()


def _asset(name: str) -> str:
    return files("omrkit.output.review").joinpath(name).read_text(encoding="utf-8")
