"""A page's boxes and pieces of text, measured in em, with the features that every linking step shares."""

from functools import cached_property

import numpy as np

from omrkit.geometry import Floats, centres, sizes
from omrkit.questions.linking.letters import letters_inside
from omrkit.questions.linking.pieces import pieces_near, places_of
from omrkit.questions.linking.spatial import DIRECTIONS, FAR, Direction, Indices, follow, gaps, nearest, take
from omrkit.questions.linking.wording import MAIN_CUES, text_features
from omrkit.text.phrases import PageText

STEP_RATIO = 1.35  # by which two steps of an evenly spaced run may differ
MAX_RUN_STEP = 8.0  # em
RULE_MARGIN = 0.2  # em round a box or a word, in which an edge is its own


def squashed(lengths: Floats) -> Floats:
    """Lengths in em on a scale that is fine near zero and coarse far from it."""
    return np.arcsinh(2 * lengths)


class Layout:
    def __init__(self, text: PageText | None, upright_boxes: Floats, checked: list[bool]) -> None:
        phrases = text.phrases if text else []
        self.em = max(float(np.median([phrase.size for phrase in phrases] or sizes(upright_boxes)[:, 1])), 1e-3)
        self.boxes = upright_boxes / self.em
        self.rules = text.rules if text else None
        self.read_at = text.read_at if text else None
        lines = pieces_near(phrases, self.boxes, self.em)
        self.pieces = [piece for line in lines for piece in line]
        read = [word.confidence for piece in self.pieces for word in piece.words]
        self.legibility = float(np.mean(read or [1]))
        """How surely the page's words were read: 1 for a PDF's own text."""
        self.places = places_of(self.pieces) / self.em
        self.line_of = np.repeat(np.arange(len(lines)), [len(line) for line in lines]).astype(np.intp)
        """For each piece, the index in `lines` of the phrase that it was cut from."""
        firsts, lasts = (places_of([line[end] for line in lines]) / self.em for end in (0, -1))
        self.lines = np.hstack([firsts[:, :2], lasts[:, 2:]])
        wording = [text_features(piece.text) for piece in self.pieces]
        self.wording = np.array(wording).reshape(-1, len(text_features("")))
        self.next_box = {way: nearest(self.boxes, self.boxes, way)[:, 0] for way in DIRECTIONS}
        self.next_piece = {way: nearest(self.boxes, self.places, way)[:, 0] for way in DIRECTIONS}
        self.box_gap = {way: gaps(self.boxes, self.boxes, self.next_box[way], way)[:, 0] for way in DIRECTIONS}
        self.text_gap = {way: gaps(self.boxes, self.places, self.next_piece[way], way)[:, 0] for way in DIRECTIONS}
        self.steps = {way: self._even_steps(way) for way in DIRECTIONS}
        """Each box's neighbour in an evenly spaced run with no text in it, or -1."""
        self.letters = letters_inside(self.steps, checked, text.inside) if text else [("", 0.0)] * len(checked)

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
        inner = np.clip(centres(second), first[:, :2], first[:, 2:])
        return np.column_stack([squashed(np.column_stack(lengths)), self.ruled(inner, start + RULE_MARGIN / 2, stop)])

    @cached_property
    def box_features(self) -> Floats:
        cues = self.wording[:, :MAIN_CUES]
        sides = squashed(np.stack([self.text_gap["left"], self.text_gap["right"]], axis=1))
        columns = [np.log(np.maximum(sizes(self.boxes), 0.1)), np.array([share for _, share in self.letters])]
        columns.append(np.full(len(self.boxes), bool(self.pieces)))
        for way in DIRECTIONS:
            other, piece = self.next_box[way], self.next_piece[way]
            run_end, run = follow(self.steps[way])
            line_end, in_line = follow(other)
            columns += [squashed(gaps(self.boxes, self.boxes, other, way)[:, :2])]
            columns += [take(cues, piece), take(sides, other)]
            columns += [squashed(gaps(self.boxes, self.places, piece, way)[:, :2]), np.log1p(run), np.log1p(in_line)]
            columns += [squashed(take(self.box_gap[way], other, FAR)), squashed(self.box_gap[way][run_end])]
            columns += [squashed(self.text_gap[way][line_end]), take(cues, self.next_piece[way][line_end])]
        across, down = (
            follow(self.steps[a])[1] + follow(self.steps[b])[1] + 1 for a, b in (DIRECTIONS[:2], DIRECTIONS[2:])
        )
        return np.column_stack([*columns, np.log(across), np.log(down), across == 10, down == 10])  # ten digits

    @cached_property
    def piece_features(self) -> Floats:
        """What surrounds each piece and how it is printed, without its wording."""
        rows = [
            (piece.size, piece.weight, piece.reach - piece.x1, piece.confidence, piece.turned) for piece in self.pieces
        ]
        size, weight, leader, confidence, turned = np.array(rows).reshape(-1, 5).T
        boldness = np.log(np.clip(weight / (np.median(weight) if len(weight) else 1), 0.5, 2))
        columns = [np.log(np.clip(size / self.em, 0.3, 4)), boldness, squashed(leader / self.em), confidence, turned]
        columns += [squashed(sizes(self.places)[:, 0]), squashed(self.places - self.lines[self.line_of])[:, ::2]]
        for way in DIRECTIONS:
            for others in (self.boxes, self.places):
                columns.append(squashed(gaps(self.places, others, nearest(self.places, others, way)[:, 0], way)))
        middles = centres(self.places)
        columns += [self.ruled(middles, self.places[:, :2] - 1, self.places[:, :2])]
        columns += [self.ruled(middles, self.places[:, 2:] - RULE_MARGIN, self.places[:, 2:] + 0.6)]
        return np.column_stack(columns)

    def ruled(self, through: Floats, start: Floats, stop: Floats) -> Floats:
        """[N, 2]: how many rules, up to two, cross a path through a point from `start` to `stop`, across and down."""
        if not self.rules:
            return np.zeros((len(through), 2))
        (x, y), (x0, top), (x1, bottom) = (points.T * self.em for points in (through, start, stop))
        return np.minimum(np.stack([self.rules.plumb(y, x0, x1), self.rules.level(x, top, bottom)], axis=1), 2)

    def _even_steps(self, way: Direction) -> Indices:
        other, gap = self.next_box[way], self.box_gap[way]
        axis = way in ("up", "down")
        side = sizes(self.boxes)[:, int(axis)]
        back = self.box_gap[DIRECTIONS[DIRECTIONS.index(way) ^ 1]]
        usual = np.minimum(back, take(gap, other, FAR)) + side
        even = (gap + side < STEP_RATIO * usual) & (gap < MAX_RUN_STEP) & (self.text_gap[way] > gap)
        return np.where(even, other, -1)
