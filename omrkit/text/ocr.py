"""The phrases of a scan or a photo. Every line is found, but only those that the linking asks for are read."""

from functools import partial

import cv2
import numpy as np

from omrkit.geometry import Floats, Pixels, Transform, carried, sizes
from omrkit.inference.prepare import page_scale
from omrkit.reading.page import SourcePage
from omrkit.text.ocr_ink import stretches
from omrkit.text.ocr_lines import LineReader, bubble_window
from omrkit.text.ocr_models import OcrModels
from omrkit.text.ocr_upright import SPINE, framed, levelling, warped
from omrkit.text.phrases import PageText, Phrase
from omrkit.text.rules import Rules

READING_SIDE = 2400  # px along a page; 8 pt type is then 24 px high
FINDING_SCALE = 0.5  # of that, for finding lines
MOST_PIXELS = 40_000_000  # for reading; a poster or a long strip is read coarser
SURE_SPINE = 0.5
UNCLIP = 1.6  # how the finder's spines were shrunk from whole lines in its training
SAME_SIZE = 1.15  # the ratio within which a line is taken to be in the page's usual type
TRIAL_LINES = 3  # that are read to learn which way is up
SURE_READING = 0.93
TRIAL_BOXES = 10  # that are read to learn whether a page is turned
SURE_LEAD = 3  # letters
MIN_SLANT = 18  # degrees from level and from upright


def ocr_text(page: SourcePage, page_boxes: Floats, models: OcrModels) -> PageText:
    scale = min(page_scale(page, READING_SIDE), (MOST_PIXELS / (page.width * page.height * page.pixel_aspect)) ** 0.5)
    raster = page.render(scale)
    to_raster = raster.to_page.inverse()
    erased = _without_boxes(raster.pixels, to_raster.boxes(page_boxes))
    spines = _spines(erased, models)
    shrink = Transform.scaling(FINDING_SCALE)
    level = shrink.then(levelling(spines)).then(shrink.inverse())
    level = _right_way_up(level, erased, spines, models)
    places = to_raster.boxes(page_boxes)
    if level.matrix[0, 0] < abs(level.matrix[0, 1]):  # the long lines of an answer card often run along its side
        unturned = level.then(Transform.rotation(-90 * round(np.degrees(np.arctan2(*level.matrix[1::-1, 0])) / 90)))
        reader = LineReader(raster.pixels, models)
        if _legible_at_boxes(reader, unturned, places) > _legible_at_boxes(reader, level, places) + SURE_LEAD:
            level = unturned
    level, upright, level_spines = _upright(level, erased, spines)
    if abs(level.matrix[0, 1]) > abs(level.matrix[0, 0]):  # the finder runs lines that stand on end into one another
        level_spines = _spines(upright, models)
    boxes, reader = carried(page_boxes, to_raster.then(level)), LineReader(upright, models)
    slanted = [reader.slanted_phrase(*line) for line in _take_slanted(level_spines)]
    phrases = _phrases(reader, _lines(level_spines, boxes)) + slanted
    inside = partial(_inside, reader, raster.pixels, level, boxes)
    return PageText(to_raster.then(level), phrases, inside, Rules(upright, Transform.scaling(1)), reader.text)


def _upright(level: Transform, pixels: Pixels, spines: Floats) -> tuple[Transform, Pixels, Floats]:
    """The map shifted to hold the whole picture, and the picture and its spines as it lays them."""
    level, size = framed(level, pixels)
    shrink = Transform.scaling(FINDING_SCALE)
    small = (max(1, round(size[0] * FINDING_SCALE)), max(1, round(size[1] * FINDING_SCALE)))
    level_spines = warped(spines, shrink.inverse().then(level).then(shrink), small, outside=0)
    return level, warped(pixels, level, size, outside=255), level_spines


def _right_way_up(level: Transform, pixels: Pixels, spines: Floats, models: OcrModels) -> Transform:
    _, upright, level_spines = _upright(level, pixels, spines)
    is_upside_down = _is_upside_down(LineReader(upright, models), _lines(level_spines, np.zeros((0, 4))))
    return level.then(Transform.rotation(180)) if is_upside_down else level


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


