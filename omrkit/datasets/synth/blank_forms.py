"""Blank fillable PDFs as sheets to mark. A widget only hints at its printed box, so each is snapped to the ink."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium

from omrkit.datasets.synth.boxes import BoxStyle
from omrkit.datasets.synth.rng import Rng
from omrkit.datasets.synth.sheet import POINT, Sheet, Spot
from omrkit.errors import DatasetError
from omrkit.geometry import Box, Floats, Pixels, as_boxes, centres, holds, sizes
from omrkit.reading.pdfium import PDFIUM_LOCK

CHOICE_FIELDS = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)
TYPED_BOX = re.compile(r"\[[ _\xa0]{0,5}\]|\([ _\xa0]{1,4}\)|[□☐❏❐❑❒◻○◯❍☑☒\uf06f-\uf072\uf0a8\uf0a1\uf06d]")
SMALLEST_HOLE = 3.2 * POINT  # px
LARGEST_HOLE = 30 * POINT  # px
LONGEST_SIDE = 1300  # pt: larger sheets are rare, and cost too much to draw
PAGES_KEPT = 600  # as PNG, about 200 kB each

log = logging.getLogger(__name__)


class BlankForms:
    """The pages of the PDFs under a folder. Files that cannot be opened are left out, with a warning."""

    def __init__(self, folder: Path) -> None:
        self._pages: list[tuple[Path, int]] = []
        for path in sorted(path for path in folder.rglob("*") if path.suffix.lower() == ".pdf"):
            try:
                with PDFIUM_LOCK, pypdfium2.PdfDocument(path) as document:
                    fitting = (n for n in range(len(document)) if max(document.get_page_size(n)) <= LONGEST_SIDE)
                    self._pages += [(path, index) for index in fitting]
            except (pypdfium2.PdfiumError, OSError) as problem:
                log.warning("%s is left out: %s", path, problem)
        if not self._pages:
            raise DatasetError(f"{folder} holds no readable PDF: give a folder of blank fillable forms")

    def sheet(self, rng: Rng, restyled_share: float = 0) -> Sheet:
        """Any page, most often one with boxes. Where only its widget would draw a box, one is printed."""
        for _ in range(3):
            png, labels, unprinted = _read_page(*rng.choice(self._pages))
            if labels.spots or unprinted:
                break
        pixels = np.asarray(cv2.imdecode(png, cv2.IMREAD_GRAYSCALE), np.uint8)
        sheet = Sheet(pixels, [replace(spot) for spot in labels.spots], list(labels.blanks), list(labels.decoys))
        style = BoxStyle.random(rng, 24, shape=rng.pick({"square": 6, "circle": 2, "sunken": 1, "rounded": 1}))
        if restyled_share and rng.chance(restyled_share):
            style = BoxStyle.random(rng, 24)
            unprinted = [*unprinted, *sheet.rub_out_empty_boxes()]
        style.draw_into(sheet, unprinted, rng)
        return sheet


@lru_cache(maxsize=PAGES_KEPT)
def _read_page(path: Path, index: int) -> tuple[Pixels, Sheet, list[Box]]:
    """The page as PNG without its widgets, its labels on an empty sheet, and the widgets with no printed box."""
    with PDFIUM_LOCK, pypdfium2.PdfDocument(path) as document:
        document.init_forms()
        page = document[index]
        bitmap = page.render(scale=POINT, grayscale=True, may_draw_forms=False, draw_annots=False)
        sheet, place = Sheet(np.array(bitmap.to_pil().convert("L"))), bitmap.get_posconv(page)

        def in_pixels(rect: Box) -> Box:
            (xa, ya), (xb, yb) = place.to_bitmap(*rect[:2]), place.to_bitmap(*rect[2:])
            return min(xa, xb), min(ya, yb), max(xa, xb), max(ya, yb)

        widgets = [(kind, in_pixels(rect)) for kind, rect in _widgets(document, page)]
        typed = [in_pixels(rect) for rect in _typed_boxes(page)]
    unprinted = _label(sheet, [box for kind, box in widgets if kind in CHOICE_FIELDS], typed)
    places = centres(as_boxes([spot.box for spot in sheet.spots]))
    blanks = [box for kind, box in widgets if kind == pdfium.FPDF_FORMFIELD_TEXTFIELD]
    blanks = [box for box in blanks if not holds(as_boxes(box), places).any() and box[3] - box[1] > 12]
    return (
        cv2.imencode(".png", sheet.pixels)[1],
        replace(sheet, pixels=Sheet.blank(0, 0).pixels, blanks=blanks),
        unprinted,
    )


def _widgets(document: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[tuple[int, Box]]:
    for index in range(pdfium.FPDFPage_GetAnnotCount(page) if document.formenv else 0):
        annotation, rect = pdfium.FPDFPage_GetAnnot(page, index), pdfium.FS_RECTF()
        if pdfium.FPDFAnnot_GetRect(annotation, rect):
            kind = pdfium.FPDFAnnot_GetFormFieldType(document.formenv, annotation)
            yield kind, (rect.left, rect.bottom, rect.right, rect.top)
        pdfium.FPDFPage_CloseAnnot(annotation)


def _typed_boxes(page: pypdfium2.PdfPage) -> Iterator[Box]:
    text = page.get_textpage()
    for match in TYPED_BOX.finditer(text.get_text_range()):
        if match.end() <= text.count_chars():
            first, last = text.get_charbox(match.start()), text.get_charbox(match.end() - 1)
            if 0 < last[2] - first[0] < 24:
                yield first[0], first[1], last[2], last[3]


def _label(sheet: Sheet, widgets: list[Box], typed: list[Box]) -> list[Box]:
    """Give the sheet its spots, and return the widgets that stand on blank paper."""
    holes, fullness = _holes(sheet.pixels)
    middles, sides = centres(holes), sizes(holes)
    steps = np.abs(middles[:, None] - middles)
    alike = (np.abs(sides[:, None] - sides) < 0.25 * sides).all(2)
    in_comb = (alike & (steps[..., 1] < 3) & (steps[..., 0] > 3) & (steps[..., 0] < 1.3 * sides[:, 0] + 3)).any(1)
    free, unprinted = np.ones(len(holes), bool), []
    for widget in widgets:
        size = sizes(as_boxes(widget))[0]
        fits = free & holds(as_boxes(widget), middles)[0] & ((sides > 0.35 * size) & (sides < 1.6 * size)).all(1)
        if (fits & ~in_comb).any():
            best = int(np.argmax(sides.prod(1) * (fits & ~in_comb)))
            free[best] = False
            sheet.spots.append(Spot(_outer_edge(sheet.pixels, holes[best]), round=bool(fullness[best] < 0.87)))
        elif (
            not sheet.view(widget).size
            or holds(as_boxes([spot.box for spot in sheet.spots]), centres(as_boxes(widget))).any()
        ):
            continue
        elif np.ptp(sheet.view(widget)) < 20 and 13 < size.min() < 60 and size.max() < 1.5 * size.min():
            unprinted.append(widget)
        else:
            sheet.doubt(widget)
    # Printed boxes that have no widget cannot be told from other small frames.
    squareness = sides.min(1) / sides.max(1)
    boxlike = ((fullness > 0.9) & (squareness > 0.6)) | ((squareness > 0.9) & (sides.min(1) > 5.5 * POINT))
    cores = np.concatenate([middles - sides / 4, middles + sides / 4], axis=1)
    boxlike &= np.array([np.ptp(sheet.view(core)) < 40 for core in cores], bool)  # not a framed line number
    labelled = as_boxes([spot.box for spot in sheet.spots])
    for box in [*map(tuple, (holes[free & boxlike & ~in_comb] + [-2, -2, 2, 2]).tolist()), *typed]:
        if not holds(labelled, centres(as_boxes(box))).any():
            sheet.doubt(box)
    sheet.decoys += [(x, y) for x, y in middles[free & ~boxlike & (sides.min(1) > 5 * POINT)].tolist()]
    return unprinted


def _holes(pixels: Pixels) -> tuple[Floats, Floats]:
    """Small, nearly convex patches of paper that ink encloses, and how much of its bounds each fills."""
    paper = cv2.adaptiveThreshold(pixels, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, 31, 10)
    x, y, width, height, area = cv2.connectedComponentsWithStats(paper, connectivity=4)[2][1:].T.astype(float)
    short, long, fullness = np.minimum(width, height), np.maximum(width, height), area / (width * height)
    kept = (short >= SMALLEST_HOLE) & (long <= LARGEST_HOLE) & (long < 2.2 * short) & (fullness > 0.7)
    return np.stack([x, y, x + width, y + height], axis=1)[kept], fullness[kept]


def _outer_edge(pixels: Pixels, hole: Floats) -> Box:
    """The hole, widened by the ink on each side."""
    x0, top, x1, bottom = hole.astype(int).tolist()
    row, column, most = pixels[(top + bottom) // 2], pixels[:, (x0 + x1) // 2], max(3, (x1 - x0) // 5)
    outward = (row[:x0][::-1], column[:top][::-1], row[x1:], column[bottom:])
    inside = int(row[(x0 + x1) // 2])
    left, up, right, down = (max(1, int(np.cumprod(run[:most] < inside - 40).sum())) for run in outward)
    return x0 - left, top - up, x1 + right, bottom + down
