"""From a page's boxes and text to each box's caption and question."""

from typing import NamedTuple

from omrkit.geometry import Floats, carried
from omrkit.questions.linking.grids import link_grids
from omrkit.questions.linking.loners import link_loners
from omrkit.questions.linking.questions import Questions
from omrkit.questions.linking.sheet import Sheet
from omrkit.questions.linking.sides import choose_sides
from omrkit.questions.linking.wording import caption_text
from omrkit.questions.linking.wrapping import wrap_captions
from omrkit.text.phrases import PageText


class Names(NamedTuple):
    caption: str | None = None
    question: str | None = None


def link(text: PageText, page_boxes: Floats, checked: list[bool]) -> list[Names]:
    """The names of one or more boxes, in the order given."""
    sheet = Sheet(text, carried(page_boxes, text.to_upright), checked)
    link_grids(sheet)
    choose_sides(sheet)
    link_loners(sheet)
    wrap_captions(sheet)
    for option in sheet.options:
        if option.side != "column":
            option.caption = caption_text(option.lines)
    questions = Questions(sheet)
    return [Names(option.caption, questions.of(option)) for option in sorted(sheet.options, key=lambda box: box.index)]
