"""One generated page, from blank paper or a blank form to labelled pixels."""

from omrkit.datasets.generated.capture import capture
from omrkit.datasets.generated.dice import Dice
from omrkit.datasets.generated.handling import handle
from omrkit.datasets.generated.handwriting import Hand
from omrkit.datasets.generated.layout import print_form
from omrkit.datasets.generated.marks import mark_boxes
from omrkit.datasets.generated.press import Press
from omrkit.datasets.generated.sheet import Sheet
from omrkit.datasets.labelled import LabelledImage

PAPER_SIZES = ((1700, 2200), (1654, 2339))  # px: Letter and A4


def generated_page(seed: int | str, form: Sheet | None = None) -> LabelledImage:
    """A whole page, on a new layout or on the blank `form`, which is drawn on. The same fonts give the same page."""
    dice = Dice(seed)
    return filled_in(form or new_form(dice, *dice.choice(PAPER_SIZES), margin=dice.uniform(90, 170)), dice)[
        0
    ].labelled()


def new_form(dice: Dice, width: int, height: int, margin: float) -> Sheet:
    sheet = Sheet.blank(width, height)
    print_form(Press.random(sheet, dice, Hand.random(dice)), margin)
    return sheet


def filled_in(sheet: Sheet, dice: Dice, roughness: float = 1.0) -> tuple[Sheet, float]:
    """Write on a form, mark it, handle it and capture it. Gives what `capture` does."""
    hand = Hand.random(dice)
    written, zeros = dice.choice((0, 0.4, 0.8)), dice.choice((0, 0.1, 0.7))
    for blank in sheet.blanks:
        if dice.chance(written):
            hand.answer(sheet, blank, dice, "0" if dice.chance(zeros) else None)
    mark_boxes(sheet, dice, hand.pen, dice.pick({0: 0.6, 0.2: 4, 0.35: 4, 0.55: 1.5, 0.9: 0.3}))
    handle(sheet, dice, hand, roughness)
    return capture(sheet, dice)
