"""A page's boxes drawn over its picture: the one look that notebooks, overlays and annotations share."""

from collections.abc import Iterable
from typing import Protocol

from PIL import Image, ImageDraw

from omrkit.geometry import Box, Transform

Colour = tuple[int, int, int]

# From Okabe and Ito's palette, whose colours stay apart for colour-blind readers.
CHECKED: Colour = (0, 158, 115)
UNCHECKED: Colour = (0, 114, 178)
NEEDS_REVIEW: Colour = (213, 94, 0)
TINT_OPACITY = 70  # of 255, for the wash that shows a checked box, whatever its outline's colour
PIXELS_PER_LINE_PIXEL = 800  # of the picture's long side, so that outlines look alike at any size


class Drawable(Protocol):
    """What drawing needs to know of a checkbox."""

    @property
    def bbox(self) -> Box: ...
    @property
    def checked(self) -> bool: ...
    @property
    def needs_review(self) -> bool: ...


def colour_of(box: Drawable) -> Colour:
    if box.needs_review:
        return NEEDS_REVIEW
    return CHECKED if box.checked else UNCHECKED


def draw_boxes(picture: Image.Image, boxes: Iterable[Drawable], page_width: float, page_height: float) -> Image.Image:
    """A copy of a picture of the whole page, with an outline just outside each box so that the print stays visible."""
    canvas = picture.convert("RGB")
    pen = ImageDraw.Draw(canvas, "RGBA")
    to_picture = Transform.scaling(canvas.width / page_width, canvas.height / page_height)
    line = max(2, round(max(canvas.size) / PIXELS_PER_LINE_PIXEL))
    for box in boxes:
        x0, top, x1, bottom = map(round, to_picture.box(box.bbox))
        outline = (x0 - line - 1, top - line - 1, x1 + line, bottom + line)
        pen.rectangle(
            outline, fill=(*CHECKED, TINT_OPACITY) if box.checked else None, outline=colour_of(box), width=line
        )
    return canvas
