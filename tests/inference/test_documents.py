"""The bundled model on what manuals and screenshots show beside their boxes."""

import numpy as np
import pytest

from omrkit.datasets.synth.sheet import ellipse
from tests.inference.test_kinds_of_page import errors, options

LEFT, RIGHT = 150, 1500
ROWS = range(700, 1000, 50)


def source_code(press):
    lines = ["void main(String[] args) {}", "names = [];", r"\item[]{text}", "y = f(x) + a[x]", "run()", r"\def\a[]{}"]
    for line, y in zip(lines, ROWS, strict=True):
        press.text(line, LEFT, y, RIGHT)


def file_icons(press):
    outline = [(4, -14), (-11, -14), (-11, 14), (11, 14), (11, -7), (4, -14), (4, -7), (11, -7)]
    for number, y in enumerate(ROWS):
        press.sheet.line(np.add(outline, (LEFT, y)), 2, 60)
        press.text(f"report-{number}.txt", LEFT + 24, y, RIGHT)


def cancel_buttons(press):
    for y in ROWS[::3]:
        press.sheet.fill((LEFT - 30, y - 26, LEFT + 130, y + 26), 225)
        press.sheet.line(ellipse(LEFT, y, 12), 2, 40)
        press.sheet.line([(LEFT - 8, y - 8), (LEFT + 8, y + 8)], 2, 40)
        press.text("Cancel", LEFT + 24, y, RIGHT)


def a_plot_on_a_grid(press):
    for step in range(0, 401, 40):
        press.sheet.line([(LEFT + step, 700), (LEFT + step, 1100)], 1, 90)
        press.sheet.line([(LEFT, 700 + step), (LEFT + 400, 700 + step)], 1, 90)
    across = np.arange(0, 401, 5)
    press.sheet.line(np.column_stack([LEFT + across, 900 + 170 * np.sin(across / 45)]), 2, 0)


@pytest.mark.parametrize(
    "layout", [source_code, file_icons, cancel_buttons, a_plot_on_a_grid], ids=lambda layout: layout.__name__
)
def test_they_are_not_boxes(detector, layout):
    press = options()
    layout(press)
    assert errors(detector, press.sheet) == (0, 0, 0)
