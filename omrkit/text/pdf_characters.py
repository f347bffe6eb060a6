"""The characters of a PDF page, as PDFium gives them. Each call into it costs a microsecond, so few are made."""

import ctypes
import re
from collections.abc import Sequence

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium

from omrkit.geometry import Floats, Transform

_SYMBOL_FONT = re.compile(rb"(?i)dings|dingbat|symbol|sorts|pi(std)?\b|marlett")
_BOLD_FONT = re.compile(rb"(?i)bold|black|heavy|demi|-bd|cmbx")
_BUILT_IN_FONT = re.compile(rb"ZapfDingbats|$")  # a font with no name is Type 3: its glyphs are in the file
_GARBLED = re.compile(r"[\x03-\x08\x0e-\x1f]|[a-z][A-Z](?![a-z]{2})")  # glyph numbers that were taken for letters
MAX_GARBLED = 0.05  # of the characters
SAMPLE = 2000  # characters
BOLD_WEIGHT = 1.5  # the thickness of bold strokes over regular ones


class Characters:
    """Use it, and close it, under the PDFium lock."""

    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self._page = page.get_textpage()
        self._raw = self._page.raw
        count = max(0, pdfium.FPDFText_CountChars(self._raw))
        units = (ctypes.c_ushort * (2 * count + 1))()
        written = pdfium.FPDFText_GetText(self._raw, 0, count, units) - 1 if count else 0
        self.text = bytes(units)[: 2 * written].decode("utf-16-le", "replace")
        """One code point for each of PDFium's character indices."""
        if len(self.text) != count:  # the quick call leaves out control codes
            codes = (pdfium.FPDFText_GetUnicode(self._raw, index) for index in range(count))
            self.text = "".join(chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes)

    @property
    def is_legible(self) -> bool:
        """Whether there is text, and its fonts say which letters their glyphs are."""
        sample = self.text.lstrip()[:SAMPLE]
        return len(_GARBLED.findall(sample)) < MAX_GARBLED * len(sample)

    def close(self) -> None:
        self._page.close()

    def boxes(self, indices: Sequence[int], space: Transform, tight: bool = False) -> Floats:
        """The room that each character takes on its line, or with `tight` the bounds of its ink."""
        if tight:
            sides = [ctypes.c_double() for _ in range(4)]
            found = []
            for index in indices:
                pdfium.FPDFText_GetCharBox(self._raw, index, sides[0], sides[2], sides[1], sides[3])
                found.append([side.value for side in sides])
            return space.boxes(found)
        rectangles = (pdfium.FS_RECTF * len(indices))()
        measure, raw = pdfium.FPDFText_GetLooseCharBox, self._raw
        for index, rectangle in zip(indices, rectangles, strict=True):
            measure(raw, index, rectangle)
        ends = space.points(np.frombuffer(rectangles, np.float32).reshape(-1, 2)).reshape(-1, 2, 2)
        return np.concatenate([np.minimum(ends[:, 0], ends[:, 1]), np.maximum(ends[:, 0], ends[:, 1])], axis=1)

    def baselines(self, indices: Sequence[int], space: Transform) -> tuple[Floats, Floats, Floats]:
        """Each character's origin [N, 2], direction of writing [N, 2] and em [N]."""
        matrices = (pdfium.FS_MATRIX * len(indices))()
        x, y = ctypes.c_double(), ctypes.c_double()
        rows = []
        for index, matrix in zip(indices, matrices, strict=True):
            pdfium.FPDFText_GetMatrix(self._raw, index, matrix)
            pdfium.FPDFText_GetCharOrigin(self._raw, index, x, y)
            rows.append((x.value, y.value, pdfium.FPDFText_GetFontSize(self._raw, index)))
        table = np.array(rows).reshape(-1, 3)
        axes = np.frombuffer(matrices, np.float32).reshape(-1, 3, 2)[:, :2] * table[:, 2, None, None]
        axes = axes @ space.matrix[:2, :2].T
        return space.points(table[:, :2]), axes[:, 0], np.hypot(*axes[:, 1].T)

    def in_word(self, index: int) -> bool:
        """Whether a letter or digit stands beside another, different one of its font, as a box character does not."""
        beside = [at for at in (index - 1, index + 1) if 0 <= at < len(self.text) and self.text[at].isalnum()]
        return any(self.text[at] != self.text[index] and self.font(at) == self.font(index) for at in beside)

    def objects(self, indices: Sequence[int]) -> list[object]:
        """The text object that draws each character, with others of its run."""
        return [pdfium.FPDFText_GetTextObject(self._raw, index) for index in indices]

    def has_own_glyph(self, index: int) -> bool:
        """Whether PDFium has a character's font to draw it with."""
        font = pdfium.FPDFTextObj_GetFont(pdfium.FPDFText_GetTextObject(self._raw, index))
        return pdfium.FPDFFont_GetIsEmbedded(font) == 1 or bool(_BUILT_IN_FONT.match(self.font(index)))

    def symbolic(self, index: int) -> bool:
        """Whether a character is set in a font of pictures, in which an "o" is a box."""
        return bool(_SYMBOL_FONT.search(self.font(index)))

    def weight(self, index: int) -> float:
        return BOLD_WEIGHT if _BOLD_FONT.search(self.font(index)) else 1.0

    def invisible(self, index: int) -> bool:
        text_object = pdfium.FPDFText_GetTextObject(self._raw, index)
        return bool(pdfium.FPDFTextObj_GetTextRenderMode(text_object) == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE)

    def font(self, index: int) -> bytes:
        name = ctypes.create_string_buffer(128)
        pdfium.FPDFText_GetFontInfo(self._raw, index, name, len(name), None)
        return name.value
