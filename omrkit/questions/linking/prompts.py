"""The candidates for each group's prompt, and for the heading that tells it from a group with the same prompt."""

from itertools import product

import numpy as np

from omrkit.geometry import Floats, centres, sizes
from omrkit.questions.linking.groups import SLACK, Options
from omrkit.questions.linking.layout import Layout
from omrkit.questions.linking.paragraphs import Paragraphs
from omrkit.questions.linking.ranker import NONE, Pairs
from omrkit.questions.linking.spatial import (
    DIRECTIONS,
    FAR,
    Direction,
    Indices,
    bounds,
    nearest,
    owners,
    squashed,
    take,
)
from omrkit.questions.linking.wording import PROMPT_CUES, SUBJECT


def prompt_candidates(layout: Layout, paragraphs: Paragraphs, options: Options, groups: list[list[int]]) -> Pairs:
    boxes, extents, lines = layout.boxes, options.extents, layout.lines
    first = np.array([min(group, key=lambda box: boxes[box, 1] + boxes[box, 0] / FAR) for group in groups])
    whole, of_boxes = bounds(extents, groups), bounds(boxes, groups)
    head = boxes[layout.column_ends("up", past_text=False)[first]]
    free = np.unique(layout.line_of[options.free])
    tall, leftwards, across = np.array([[0, -SLACK, 0, SLACK], [-FAR, 0, 0, 0], [-FAR, 0, FAR, 0]])
    found = [nearest(boxes[first], lines, "left", 2), nearest(extents[first] + leftwards / 20, lines, "up", 2)]
    searches: list[tuple[Floats, Direction, int]] = [
        (whole, "up", 5),
        (whole + leftwards, "up", 5),
        (whole + tall, "left", 3),
        (boxes[first] + tall, "right", 2),
        (whole + across, "up", 2),
        (whole, "down", 1),
    ]
    found += [take(free, nearest(place, lines[free], way, count), NONE) for place, way, count in searches]
    subjects = layout.line_of[[at for at, piece in enumerate(layout.pieces) if SUBJECT.match(piece.text)]]
    found += [take(subjects, nearest(place, lines[subjects], "up"), NONE) for place in (whole, whole + leftwards)]
    pairs, sources = paragraphs.on_lines(np.hstack(found))
    group, paragraph = pairs.T
    place, start, end = paragraphs.places[paragraph], paragraphs.first[paragraph], paragraphs.last[paragraph]
    features = [layout.between(own[group], place) for own in (whole, boxes[first], head)]
    features += [layout.between(extents[first][group], layout.places[piece]) for piece in (start, end)]
    captions = [
        {piece for box in members if (at := options.captions[box]) >= 0 for piece in paragraphs.members[at]}
        for members in groups
    ]
    features.append(np.array([not captions[own].isdisjoint(paragraphs.members[at]) for own, at in pairs.tolist()]))
    group_of = owners(groups)
    for way, piece in product(DIRECTIONS, (start, end)):  # whether the boxes that the text leads to are these or others
        owner = take(group_of, layout.box_by_piece[way][piece], NONE)
        features.append(np.where(owner == group, 1, -1 * (owner >= 0)))
    features += [layout.piece_features[start, :2] - options.style[first][group]]
    features += [layout.in_sequence(end, options.first[first][group])]
    features += [_passed_over(layout, np.hstack(found[2:4])[group], start, place)]
    tops = np.sort(boxes[:, 3])
    passed = np.searchsorted(tops, whole[group, 1]) - np.searchsorted(tops, place[:, 3])  # boxes on the rows between
    own = [layout.box_features[first], options.features[first], np.log([len(members) for members in groups])]
    own += [squashed(sizes(whole)), squashed(sizes(of_boxes))]
    taken = [options.taken[members].mean() for members in paragraphs.members]
    of_item = np.column_stack([paragraphs.features, taken])
    return Pairs.of(pairs, np.column_stack(own), of_item, [*features, sources, np.log1p(np.maximum(passed, 0))])


def _passed_over(layout: Layout, above: Indices, start: Indices, place: Floats) -> Floats:
    """Features of the lines [N, K] over a group that lie between it and a text: one may be the better prompt."""
    firsts = np.flatnonzero(np.diff(layout.line_of, prepend=-1))
    cues = np.maximum.reduceat(layout.wording[:, PROMPT_CUES], firsts)
    rank = np.column_stack([2 * layout.piece_features[:, :2], -layout.lines[layout.line_of, 0]])  # size, weight, indent
    between = ((above >= 0) & (centres(layout.lines)[above, 1] > place[:, 3:]))[..., None]
    outranks = np.where(between, np.tanh(rank[firsts][above] - rank[start, None]), -1)
    return np.hstack([np.log1p(between.sum(1)), (cues[above] * between).max(1), outranks.max(1)])
