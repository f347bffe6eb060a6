"""One COCO file, checked against its images. Problems are collected, so that a user sees them all at once."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from omrkit.datasets.classes import ClassState, state_of_name
from omrkit.datasets.coco_layout import LabelFile
from omrkit.datasets.labelled import CHECKED, IGNORED, UNCHECKED, LabelledImage
from omrkit.errors import DatasetError, ReadError
from omrkit.geometry import Box, Floats, Transform, as_boxes
from omrkit.reading import open_source

EDGE_SLACK = 2.0  # px: how far rounding in a labelling tool pushes a box over the page's edge
MIN_BOX_SIDE = 1.0  # px: anything less is a stray click, or a fraction of the page

Entry = dict[str, Any]


@dataclass(frozen=True, eq=False)
class DatasetPage:
    """An image file and its true boxes, in the pixels of the page as a viewer shows it."""

    path: Path
    width: float
    height: float
    boxes: Floats  # [N, 4]
    states: NDArray[np.int64]  # [N]: CHECKED, UNCHECKED or IGNORED
    complete: bool = True  # False where the page has boxes that nobody labelled
    split: str | None = None  # the image's own `split` key, which omrkit leaves to the caller

    def load(self) -> LabelledImage:
        """Decode the page as detection does: upright, grey, with square pixels."""
        with open_source(self.path) as source, source.page(1) as page:
            raster = page.render(1.0)
        return LabelledImage(raster.pixels, raster.to_page.inverse().boxes(self.boxes), self.states)


class CocoFile:
    def __init__(self, file: LabelFile) -> None:
        self.file = file
        self.problems: list[str] = []
        try:
            content = json.loads(file.path.read_bytes())
        except (OSError, ValueError, RecursionError) as problem:
            raise DatasetError(f"{file.shown} cannot be read as JSON: {problem}") from problem
        self._images = self._entries(content, "images", "id", "file_name")
        self._annotations = self._entries(content, "annotations", "image_id", "category_id")
        categories = self._entries(content, "categories", "id", "name")
        # Sorting by length first puts ids in numeric order, whether they are written as numbers or as text.
        categories.sort(key=lambda category: (len(_key(category["id"])), _key(category["id"])))
        self._names = {_key(category["id"]): str(category["name"]) for category in categories}
        self._report_repeats("category id", [_key(category["id"]) for category in categories])
        self._report_repeats("image id", [_key(image["id"]) for image in self._images])

    @property
    def class_names(self) -> list[str]:
        """In id order."""
        return list(self._names.values())

    @property
    def used_class_names(self) -> list[str]:
        """The class names, without those of classes with no box and no state, such as Roboflow's parent."""
        used = {_key(annotation["category_id"]) for annotation in self._annotations}
        return [name for key, name in self._names.items() if key in used or state_of_name(name)]

    def pages(self, states: Mapping[str, ClassState]) -> list[DatasetPage]:
        """Every usable page, given each class name's state. What is wrong with the rest is added to `problems`."""
        annotations = defaultdict(list)
        for annotation in self._annotations:
            annotations[_key(annotation["image_id"])].append(annotation)
        for key in sorted(annotations.keys() - {_key(image["id"]) for image in self._images}):
            self._report(f"some boxes belong to image id {key}, which is not among the images")
        pages = [page for image in self._images if (page := self._page(image, annotations[_key(image["id"])], states))]
        self._report_repeats("the image", [str(page.path) for page in pages])
        return pages

    def _page(self, image: Entry, annotations: list[Entry], states: Mapping[str, ClassState]) -> DatasetPage | None:
        name = str(image["file_name"])
        try:
            if (path := self.file.find_image(name)) is None:
                raise ReadError(f"the image {name} is missing")
            width, height = _checked_size(path, image)
        except (ReadError, OSError) as problem:
            self._report(str(problem))
            return None
        labels = dict.fromkeys(self._labels(name, annotations, states, width, height))  # an import may be repeated
        return DatasetPage(
            path,
            width,
            height,
            boxes=as_boxes([box for box, _ in labels]),
            states=np.array([state for _, state in labels], dtype=np.int64),
            complete=_flag(image.get("complete"), default=True),
            split=image.get("split"),
        )

    def _labels(
        self, name: str, annotations: list[Entry], states: Mapping[str, ClassState], width: float, height: float
    ) -> Iterator[tuple[Box, int]]:
        for annotation in annotations:
            category = annotation["category_id"]
            if (class_name := self._names.get(_key(category))) is None:
                self._report(f"{name} has a box of category {category}, which is not among the categories")
            elif states[class_name] != "skip":
                state = CHECKED if states[class_name] == "checked" else UNCHECKED
                is_ignored = _flag(annotation.get("iscrowd"))
                try:
                    yield _checked_box(annotation, width, height), IGNORED if is_ignored else state
                except DatasetError as problem:
                    self._report(f"{name} has a box, {annotation.get('bbox')}, that {problem}")

    def _entries(self, content: Any, section: str, *keys: str) -> list[Entry]:
        entries = content.get(section) if isinstance(content, dict) else None
        if not isinstance(entries, list):
            raise DatasetError(f'{self.file.shown} has no list of "{section}": export the labels in COCO format')
        whole = []
        for number, entry in enumerate(entries, 1):
            if lacking := [key for key in keys if not isinstance(entry, dict) or entry.get(key) is None]:
                self._report(f'entry {number} of "{section}" has no {" and no ".join(lacking)}')
            else:
                whole.append(entry)
        return whole

    def _report_repeats(self, what: str, keys: list[str]) -> None:
        for key, count in Counter(keys).items():
            if count > 1:
                self._report(f"{what} {key} is listed {count} times")

    def _report(self, problem: str) -> None:
        self.problems.append(f"{self.file.name}: {problem}")


