"""The candidates for each box's group on a page with text: the earlier boxes that may answer the same question."""

import numpy as np

from omrkit.geometry import Floats, centres, sizes
from omrkit.questions.linking.layout import Layout
from omrkit.questions.linking.paragraphs import Paragraphs
from omrkit.questions.linking.ranker import NONE, Pairs
from omrkit.questions.linking.spatial import (
    DIRECTIONS,
    FAR,
    Direction,
    Indices,
    gaps,
    nearest,
    pairs_of,
    squashed,
    take,
)
from omrkit.questions.linking.wording import PROMPT_CUES

SLACK = 0.7  # em by which a prompt may miss the row of its first box
INDENT = 6.0  # em by which a prompt may start further left than its boxes


class Options:
    """The boxes with their captions, and the text that is left over."""

    def __init__(self, layout: Layout, paragraphs: Paragraphs, captions: Indices) -> None:
        boxes, places = layout.boxes, take(paragraphs.places, captions)
        self.captions = captions
        self.texts = [paragraphs.texts[at] if at >= 0 else layout.letters[box][0] for box, at in enumerate(captions)]
        beside = (captions >= 0) & (places[:, 1] < boxes[:, 3]) & (places[:, 3] > boxes[:, 1])
        both = np.hstack([np.minimum(boxes, places)[:, :2], np.maximum(boxes, places)[:, 2:]])
        self.extents = np.where(beside[:, None], both, boxes)
        """Each box together with a caption that stands beside it."""
        self.first, self.last = (take(ends, captions, NONE) for ends in (paragraphs.first, paragraphs.last))
        """The pieces with which each caption starts and ends."""
        self.taken = np.zeros(len(layout.pieces))
        """For each piece, whether it is in a caption."""
        self.taken[[piece for at in set(captions.tolist()) - {NONE} for piece in paragraphs.members[at]]] = 1
        self.free = np.flatnonzero(self.taken == 0)
        wording = take(paragraphs.features[:, : layout.wording.shape[1]], captions)
        self.style = take(layout.piece_features[:, :2], self.first)
        """The size and weight of each caption's type."""
        self.features = np.column_stack([captions >= 0, squashed(self.extents - boxes), wording, self.style])


def group_candidates(layout: Layout, options: Options) -> Pairs:
    boxes, extents = layout.boxes, options.extents
    left, right, up, down = (layout.next_box[way] for way in DIRECTIONS)
    across = boxes + np.array([-FAR, 0, FAR, 0])
    found = [left, up, nearest(extents, extents, "left"), nearest(extents, extents, "up", 2)]
    pairs = pairs_of(np.column_stack([*found, nearest(across, boxes, "up", 2)]))
    box, other = pairs.T
    names = {"": NONE}
    name = np.array([names.setdefault(text.casefold(), len(names)) for text in options.texts])
    own = []
    neighbours = [left, take(left, left, NONE), up, take(up, up, NONE), right, down]
    own += [(name >= 0) & (name == take(name, links, NONE)) for links in neighbours]
    tall = boxes + np.array([0, -SLACK, 0, SLACK])
    searches: list[tuple[Floats, Direction]] = [(tall, "left"), (tall, "right"), (extents, "up"), (across, "up")]
    searches += [(extents + np.array([-INDENT, 0, 0, 0]), "up"), (boxes + np.array([0, -INDENT / 2, 0, SLACK]), "left")]
    free = [take(options.free, nearest(at, layout.places[options.free], way)[:, 0], NONE) for at, way in searches]
    of_free = np.hstack([layout.wording[:, PROMPT_CUES], layout.piece_features[:, :2]])
    for pieces, (_, way) in zip(free, searches, strict=True):
        own += [squashed(gaps(extents, layout.places, pieces, way)), take(of_free, pieces)]
    features = [layout.between(boxes[box], boxes[other]), layout.between(extents[box], extents[other])]
    features += [other == links[box] for links in (left, up, layout.steps["left"], layout.steps["up"])]
    features += [(name[box] >= 0) & (name[box] == name[other]), *(pieces[box] == pieces[other] for pieces in free)]
    for pieces in free:  # whether that text comes after the other box, and so may open a question
        features.append(
            squashed(take(centres(layout.places), pieces)[box] - centres(boxes)[other]) * (pieces[box, None] >= 0)
        )
    features += [
        np.abs(options.style[box] - options.style[other]),
        squashed(np.abs(sizes(boxes)[box] - sizes(boxes)[other])),
    ]
    features.append(layout.ruled(centres(boxes)[box] - [INDENT / 2, 0], centres(boxes)[other], centres(boxes)[box]))
    features.append(layout.in_sequence(options.last[other], options.first[box]))
    of_box = np.column_stack([layout.box_features, options.features, *own])
    return Pairs.of(pairs, of_box, of_box, features)
