"""Which boxes answer one question: each picks an earlier box of its group, or none."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from omrkit.geometry import Floats
from omrkit.questions.linking.layout import Layout, squashed
from omrkit.questions.linking.paragraphs import Paragraphs, pairs_of
from omrkit.questions.linking.ranker import NONE, Candidates
from omrkit.questions.linking.spatial import DIRECTIONS, FAR, Direction, Indices, components, gaps, nearest, take
from omrkit.questions.linking.wording import PROMPT_CUES

SLACK = 0.7  # em by which a prompt may miss the row of its first box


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
        self.taken = np.zeros(len(layout.pieces))
        """For each piece, whether it is in a caption."""
        self.taken[[piece for at in set(captions.tolist()) - {NONE} for piece in paragraphs.members[at]]] = 1
        self.free = np.flatnonzero(self.taken == 0)
        wording = take(paragraphs.features[:, : layout.wording.shape[1]], captions)
        self.features = np.column_stack([captions >= 0, squashed(self.extents - boxes), wording])


def group_candidates(layout: Layout, options: Options) -> Candidates:
    boxes, extents = layout.boxes, options.extents
    left, right, up, down = (layout.next_box[way] for way in DIRECTIONS)
    across = boxes + np.array([-FAR, 0, FAR, 0])
    found = [left, up, nearest(extents, extents, "left"), nearest(extents, extents, "up", 2)]
    pairs = pairs_of(np.column_stack([*found, nearest(across, boxes, "up", 2)]))
    box, other = pairs.T
    names = {"": NONE}
    name = np.array([names.setdefault(text.casefold(), len(names)) for text in options.texts])
    own = [layout.box_features, options.features]
    neighbours = [left, take(left, left, NONE), up, take(up, up, NONE), right, down]
    own += [(name >= 0) & (name == take(name, links, NONE)) for links in neighbours]
    tall = boxes + np.array([0, -SLACK, 0, SLACK])
    searches: list[tuple[Floats, Direction]] = [(tall, "left"), (tall, "right"), (extents, "up"), (across, "up")]
    free = [take(options.free, nearest(at, layout.places[options.free], way)[:, 0], NONE) for at, way in searches]
    for pieces, (_, way) in zip(free, searches, strict=True):
        own += [squashed(gaps(extents, layout.places, pieces, way)), take(layout.wording, pieces)[:, PROMPT_CUES]]
    features = [layout.between(boxes[box], boxes[other]), layout.between(extents[box], extents[other])]
    features += [other == links[box] for links in (left, up, layout.steps["left"], layout.steps["up"])]
    features += [(name[box] >= 0) & (name[box] == name[other]), *(pieces[box] == pieces[other] for pieces in free)]
    return Candidates.of(pairs, np.column_stack(own), np.column_stack(own), features)


def groups_of(links: Candidates, probabilities: Floats, fields: Sequence[str | None]) -> tuple[list[list[int]], Floats]:
    """The groups, and for each box the probability of the least sure choice that involves it.

    The widgets of one field make up a group, whatever the layout suggests.
    """
    alone = probabilities[links.starts]
    # Several earlier boxes may be of the group and share the probability, so it is NONE against them all.
    best = links.best(np.where(links.items == NONE, alone[links.queries] > 0.5, probabilities))
    widgets = Counter(fields)
    free = [not field or widgets[field] == 1 for field in fields]
    chosen = enumerate(links.items[best].tolist())
    pairs = [(box, other) for box, other in chosen if other >= 0 and free[box] and free[other]]
    firsts: dict[str | None, int] = {}
    pairs += [(box, firsts.setdefault(field, box)) for box, field in enumerate(fields) if not free[box]]
    groups = components(len(fields), pairs)
    group_of = np.empty(len(fields), np.intp)
    for index, members in enumerate(groups):
        group_of[members] = index
    sure = np.maximum(alone, 1 - alone)
    crossing = (links.items != NONE) & (group_of[links.queries] != group_of[links.items])
    for ends in (links.queries, links.items):
        np.minimum.at(sure, ends[crossing], 1 - probabilities[crossing])
    return groups, np.where(free, sure, 1.0)
