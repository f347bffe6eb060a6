"""Fill a sheet with the parts of a form, in columns and sections."""

from collections.abc import Callable
from dataclasses import replace

from omrkit.datasets.generated import choices, fields, figures, prose
from omrkit.datasets.generated.boxes import BoxStyle
from omrkit.datasets.generated.press import Press
from omrkit.datasets.generated.sheet import PAPER

Layout = Callable[[Press, float, float, float], float]
EVERY_LAYOUT = choices.LAYOUTS | prose.LAYOUTS | fields.LAYOUTS | figures.LAYOUTS
WITHOUT_BOXES = prose.LAYOUTS | fields.LAYOUTS | {layout: 2 * share for layout, share in figures.LAYOUTS.items()}
NARROWEST_COLUMN = 520  # px


def print_form(press: Press, margin: float) -> None:
    dice, sheet = press.dice, press.sheet
    layouts = dict(WITHOUT_BOXES if dice.chance(0.08) else EVERY_LAYOUT)
    if dice.chance(0.3):  # many forms are mostly of one kind
        layouts[dice.pick(layouts)] = 2 * sum(layouts.values())
    columns = min(dice.pick({1: 6, 2: 3, 3: 1}), max(1, int((sheet.width - 2 * margin) / NARROWEST_COLUMN)))
    step, spacing = (sheet.width - 2 * margin) / columns, dice.spread(0.2, 2)
    for column in range(columns):
        x0, x1, top = margin + column * step, margin + (column + 1) * step - press.em, margin * dice.uniform(0.6, 1)
        while top < sheet.height - margin - 2 * press.em:
            if dice.chance(0.2):
                press.style = BoxStyle.random(dice, press.em)
            top = _section(press, dice.pick(layouts), x0, top, x1) + press.em * spacing * dice.uniform(0.5, 1.5) + 6


def _section(press: Press, layout: Layout, x0: float, top: float, x1: float) -> float:
    """One part, perhaps on a tint, in a frame or light on dark."""
    dice, sheet = press.dice, press.sheet
    ground = dice.pick({"paper": 78, "tint": 11, "screen": 2.5, "frame": 10, "dark": 1.5})
    below = sheet.view((x0 - 8, top - 4, x1 + 8, sheet.height))
    if ground == "tint":
        below[:] = dice.uniform(165, 242)
    elif ground == "screen":  # a tint printed as dots
        pitch = dice.randint(3, 6)
        below[::pitch, ::pitch] = below[pitch // 2 :: pitch, pitch // 2 :: pitch] = dice.uniform(0, 120)
    white_boxes = ground == "tint" and press.style.shape == "tint"
    if white_boxes:
        press.style = replace(press.style, inside=255)
        below[:] = dice.uniform(165, 220)
    bottom = layout(press, x0, top, x1)
    if white_boxes:
        press.style = BoxStyle.random(dice, press.em)
    if ground in ("tint", "screen"):
        sheet.fill((x0 - 8, bottom + 5, x1 + 8, sheet.height), PAPER)
    elif ground == "frame":
        press.frame(x0 - 8, top - 4, x1 + 8, bottom + 4)
    elif ground == "dark":
        sheet.dark_regions.append((x0 - 8, top - 4, x1 + 8, bottom + 4))
    return bottom
