"""What linking picked becomes the boxes' texts and groups, each with a confidence, and null where that is low."""

from dataclasses import replace

import numpy as np

from omrkit.geometry import Floats
from omrkit.questions.linking.grouping import is_radio_group
from omrkit.questions.linking.layout import Layout
from omrkit.questions.linking.lines import worth_reading
from omrkit.questions.linking.link import link
from omrkit.questions.linking.ranker import Weights
from omrkit.questions.linking.wording import allows_one
from omrkit.results import Checkbox, Group
from omrkit.text.phrases import PageText

MIN_CONFIDENCE = 0.2  # under which a text is too doubtful to give, even with a flag


def named(
    boxes: list[Checkbox], upright: Floats, text: PageText, weights: Weights
) -> tuple[list[Checkbox], list[Group]]:
    """One or more boxes, whose places are `upright`, with their captions and questions; and their groups."""
    layout = Layout(text, worth_reading(text, upright, weights), upright, [box.checked for box in boxes])
    boxes, groups = list(boxes), []
    for question in link(layout, [box.field for box in boxes], weights):
        confidences = (1 / (1 + np.exp(-question.evidence(layout.legibility) @ weights["confidence"]))).tolist()
        picks = zip([question.prompt, *question.captions], confidences, strict=True)
        prompt, *captions = (pick.text if confidence >= MIN_CONFIDENCE else None for pick, confidence in picks)
        prompt = f"{prompt} ({question.heading})" if prompt and question.heading else prompt
        for at, caption in zip(question.boxes, captions, strict=True):
            boxes[at] = replace(boxes[at], caption=caption, question=prompt)
        options, (of_prompt, *of_captions) = [boxes[at] for at in question.boxes], confidences
        chosen = [confidence for box, confidence in zip(options, of_captions, strict=True) if box.checked]
        of_answer = min(chosen) if chosen else sum(of_captions) / len(options)
        if (exclusive := is_radio_group(options)) is None:
            exclusive = allows_one(captions, f"{question.prompt.text or ''} {question.hints}")
        groups.append(Group(tuple(question.boxes), exclusive, question.probability * of_prompt * of_answer))
    return boxes, groups
