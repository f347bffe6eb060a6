"""The text near a page's boxes, cut wherever a caption or a prompt could begin or end."""

from itertools import pairwise

import numpy as np

from omrkit.geometry import Floats, as_boxes
from omrkit.questions.linking.spatial import gaps, nearest
from omrkit.questions.linking.wording import ANSWER, LABEL
from omrkit.text.phrases import Phrase

REACH_ABOVE = 8.0  # em from a box up to the farthest line that is read, column headings apart
REACH_BELOW = 3.0  # em
MAX_CAPTION_LINES = 12
MAX_HEADING_GAP = 4.0  # em between a row of boxes and a line that may hold several columns' headings
MAX_HEADING_WORDS = 12
WIDE_SPACE = 0.5  # em
READING_DROP = 0.3  # in confidence from one word to the next, as where handwriting starts
_ENDINGS = tuple(":?：？).;*–-")


def places_of(phrases: list[Phrase]) -> Floats:
    return as_boxes([(phrase.x0, phrase.top, phrase.x1, phrase.bottom) for phrase in phrases])


def pieces_near(phrases: list[Phrase], boxes: Floats, em: float) -> list[list[Phrase]]:
    """The pieces of each phrase that is worth reading. `boxes` are in em."""
    places = places_of(phrases) / em
    left, right = (nearest(places, boxes, direction)[:, 0] for direction in ("left", "right"))
    over_boxes = np.zeros(len(phrases), bool)
    for direction in ("down", "up"):
        pair = nearest(places, boxes, direction, 2)
        near = gaps(places, boxes, pair[:, 1], direction)[:, 0] < MAX_HEADING_GAP
        over_boxes |= (
            near & (boxes[pair[:, 0], 3] > boxes[pair[:, 1], 1]) & (boxes[pair[:, 0], 1] < boxes[pair[:, 1], 3])
        )
    wanted = np.flatnonzero(_worth_reading(places, boxes)).tolist()
    cut = (_cut(phrases[at], left[at] >= 0, right[at] >= 0, over_boxes[at]) for at in wanted)
    return [pieces for pieces in cut if pieces]


def _worth_reading(places: Floats, boxes: Floats) -> np.ndarray:
    tops, bottoms = np.sort(boxes[:, 1]), np.sort(boxes[:, 3])
    wanted = np.searchsorted(tops, places[:, 3] + REACH_ABOVE) > np.searchsorted(bottoms, places[:, 1] - REACH_BELOW)
    wanted = np.append(wanted, False)  # the last takes the index -1
    wanted[nearest(boxes, places, "up")] = True
    below = nearest(places, places, "down")[:, 0]
    space, _, indent = gaps(places, places, below, "down").T
    next_line = np.append(np.where((space < 1) & (np.abs(indent) < 3), below, -1), -1)
    lines = nearest(boxes, places, "right")[:, 0]
    for _ in range(MAX_CAPTION_LINES):
        wanted[lines := next_line[lines]] = True
    return wanted[:-1]


def _cut(phrase: Phrase, after_box: bool, before_box: bool, over_boxes: bool) -> list[Phrase]:
    words = phrase.words
    if phrase.turned or len(words) < 2:
        return [phrase] if words else []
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
    return [phrase.part(start, stop) for start, stop in pairwise([0, *cuts, len(words)])]