def _key(identifier: Any) -> str:
    """One spelling for an id, which tools write as 7, 7.0, "7" or "7.00"."""
    return re.sub(r"^(\d+)\.0*$", r"\1", str(identifier).strip())


def _number(value: Any) -> float:
    """A number, which may be typed as text. The error ends a sentence about what holds it."""
    try:
        if math.isfinite(number := float(value)):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise DatasetError(f"has {value!r} in place of a number: write it as in 1234.5, with no comma and no unit")


def _flag(value: Any, default: bool = False) -> bool:
    return default if value is None else _key(value).lower() not in ("0", "false", "")


def _checked_size(path: Path, image: Entry) -> tuple[float, float]:
    """The width and height of an image file. Raises ReadError unless it is one page of the size that is stated."""
    with open_source(path) as source, source.page(1) as page:
        width, height, unit, page_count = page.width, page.height, page.unit, source.page_count
    if unit != "px" or page_count > 1:
        fault = "is a PDF" if unit != "px" else f"has {page_count} pages"
        raise ReadError(
            f"{image['file_name']} {fault}: a dataset holds one image a page, as detect-forms --format coco writes"
        )
    try:  # Label Studio gives no size for a page without boxes
        stated = _key(_number(image.get("width") or width)), _key(_number(image.get("height") or height))
    except DatasetError as problem:
        raise ReadError(f"the size of {image['file_name']} {problem}") from problem
    actual = _key(width), _key(height)
    if stated != actual:
        hint = " (was it labelled without its EXIF rotation?)" if stated == actual[::-1] else ""
        raise ReadError(f"{image['file_name']} is {'x'.join(actual)} px, but its labels say {'x'.join(stated)}{hint}")
    return width, height


def _checked_box(annotation: Entry, page_width: float, page_height: float) -> Box:
    """An annotation's upright box, cut to the page. The DatasetError ends a sentence about the box."""
    if not isinstance(bbox := annotation.get("bbox"), list) or len(bbox) != 4:
        raise DatasetError("is not the four numbers x, y, width and height")
    x, y, width, height = map(_number, bbox)
    if not (width >= MIN_BOX_SIDE and height >= MIN_BOX_SIDE):
        raise DatasetError("is less than a pixel wide or high")
    if isinstance(attributes := annotation.get("attributes"), dict) and attributes.get("rotation"):
        # CVAT stores a turned rectangle as it was before the turn, which is about its centre.
        turn = Transform.rotation(_number(attributes["rotation"])).then(Transform.shift(x + width / 2, y + height / 2))
        x, y, x1, bottom = turn.box((-width / 2, -height / 2, width / 2, height / 2))
        width, height = x1 - x, bottom - y
    box = max(x, 0), max(y, 0), min(x + width, page_width), min(y + height, page_height)
    overhangs = (-x, -y, x + width - page_width, y + height - page_height)
    if not (all(overhang <= EDGE_SLACK for overhang in overhangs) and box[0] < box[2] and box[1] < box[3]):
        raise DatasetError(f"reaches outside the {page_width:g}x{page_height:g} px page")
    return box
