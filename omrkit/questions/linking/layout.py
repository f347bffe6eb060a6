"""A page's boxes and pieces of text, measured in em, with the features that every linking step shares."""

from collections import Counter
from functools import cached_property

import numpy as np

from omrkit.geometry import Floats, centres, sizes
from omrkit.questions.linking.letters import letters_inside
from omrkit.questions.linking.lines import em_of, places_of
from omrkit.questions.linking.pieces import pieces_of
from omrkit.questions.linking.positions import Positions
from omrkit.questions.linking.spatial import DIRECTIONS, Direction, Indices, follow, gaps, nearest, squashed, take
from omrkit.questions.linking.wording import MAIN_CUES, text_features
from omrkit.text.phrases import PageText

MAX_RUN_STEP = 8.0  # em
RULE_MARGIN = 0.2  # em round a box or a word, in which an edge is its own


class Layout:
    def __init__(self, text: PageText, wanted: list[bool], upright_boxes: Floats, checked: list[bool]) -> None:
        """`wanted` says which of the text's phrases, of which there is at least one, are to be read."""
        self.em = em_of(text.phrases)
        self.boxes, self.rules, self.read_at = upright_boxes / self.em, text.rules, text.read_at
        self.is_exact = text.is_exact
        lines = pieces_of(text.phrases, wanted, self.boxes, self.em)
        self.pieces = [piece for line in lines for piece in line]
        read = [
            word.confidence
            for line, own in zip(lines, wanted, strict=True)
            if own
            for piece in line
            for word in piece.words
        ]
        self.legibility = float(np.mean(read or [1]))
        """How surely the page's words were read: 1 for a PDF's own text."""
        self.places = places_of(self.pieces) / self.em
        self.line_of = np.repeat(np.arange(len(lines)), [len(line) for line in lines]).astype(np.intp)
        """For each piece, the index in `lines` of the phrase that it was cut from."""
        firsts, lasts = (places_of([line[end] for line in lines]) / self.em for end in (0, -1))
        self.lines = np.hstack([firsts[:, :2], lasts[:, 2:]])
        orders = np.array([piece.order for piece in self.pieces])
        self.order = orders.argsort(kind="stable").argsort() * orders.any()
        """Each piece's place in a PDF's own text, or 0 for all."""
        self.wording = np.array([text_features(piece.text) for piece in self.pieces])
        self.positions = Positions(self.boxes, checked)
        self.next_box = dict(zip(DIRECTIONS, self.positions.next, strict=True))
        self.next_piece = {way: nearest(self.boxes, self.places, way)[:, 0] for way in DIRECTIONS}
        self.box_by_piece = {way: nearest(self.places, self.boxes, way)[:, 0] for way in DIRECTIONS}
        self.box_gap = dict(zip(DIRECTIONS, self.positions.gaps, strict=True))
        self.text_gap = {way: gaps(self.boxes, self.places, self.next_piece[way], way)[:, 0] for way in DIRECTIONS}
        self.steps = {way: self._even_steps(way) for way in DIRECTIONS}
        """Each box's neighbour in an evenly spaced run with no text in it, or -1."""
        self.letters = letters_inside(self.steps, checked, text.inside, self._read_over, text.is_exact)

    def column_ends(self, way: Direction, past_text: bool) -> Indices:
        """The last box that each is in line with."""
        clear = past_text | (self.text_gap[way] > self.box_gap[way])
        return follow(np.where(clear, self.next_box[way], -1))[0]

    def between(self, first: Floats, second: Floats) -> Floats:
        """Features [N, F] of how each rectangle of `second` lies against its partner in `first`."""
        after, before = second[:, :2] - first[:, 2:], first[:, :2] - second[:, 2:]
        offsets, apart = second - first, centres(second) - centres(first)
        space = np.maximum(np.maximum(after, before), 0)
        lengths = [after, before, offsets, apart, np.abs(apart), np.abs(offsets[:, 0]), np.hypot(*space.T)]
        start, stop = np.minimum(first[:, 2:], second[:, 2:]), np.maximum(first[:, :2], second[:, :2])
        ruled = [
            self.ruled(np.clip(centres(other), own[:, :2], own[:, 2:]), start + RULE_MARGIN / 2, stop)
            for own, other in ((first, second), (second, first))
        ]
        return np.column_stack([squashed(np.column_stack(lengths)), *ruled])

    def in_sequence(self, first: Indices, second: Indices) -> Floats:
        """Features [N, 4] of how soon each piece of `second` follows its partner in a PDF's text. -1 is no piece."""
        steps = (self.order[second] - self.order[first]) * (first >= 0) * (second >= 0)
        return np.column_stack([steps == 1, steps > 0, steps < 0, np.log1p(np.abs(steps))])

    @cached_property
    def box_features(self) -> Floats:
        cues = self.wording[:, MAIN_CUES]
        sides = squashed(np.stack([self.text_gap["left"], self.text_gap["right"]], axis=1))
        columns = [self.positions.features, np.array([share for _, share in self.letters])]
        for way in DIRECTIONS:
            other, piece = self.next_box[way], self.next_piece[way]
            line_end = follow(other)[0]
            columns += [take(cues, piece), take(sides, other), self.steps[way] >= 0]
            columns += [squashed(gaps(self.boxes, self.places, piece, way)[:, :2])]
            columns += [squashed(self.text_gap[way][line_end]), take(cues, piece[line_end])]
        return np.column_stack(columns)

    @cached_property
    def piece_features(self) -> Floats:
        """What surrounds each piece and how it is printed, without its wording."""
        rows = [
            (piece.size, piece.weight, piece.reach - piece.x1, piece.confidence, piece.turned) for piece in self.pieces
        ]
        size, weight, leader, confidence, turned = np.array(rows).T
        boldness = np.log(np.clip(weight / (np.median(weight) or 1), 0.5, 2))
        columns = [np.log(np.clip(size / self.em, 0.3, 4)), boldness, squashed(leader / self.em), confidence, turned]
        columns += [squashed(sizes(self.places)[:, 0]), squashed(self.places - self.lines[self.line_of])[:, ::2]]
        for way in DIRECTIONS:
            box, piece = self.box_by_piece[way], nearest(self.places, self.places, way)[:, 0]
            columns += [
                squashed(gaps(self.places, self.boxes, box, way)),
                squashed(gaps(self.places, self.places, piece, way)),
            ]
            columns += [take(self.wording[:, MAIN_CUES], piece), take(np.column_stack(columns[:2]), piece)]
        texts = Counter(piece.text for piece in self.pieces)
        columns += [np.log([texts[piece.text] if piece.text else 1 for piece in self.pieces])]
        columns += [squashed(self.places[:, ::2] - np.quantile(self.lines[:, ::2], [0.1, 0.9], axis=0).diagonal())]
        middles = centres(self.places)
        columns += [self.ruled(middles, self.places[:, :2] - 1, self.places[:, :2])]
        columns += [self.ruled(middles, self.places[:, 2:] - RULE_MARGIN, self.places[:, 2:] + 0.6)]
        return np.column_stack(columns)

    def ruled(self, through: Floats, start: Floats, stop: Floats) -> Floats:
        """[N, 2]: how many rules, up to two, cross a path through a point from `start` to `stop`, across and down."""
        (x, y), (x0, top), (x1, bottom) = (points.T * self.em for points in (through, start, stop))
        return np.minimum(np.stack([self.rules.plumb(y, x0, x1), self.rules.level(x, top, bottom)], axis=1), 2)

    def _read_over(self, box: int) -> str:
        """The text just over a box, whether or not it was found as a line."""
        (x0, top, x1, bottom), piece = self.boxes[box], self.next_piece["up"][box]
        is_own = piece >= 0 and max(self.text_gap["up"][box], sizes(self.places)[piece, 0]) < 2 * (x1 - x0)
        if is_own and self.pieces[piece].text:
            return self.pieces[piece].text
        height = 1.5 * max(bottom - top, min(x1 - x0, 1))
        return self.read_at(tuple(np.array([x0, top - height, x1, top]) * self.em)) if self.read_at else ""

    def _even_steps(self, way: Direction) -> Indices:
        gap, is_text = self.box_gap[way], take(self.wording[:, -1], self.next_piece[way]) > 0
        return np.where((gap < MAX_RUN_STEP) & ~(is_text & (self.text_gap[way] <= gap)), self.positions.steps[way], -1)
