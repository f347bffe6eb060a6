"""What a PDF's own text says about its boxes: a box character is one, and a letter of a word is not.

Text counts only where it shows. To tell, the page is drawn with it and without it, which also bares any pen marks.
"""

import re
from dataclasses import dataclass, replace

import numpy as np

from omrkit.geometry import Floats, Pixels, as_boxes, sizes
from omrkit.reading.pdf_page import PdfPage
from omrkit.results import Checkbox
from omrkit.text.box_glyphs import BoxGlyph, box_glyphs
from omrkit.text.box_ink import MIDDLE, crops, has_strokes, view_of
from omrkit.text.pdf_characters import Characters
from omrkit.text.touching import touching

SHOWING_CONTRAST = 20  # grey levels by which text that shows changes some pixel
SAME_BOX = 0.3  # of the smaller one's area, which a character shares with a box that was seen there
LETTER_OVERLAP = 0.5  # a letter inside a real box fills far less of it
AROUND = 1.2  # box sides: a tick that misses the middle still comes this near
STRAY_SHARE = 0.01  # of that square, which such a tick covers
TEXT_CONFIDENCE = 0.99  # short of a field's, since a font may give the wrong character for a glyph
SURE = 0.9  # the confidence from which the model's disagreeing is worth a look
EVEN_ODDS = 0.5

_CLOSED_LETTER = re.compile(r"[^\W_cfh-nr-z]")  # one that may pass for a box; measuring every letter is slow


@dataclass(frozen=True)
class _Look:
    """The page at one character."""

    shows: bool
    is_marked: bool  # there is other ink in its middle
    is_touched: bool  # or anywhere on it


def with_box_characters(page: PdfPage, characters: Characters, seen: list[Checkbox]) -> list[Checkbox]:
    """The boxes that were seen on a page, put right by its text. Call it under the lock."""
    if page.is_plain_scan:  # which hides any text
        return seen
    glyphs, letters = _borne_out(box_glyphs(page, characters), seen), _letters(page, characters, seen)
    if not glyphs and not letters:
        return seen
    places = as_boxes([glyph.page_box for glyph in glyphs] + [seen[box].bbox for box in letters])
    looks = _looks(page, characters, [glyph.index for glyph in glyphs] + list(letters.values()), places)
    dropped = {box for box, look in zip(letters, looks[len(glyphs) :], strict=True) if look.shows}
    # A glyph whose font is missing may draw nothing. It counts if nothing else is drawn there, such as a scan.
    shown = [
        (glyph, look)
        for glyph, look in zip(glyphs, looks, strict=False)
        if look.shows or not (glyph.is_drawn or look.is_touched)
    ]
    places = as_boxes([glyph.page_box for glyph, _ in shown])
    partners = dict(_same_places(places, as_boxes([box.bbox for box in seen])))
    # Of two in one place, as where a ☒ is typed over a ☐, the checked one stays.
    rank = [(glyph.checked, at) for at, (glyph, _) in enumerate(shown)]
    doubles = {at for at, other in _same_places(places, places) if rank[at] < rank[other]}
    boxes = [
        _read(page.number, glyph, look, seen[partners[at]] if at in partners and glyph.is_drawn else None)
        for at, (glyph, look) in enumerate(shown)
        if at not in doubles
    ]
    dropped.update(partners.values())
    return boxes + [box for at, box in enumerate(seen) if at not in dropped]


def _borne_out(glyphs: list[BoxGlyph], seen: list[Checkbox]) -> list[BoxGlyph]:
    """None of a page's glyphs, where all are plain squares that the model could see and it is sure of none."""
    if not all(glyph.is_ambiguous and glyph.is_drawn for glyph in glyphs):
        return glyphs
    sure = as_boxes([box.bbox for box in seen if not box.needs_review])
    return glyphs if _same_places(as_boxes([glyph.page_box for glyph in glyphs]), sure) else []


def _letters(page: PdfPage, characters: Characters, seen: list[Checkbox]) -> dict[int, int]:
    """For each seen box that is just a letter of a word, that character's index."""
    if not seen or not characters.is_legible:
        return {}
    from_pdf, places = page.to_pdf.inverse(), as_boxes([box.bbox for box in seen])
    indices = [match.start() for match in _CLOSED_LETTER.finditer(characters.text)]
    near = [indices[at] for at in np.unique(touching(places, characters.boxes(indices, from_pdf)).second)]
    pairs = touching(places, characters.boxes(near, from_pdf, tight=True))
    outlined = pairs.overlap > LETTER_OVERLAP
    return {
        box: near[at]
        for box, at in zip(pairs.first[outlined].tolist(), pairs.second[outlined].tolist(), strict=True)
        if characters.in_word(near[at]) and not (characters.symbolic(near[at]) or characters.invisible(near[at]))
    }


def _looks(page: PdfPage, characters: Characters, indices: list[int], places: Floats) -> list[_Look]:
    view = view_of(places)
    whole, bare = page.render_without([], *view), page.render_without(characters.objects(indices), *view)
    parts = crops(whole, places), crops(bare, places), crops(bare, places, MIDDLE), crops(bare, places, AROUND)
    return [
        _Look(_differ(with_text, without), has_strokes(middle), has_strokes(around, STRAY_SHARE))
        for with_text, without, middle, around in zip(*parts, strict=True)
    ]


def _differ(one: Pixels, other: Pixels) -> bool:
    return bool(np.abs(one.astype(np.int16) - other).max() > SHOWING_CONTRAST)


def _same_places(a: Floats, b: Floats) -> list[tuple[int, int]]:
    """Pairs of indices, with those that overlap best last."""
    pairs = touching(a, b)
    is_same = pairs.area > SAME_BOX * np.minimum(sizes(a).prod(1)[pairs.first], sizes(b).prod(1)[pairs.second])
    order = [pair for pair in np.argsort(pairs.overlap) if is_same[pair]]
    return list(zip(pairs.first[order].tolist(), pairs.second[order].tolist(), strict=True))


def _read(number: int, glyph: BoxGlyph, look: _Look, seen: Checkbox | None) -> Checkbox:
    """`seen` is what the model made of the glyph, if it could see it."""
    box = Checkbox(number, seen.bbox if seen else glyph.page_box, glyph.checked, TEXT_CONFIDENCE)
    if seen and not glyph.checked and (look.is_marked or (look.is_touched and seen.checked)):
        return seen
    if look.is_marked:  # a mark that the model has not read, or one that may cancel a ☒
        return replace(box, checked=True, confidence=EVEN_ODDS, needs_review=True)
    if seen and seen.checked == glyph.checked:
        return replace(box, confidence=max(seen.confidence, TEXT_CONFIDENCE))
    return replace(box, confidence=EVEN_ODDS, needs_review=True) if seen and seen.confidence >= SURE else box
