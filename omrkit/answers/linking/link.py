"""From a page's boxes and text to each box's caption and question."""

from typing import NamedTuple

from omrkit.answers.linking.grids import link_grids
from omrkit.answers.linking.loners import link_loners
from omrkit.answers.linking.questions import Questions
from omrkit.answers.linking.sheet import Sheet
from omrkit.answers.linking.sides import choose_sides
from omrkit.answers.linking.wording import caption_text
from omrkit.answers.linking.wrapping import wrap_captions
from omrkit.answers.order import carried
from omrkit.answers.text.phrases import PageText
from omrkit.geometry import Floats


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
