"""What the review page needs to know of each page, as plain data. `pages.js` reads it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from omrkit.datasets.coco_writer import safe_name
from omrkit.geometry import Transform
from omrkit.output.pictures import LONG_SIDE, SavedPicture, jpeg_of, picture_name
from omrkit.results import Page

if TYPE_CHECKING:
    from omrkit.template.columns import Form
    from omrkit.template.copies import AlignedPage, Copy

PageData = dict[str, Any]


def picture_data(source: str, page: Page, picture: SavedPicture, index: int) -> PageData:
    """What every page of an input has. `index` is its picture's in the review."""
    name = safe_name(f"{index + 1:04}-{picture_name(source, page.number)}")
    return {"picture": index, "file_name": name} | _frame(picture.size, picture.to_page)


def plain_page_data(page: Page, picture: SavedPicture) -> PageData:
    to_pdf = picture.to_pdf and _affine(picture.to_pdf)
    groups = [asdict(group) for group in page.groups]
    return {"to_pdf": to_pdf, "half_seen": page.weak_candidates, "groups": groups}  # the keys are in a review's id


def reference_page_data(form: "Form", page: Page) -> tuple[PageData, bytes | None]:
    """A page of the reference with its columns, and its JPEG unless its file is gone."""
    scale = LONG_SIDE / max(page.width, page.height)
    size, jpeg = (max(round(page.width * scale), 1), max(round(page.height * scale), 1)), None
    if page.picture:
        picture = page.picture()
        picture.thumbnail((LONG_SIDE, LONG_SIDE))
        size, jpeg = picture.size, jpeg_of(picture)
    columns = [column for column in form.to_dict()["columns"] if column["page"] == page.number]
    places = {at: place for group in page.groups for place, at in enumerate(group.options, 1)}
    for at, (column, box) in enumerate(zip(columns, page.checkboxes, strict=True)):
        if not box.caption and column["option"] == str(places[at]):
            column["option"] = None  # it goes by its place, which changes when a missed option is added
    sheet = {"kind": "reference", "source": form.source, "number": page.number, "columns": columns}
    return sheet | _frame(size, Transform.scaling(page.width / size[0], page.height / size[1])), jpeg


def copy_page_data(copy: "Copy", pages: Mapping[int, Page]) -> Iterator[PageData]:
    """Each page of a copy with its cells. `pages` are those of its file by number, as plain detection reads them."""
    for aligned in copy.aligned:
        (across, _, _), (down, _, _), _ = aligned.transform.matrix.tolist()
        yield {
            "kind": "copy",
            "number": aligned.page,
            "form_page": aligned.form_page,
            "from_reference": aligned.transform.matrix.ravel().tolist(),
            "upright_turn": -round(math.degrees(math.atan2(down, across)) / 90) % 4,
            "cells": list(_cells(copy, aligned)),
            "detected": [{"bbox": box.bbox, "checked": box.checked} for box in pages[aligned.page].checkboxes],
        }
    for number in sorted(set(copy.pages) - {aligned.page for aligned in copy.aligned}):
        yield {"kind": "refused", "number": number}


def _cells(copy: "Copy", aligned: "AlignedPage") -> Iterator[dict[str, Any]]:
    assert copy.form
    doubtful = set(copy.doubtful)
    for column in copy.form.columns:
        if column.page == aligned.form_page:
            place = copy.places.get(column.name)
            bbox = place.bbox if place else aligned.transform.box(column.bbox)
            yield {"bbox": bbox, "checked": copy.answers[column.name], "doubtful": column.name in doubtful}


def _frame(size: tuple[int, int], to_page: Transform) -> PageData:
    return {"width": size[0], "height": size[1], "to_picture": _affine(to_page.inverse()), "to_page": _affine(to_page)}


def _affine(transform: Transform) -> list[float]:
    return transform.matrix[:2].ravel().tolist()
