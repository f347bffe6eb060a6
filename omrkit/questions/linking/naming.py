"""What linking picked becomes the boxes' texts and groups, each with a confidence, and null where that is low."""

from dataclasses import replace
from statistics import fmean

import numpy as np

from omrkit.geometry import Floats
from omrkit.questions.linking.layout import Layout
from omrkit.questions.linking.link import Linked, Pick, link
from omrkit.questions.linking.ranker import Weights, bundled_weights
from omrkit.questions.linking.wording import allows_one
from omrkit.results import Checkbox, Group
from omrkit.text.phrases import PageText

MIN_CONFIDENCE = 0.2  # under which a text is too doubtful to give, even with a flag


def named(boxes: list[Checkbox], upright: Floats, text: PageText | None) -> tuple[list[Checkbox], list[Group]]:
    """One or more boxes, whose places are `upright`, with their captions and questions; and their groups."""
    return named_by(boxes, Layout(text, upright, [box.checked for box in boxes]), bundled_weights())


def named_by(boxes: list[Checkbox], layout: Layout, weights: Weights) -> tuple[list[Checkbox], list[Group]]:
    def weighed(pick: Pick, question: Linked) -> tuple[str | None, float]:
        odds = np.exp(
            weights["confidence"] @ pick.evidence(layout.legibility, pick is question.prompt, question.probability)
        )
        confidence = float(odds / (1 + odds)) if layout.pieces else 1.0
        return pick.text if confidence >= MIN_CONFIDENCE else None, confidence

    boxes, groups = list(boxes), []
    for question in link(layout, [box.field for box in boxes], weights):
        prompt, of_prompt = weighed(question.prompt, question)
        prompt = f"{prompt} ({question.heading})" if prompt and question.heading else prompt
        of_captions = {}
        for at, pick in zip(question.boxes, question.captions, strict=True):
            caption, of_captions[at] = weighed(pick, question)
            boxes[at] = replace(boxes[at], caption=caption, question=prompt)
        chosen = [of_captions[at] for at in question.boxes if boxes[at].checked]
        of_answer = min(chosen) if chosen else fmean(of_captions.values())
        exclusive = _is_exclusive(question, [boxes[at] for at in question.boxes])
        # Not their product: a wrong grouping mostly gives a wrong text, and the texts' confidence allows for that.
        groups.append(Group(tuple(question.boxes), exclusive, min(question.probability, of_prompt * of_answer)))
    return boxes, groups


def _is_exclusive(question: Linked, options: list[Checkbox]) -> bool:
    if len(options) > 1 and options[0].field and all(box.field == options[0].field for box in options):
        return sum(box.checked and box.state_from == "field" for box in options) < 2  # or else they move in unison
    return allows_one([box.caption for box in options], f"{question.prompt.text or ''} {question.hints}")
