"""Screenshots of forms as Chromium draws them, with its own controls and those of some design systems.

npm install bootstrap@5 bootstrap-icons@1 govuk-frontend@5 @picocss/pico@2 uikit@3
"""

import io
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from omrkit.datasets.labelled import CHECKED, UNCHECKED, LabelledImage
from omrkit.datasets.synth import words
from omrkit.datasets.synth.rng import Rng
from omrkit.geometry import as_boxes

# Each theme's style sheet, and the classes of an option's item, control and label.
THEMES = {
    "native": (None, "", "", ""),
    "glyphs": (None, "", "", ""),
    "bootstrap": ("bootstrap/dist/css/bootstrap.min.css", "form-check", "form-check-input", "form-check-label"),
    "pico": ("@picocss/pico/css/pico.min.css", "", "", ""),
    "uikit": ("uikit/dist/css/uikit.min.css", "", "uk-{kind}", ""),
    "govuk": (
        "govuk-frontend/dist/govuk/govuk-frontend.min.css",
        *("govuk-{kinds}__item", "govuk-{kinds}__input", "govuk-label govuk-{kinds}__label"),
    ),
}
ICONS = "bootstrap-icons/font/bootstrap-icons.css"
LIKE_A_CONTROL = re.compile(r"check|square|circle|record|stop|toggle|^app$|radio|^x|box|bullseye|ui-|window|dice|grid")
GLYPHS = {  # empty, and then each way to show it chosen
    "checkbox": ("square", "check-square", "check-square-fill", "check2-square", "x-square", "x-square-fill"),
    "radio": ("circle", "record-circle", "record-circle-fill", "check-circle-fill", "check-circle"),
}
COLOURS = ("#0d6efd", "#673ab7", "#198754", "#222", "#e65100", "#00897b", "#888", "#c2185b")
FONTS = ("Liberation Sans", "Roboto", "Open Sans", "Carlito", "DejaVu Sans", "Liberation Serif")
SCREENS = ((400, 860, 2), (800, 1100, 1.5), (900, 700, 1), (1280, 800, 1), (1280, 900, 1.5), (1600, 900, 1))
PLACES = """() => [...document.querySelectorAll('[data-state]')].map(control => {
    const {left, top, right, bottom} = control.getBoundingClientRect();
    return [left, top, right, bottom, +control.dataset.state];
})"""


def screenshots(node_modules: Path, count: int, seed: str = "web") -> Iterator[LabelledImage]:
    names = re.findall(r"\.bi-([\w-]+)::before", (node_modules / ICONS).read_text("utf-8"))
    icons = [name for name in names if not LIKE_A_CONTROL.search(name)]
    with sync_playwright() as driver, TemporaryDirectory() as folder:
        browser, file = driver.chromium.launch(executable_path=shutil.which("chromium")), Path(folder, "form.html")
        for number in range(count):
            rng = Rng(f"{seed} {number}")
            width, height, density = rng.choice(SCREENS)
            file.write_text(_page(rng, node_modules, icons, width), "utf-8")
            viewport = {"width": width, "height": height}
            with browser.new_context(viewport=viewport, device_scale_factor=density, offline=True) as context:
                tab = context.new_page()
                tab.goto(file.as_uri())
                pixels = np.asarray(Image.open(io.BytesIO(tab.screenshot())).convert("L"))
                places = np.reshape(tab.evaluate(PLACES), (-1, 5))
            yield LabelledImage(pixels, as_boxes(places[:, :4]) * density, places[:, 4].astype(int)).cut_to_picture()


