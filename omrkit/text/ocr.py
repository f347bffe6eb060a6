"""The phrases of a scan or a photo. The lines near boxes are found, but read only when the linking asks."""

from functools import partial

import numpy as np

from omrkit.geometry import Floats, Pixels, Transform, carried, sizes
from omrkit.inference.prepare import page_scale
from omrkit.reading.page import SourcePage
from omrkit.text.ocr_ink import quantiles, stretches
from omrkit.text.ocr_kernels import TextKernels, warped
from omrkit.text.ocr_lines import LineReader, bubble_window
from omrkit.text.ocr_models import OcrModels
from omrkit.text.phrases import PageText, Phrase
from omrkit.text.rules import Rules
from omrkit.text.skew import deskewing

READING_SIDE = 2400  # px along a page; 8 pt type is then 24 px high
MAX_PIXELS = 40_000_000  # for reading; a poster or a long strip is read coarser
SAME_SIZE = 1.15  # the ratio within which a line is taken to be in the page's usual type
TRIAL_LENGTH = 6  # line heights of each line that is tried
TRIAL_LINES = 9  # the most that are read both ways up, to learn which is right
TRIAL_BOXES = 10  # that are read to learn whether a page is turned
SURE_LEAD = 3  # letters
MAX_FRAME = 1.5  # of the picture's diagonal, to which a steep perspective may stretch it


def ocr_text(page: SourcePage, page_boxes: Floats, skew: float, models: OcrModels) -> PageText:
    """`skew` is the clockwise angle in degrees that detection undid."""
    scale = min(page_scale(page, READING_SIDE), (MAX_PIXELS / (page.width * page.height * page.pixel_aspect)) ** 0.5)
    raster = page.render(scale)
    to_raster = raster.to_page.inverse()
    places = to_raster.boxes(page_boxes)
    erased = _without_boxes(raster.pixels, places)
    kernels = TextKernels.near(places, erased, models)
    lines = kernels.segments()
    level = deskewing(places, skew, lines)
    on_side = (np.abs((lines[:, 2] - skew + 90) % 180 - 90) > 45) @ (1 / lines[:, 3]) > (1 / lines[:, 3]).sum() / 2
    if on_side:  # though the long lines of an answer card often run along its side
        reader, turned = LineReader(raster.pixels, models), (level.then(Transform.rotation(way)) for way in (90, -90))
        as_it_is = _legible_at_boxes(reader, level, places)
        on_side = as_it_is <= SURE_LEAD or any(
            as_it_is <= _legible_at_boxes(reader, own, places) + SURE_LEAD for own in turned
        )
    level, size = _framed(level.then(Transform.rotation(90 * on_side)), erased)
    upright, boxes = warped(erased, level, size, outside=255), carried(places, level)
    kernels = TextKernels.near(boxes, upright, models) if on_side else kernels.warped(level, size)
    if _is_upside_down(LineReader(upright, models), kernels.lines(boxes), 0 if on_side else SURE_LEAD):
        flip = Transform.rotation(180).then(Transform.shift(*size))
        level, upright, boxes = level.then(flip), upright[::-1, ::-1].copy(), flip.boxes(boxes)
        kernels = TextKernels.near(boxes, upright, models)
    reader = LineReader(upright, models)
    slanted = [reader.slanted_phrase(*line) for line in kernels.take_slanted()]
    phrases = _phrases(reader, kernels.lines(boxes)) + slanted
    inside = partial(_inside, reader, raster.pixels, level, boxes)
    return PageText(to_raster.then(level), phrases, inside, Rules(upright, Transform.scaling(1)), reader.text)


def _framed(transform: Transform, picture: Pixels) -> tuple[Transform, tuple[int, int]]:
    """A map shifted so that a picture falls at positive coordinates, and the width and height that it fills."""
    height, width = picture.shape
    reach = MAX_FRAME * np.hypot(width, height)
    x0, top, x1, bottom = np.clip(transform.box((0, 0, width, height)), -reach, reach)
    return transform.then(Transform.shift(-x0, -top)), (max(1, round(x1 - x0)), max(1, round(bottom - top)))


def _legible_at_boxes(reader: LineReader, level: Transform, places: Floats) -> int:
    """How many letters read surely in and beside some of the boxes, with the picture laid so."""
    boxes, count = carried(places, level), 0
    for x0, top, x1, bottom in boxes[np.argsort(boxes[:, 0])[:: len(boxes) // TRIAL_BOXES + 1]].tolist():
        height = bottom - top
        window = level.then(Transform.shift(3 * height - x0, height / 4 - top))
        count += reader.sure_letters(
            warped(reader.pixels, window, (round(x1 - x0 + 6 * height) + 1, round(1.5 * height) + 1), 255)
        )
    return count


def _without_boxes(pixels: Pixels, boxes: Floats) -> Pixels:
    """The page with paper in place of its boxes, which would be read as letters and would join their neighbours."""
    erased = pixels.copy()
    grown = boxes + 0.12 * sizes(boxes).min(1, keepdims=True) * [-1, -1, 1, 1]
    for x0, top, x1, bottom in np.maximum(grown.round().astype(int), 0).tolist():
        margin = (bottom - top) // 2
        around = pixels[max(0, top - margin) : bottom + margin : 2, max(0, x0 - margin) : x1 + margin : 2]
        if around.size:
            erased[top:bottom, x0:x1] = quantiles(around, 0.7)[0]
    return erased


def _is_upside_down(reader: LineReader, lines: Floats, lead: int) -> bool:
    """Whether `lead` more letters read surely that way. A script that reads neither way stays as it is."""
    width, height = sizes(lines).T
    turned = 0
    for x0, top, x1, bottom in lines[np.argsort(height / width)[:TRIAL_LINES]].tolist():
        start = reader.crop((x0, top, min(x1, x0 + TRIAL_LENGTH * (bottom - top)), bottom))
        turned += reader.legible_letters(start[::-1, ::-1]) - reader.legible_letters(start)
        if abs(turned) > 2 * SURE_LEAD:
            break
    return turned > lead


def _phrases(reader: LineReader, lines: Floats) -> list[Phrase]:
    width, height = sizes(lines).T
    on_end = height > 2 * width
    level = [stretch for line in lines[~on_end].tolist() for stretch in stretches(reader.pixels, line)]
    usual = float(np.median([stretch.size for stretch in level])) if level else 1.0
    phrases = [reader.turned_phrase(line) for line in lines[on_end].tolist()]
    for stretch in level:
        # A short word may have no tall letter, and then measures too small.
        least = 1 / (SAME_SIZE if stretch.x1 - stretch.x0 > 4 * usual else 1.25 * SAME_SIZE)
        phrases.append(reader.phrase(stretch, usual if least < stretch.size / usual < SAME_SIZE else stretch.size))
    return phrases


def _inside(reader: LineReader, pixels: Pixels, level: Transform, boxes: Floats, index: int) -> str:
    x0, top, x1, bottom = boxes[index].tolist()
    shape = (x1 - x0) / max(bottom - top, 1)
    side = max(bottom - top, 1) * bubble_window(shape)
    window = level.then(Transform.shift((side - x0 - x1) / 2, (side - top - bottom) / 2))
    return reader.bubble(warped(pixels, window, (round(side) + 1,) * 2, outside=255), shape)
