"""A page's lines, cut wherever a caption or a prompt could begin or end."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from omrkit.geometry import Floats
from omrkit.questions.linking.lines import places_of
from omrkit.questions.linking.spatial import gaps, nearest
from omrkit.questions.linking.wording import ANSWER, LABEL
from omrkit.text.phrases import Phrase, Word

MAX_HEADING_GAP = 4.0  # em between a row of boxes and a line that may hold several columns' headings
MAX_HEADING_WORDS = 12
WIDE_SPACE = 0.5  # em
READING_DROP = 0.3  # in confidence from one word to the next, as where handwriting starts
_ENDINGS = tuple(":?：？).;*–-")
_QUANTITY = re.compile(r"(?:[<>≤≥$€£]|\d ?(?:[-–]|to))\n[$€£]?\d|\d\n(?:[-–]|to) [$€£]?\d")  # < 5, 5 - 10; cut at \n


def pieces_of(phrases: list[Phrase], wanted: list[bool], boxes: Floats, em: float) -> list[list[Phrase]]:
    """Each phrase's pieces. One that is not wanted, or cannot be read, is one piece with no text. `boxes` are in em."""
    places = places_of(phrases) / em
    left, right = (nearest(places, boxes, direction)[:, 0] for direction in ("left", "right"))
    over_boxes = np.zeros(len(phrases), bool)
    for direction in ("down", "up"):
        pair = nearest(places, boxes, direction, 2)
        near = gaps(places, boxes, pair[:, 1], direction)[:, 0] < MAX_HEADING_GAP
        over_boxes |= (
            near & (boxes[pair[:, 0], 3] > boxes[pair[:, 1], 1]) & (boxes[pair[:, 0], 1] < boxes[pair[:, 1], 3])
        )
    return [
        _cut(phrase, left[at] >= 0, right[at] >= 0, over_boxes[at])
        if wanted[at] and phrase.words
        else [_unread(phrase)]
        for at, phrase in enumerate(phrases)
    ]


def _unread(phrase: Phrase) -> Phrase:
    return replace(phrase, read=[Word("", phrase.x0, phrase.x1, 0)].copy)


def _cut(phrase: Phrase, after_box: bool, before_box: bool, over_boxes: bool) -> list[Phrase]:
    words = phrase.words
    if phrase.turned or len(words) < 2:
        return [phrase]
    cuts = [
        at
        for at, (word, following) in enumerate(pairwise(words), 1)
        if word.text.endswith(_ENDINGS)
        or following.text[0] in "(（"
        or following.x0 - word.x1 > WIDE_SPACE * phrase.size
        or abs(word.confidence - following.confidence) > READING_DROP
        or (over_boxes and len(words) <= MAX_HEADING_WORDS and not following.text.islower())
        or (
            at == 1
            and (LABEL.match(word.text) or (after_box and ANSWER.match(word.text) and following.text[0].isupper()))
        )
        or (at == len(words) - 1 and before_box and (LABEL.match(following.text) or ANSWER.match(following.text)))
    ]
    cuts = [at for at in cuts if not _within_quantity(words[max(at - 2, 0) : at], words[at : at + 2], phrase.size)]
    return [phrase.part(start, stop) for start, stop in pairwise([0, *cuts, len(words)])]


def _within_quantity(before: list[Word], after: list[Word], em: float) -> bool:
    text = "\n".join(" ".join(word.text for word in words) for words in (before, after))
    return after[0].x0 - before[-1].x1 <= WIDE_SPACE * em and bool(_QUANTITY.search(text))
