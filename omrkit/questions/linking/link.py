"""From a page's boxes and text to its questions: join lines, then pick captions, groups and prompts."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from omrkit.geometry import Floats
from omrkit.questions.linking.captions import caption_candidates
from omrkit.questions.linking.grouping import groups_of
from omrkit.questions.linking.groups import Options, group_candidates
from omrkit.questions.linking.layout import Layout
from omrkit.questions.linking.numbering import MAX_PROMPT, counted_on
from omrkit.questions.linking.paragraphs import Paragraphs, join_candidates
from omrkit.questions.linking.prompts import prompt_candidates
from omrkit.questions.linking.ranker import NONE, Pairs, Weights, logit
from omrkit.questions.linking.spatial import gaps, nearest, owners, take
from omrkit.questions.linking.wording import HINT, caption_text, gist, ordinals_of, question_text

NO_PROMPT_WEIGHT = 0.5  # against a prompt, whose confidence can still flag it or make it null
TIE_BREAK = 1e-3  # the weight of a candidate's own probability, among those that read the same
LONG_TEXT = 20  # characters, from which one misread letter no longer changes what a text says
PROMPT_ODDS = 8.0  # the most by which a prompt of its own raises the odds that a box opens a group
SHARED_PROMPT = -0.5  # the power of those odds where the box would have the same prompt either way
LIKELY = 0.5  # the probability under which a prompt gives way to a row number
MIN_HEADING = 0.7  # the probability from which a heading is added to a prompt
MAX_HINT_GAP = 2.0  # em between a prompt and its hint


@dataclass(frozen=True)
class Pick:
    """A chosen text, or none, with the evidence for it."""

    text: str | None
    probability: float
    """The ranker's, over all candidates that read the same."""
    paragraph: int = NONE
    reading: float = 1.0
    """How surely its worst word was read."""
    agreement: float = 0.0
    """For a letter or number of a series, the share of readings that fit."""


class Linked(NamedTuple):
    """One question."""

    boxes: list[int]
    captions: list[Pick]
    prompt: Pick
    probability: float
    """That these are its boxes."""
    heading: str | None = None
    hints: str = ""

    def evidence(self, legibility: float) -> Floats:
        """What the confidence is worked out from: a row for the prompt, and then one for each caption.

        `legibility` is how surely the page as a whole was read.
        """
        picks = [self.prompt, *self.captions]
        rows = [(pick.probability, pick.reading, pick.agreement, len(pick.text or "")) for pick in picks]
        probability, reading, agreement, length = np.array(rows).T
        is_prompt, ranked, odds = np.arange(len(picks)) == 0, agreement == 0, logit(probability)
        of_page = np.tile([1, (1 - legibility) ** 0.5, logit(self.probability)], (len(picks), 1))
        doubt = np.sqrt(1 - reading) * (length > 0)
        columns = [is_prompt, length > 0, odds * ranked, odds * ranked * is_prompt, odds * (length == 0), ranked]
        return np.column_stack(
            [of_page, *columns, agreement, doubt, doubt * (length < LONG_TEXT), reading == 0, np.log1p(length)]
        )


def link(layout: Layout, fields: Sequence[str | None], weights: Weights) -> list[Linked]:
    """A page's questions. `fields` has each box's form field, if any."""
    joins = join_candidates(layout)
    paragraphs = Paragraphs(layout, joins, joins.probabilities(weights, "join"))
    ordinals = ordinals_of(paragraphs.texts)
    as_captions = [caption_text(text) for text in paragraphs.texts]
    as_prompts = [question_text(text, ordinals) for text in paragraphs.texts]
    captions = picks(caption_candidates(layout, paragraphs), weights, "caption", paragraphs, as_captions)
    options = Options(layout, paragraphs, np.array([pick.paragraph for pick in captions]))
    for box, (letter, agreement) in enumerate(layout.letters):
        in_row = max(layout.steps["left"][box], layout.steps["right"][box]) >= 0
        if letter and (captions[box].text is None or (in_row and letter.isalpha() and agreement > LIKELY)):
            captions[box] = replace(captions[box], text=letter, reading=1.0, agreement=agreement)
    links = group_candidates(layout, options)
    chances = links.probabilities(weights, "group")

    def split(split_odds: Floats | float) -> tuple[list[list[int]], list[float]]:
        weighed = chances * np.where(links.items == NONE, split_odds, 1)
        return groups_of(links, weighed / np.bincount(links.queries, weighed)[links.queries], layout.steps, fields)

    parts, _ = split(PROMPT_ODDS)  # wherever a prompt might bear that out
    candidates = prompt_candidates(layout, paragraphs, options, parts)
    prompts = picks(candidates, weights, "prompt", paragraphs, as_prompts)
    groups, sure = split(_split_odds(links, chances, parts, prompts)[links.queries])
    if groups != parts:
        candidates = prompt_candidates(layout, paragraphs, options, groups)
        prompts = picks(candidates, weights, "prompt", paragraphs, as_prompts)
    prompts = _numbered(layout, groups, prompts)
    headings: list[str | None] = [None] * len(groups)
    if len(set(texts := [pick.text for pick in prompts if pick.text])) < len(texts):
        headings = _headings(prompts, picks(candidates, weights, "heading", paragraphs, as_prompts))
    hints = _hints(paragraphs, prompts)
    return list(
        map(Linked, groups, [[captions[box] for box in group] for group in groups], prompts, sure, headings, hints)
    )


