"""Text as masks, in the fonts that this machine has. With none, Pillow's own serves for everything."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import ImageFont

from omrkit.geometry import Pixels

FOLDERS = (
    "/usr/share/fonts",
    "/usr/share/texmf/fonts",
    "/usr/local/share/fonts",
    "~/.fonts",
    "~/.local/share/fonts",
    "/Library/Fonts",
    "/System/Library/Fonts",
    "C:/Windows/Fonts",
)
# By file name. A font is used only where it is known, as a symbol font would print boxes that have no label.
FAMILIES = {
    "sans": r"LiberationSans|NimbusSans|Carlito|DejaVuSans(?!Mono)|OpenSans|Roboto|URWGothic|LeagueSpartan|lmsans10"
    r"|arial|helvetica|calibri|verdana",
    "serif": r"LiberationSerif|NimbusRoman|C059|P052|URWBookman|Caladea|DejaVuSerif|lmroman10|times|georgia",
    "mono": r"LiberationMono|NimbusMono|DejaVuSansMono|OCRB\.|GNUTypewriter|cour",
    "hand": r"BecauseWe|ComicNeue|DancingScript|Breip\.|Ecolier|femkeklaver|dkg|Humor-Sans|Kristi|Rufscript|Delphine"
    r"|SteveHand|comic",
    "cjk": r"wqy-|gbsn00lp|NotoS\w+CJK|ukai|msyh|PingFang",
    "world": r"DejaVuSans(-Bold)?\.",
    "devanagari": r"Lohit-Devanagari",
    "thai": r"Garuda|Norasi",
    "symbols": r"Symbola|DejaVuSans\.",
    "icons": r"FontAwesome\.",
}
EMPHASIS = re.compile(r"bold|bd|black|demi|italic|oblique|light|thin", re.IGNORECASE)
NO_SUCH_CHARACTER = "\U0010fffd"


@cache
def _installed() -> list[Path]:
    files = (path for folder in FOLDERS for path in Path(folder).expanduser().rglob("*.[ot]t[fc]"))
    return [path for _, path in sorted({path.name: path for path in files}.items())]


@cache
def family(name: str, plain: bool = False) -> list[Path]:
    """The installed fonts of one of FAMILIES; with `plain`, only those of regular weight that stand upright."""
    files = [path for path in _installed() if re.match(FAMILIES[name], path.name, re.IGNORECASE)]
    return [path for path in files if not (plain and EMPHASIS.search(path.stem))]


@dataclass(frozen=True)
class Font:
    path: Path | None
    size: int  # px an em
    stretch: float = 1.0
    spacing: float = 0.0  # px added after each letter

    def mask(self, text: str) -> Pixels:
        """One line of text. It is 1.4 em high, with the baseline at 1.05 em."""
        glyphs = [_glyph(self.path, self.size, character) for character in text]
        height, baseline = round(1.4 * self.size), round(1.05 * self.size)
        mask = np.zeros((height, int(sum(glyph[3] + self.spacing for glyph in glyphs)) + self.size // 4 + 2), np.uint8)
        pen = 0.0
        for picture, left, top, advance in glyphs:
            under = mask[max(0, baseline + top) :, max(0, round(pen) + left) :][: len(picture), : picture.shape[1]]
            np.maximum(under, picture[: len(under), : under.shape[1]], out=under)
            pen += advance + self.spacing
        if self.stretch == 1:
            return mask
        return np.asarray(cv2.resize(mask, (max(1, round(mask.shape[1] * self.stretch)), height)), np.uint8)

    def sign(self, text: str) -> Pixels:
        """A character or a few, cut to their ink, or an empty array where the font lacks them."""
        picture = _glyph(self.path, self.size, text)[0] if len(text) == 1 else self.mask(text)
        left, top, width, height = cv2.boundingRect(picture) if picture.size else (0, 0, 0, 0)
        return picture[top : top + height, left : left + width]


@lru_cache(maxsize=128)
def _face(path: Path | None, size: int) -> ImageFont.FreeTypeFont:
    if path is not None:
        return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)
    face = ImageFont.load_default(size)
    assert isinstance(face, ImageFont.FreeTypeFont)
    return face


@lru_cache(maxsize=60_000)
def _glyph(path: Path | None, size: int, character: str) -> tuple[Pixels, int, int, float]:
    """The picture, its offset from the pen on the baseline, and the advance."""
    face = _face(path, size)
    core, (left, top) = face.getmask2(character, "L", anchor="ls")
    picture = np.frombuffer(bytes(core), np.uint8).reshape(core.size[::-1])
    if character != NO_SUCH_CHARACTER and np.array_equal(picture, _glyph(path, size, NO_SUCH_CHARACTER)[0]):
        picture = picture[:0, :0]  # the stand-in for a missing character is an empty box
    return picture, left, top, face.getlength(character)
