"""The house style of one generated form, and the sheet that it is printed on."""

from dataclasses import dataclass, replace
from typing import Self

from omrkit.datasets.synth import words
from omrkit.datasets.synth.boxes import TYPED, BoxStyle
from omrkit.datasets.synth.fonts import Font, family
from omrkit.datasets.synth.handwriting import Hand
from omrkit.datasets.synth.rng import Rng
from omrkit.datasets.synth.sheet import POINT, Sheet

# Each script's share of the pages, and the family that can print it.
SCRIPTS = {
    "english": (68, None), "accented": (8, None), "chinese": (12, "cjk"), "japanese": (6, "cjk"), "korean": (4, "cjk"),
    "cyrillic": (3, "world"), "greek": (1, "world"), "arabic": (2, "world"), "hebrew": (1, "world"),
    "devanagari": (1, "devanagari"), "thai": (2, "thai"),
}  # fmt: skip


@dataclass
class Press:
    sheet: Sheet
    rng: Rng
    hand: Hand
    script: str
    font: Font
    tone: float
    capitals: bool
    rule_width: int  # px
    rule_tone: float
    style: BoxStyle

    @classmethod
    def random(cls, sheet: Sheet, rng: Rng, hand: Hand) -> Self:
        script = rng.pick({name: share for name, (share, needs) in SCRIPTS.items() if not needs or family(needs)})
        kind = SCRIPTS[script][1] or rng.pick({"sans": 6, "serif": 3, "mono": 1.8})
        fonts = family(kind, plain=rng.chance(0.75))
        size = 2 * round(rng.triangular(6, 14, 8.5) * POINT / 2)
        stretch = rng.uniform(0.8, 1.15) if rng.chance(0.2) else 1.0
        font = Font(rng.choice(fonts) if fonts else None, size, stretch, rng.pick({0.0: 9, 0.15 * size: 1}))
        tone = rng.uniform(0, 40) if rng.chance(0.8) else rng.uniform(40, 130)
        rule_tone = tone if rng.chance(0.7) else rng.uniform(80, 200)
        rule_width = rng.pick({1: 3, 2: 5, 3: 2, 4: 0.5})
        style = BoxStyle.random(rng, size, shape=rng.choice(TYPED) if kind == "mono" and rng.chance(0.4) else None)
        return cls(sheet, rng, hand, script, font, tone, rng.chance(0.22), rule_width, rule_tone, style)

    @property
    def em(self) -> int:
        return self.font.size

    def phrase(self, least: int, most: int) -> str:
        text = words.phrase(self.rng, self.rng.randint(least, most), self.script)
        return text.upper() if self.capitals else text

    def other_font(self, size: float, kind: str | None = None) -> Font:
        """Any font of a family, or any that can print this form's script."""
        fonts = family(kind or SCRIPTS[self.script][1] or self.rng.pick({"sans": 6, "serif": 3, "mono": 1}))
        step = 2 if size < 40 else 8  # few sizes, so that drawn letters are used again
        return replace(
            self.font, path=self.rng.choice(fonts) if fonts else None, size=max(8, step * round(size / step))
        )

    def text(
        self, text: str, x: float, middle: float, limit: float, font: Font | None = None, tone: float | None = None
    ) -> float:
        """Print one line about the height `middle`, leaving out what would pass `limit`, and say where it ends."""
        font = font or self.font
        mask = font.mask(text[: max(0, int((limit - x) / (0.4 * font.size)) + 1)])
        while text and x + mask.shape[1] - font.size / 4 > limit + 2:  # half a letter could look like a bracket
            text = text[: min(len(text) - 1, int(len(text) * max(0, limit - x) / mask.shape[1]))]
            mask = font.mask(text)
        if tone is None:
            self.sheet.ink(mask, x, middle - 0.7 * font.size, self.tone)
        else:
            self.sheet.paint(mask, x, middle - 0.7 * font.size, tone)
        return x + mask.shape[1] - font.size / 4

    def rule(self, x0: float, y0: float, x1: float, y1: float) -> None:
        self.sheet.rule(x0, y0, x1, y1, self.rule_width, self.rule_tone)

    def frame(self, x0: float, top: float, x1: float, bottom: float) -> None:
        self.sheet.frame((x0, top, x1, bottom), self.rule_width, self.rule_tone)

    def leader(self, x0: float, x1: float, y: float) -> None:
        self.text(self.rng.choice((".", ". ", ".   ", "_", "- ")) * 80, x0, y, x1)

    def box(self, x: float, middle: float, letter: str = "", font: Font | None = None) -> float:
        """Print a box in the house style, and say where it ends."""
        return self.style.draw(self.sheet, x, middle - self.style.height / 2, self.rng, letter, font).box[2]