def _page(rng: Rng, node_modules: Path, icons: list[str], width: int) -> str:
    theme, colour = rng.choice([*THEMES, "native"]), rng.choice(COLOURS)
    links = [
        f'<link rel=stylesheet href="{(node_modules / name).as_uri()}">' for name in (ICONS, THEMES[theme][0]) if name
    ]
    parts = [rng.pick({_question: 3, _look_alikes: 2})(rng, theme, icons, colour) for _ in range(24)]
    size = f"width: {(side := rng.randint(13, 24))}px; height: {side}px" * (theme == "native" and rng.chance(0.5))
    return f"""<!doctype html><meta charset=utf-8>{"".join(links)}<style>
        body {{ font: {rng.randint(12, 18)}px/1.5 "{rng.choice(FONTS)}"; margin: 1em; accent-color: {colour};
                background: {rng.choice(("#fff", "#fff", "#f5f5f5", "#eef2f7", "#ddd"))} }}
        main {{ columns: {max(1, width // rng.randint(380, 700))} }}
        section {{ break-inside: avoid; margin-bottom: 1em; padding: .4em }}
        [data-state] {{ {size} }}
        b.key {{ display: inline-block; width: 1.9em; line-height: 1.8em; text-align: center; font-weight: normal }}
    </style><main><section>{"</section><section>".join(parts)}</section></main>"""


def _phrase(rng: Rng, least: int, most: int) -> str:
    return words.phrase(rng, rng.randint(least, most), "english")


def _question(rng: Rng, theme: str, icons: list[str], colour: str) -> str:
    kind, count, inline = rng.choice(("checkbox", "radio")), rng.choice((1, 2, 2, 3, 4, 5)), rng.chance(0.35)
    kinds = "checkboxes" if kind == "checkbox" else "radios"
    item, control, label = (name.format(kind=kind, kinds=kinds) for name in THEMES[theme][1:])
    chosen = rng.sample(range(count + 1), 1 if kind == "radio" else rng.randint(0, count))
    disabled, mark, gap = rng.chance(0.25), rng.choice(GLYPHS[kind][1:]), rng.choice((0, 0.3, 0.6))
    options = []
    for number in range(count):
        state = CHECKED if (checked := number in chosen) else UNCHECKED
        box = f'<input type={kind} class="{control}" data-state={state} {"checked" * checked} {"disabled" * disabled}>'
        if theme == "glyphs":
            style = f"display: inline-flex; font-size: 1.2em; color: {colour if checked and not disabled else '#888'}"
            box = f'<i class="bi-{mark if checked else GLYPHS[kind][0]}" style="{style}" data-state={state}></i>'
        caption = f'<label class="{label}" style="margin-left: {gap}em">{_phrase(rng, 1, 2 if inline else 6)}</label>'
        options.append(
            f'<div class="{item}" style="{"float: left; margin-right: 1.5em" * inline}">{box}{caption}</div>'
        )
    return f'<div>{_phrase(rng, 3, 9)}</div>{"".join(options)}<br style="clear: both">'


def _look_alikes(rng: Rng, theme: str, icons: list[str], colour: str) -> str:
    def icon() -> str:
        return f'<i class="bi-{rng.choice(icons)}" style="font-size: 1.2em; color: {tone}"></i>'

    tone, count, corner = rng.choice((colour, "#333", "#888")), rng.randint(3, 6), rng.choice(("0", "20%", "50%"))
    plain, lit = f"border: 1px solid #999; border-radius: {corner}", f"background: {tone}; color: #fff"
    keys = [f'<b class=key style="{plain}; {lit * (number == 1)}">{number}</b>' for number in range(1, count + 1)]
    rule = '<span style="flex: 1; border-top: 2px solid #bbb; margin-top: .9em"></span>'
    kinds = {
        "menu": "".join(f"<div>{icon()} &nbsp;{_phrase(rng, 1, 3)}</div>" for _ in range(count)),
        "toolbar": " ".join(f'<b class=key style="{rng.choice((plain, ""))}">{icon()}</b>' for _ in range(count)),
        "steps": f'<div style="display: flex">{rule.join(keys)}</div>{_phrase(rng, 4, 6)}',
        "avatar": f'<b class=key style="{plain}; {lit}">{_phrase(rng, 1, 1)[:2].upper()}</b> {_phrase(rng, 2, 5)}',
        "fields": "".join(
            f"<div>{_phrase(rng, 1, 2)} <input type={kind} value={rng.randint(0, 9)}></div>"
            for kind in rng.sample(("date", "time", "range", "text", "search", "file", "password"), 2)
        ),
        "bullets": f'<ul style="list-style: {rng.choice(("circle", "square", "disc"))}">'
        + "".join(f"<li>{_phrase(rng, 3, 10)}" for _ in range(count))
        + "</ul>",
    }
    return rng.choice([*kinds.values()])