def _take_slanted(spines: Floats) -> list[tuple[tuple[float, float], float, float, float]]:
    """Clear the spines that slant, and give each one's lower end, clockwise angle, length and size."""
    contours, _ = cv2.findContours((spines > SPINE).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    found = []
    for contour in contours:
        (x, y), (long, thick), degrees = cv2.minAreaRect(contour)
        long, thick, degrees = (long, thick, degrees) if long > thick else (thick, long, degrees + 90)
        degrees = (degrees + 90) % 180 - 90
        if MIN_SLANT < abs(degrees) < 90 - MIN_SLANT and long > 2 * thick > 6:
            cv2.drawContours(spines, [contour], 0, (0,), cv2.FILLED)
            reach, angle = np.sign(degrees) * (long + thick) / 2, np.radians(degrees)
            foot = (x + reach * np.cos(angle)) / FINDING_SCALE, (y + reach * np.sin(angle)) / FINDING_SCALE
            found.append((foot, degrees, (long + thick) / FINDING_SCALE, UNCLIP * thick / FINDING_SCALE))
    return found


def _without_boxes(pixels: Pixels, boxes: Floats) -> Pixels:
    """The page with paper in place of its boxes, which would be read as letters and would join their neighbours."""
    erased = pixels.copy()
    grown = boxes + 0.12 * sizes(boxes).min(1, keepdims=True) * [-1, -1, 1, 1]
    for x0, top, x1, bottom in np.maximum(grown.round().astype(int), 0).tolist():
        margin = (bottom - top) // 2
        around = pixels[max(0, top - margin) : bottom + margin : 2, max(0, x0 - margin) : x1 + margin : 2]
        if around.size:
            erased[top:bottom, x0:x1] = np.quantile(around, 0.7, method="nearest")
    return erased


def _spines(pixels: Pixels, models: OcrModels) -> Floats:
    size = [max(1, round(side * FINDING_SCALE)) for side in pixels.shape[::-1]]
    return models.find(np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8))


def _lines(spines: Floats, boxes: Floats) -> Floats:
    """The bounds of whole lines, in the upright picture. None runs through a box."""
    mask = (spines > SPINE).astype(np.uint8)
    for x0, top, x1, bottom in np.maximum((boxes * FINDING_SCALE).round().astype(int), 0).tolist():
        mask[top:bottom, x0:x1] = 0
    count, labels, stats, middles = cv2.connectedComponentsWithStats(mask, connectivity=4)
    x0, top, width, height, area = stats[1:].T
    sure = np.bincount(labels[mask > 0], spines[mask > 0], count)[1:] / area > SURE_SPINE
    on_end = height > 2.5 * width
    # A curved or sloping line is thinner than its bounds.
    thick, long = np.where(on_end, width, np.minimum(height, 1.15 * area / width)) + 1, np.maximum(width, height)
    margin = UNCLIP * thick * long / (2 * (thick + long))
    half = np.where(on_end, height, thick) / 2 + margin
    level = middles[1:, 1] + 0.5
    lines = np.stack([x0 - margin, level - half, x0 + width + margin, level + half], axis=1) / FINDING_SCALE
    limits = np.tile(spines.shape[::-1], 2) / FINDING_SCALE
    return np.clip(lines[sure & (area >= 9)], 0, limits)


def _is_upside_down(reader: LineReader, lines: Floats) -> bool:
    width, height = sizes(lines).T
    lead = 0.0
    for x0, top, x1, bottom in lines[np.argsort(-width / height)[: 3 * TRIAL_LINES : 3]].tolist():
        start = (x0, top, min(x1, x0 + 8 * (bottom - top)), bottom)
        as_it_is = reader.confidence(start, turns=0)
        if as_it_is > SURE_READING and lead >= 0:
            lead += 0.15
        else:
            lead += as_it_is - reader.confidence(start, turns=2)
        if abs(lead) > 0.25:
            break
    return lead < 0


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
