"""Which piece of text goes on from which, and the runs of pieces that may therefore be one caption or prompt."""

from collections.abc import Iterator

import numpy as np

from omrkit.geometry import Floats, centres, sizes
from omrkit.questions.linking.layout import Layout
from omrkit.questions.linking.ranker import NONE, Pairs, logit
from omrkit.questions.linking.spatial import DIRECTIONS, Indices, bounds, nearest, pairs_of, squashed, take
from omrkit.questions.linking.wording import MAIN_CUES, text_features
from omrkit.text.phrases import joined

MAX_LINE_GAP = 2.0  # em between two lines of a paragraph
MAX_WRAP = 40.0  # em by which a paragraph's next line may start further left
MIN_PROBABILITY = 0.01  # under which a run of pieces is no candidate
MAX_PIECES = 40
OVERHANG = (0.4, 1.0)  # em by which a table's rule runs on to the left and right of its text, as no underline does
OUTLINE_MARGIN = 0.08  # em round a box, so that all of its outline is seen


def join_candidates(layout: Layout) -> Pairs:
    """For each piece, those that may follow it."""
    places, lines = layout.places, layout.lines[layout.line_of]
    firsts = np.flatnonzero(np.diff(layout.line_of, prepend=-1))
    wrapped = take(firsts, nearest(lines - [MAX_WRAP, 0, 0, 0], layout.lines, "down", 5), NONE)
    under = take(firsts, nearest(lines, layout.lines, "down", 2), NONE)
    found = np.hstack([nearest(places, places, "right"), nearest(places, places, "down", 2), under, wrapped])
    pairs = pairs_of(found)
    pairs = pairs[places[pairs[:, 1], 1] - places[pairs[:, 0], 3] < MAX_LINE_GAP]
    upper, lower = pairs.T
    own = np.hstack([layout.wording, layout.piece_features])
    first_word = np.array([piece.words[0].x1 - piece.words[0].x0 for piece in layout.pieces]) / layout.em
    features = [layout.between(places[upper], places[lower]), layout.between(lines[upper], lines[lower])]
    features += [layout.line_of[upper] == layout.line_of[lower], squashed(first_word[lower])]
    features += [np.abs(layout.piece_features[upper, :2] - layout.piece_features[lower, :2])]  # in size and weight
    features += [layout.box_by_piece[way][upper] == layout.box_by_piece[way][lower] for way in DIRECTIONS]
    features += [layout.in_sequence(upper, lower), _ruled_off(layout, upper, lower), _missed_box(layout, upper, lower)]
    return Pairs.of(pairs, own, own, features)


def _ruled_off(layout: Layout, upper: Indices, lower: Indices) -> Floats:
    """Whether a rule runs between two pieces and on past both of their ends."""
    first, second = layout.places[upper], layout.places[lower]
    ends = np.minimum(first, second)[:, :2] - OVERHANG[0], np.maximum(first, second)[:, 2:] + OVERHANG[1]
    return np.logical_and(*(layout.ruled(end, centres(first), centres(second))[:, 1] for end in ends))


def _missed_box(layout: Layout, upper: Indices, lower: Indices) -> Floats:
    """Whether the lower piece has ink, but no box, where the upper one has its box."""
    left, (aside, drop) = layout.box_by_piece["left"], (layout.places[lower] - layout.places[upper])[:, :2].T
    boxes = take(layout.boxes, left[upper]) + OUTLINE_MARGIN * np.array([-1, -1, 1, 1]) + np.outer(drop, [0, 1, 0, 1])
    found = (left[upper] >= 0) & (left[lower] < 0) & (np.abs(aside) < 0.5) & (drop > 0.8 * sizes(boxes)[:, 1])
    found[found] = [layout.rules.inked(place) for place in (boxes[found] * layout.em).tolist()]
    return np.asarray(found)


class Paragraphs:
    """Every likely run of pieces. They overlap wherever a join is in doubt."""

    def __init__(self, layout: Layout, joins: Pairs, probabilities: Floats) -> None:
        runs = list(_runs(joins, probabilities, len(layout.pieces)))
        self.members = [members for members, _ in runs]
        self.texts = [joined(layout.pieces[at].text for at in members) for members in self.members]
        self.first, self.last = (np.array([members[end] for members in self.members], np.intp) for end in (0, -1))
        self.places = bounds(layout.places, self.members)
        read = [piece.confidence for piece in layout.pieces]
        self.confidence = np.array([min(read[at] for at in members) for members in self.members])
        """How surely the worst of its words was read."""
        wording = np.array([text_features(text) for text in self.texts]).reshape(-1, layout.wording.shape[1])
        chances = np.array([chances for _, chances in runs]).reshape(-1, 3)
        ends = [layout.piece_features[self.first], layout.piece_features[self.last]]
        ends += [layout.wording[end][:, MAIN_CUES] for end in (self.first, self.last)]
        columns = [
            wording,
            *ends,
            logit(chances),
            logit(chances.prod(1)),
            squashed(sizes(self.places)),
            self.confidence,
        ]
        self.features = np.column_stack(columns)
        self._on_line: list[set[int]] = [set() for _ in layout.lines]
        for index, members in enumerate(self.members):
            for line in layout.line_of[members].tolist():
                self._on_line[line].add(index)

    def on_lines(self, found: Indices) -> tuple[Indices, Floats]:
        """From each query's lines [queries, K], the pairs [N, 2] of it and a paragraph, and which lines led there."""
        rows: dict[tuple[int, int], int] = {}
        marks = [
            (rows.setdefault((query, paragraph), len(rows)), column)
            for query, column in np.argwhere(found >= 0).tolist()
            for paragraph in self._on_line[found[query, column]]
        ]
        sources = np.zeros((len(rows), found.shape[1]))
        sources[tuple(np.array(marks, np.intp).reshape(-1, 2).T)] = 1
        return np.array(list(rows), np.intp).reshape(-1, 2), sources


def _runs(joins: Pairs, probabilities: Floats, count: int) -> Iterator[tuple[list[int], tuple[float, ...]]]:
    """Each run, with the probabilities that it starts there, holds together and ends there."""
    likely = (joins.items != NONE) & (probabilities > MIN_PROBABILITY)
    onward: list[list[tuple[int, float]]] = [[] for _ in range(count)]
    starts, ends = np.ones(count), probabilities[joins.starts]
    columns = (column[likely].tolist() for column in (joins.queries, joins.items, probabilities))
    for piece, following, chance in zip(*columns, strict=True):
        onward[piece].append((following, chance))
        starts[following] = min(starts[following], 1 - chance)
    for first, start in enumerate(starts.tolist()):
        waiting = [([first], 1.0)] if start > MIN_PROBABILITY else []
        for members, chance in waiting:
            if start * chance * ends[members[-1]] > MIN_PROBABILITY or len(members) == MAX_PIECES:
                yield members, (start, chance, ends[members[-1]])
            for following, step in onward[members[-1]]:
                if start * chance * step > MIN_PROBABILITY and len(members) < MAX_PIECES and following not in members:
                    waiting.append(([*members, following], chance * step))
