"""The characters of a PDF page that are boxes, with their states and places."""

import re
from dataclasses import dataclass

import numpy as np

from omrkit.geometry import Box, centres, sizes
from omrkit.reading.pdf_page import PdfPage
from omrkit.text.pdf_characters import Characters

EMPTY, CHECKED = "☐□◻▢⬜❏❐❑❒🞎🞏🞐", "☑☒⊠⌧✅❎🗵🗷🗹"  # a solid square is as often a bullet, so it is left to the model
BALLOT_BOXES = "☐☑☒✅❎🗵🗷🗹"  # the other squares also end proofs, and stand in formulas and drawings
EMPTY_CIRCLES, CHOSEN_CIRCLES = "○◯⚪❍", "◉⦿🔘"  # bullets too, unless a page has both kinds
PICTURE_FONTS = {  # by name: they have boxes at the codes of letters, or at those codes plus U+F000
    re.compile(rb"(?i)wingdings\W?2"): dict(zip("\xa3QRST", "□☒☑☒☒", strict=True)),
    re.compile(rb"(?i)wingdings(?!\W?[23])"): dict(zip("opqr\xa8x\xfd\xfem\xa1\xa4", "□□❑❒◻⌧☒☑❍○◉", strict=True)),
    re.compile(rb"(?i)webdings"): {"c": "□"},
}
PRIVATE_USE = 0xF000
BOX_SIDES = (4.0, 40.0)  # pt: a smaller square is a bullet, and a larger one a drawing
MAX_ASPECT = 1.5  # beyond it, a glyph is not the box that its font says it is
STAND_IN_SQUARE = np.array([[0.084, 0], [0.807, 0], [0.084, 0.723], [0.807, 0.723]])  # ems: Wingdings' box

_SHAPES = EMPTY + CHECKED + EMPTY_CIRCLES + CHOSEN_CIRCLES
_CODES = "".join(code for shapes in PICTURE_FONTS.values() for code in shapes)
_PRIVATE_CODES = "".join(chr(PRIVATE_USE + ord(code)) for code in _CODES)
# Asking each "o" for its font is slow, so those within words are passed over. PDFium gives U+1F5F9 as two halves.
_CANDIDATES = re.compile(f"[{_SHAPES}{_PRIVATE_CODES}]|[{_CODES}](?<![a-zA-Z].)(?![a-z])|\ud83d[\udc00-\udfff]")


@dataclass(frozen=True)
class BoxGlyph:
    index: int
    page_box: Box
    checked: bool
    is_drawn: bool
    """False where its font is missing, so that PDFium draws another shape or none."""
    is_ambiguous: bool
    """Whether it is a plain square, which has other uses."""


def box_glyphs(page: PdfPage, characters: Characters) -> list[BoxGlyph]:
    shapes = _shapes(characters)
    if not shapes:
        return []
    indices, from_pdf = list(shapes), page.to_pdf.inverse()
    inked = characters.boxes(indices, from_pdf, tight=True)
    is_drawn = [characters.has_own_glyph(at) for at in indices]
    origins, along, _ = characters.baselines(indices, from_pdf)
    axes = np.stack([along, along[:, ::-1] * [1, -1]], 1)  # [N, 2, 2]: an em along the line, and an em up from it
    corners = origins[:, None] + STAND_IN_SQUARE @ axes
    places = np.where(np.array(is_drawn)[:, None], inked, np.hstack([corners.min(1), corners.max(1)]))
    middles, sides = centres(places), sizes(places).max(1)
    fits = ((middles >= 0) & (middles <= (page.width, page.height))).all(1) & (sides == sides.clip(*BOX_SIDES))
    squares = {at for at in indices if shapes[at] in EMPTY + CHECKED and shapes[at] not in BALLOT_BOXES}
    ambiguous = {at for at in squares if not _picture_font(characters, at)}
    return [
        BoxGlyph(at, (x0, top, x1, bottom), shapes[at] in CHECKED + CHOSEN_CIRCLES, drawn, at in ambiguous)
        for at, (x0, top, x1, bottom), drawn, fit in zip(indices, places.tolist(), is_drawn, fits, strict=True)
        if fit and _is_square(x1 - x0, bottom - top)
    ]


def _shapes(characters: Characters) -> dict[int, str]:
    """The Unicode character that each box stands for, by its index."""
    shapes = {}
    for match in _CANDIDATES.finditer(characters.text):
        shape = match[0].encode("utf-16", "surrogatepass").decode("utf-16")
        if shape not in _SHAPES:
            shape = _picture_font(characters, match.start()).get(chr(ord(shape) % PRIVATE_USE), "")
        if shape and not characters.invisible(match.start()):
            shapes[match.start()] = shape
    has_radio_buttons = all(set(shapes.values()) & set(kind) for kind in (EMPTY_CIRCLES, CHOSEN_CIRCLES))
    return {
        at: shape
        for at, shape in shapes.items()
        if (has_radio_buttons or shape in EMPTY + CHECKED)
        and not (shape in EMPTY and shape in (shapes.get(at - 1), shapes.get(at + 1)))  # □□□ are cells for digits
    }


def _picture_font(characters: Characters, index: int) -> dict[str, str]:
    """The boxes of a character's font by their codes, if it is such a font."""
    font = characters.font(index)
    return next((shapes for name, shapes in PICTURE_FONTS.items() if name.search(font)), {})


def _is_square(width: float, height: float) -> bool:
    return max(width, height) < MAX_ASPECT * min(width, height)