def picks(
    candidates: Pairs, weights: Weights, task: str, paragraphs: Paragraphs, tidied: Sequence[str | None]
) -> list[Pick]:
    """Each query's most likely text. `tidied` has each paragraph's, as this task gives it."""
    probabilities = candidates.probabilities(weights, task)
    texts = [*tidied, None]
    names: dict[str, int] = {}
    name = np.array([names.setdefault(gist(text or ""), len(names)) for text in texts])[candidates.items]
    alike = np.unique(candidates.queries * len(names) + name, return_inverse=True)[1]
    shared = np.bincount(alike, probabilities)[alike]
    best = candidates.best(
        np.where((candidates.items == NONE) & (task == "prompt"), NO_PROMPT_WEIGHT, 1) * shared
        + TIE_BREAK * probabilities
    )
    readings = [*paragraphs.confidence.tolist(), 1.0]
    chosen = zip(candidates.items[best].tolist(), shared[best].tolist(), strict=True)
    return [Pick(texts[at], total, at, readings[at]) for at, total in chosen]


def _split_odds(links: Pairs, chances: Floats, parts: list[list[int]], prompts: list[Pick]) -> Floats:
    """For each box, the factor on its odds of opening a group, from whether its part then has a prompt of its own."""
    part_of, other = owners(parts), links.items[links.best(chances * (links.items != NONE))]
    paragraph, sure = np.array([(pick.paragraph, pick.probability * bool(pick.text)) for pick in prompts])[part_of].T
    return PROMPT_ODDS ** np.where(paragraph != paragraph[other], 2 * sure - 1, SHARED_PROMPT)


def _numbered(layout: Layout, groups: list[list[int]], prompts: list[Pick]) -> list[Pick]:
    """With the rows' numbers counted on. A row keeps a label that is no misreading, as "Day 7" after "Day 3"."""
    numbered, uses = list(prompts), Counter(pick.paragraph for pick in prompts)
    for group, (number, agreement) in counted_on(layout, groups, [_if_likely(pick) for pick in prompts]).items():
        own = prompts[group]
        label = own.text if own.probability > LIKELY and uses[own.paragraph] == 1 else None
        if not label or gist(label) == gist(number) or not (layout.is_exact or re.search("[A-Za-z][a-z]{2}", label)):
            numbered[group] = Pick(number, own.probability, agreement=agreement)
    return numbered


def _if_likely(prompt: Pick) -> str | None:
    return prompt.text if prompt.probability > LIKELY or len(prompt.text or "") < MAX_PROMPT else None


def _headings(prompts: list[Pick], headings: list[Pick]) -> list[str | None]:
    """For groups that share a prompt, the headings that tell all of them apart."""
    names = [pick.text if pick.probability > MIN_HEADING else None for pick in headings]
    rivals = defaultdict(list)
    for prompt, name in zip(prompts, names, strict=True):
        rivals[prompt.text].append(name)
    told = {text for text, own in rivals.items() if text and 1 < len(own) == len(set(own) - {None, text})}
    return [name if prompt.text in told else None for prompt, name in zip(prompts, names, strict=True)]


def _hints(paragraphs: Paragraphs, prompts: list[Pick]) -> list[str]:
    """For each prompt, the hint that follows it on its line or the next."""
    hints = [at for at, text in enumerate(paragraphs.texts) if HINT.match(text)]
    places, own = paragraphs.places[hints], take(paragraphs.places, np.array([pick.paragraph for pick in prompts]))
    found = [""] * len(prompts)
    for way in ("right", "down"):
        near = nearest(own, places, way)[:, 0]
        for at in np.flatnonzero(gaps(own, places, near, way)[:, 0] < MAX_HINT_GAP).tolist():
            found[at] = paragraphs.texts[hints[near[at]]] if prompts[at].paragraph != NONE else ""
    return found
