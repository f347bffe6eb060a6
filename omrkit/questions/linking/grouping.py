"""Which boxes answer one question: each picks an earlier box of its group, or none, and the picks are followed up."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import permutations

import numpy as np

from omrkit.geometry import Floats, Pixels, Transform, sizes
from omrkit.questions.linking.ink import ink_features, lies_sideways, strips_round
from omrkit.questions.linking.positions import Positions
from omrkit.questions.linking.ranker import NONE, Pairs, Weights
from omrkit.questions.linking.spatial import (
    FAR,
    Direction,
    Indices,
    components,
    follow,
    nearest,
    owners,
    pairs_of,
    squashed,
    take,
)
from omrkit.results import Checkbox, Group

MIN_POOL = 3  # links side by side that make a grid
_EARLIER: tuple[Direction, ...] = ("left", "up")


def grouped(
    boxes: list[Checkbox], upright: Floats, pixels: Pixels, to_pixels: Transform, weights: Weights
) -> list[Group]:
    """The groups of a page with no text, whose boxes' places are `upright`, from those and the ink round them."""
    positions, links = position_candidates(upright, [box.checked for box in boxes], pixels, to_pixels)
    groups, sure = groups_of(
        links, links.probabilities(weights, "position"), positions.steps, [box.field for box in boxes]
    )
    return [
        Group(tuple(group), bool(is_radio_group([boxes[at] for at in group])), probability)
        for group, probability in zip(groups, sure, strict=True)
    ]


def position_candidates(
    upright: Floats, checked: Sequence[bool], pixels: Pixels, to_pixels: Transform
) -> tuple[Positions, Pairs]:
    """For each box of a page with no text, the earlier boxes that may be of its group."""
    turn = Transform.rotation(90 * lies_sideways(upright, pixels, to_pixels))  # now upright or upside down
    turned = turn.boxes(upright)
    strips = strips_round(turned, pixels, turn.inverse().then(to_pixels))
    boxes = turned / max(np.median(sizes(turned).min(1)), 1e-3)  # a box's side stands in for the em
    positions = Positions(boxes, checked)
    left, _, up, _ = positions.next
    pairs = pairs_of(np.column_stack([left, up, nearest(boxes + np.array([-FAR, 0, FAR, 0]), boxes, "up")]))
    box, other = pairs.T
    apart = positions.middles[other] - positions.middles[box]
    features = [squashed(apart), squashed(np.abs(apart)), other == left[box], other == up[box]]
    features += [squashed(np.abs(sizes(boxes)[box] - sizes(boxes)[other])), take(up, left, NONE)[box] == other]
    ink, way = ink_features(strips, positions), np.where(other == left[box], 0, 2)
    features += [ink[way, box], ink[way + 1, other], ink[way + 1, box]]  # the same along a row as down a column
    own = np.hstack([positions.features, *ink])
    return positions, Pairs.of(pairs, own, own, features)


def is_radio_group(options: list[Checkbox]) -> bool | None:
    """Whether the widgets of one field allow only one answer. None for boxes that are not of one field."""
    if len(options) < 2 or not options[0].field or any(box.field != options[0].field for box in options):
        return None
    return sum(box.checked and box.state_from == "field" for box in options) < 2  # or else they move in unison


def groups_of(
    links: Pairs, probabilities: Floats, steps: Mapping[Direction, Indices], fields: Sequence[str | None]
) -> tuple[list[list[int]], list[float]]:
    """The groups, and for each the probability of the least sure choice that involves it.

    The widgets of one field make up a group, whatever the layout suggests.
    """
    probabilities = _pooled(links, probabilities, steps)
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
    group_of = owners(groups)
    sure = np.maximum(alone, 1 - alone)
    crossing = (links.items != NONE) & (group_of[links.queries] != group_of[links.items])
    for ends in (links.queries, links.items):
        np.minimum.at(sure, ends[crossing], 1 - probabilities[crossing])
    of_groups = np.ones(len(groups))
    np.minimum.at(of_groups, group_of[free], sure[free])
    return groups, of_groups.tolist()


def _pooled(links: Pairs, probabilities: Floats, steps: Mapping[Direction, Indices]) -> Floats:
    """In a grid, a link to the left is as likely all down its column, and a link upwards all along its row."""
    shared, in_grid = probabilities.copy(), np.zeros(len(probabilities), bool)
    for way, along in permutations(_EARLIER):
        rows = np.flatnonzero((links.items == steps[way][links.queries]) & (links.items != NONE))
        runs = follow(steps[along])[0][links.queries[rows]]
        counts = np.bincount(runs)[runs]
        shared[rows], in_grid[rows] = np.bincount(runs, probabilities[rows])[runs] / counts, counts >= MIN_POOL
    of_grid, of_rest = (
        np.bincount(links.queries, own)[links.queries] for own in (shared * in_grid, probabilities * ~in_grid)
    )
    return np.where(
        in_grid, shared / np.maximum(of_grid, 1), probabilities * np.maximum(1 - of_grid, 0) / (of_rest + 1e-9)
    )
