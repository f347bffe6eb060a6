"""One generated page, from blank paper or a blank form to labelled pixels."""

from omrkit.datasets.labelled import LabelledImage
from omrkit.datasets.synth.capture import capture
from omrkit.datasets.synth.handling import handle
from omrkit.datasets.synth.handwriting import Hand
from omrkit.datasets.synth.layout import print_form
from omrkit.datasets.synth.marks import mark_boxes
from omrkit.datasets.synth.press import Press
from omrkit.datasets.synth.rng import Rng
from omrkit.datasets.synth.sheet import Sheet

PAPER_SIZES = ((1700, 2200), (1654, 2339))  # px: Letter and A4
# Of a page's boxes. Without many blank pages, a model learns that a long column with no mark holds no boxes.
MARKED_SHARES = {0: 2.5, 0.05: 1, 0.2: 3.5, 0.35: 4, 0.55: 1.5, 0.9: 0.4}
TYPEWRITTEN_SHARE = 0.1  # of the pages
ARCHIVED_SHARE = 0.5  # of those, beyond the usual share: they are old


def generated_page(seed: int | str, form: Sheet | None = None) -> LabelledImage:
    """A whole page, on a new layout or on the blank `form`, which is drawn on. The same fonts give the same page."""
    rng = Rng(seed)
    return filled_in(form or new_form(rng, *rng.choice(PAPER_SIZES), margin=rng.uniform(90, 170)), rng)[0].labelled()


def new_form(rng: Rng, width: int, height: int, margin: float) -> Sheet:
    sheet = Sheet.blank(width, height)
    print_form(Press.random(sheet, rng, Hand.random(rng)), margin)
    return sheet


def filled_in(sheet: Sheet, rng: Rng, roughness: float = 1.0) -> tuple[Sheet, float]:
    """Write on a form, mark it, handle it and capture it. Gives what `capture` does."""
    hand = Hand.random(rng)
    written, zeros = rng.choice((0, 0.4, 0.8)), rng.choice((0, 0.1, 0.7))
    for blank in sheet.blanks:
        if rng.chance(written):
            hand.answer(sheet, blank, rng, "0" if rng.chance(zeros) else None)
    typewritten = rng.chance(TYPEWRITTEN_SHARE)
    mark_boxes(sheet, rng, hand.pen, rng.pick(MARKED_SHARES), typewritten)
    handle(sheet, rng, hand, roughness)
    return capture(sheet, rng, "archive" if typewritten and rng.chance(ARCHIVED_SHARE) else None)
