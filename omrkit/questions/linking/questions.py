"""The prompt that a box shares with its fellows.

Boxes are taken from the top left. Each gets the best of: the text before it on its row, the text above it, the caption
of the box that it is nested under, and the prompt of the box before it or over it. A score under LEAST gives none.
"""

from collections.abc import Iterator
from dataclasses import replace

from omrkit.questions.linking import prompts
from omrkit.questions.linking.prompts import FAR, NEAR, Prompt
from omrkit.questions.linking.sheet import Option, Sheet
from omrkit.questions.linking.wording import asks, is_answer, is_label, question_text
from omrkit.text.phrases import Phrase

LEAST = 1.2
ALONE = -2.3  # a box with no fellows seldom has a prompt
LIST_REACH = 12.0  # em between the items of a list, which may hold room to write in
STACKED = 2.0  # em between the items of a close list
OUTDENT = 6.0  # em by which a prompt may end short of its boxes
PAIR_OUTDENT = 25.0  # the same for a Yes and a No, which are often set at the right margin
STATEMENT = 20.0  # em; a caption that starts so far to the left of its box says all
NESTING = 7.0  # em by which a box may be indented under its parent

Candidate = tuple[float, Prompt | None]


class Questions:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._prompts: dict[Option, Prompt | None] = {}
        self._askers: dict[Phrase, Option] = {}
        """The first box whose prompt each line is."""
        for option in (option for row in sheet.rows for option in row):
            score, prompt = max(self._candidates(option), key=lambda candidate: candidate[0], default=(0, None))
            self._prompts[option] = prompt = prompt if score >= LEAST else None
            for line in prompt.lines if prompt else ():
                self._askers.setdefault(line, option)
            if prompt and prompt.on_row and prompt.score >= 2 and option.side != "column" and not option.after:
                self._share_upwards(option, prompt)

    def of(self, option: Option) -> str | None:
        prompt = self._prompts[option]
        return question_text(prompt.lines) if prompt else None

    def _share_upwards(self, option: Option, prompt: Prompt) -> None:
        """A prompt beside the middle of a list is that of its first items too."""
        while option.over and self._is_stacked(option.over, option) and not self._prompts.get(option.over):
            self._prompts[option := option.over] = prompt

    def _candidates(self, option: Option) -> Iterator[Candidate]:
        sheet, before, after = self._sheet, option.before, option.after
        lead = prompts.lead(sheet, option)
        if (
            before
            and not lead
            and (
                _are_pair(before, option)
                or ("column" in (before.side, option.side) and before.side and option.left is None)
            )
        ):
            yield LEAST, self._prompts[before]
            return
        paired = after is not None and _are_pair(option, after)
        in_row = paired or option.side == "column" or (after is not None and self._gap(option, after) < FAR)
        alone = not in_row and not before and not self._has_next(option)
        if lead:
            fellow = self._prompts.get(option.over) if option.over else None
            next_of_kind = fellow and fellow.on_row and abs(fellow.x0 - lead.x0) < 3 * sheet.em
            next_of_kind = next_of_kind and (in_row or not lead.lines[-1].text.endswith((".", ")")))
            taken = lead.lines[0] in self._askers
            yield (
                lead.score
                + in_row
                + 2 * (option.side == "column")
                + 1.5 * bool(next_of_kind)
                - 2.5 * taken
                + ALONE * alone / 2,
                lead,
            )
        if (paired or option.side == "column") and (trail := prompts.trail(sheet, self._end_of_run(option))):
            yield trail.score - bool(lead), trail
        if before:
            yield self._from_before(before, option, has_lead=lead is not None)
        for score, prompt in self._from_above(option, paired):
            if before and prompt and prompt.x0 < before.end - sheet.em and self._prompts[before]:
                continue  # it is over the box before this one too, which knows better
            if lead and prompt and in_row and prompt.x0 < lead.lines[0].x1 and lead.score >= 1:
                score -= 2  # it is over the row's own prompt too, and so heads a whole section
            yield score + ALONE * alone * (not prompt or prompt.lines[0] not in self._askers), prompt

    def _from_before(self, before: Option, option: Option, has_lead: bool) -> Candidate:
        sheet, gap = self._sheet, self._gap(before, option)
        if before.side == "right" and gap < 1.5 and not has_lead and before.lines[-1].text.endswith(":"):
            return 5.0, Prompt(before.lines, 5.0, on_row=True)
        prompt = self._prompts[before]
        score = 5.0 if gap < NEAR else 3.6 if gap < FAR else 2.4
        top, bottom = option.top - sheet.em / 2, option.bottom + sheet.em / 8
        ruled = sheet.rules.plumb(before.end + sheet.em / 8, top, option.start - sheet.em / 8, bottom)
        return score + 0.5 * bool(prompt and prompt.on_row) - 2.2 * ruled - 1.5 * has_lead, prompt

    def _from_above(self, option: Option, paired: bool) -> Iterator[Candidate]:
        """Go up from a box, past whatever is indented under the items of its list."""
        sheet, em, start = self._sheet, self._sheet.em, option.start
        over = option.over if option.over and option.over.side == option.side else None
        if option.side == "column" and (option.caption or option.before):
            return
        statement = option.side == "left" and option.x0 - start > STATEMENT * em
        x0 = max(
            start - (PAIR_OUTDENT if paired or option.is_whole else OUTDENT) * em,
            option.before.end if option.before else -1e9,
        )
        level = top = min([option.top, *(line.top for line in option.lines)])
        below = option.under if option.under and not option.after and self._is_stacked(option, option.under) else None
        passed = 0.0  # the cost of the text that has been passed
        for line in sheet.upwards(top + em / 4, x0, max(option.end, option.x1 + 2 * em, below.end if below else 0)):
            owner = sheet.owners.get(line)
            if owner is option or is_label(line.text) or line.middle > option.top + em / 4:
                continue
            if (over and line.middle < over.bottom) or level - line.bottom > LIST_REACH * em or passed > 3:
                break
            if not owner and sheet.has_lost_box(option, line):
                level = line.top
                continue
            asker = self._askers.get(line)
            beside_list = line.x1 < start and not paired
            if owner and owner is not over and owner.start < start + option.size and not beside_list:
                score, prompt = self._by_way_of(owner, option)
                yield score - passed - 3 * paired - (statement and owner.side != "left"), prompt
                return
            if not owner and asker and asker.middle < line.bottom + em and not (over and beside_list):
                # It is the prompt of the row above, which was wrapped.
                yield 2 - passed - 3 * paired - statement, self._prompts[asker]
                return
            if not owner and not asker:
                prompt = prompts.heading(sheet, option, line, top)
                bonus = 0.7 * (option.under is not None and self._is_stacked(option, option.under)) - statement
                indented = line.x0 > start + option.size + 0.2 * em
                amid_list = (indented or prompt.is_remark) and over is not None and self._prompts.get(over) is not None
                yield prompt.score + bonus - passed - 1.5 * amid_list, prompt
                passed += _cost_of_passing(prompt, indented or amid_list, beside_list)
                top = line.top if prompt.is_remark and not prompt.score else top  # a note takes no room
            level = level if beside_list else min(level, line.top)
        if over and level - over.bottom < LIST_REACH * em and not paired:
            inherited = self._prompts.get(over)
            score = 3.5 if self._is_stacked(over, option) else 2.9
            if inherited and inherited.on_row:
                score -= 1.8 * sheet.rules.level(inherited.x0, over.floor, option.x1, option.top)
            if (
                inherited
                and option.before
                and not inherited.on_row
                and self._prompts[option.before] is self._prompts.get(option.before.over or option)
            ):
                score = max(score, inherited.score) + 0.1
            yield score - passed - 1.2 * (inherited is None), inherited

    def _by_way_of(self, owner: Option, option: Option) -> Candidate:
        """From a box above that is not in line: a parent's caption, or the prompt of a row that was wrapped."""
        indent = (option.start - owner.start) / self._sheet.em
        alone_in_row = all(
            other is None or self._gap(*sorted((owner, other), key=lambda box: box.x0)) > NEAR
            for other in (owner.before, owner.after)
        )
        opens = asks(owner.lines[-1].text)
        if (
            owner.side == "right"
            and indent > 0.8
            and (opens or (indent < NESTING and alone_in_row and not option.before))
        ):
            return 3.0 + opens, Prompt(owner.lines, 3.0 + opens)
        prompt = self._prompts.get(owner)
        return 2.0, prompt and replace(prompt, score=2.0)

    def _end_of_run(self, option: Option) -> Option:
        while (after := option.after) and (_are_pair(option, after) or (after.side == "column" and not option.right)):
            option = after
        return option

    def _gap(self, first: Option, second: Option) -> float:
        return (second.start - first.end) / self._sheet.em

    def _is_stacked(self, upper: Option, lower: Option) -> bool:
        return upper.side == lower.side and lower.top - upper.floor < STACKED * self._sheet.em

    def _has_next(self, option: Option) -> bool:
        return option.under is not None and option.under.top - option.floor < LIST_REACH * self._sheet.em


def _cost_of_passing(prompt: Prompt, within_list: bool, beside_list: bool) -> float:
    """How much less likely a box's prompt is to stand above this text."""
    if within_list or (prompt.is_remark and not prompt.score):
        return 0.1
    if beside_list:
        return 0.3
    return 2.2 if prompt.score < LEAST else 3.1


def _are_pair(first: Option, second: Option) -> bool:
    """Whether two boxes are the Yes and the No of one question."""
    words = [(option.caption or "").partition(" ")[0].rstrip(",.") for option in (first, second)]
    starts_again = first.before is not None and first.before.caption == second.caption
    return all(map(is_answer, words)) and words[0] != words[1] and not starts_again
