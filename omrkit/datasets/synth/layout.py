"""Fill a sheet with the parts of a form, in columns and sections."""

from collections.abc import Callable
from dataclasses import replace

from omrkit.datasets.synth import answer_sheets, choices, fields, figures, look_alikes, patterns, prose
from omrkit.datasets.synth.boxes import BoxStyle
from omrkit.datasets.synth.press import Press
from omrkit.datasets.synth.sheet import PAPER

Layout = Callable[[Press, float, float, float], float]
WITH_BOXES = choices.LAYOUTS | answer_sheets.LAYOUTS
PICTURES = figures.LAYOUTS | look_alikes.LAYOUTS | patterns.LAYOUTS
TEXT = prose.LAYOUTS | fields.LAYOUTS
NARROWEST_COLUMN = 520  # px


def print_form(press: Press, margin: float) -> None:
    rng, sheet = press.rng, press.sheet
    # Of the usual share of boxes and of pictures: a form, a letter with a box or two, and a page that is no form.
    boxes, pictures = rng.pick({(1, 0.6): 68, (0.15, 0.6): 18, (0, 2.5): 14})
    layouts: dict[Layout, float] = dict(TEXT)
    for kinds, weight in ((WITH_BOXES, boxes), (PICTURES, pictures)):
        layouts |= {layout: weight * share for layout, share in kinds.items()}
    if rng.chance(0.45):  # many forms are mostly of one kind
        layouts[rng.pick(layouts)] = rng.choice((2, 8, 40)) * sum(layouts.values())
    columns = min(rng.pick({1: 6, 2: 3, 3: 1}), max(1, int((sheet.width - 2 * margin) / NARROWEST_COLUMN)))
    step, spacing = (sheet.width - 2 * margin) / columns, rng.spread(0.2, 2)
    for column in range(columns):
        x0, x1, top = margin + column * step, margin + (column + 1) * step - press.em, margin * rng.uniform(0.6, 1)
        while top < sheet.height - margin - 2 * press.em:
            if rng.chance(0.15):
                press.style = BoxStyle.random(rng, press.em)
            top = _section(press, rng.pick(layouts), x0, top, x1) + press.em * spacing * rng.uniform(0.5, 1.5) + 6


def _section(press: Press, layout: Layout, x0: float, top: float, x1: float) -> float:
    """One part, perhaps on a tint, in a frame or light on dark."""
    rng, sheet = press.rng, press.sheet
    ground = rng.pick({"paper": 78, "tint": 11, "screen": 2.5, "frame": 10, "dark": 2})
    below = sheet.view((x0 - 8, top - 4, x1 + 8, sheet.height))
    if ground == "tint":
        below[:] = rng.uniform(165, 242)
    elif ground == "screen":  # a tint printed as dots
        pitch = rng.randint(3, 6)
        below[::pitch, ::pitch] = below[pitch // 2 :: pitch, pitch // 2 :: pitch] = rng.uniform(0, 120)
    white_boxes = ground == "tint" and (press.style.shape == "tint" or rng.chance(0.15))
    if white_boxes:
        press.style = replace(press.style, inside=255, shape="tint")
        below[:] = rng.uniform(90, 232)
    bottom = layout(press, x0, top, x1)
    if white_boxes:
        press.style = BoxStyle.random(rng, press.em)
    if ground in ("tint", "screen"):
        sheet.fill((x0 - 8, bottom + 5, x1 + 8, sheet.height), PAPER)
    elif ground == "frame":
        press.frame(x0 - 8, top - 4, x1 + 8, bottom + 4)
    elif ground == "dark":
        sheet.dark_regions.append((x0 - 8, top - 4, x1 + 8, bottom + 4))
    return bottom
