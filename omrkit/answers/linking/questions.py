"""The prompt that a box shares with its fellows: before it on its row, above its list, or its parent's caption."""

from dataclasses import dataclass

from omrkit.answers.linking.paragraphs import line_above, paragraph
from omrkit.answers.linking.sheet import Option, Sheet
from omrkit.answers.linking.wording import asks, is_answer, is_hint, is_label, question_text
from omrkit.answers.text.phrases import Phrase, joined

PROMPT_REACH = 3.0  # em of space between a prompt and the first box under it
LIST_REACH = 6.0  # em of space between the items of a list, which may hold room to write in
OUTDENT = 6.0  # em by which a prompt may end short of its boxes
NEAR = 4.0  # em between things on a row that plainly belong together
NESTING = 7.0  # em by which a box may be indented under its parent
LONGEST_STATEMENT = 3  # lines; a longer paragraph that asks nothing is not a prompt


@dataclass(frozen=True, eq=False)
class Prompt:
    lines: list[Phrase]
    on_row: bool

    @property
    def x0(self) -> float:
        return min(line.x0 for line in self.lines)

    @property
    def asks(self) -> bool:
        return asks(joined(line.text for line in self.lines))


class Questions:
    """Finds each box's prompt, which may be that of the box before it or above it."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._prompts: dict[Option, Prompt | None] = {}
        self._on_rows: set[Phrase] = set()
        for row in sheet.rows:
            for option in row:
                self._prompts[option] = self._find(option)
                if (prompt := self._prompts[option]) and prompt.on_row:
                    self._on_rows.update(prompt.lines)

    def of(self, option: Option) -> str | None:
        prompt = self._prompts[option]
        return question_text(prompt.lines) if prompt else None

    def _find(self, option: Option) -> Prompt | None:
        em, before = self._sheet.em, option.before
        lead = self._lead(option)
        if option.side == "column":
            if before and before.side == "column" and not lead:
                return self._prompts.get(before)
            if label := lead or self._trail(option):
                return label
        if before and not lead and _are_pair(before, option):
            return self._prompts.get(before)
        paired = option.after is not None and _are_pair(option, option.after)
        if paired and lead and (lead.asks or option.start - lead.lines[-1].reach < NEAR * em):
            return lead
        if paired and not lead and not before and (trail := self._trail(option)) and not _is_follow_up(trail):
            return trail
        above, inherited = self._above(option)
        if lead and self._lead_wins(option, lead, above, inherited):
            return lead
        if before and not (above and above.x0 > before.end - em and self._heads_column(option, above, inherited)):
            return self._prompts.get(before) or (above if inherited else None)
        if above and not inherited and not above.asks and not _has_fellows(option, em):
            return None
        return above

    def _heads_column(self, option: Option, above: Prompt, inherited: bool) -> bool:
        """Whether a prompt over the second box of a row is that box's own."""
        em, before = self._sheet.em, option.before
        if inherited or not before or option.start - before.end > 2 * NEAR * em:
            return inherited or above.asks or _has_fellows(option, em, before=False)
        starts_here = abs(above.x0 - option.start) < 2.5 * em
        return starts_here and (above.asks or _is_stacked(option, option.under, em))

    def _lead_wins(self, option: Option, lead: Prompt, above: Prompt | None, inherited: bool) -> bool:
        em = self._sheet.em
        gap = option.start - max(line.reach for line in lead.lines)
        if above and lead.lines[0] in above.lines:
            return False
        at_end = any(abs(line.middle - option.middle) < em for line in (lead.lines[0], lead.lines[-1]))
        if option.before and not lead.asks:
            return gap < NEAR * em and lead.x0 - option.before.end > gap and not inherited
        if not above:
            return lead.asks or (at_end and len(lead.lines) <= LONGEST_STATEMENT)
        if inherited:
            fresh_row = option.after is not None or not _is_stacked(option, option.over, em)
            return (lead.asks and (fresh_row or above.on_row)) or (above.on_row and fresh_row and at_end)
        own_column = above.x0 > max(line.x1 for line in lead.lines)
        if own_column and above.asks and abs(above.x0 - option.start) < NEAR * em:
            return lead.asks and gap < 1.5 * em
        return lead.asks or (
            at_end and (not own_column or gap < NEAR * em or not _is_stacked(option, option.under, em))
        )

    def _lead(self, option: Option) -> Prompt | None:
        """The free text before a box on its row."""
        sheet = self._sheet
        stop = option.before.centre if option.before else -1e9
        start, label = option.start, None
        while (phrase := sheet.beside(option, start, stop)) and phrase not in sheet.owners and phrase.x0 < start:
            if not is_label(phrase.text):
                if label and option.side == "column" and label.x0 - phrase.reach > NEAR * sheet.em and option.before:
                    break
                return self._prompt(phrase, on_row=True)
            label = label or (phrase if phrase.text else None)
            start = phrase.x0 - phrase.size / 2
        return Prompt([label], on_row=True) if label and option.side == "column" else None

    def _trail(self, option: Option) -> Prompt | None:
        """The free text after a run of answers, on forms that put the boxes first."""
        last = option
        while last.after and (
            _are_pair(last, last.after) or (last.after.side == "column" == last.side and not last.right)
        ):
            last = last.after
        phrase = self._sheet.beside(last, last.end, last.after.centre if last.after else 1e9)
        if (
            not phrase
            or phrase in self._sheet.owners
            or phrase.x0 - last.end > NEAR * self._sheet.em
            or not phrase.text
        ):
            return None
        return self._prompt(phrase, on_row=True)

    def _prompt(self, line: Phrase, on_row: bool) -> Prompt:
        """The paragraph of a line, without the lines that only say how to answer."""
        sheet = self._sheet
        lines = paragraph(sheet, line)
        if len(lines) == 1 and (is_hint(line.text) or (line.text[:1] == "(" and line.text[-1:] == ")")):
            earlier = sheet.beside(line, line.x0, line.x0 - NEAR * sheet.em) or line_above(sheet, line)
            if earlier and earlier not in sheet.owners and not is_label(earlier.text):
                lines = paragraph(sheet, earlier, down=False)
        ends = [at for at, line in enumerate(lines, 1) if line.text.endswith(("?", "？"))]
        lines = lines[: ends[-1]] if ends else lines
        return Prompt(lines[:-1] if len(lines) > 1 and is_hint(lines[-1].text) else lines, on_row)

    def _above(self, option: Option) -> tuple[Prompt | None, bool]:
        """The prompt that is reached by going up from a box, and whether it came by way of a fellow."""
        sheet, em = self._sheet, self._sheet.em
        start = option.start
        x0 = max(start - OUTDENT * em, option.before.end if option.before else -1e9)
        fellow = option.over if option.over and option.over.side == option.side else None
        indented: Phrase | None = None
        level = option.top
        ceiling = min([option.top, *(line.top for line in option.lines if option.side != "column")])
        for phrase in sheet.upwards(ceiling, x0, max(option.end, option.x1 + 2 * em)):
            if fellow and phrase.middle < fellow.bottom:
                break
            gap, owner = level - phrase.bottom, sheet.owners.get(phrase)
            if gap > LIST_REACH * em:
                fellow = None
                break
            if owner and owner.side != "column" and owner is not option and owner is not fellow:
                if owner.end < start and not owner.after:
                    continue
                if owner.start < start + option.size and not indented:
                    return self._by_way_of(owner, option)
                if owner.start < start + option.size:
                    fellow = None
                    break
            elif not owner and phrase not in self._on_rows and not is_label(phrase.text):
                if phrase.x0 < start + option.size + 0.2 * em and (
                    phrase.x1 > start or not fellow or asks(phrase.text)
                ):
                    if indented and (asks(indented.text) or not asks(phrase.text)) and indented.x0 < start + NEAR * em:
                        return self._stated(indented), False
                    return (self._stated(phrase) if gap < PROMPT_REACH * em else None), False
                if not indented and level == option.top and gap < PROMPT_REACH * em and phrase.x0 > start:
                    indented = phrase
            if phrase.x1 > start:
                level = min(level, phrase.top)
        if fellow and level - fellow.bottom < LIST_REACH * em:
            return self._prompts.get(fellow), True
        return (self._stated(indented) if indented else None), False

    def _by_way_of(self, owner: Option, option: Option) -> tuple[Prompt | None, bool]:
        """From a box above that is not in line: a parent's caption, or the prompt of a row that was wrapped."""
        indent = (option.start - owner.start) / self._sheet.em
        parent = Prompt(owner.lines, on_row=False)
        if indent > 0.8 and (parent.asks or (indent < NESTING and not owner.after and not owner.before)):
            return parent, True
        return self._prompts.get(owner), True

    def _stated(self, line: Phrase) -> Prompt | None:
        prompt = self._prompt(line, on_row=False)
        return prompt if prompt.asks or len(prompt.lines) <= LONGEST_STATEMENT else None


def _are_pair(first: Option, second: Option) -> bool:
    """Whether two boxes are the Yes and the No of one question."""
    words = [
        option.lines[0].words[0].text if option.lines and option.lines[0].words else "" for option in (first, second)
    ]
    return (
        all(map(is_answer, words))
        and words[0] != words[1]
        and not (first.before and first.before.caption == second.caption)
    )


def _is_follow_up(prompt: Prompt) -> bool:
    return prompt.lines[0].text.casefold().lstrip("(").startswith(("if ", "si ", "se ", "wenn ", "falls "))


def _is_stacked(option: Option, other: Option | None, em: float) -> bool:
    if not other:
        return False
    upper, lower = sorted((option, other), key=lambda box: box.top)
    return lower.top - max([upper.bottom, *(line.bottom for line in upper.lines)]) < 2 * em


def _has_fellows(option: Option, em: float, before: bool = True) -> bool:
    near = (
        option.under is not None
        and option.under.top - max([option.bottom, *(line.bottom for line in option.lines)]) < LIST_REACH * em
    )
    return near or option.after is not None or (before and option.before is not None)
