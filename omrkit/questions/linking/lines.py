"""Which lines are worth reading, by where they stand: OCR costs far more than all the rest."""

import numpy as np

from omrkit.geometry import Floats, as_boxes, sizes
from omrkit.questions.linking.ranker import Pairs, Weights
from omrkit.questions.linking.spatial import DIRECTIONS, FAR, gaps, nearest, squashed, take
from omrkit.text.phrases import PageText, Phrase

MIN_CHANCE = 0.0025  # of being in a caption or a prompt, for each em of its length, from which OCR reads a line
MIN_CHANCE_OF_TEXT = 0.0002  # the same for a PDF's own text, which costs little to read
SKIM_UNDER = 0.3  # the chance under which a line is only skimmed: most of them serve as context
MARGIN = 6.0  # em to the side, within which a box may belong to a line over it
HOPS = 3  # lines up and down whose surroundings a line is told of


def places_of(phrases: list[Phrase]) -> Floats:
    return as_boxes([(phrase.x0, phrase.top, phrase.x1, phrase.bottom) for phrase in phrases])


def em_of(phrases: list[Phrase]) -> float:
    """The size of a page's usual type."""
    return max(sorted(phrase.size for phrase in phrases)[len(phrases) // 2], 1e-3)


def worth_reading(text: PageText, upright_boxes: Floats, weights: Weights) -> list[bool]:
    """Whether to read each phrase. The unlikely ones are set to be skimmed."""
    chances = line_candidates(text.phrases, upright_boxes).probabilities(weights, "line")[1::2]
    for phrase, chance in zip(text.phrases, chances.tolist(), strict=True):
        if phrase.skim and chance < SKIM_UNDER:
            phrase.read = phrase.skim
    lengths = sizes(places_of(text.phrases)).max(1) / em_of(text.phrases)
    return (chances > lengths * (MIN_CHANCE if text.read_at else MIN_CHANCE_OF_TEXT)).tolist()


def line_candidates(phrases: list[Phrase], upright_boxes: Floats) -> Pairs:
    """For each line, itself: NONE says that it is in no caption or prompt."""
    em = em_of(phrases)
    places, boxes = places_of(phrases) / em, upright_boxes / em
    next_line = {way: nearest(places, places, way)[:, 0] for way in DIRECTIONS}
    searches = [(places, way) for way in DIRECTIONS]
    searches += [(places + np.array([-reach, 0, reach, 0]), "down") for reach in (MARGIN, FAR)]
    searches += [(places + np.array([0, -1.5, 0, 1.5]), way) for way in DIRECTIONS[:2]]
    to_boxes = []
    for place, way in searches:
        found = nearest(place, boxes, way)[:, 0]
        to_boxes.append(gaps(places, boxes, found, way)[:, ::2])
    to_lines = [gaps(places, places, next_line[way], way)[:, ::2] for way in DIRECTIONS]
    shape = np.array([(phrase.size / em, phrase.turned, phrase.reach > phrase.x1) for phrase in phrases])
    own = squashed(np.hstack([*to_boxes, *to_lines, sizes(places), shape.reshape(-1, 3)]))
    columns = [own, take(own, next_line["left"]), take(own, next_line["right"])]
    for way in DIRECTIONS[2:]:
        hop = own
        columns += [hop := take(hop, next_line[way]) for _ in range(HOPS)]
    pairs = np.arange(len(phrases)).repeat(2).reshape(-1, 2)
    return Pairs.of(pairs, np.hstack(columns), np.zeros((len(phrases), 0)), [])
