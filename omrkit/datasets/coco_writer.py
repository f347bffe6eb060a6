"""Writes pages and their boxes as a COCO dataset that omrkit and labelling tools both read."""

import io
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath
from types import TracebackType
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from omrkit.datasets.coco_file import MIN_BOX_SIDE
from omrkit.datasets.labelled import CHECKED, IGNORED, UNCHECKED
from omrkit.errors import UsageError
from omrkit.files import atomic_write, make_folder, writing
from omrkit.geometry import as_boxes

VERSION = 1
# Ids count from 1: CVAT rejects a category 0, and pycocotools miscounts an annotation 0.
CATEGORY_IDS = {CHECKED: 1, UNCHECKED: 2, IGNORED: 2}
CATEGORIES = [{"id": 1, "name": "checked"}, {"id": 2, "name": "unchecked"}]
HEADER = {
    "info": {"description": "Checkboxes, written by omrkit", "format": VERSION},
    "licenses": [],
    "categories": CATEGORIES,
}
JPEG_QUALITY = 95
MAX_STEM_LENGTH = 60  # characters: of up to 4 bytes each, within the 255 bytes of a file's name


def safe_name(name: str) -> str:
    """An image's name as every file system, archive and labelling tool takes it."""
    safe = PurePath(re.sub(r"[^\w.-]+", "_", name).lstrip(".-"))
    return safe.stem[:MAX_STEM_LENGTH] + safe.suffix


class CocoWriter:
    """Writes `folder/images/` as pages are added, and `folder/name` when the `with` block ends without an error.

    It never replaces a label file or an image that is already there: they may hold hours of someone's corrections.
    """

    def __init__(self, folder: Path, name: str = "annotations.json") -> None:
        self._path = folder / name
        self._images: list[dict[str, Any]] = []
        self._annotations: list[dict[str, Any]] = []
        self._copies: dict[str, int] = {}
        if self._path.exists():
            raise UsageError(f"{self._path} already exists: choose another folder, or remove that dataset first")
        make_folder(folder / "images")

    def add(
        self,
        name: str,
        picture: Image.Image | bytes,
        boxes: ArrayLike,
        states: ArrayLike,
        details: Mapping[str, Any] | None = None,
        box_details: Sequence[Mapping[str, Any]] | None = None,
    ) -> Path:
        """Save one page under `name` (.png or .jpg; made safe and unique), and return its path.

        A `picture` that is bytes is a finished file.
        `boxes` are x0, top, x1, bottom in the picture's pixels; `states` are CHECKED, UNCHECKED or IGNORED.
        `details` and `box_details` are further keys for the image's entry and for each box's.
        """
        path = self._free_path(name)
        with writing(path):
            if isinstance(picture, bytes):
                path.write_bytes(picture)
                picture = Image.open(io.BytesIO(picture))  # its size is all that is needed
            else:
                picture.save(path, quality=JPEG_QUALITY)
        image_id = len(self._images) + 1
        entry = {"id": image_id, "file_name": path.name, "width": picture.width, "height": picture.height}
        self._images.append({**entry, **(details or {})})
        inside = as_boxes(boxes).clip(0, picture.size * 2).tolist()
        for index, (box, state) in enumerate(zip(inside, np.asarray(states).tolist(), strict=True)):
            x, y, width, height = (round(value, 2) for value in (box[0], box[1], box[2] - box[0], box[3] - box[1]))
            if min(width, height) >= MIN_BOX_SIDE:  # else it lies off the page
                self._annotations.append(
                    {
                        "id": len(self._annotations) + 1,
                        "image_id": image_id,
                        "category_id": CATEGORY_IDS[state],
                        "bbox": [x, y, width, height],
                        "area": round(width * height, 2),
                        "iscrowd": int(state == IGNORED),
                        **(box_details[index] if box_details else {}),
                    }
                )
        return path

    def close(self) -> None:
        """Write the label file, whole or not at all."""
        content = HEADER | {"images": self._images, "annotations": self._annotations}
        with atomic_write(self._path) as file:
            file.write(json.dumps(content).encode())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        if error is None:
            self.close()

    def _free_path(self, name: str) -> Path:
        safe = PurePath(safe_name(name))
        stem = safe.stem
        while True:
            copy = self._copies[stem] = self._copies.get(stem, 0) + 1
            path = self._path.parent / "images" / f"{stem}{f'-{copy}' if copy > 1 else ''}{safe.suffix}"
            if not path.exists():
                return path
