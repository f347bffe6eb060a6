"""The candidates for each box's caption: the text beside it, over or under it, and at the ends of its column."""

import numpy as np

from omrkit.questions.linking.layout import Layout
from omrkit.questions.linking.paragraphs import Paragraphs
from omrkit.questions.linking.ranker import Pairs
from omrkit.questions.linking.spatial import nearest, take

SLACK = 0.5  # em by which a caption may miss its box's row or column


def caption_candidates(layout: Layout, paragraphs: Paragraphs) -> Pairs:
    """NONE stands for the letter inside a box, where it has one."""
    boxes, lines = layout.boxes, layout.lines
    tall, wide = boxes + np.array([0, -SLACK, 0, SLACK]), boxes + np.array([-SLACK, 0, SLACK, 0])
    head, far_head = layout.column_ends("up", past_text=False), layout.column_ends("up", past_text=True)
    above = nearest(wide, lines, "up", 3)
    found = [nearest(tall, lines, "left", 2), nearest(tall, lines, "right", 2), nearest(wide, lines, "down")]
    beside = [take(layout.line_of, layout.next_piece[way], -1) for way in ("left", "right")]
    pairs, sources = paragraphs.on_lines(np.column_stack([*found, *beside, above, above[far_head, :2]]))
    box, paragraph = pairs.T
    first, last, place = paragraphs.first[paragraph], paragraphs.last[paragraph], paragraphs.places[paragraph]
    features = [layout.between(boxes[box], other) for other in (place, layout.places[first], layout.places[last])]
    features += [layout.between(boxes[ends[box]], place) for ends in (head, far_head)]
    features += [sources, layout.next_piece["right"][box] == first, layout.next_piece["left"][box] == last]
    return Pairs.of(pairs, layout.box_features, paragraphs.features, features)
