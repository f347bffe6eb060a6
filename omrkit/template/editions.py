"""Change detection on the words beside each box, which tells another edition of a form from a copy of it."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from omrkit.geometry import Floats, Pixels, Transform, carried, centres, holds, sizes
from omrkit.reading.deskewed import seen_through
from omrkit.template.fitting import nearest
from omrkit.template.ink import Ink, correlated, window_sums

LONG_SIDE = 1100  # px of the page, as are all lengths here: about 100 dpi, which a fax still holds
TILE = np.array([32, 14])  # across and down: a short word
STRIDE = 16  # between the tiles of a line
STRIDE_UP = 4  # finer, to land on a line of words wherever it is
SEARCH = 3  # by which a tile is sought around its place
MAX_REACH = 400  # from a box to its words: a grid's row has its label at the far side
MAX_TILES_BESIDE = 14  # a long caption
MAX_TILES_ABOVE = 3  # a column's heading
MIN_TEXTURE = 0.35  # of the page's densest print, from which a tile holds words
# Fitted to generated copies of tune forms, with and without two captions swapped; docs/like.md has the rates.
MIN_CORRELATION_LOSS = 0.35
MIN_INK_LOSS = 0.15
# What a badly blurred copy still reaches. They stand in for the page's usual figures where most of its words differ.
WORST_USUAL_CORRELATION = 0.8
WORST_USUAL_INK_LOSS = 0.25
CAPTION_START = 40  # from a box to the middle of its caption's second tile
MARK_REACH = 70  # from a checked box, within which a tile may hold a part of its mark
MIN_STROKES = 0.5  # of a tile's own, from which other words stand there. Bare paper may be a field left empty
MAX_LOST_TILES = 0.5  # the share over which bare paper counts too, as beside a grid that is upside down
OTHER_BOXES = 8  # at which a tile is sought that is not in its place
MAX_SAME_LOSS = 0.1  # of correlation, under the usual one, for a tile that plainly shows the same words
MIN_LEAD = 0.15  # in correlation, of the words at another box over those that belong here

Corners = NDArray[np.int_]


class Wording:
    """Tiles of a reference page's print: the words on either side of each box, and the nearest line above it."""

    def __init__(self, ink: Ink, page_boxes: Floats, checked: Sequence[bool], skew: float) -> None:
        """`skew` is the radians by which the page's print is turned, but for quarter turns."""
        width, height = ink.picture.size
        scaled = Transform.scaling(LONG_SIDE / max(width, height))
        for quarter in (0, 90):
            level = scaled.then(Transform.rotation(quarter - np.degrees(skew)))
            x0, top, x1, bottom = level.box((0, 0, width, height))
            self.to_page = level.then(Transform.shift(-x0, -top)).inverse().then(ink.to_page)
            """From a frame in which the lines of words are level."""
            size = max(round(x1 - x0), 2 * TILE[0]), max(round(bottom - top), 2 * TILE[0])
            if _lines_are_level(picture := seen_through(ink.picture, self.to_page.then(ink.to_page.inverse()), size)):
                break
        detail, self._boxes = np.asarray(picture, np.float32), carried(page_boxes, self.to_page.inverse())
        steps = (centres(self._boxes) - middle for middle in centres(self._boxes))
        self._steps = np.rint([step[np.square(step).sum(1).argsort()[: OTHER_BOXES + 1]] for step in steps]).astype(int)
        """From each box to itself and to its nearest, [boxes, OTHER_BOXES + 1, 2]."""
        links = np.array(list(_tiles_of_boxes(detail, self._boxes)), int).reshape(-1, 3)
        if any(checked):  # a mark on the reference would be found again in the copy's marks at other boxes
            reach = np.tile(sizes(self._boxes), 2) * np.outer(checked, [-1, -1, 1, 1]) / 2
            covered = np.zeros(detail.shape, bool)
            for x0, top, x1, bottom in (self._boxes + reach - [*TILE, -1, -1]).clip(0).astype(int):
                covered[top:bottom, x0:x1] = True
            links = links[~covered[links[:, 2], links[:, 1]]]
        self._corners, first_link, tile_of_link = np.unique(links[:, 1:], True, True, axis=0)
        self._box_of_link, self._tile_of_link, self._owners = links[:, 0], tile_of_link.ravel(), links[first_link, 0]
        self._detail, self._is_print = np.asarray(picture), np.full(len(self._corners), True)
        if any(checked) and len(links):  # only a caption's start, far from any mark, is sure not to be handwriting
            middles, owners = self._corners + TILE / 2, self._boxes[self._owners]
            across, down = middles[:, 0] - owners[:, 2], middles[:, 1] - centres(owners)[:, 1]
            _, from_marks = nearest(middles, centres(self._boxes)[list(checked)])
            self._is_print = (abs(down) < SEARCH) & (across > 0) & (across < CAPTION_START) & (from_marks > MARK_REACH)

    def changed(self, copy: Ink, transform: Transform, warp: Callable[[Floats], Floats]) -> list[int]:
        """The indexes of the boxes beside which a copy has other words.

        `transform` and `warp` lead from the reference's page coordinates to the copy's: flat, and with its bends.
        """
        to_ink = copy.to_page.inverse()
        middles = to_ink.points(warp(self.to_page.points(self._corners + TILE / 2)))
        inner = np.array([[0, 0, *copy.picture.size]]) + TILE[0] * np.array([1, 1, -1, -1])
        if not len(seen := np.flatnonzero(holds(inner, middles)[0])):
            return []
        flat = self.to_page.then(transform).then(to_ink).points(self._corners[seen, None] + [[0, 0], [1, 0], [0, 1]])
        tiles = _cut(self._detail, self._corners[seen], 0)
        windows = _sampled(np.asarray(copy.picture), middles[seen], flat[:, 1:] - flat[:, :1])
        correlation, found = _best_fit(tiles, windows)
        usual = max(float(np.median(correlation)), WORST_USUAL_CORRELATION)
        differs = correlation < usual - MIN_CORRELATION_LOSS
        # The tiles that are most alike show the copy's tones.
        alike = correlation >= min(float(np.quantile(correlation, 0.9)), usual - MAX_SAME_LOSS)
        gain = np.median((found * tiles)[alike].sum((1, 2)) / (np.square(tiles[alike]).sum((1, 2)) + 1)) + 1e-3
        usual_loss = np.median(_ink_loss(tiles[alike], found[alike, None, None] / gain)).clip(0, WORST_USUAL_INK_LOSS)
        # Handwriting over a word lowers the correlation too, but only other words take the reference's ink away.
        differs[differs] = _ink_loss(tiles[differs], _shifted(windows[differs] / gain)) > usual_loss + MIN_INK_LOSS
        strokes = _strokes(found / gain).sum((1, 2)) / (_strokes(tiles).sum((1, 2)) + 1)
        is_replaced = differs & self._is_print[seen] & ((strokes > MIN_STROKES) | (differs.mean() > MAX_LOST_TILES))
        # A short word is much like any other, so a small loss counts if another box's words fit better.
        is_moved = np.where(self._is_print[seen], correlation < usual - MAX_SAME_LOSS, differs)
        to_beat = np.maximum(correlation + MIN_LEAD, max(usual - MAX_SAME_LOSS, WORST_USUAL_CORRELATION))
        is_moved[is_moved] = self._fit_at_other_boxes(seen[is_moved], found[is_moved]) > to_beat[is_moved]
        return sorted(set(self._box_of_link[np.isin(self._tile_of_link, seen[is_replaced | is_moved])].tolist()))

    def _fit_at_other_boxes(self, tiles: NDArray[np.int_], found: Floats) -> Floats:
        """The best correlation of what a copy shows at tiles with the reference, at that offset from nearby boxes."""
        places = self._corners[tiles, None] + self._steps[self._owners[tiles]]  # [tiles, boxes, 2]
        fits, _ = _best_fit(found.repeat(places.shape[1], 0), _cut(self._detail, places.reshape(-1, 2), SEARCH))
        return np.asarray(fits.reshape(places.shape[:2]).max(1))


def _lines_are_level(ink: Image.Image) -> bool:
    """Lines of words stay apart when they are smeared along their length, and run together when smeared across."""
    along, across = (np.asarray(ink.reduce(cell), np.float32) for cell in ((12, 3), (3, 12)))
    return bool(np.diff(along, axis=0).std() >= np.diff(across, axis=1).std())


def _tiles_of_boxes(detail: Floats, boxes: Floats) -> Iterator[tuple[int, int, int]]:
    """A box's index and a tile's left and top, for the first run of words to its right, to its left and above it."""
    across = np.diff(detail, axis=1, append=detail[:, -1:])
    # An upright rule changes only across, and a dotted line little in all: words are textured by both measures.
    has_words = _is_textured(across, boxes) & _is_textured(np.diff(across, axis=0, append=across[-1:]), boxes)
    width, height = TILE
    along, up = np.arange(SEARCH, MAX_REACH, STRIDE), np.arange(0, MAX_REACH, STRIDE_UP)

    def first_run(xs: ArrayLike, ys: ArrayLike, most: int) -> list[list[int]]:
        ray = np.stack(np.broadcast_arrays(xs, ys), axis=1).round().astype(int)
        ray = ray[((ray >= 0) & (ray < has_words.shape[::-1])).all(1)]
        printed = np.append(has_words[ray[:, 1], ray[:, 0]], False)
        start = printed.argmax()
        return list(ray[start : start + min(most, int(printed[start:].argmin()))].tolist())

    for index, (x0, top, x1, bottom) in enumerate(boxes.tolist()):
        line, column = (top + bottom - height) / 2, (x0 + x1 - width) / 2
        corners = first_run(x1 + along, line, MAX_TILES_BESIDE) + first_run(x0 - width - along, line, MAX_TILES_BESIDE)
        if above := first_run(column, top - height - up, MAX_TILES_ABOVE):
            x, y = above[-1]
            corners += above + first_run(x // STRIDE * STRIDE + along, y // STRIDE_UP * STRIDE_UP, MAX_TILES_BESIDE)
        yield from ((index, x, y) for x, y in corners)


def _is_textured(gradient: Floats, boxes: Floats) -> NDArray[np.bool_]:
    """Whether the tile at each corner has much of a gradient, outside the boxes."""
    strokes, (width, height) = np.abs(gradient), TILE
    for x0, top, x1, bottom in np.rint(boxes + SEARCH * np.array([-1, -1, 1, 1])).astype(int).clip(0).tolist():
        strokes[top:bottom, x0:x1] = 0
    sums = np.pad(strokes, (1, 0)).cumsum(0, dtype=np.float64).cumsum(1)
    texture = sums[height:, width:] - sums[:-height, width:] - sums[height:, :-width] + sums[:-height, :-width]
    return np.asarray(texture > MIN_TEXTURE * np.quantile(texture[::STRIDE_UP, ::STRIDE], 0.98) + 1)


def _cut(picture: Pixels, corners: Corners, margin: int) -> Floats:
    """Tiles [N, height, width] with a margin. One that would cross the picture's edge is moved in."""
    size = TILE + 2 * margin
    x, y = (corners - margin).clip(0, picture.shape[::-1] - size).T
    return sliding_window_view(picture, size[::-1])[y, x].astype(np.float32)


def _sampled(picture: Pixels, middles: Floats, axes: Floats) -> Floats:
    """Windows [N, height, width] around points [N, 2]. `axes` [N, 2, 2] are the steps of a pixel across and down."""
    down, across = np.indices(TILE[::-1] + 2 * SEARCH) - (TILE[::-1, None, None] - 1) / 2 - SEARCH
    steps = np.concatenate([axes, middles[:, None]], axis=1).transpose(2, 0, 1).astype(np.float32)
    x, y = np.tensordot(steps, np.array([across, down, np.ones_like(down)], np.float32), 1).astype(np.int32)
    return picture.take(y * picture.shape[1] + x, mode="clip").astype(np.float32)


def _shifted(windows: Floats) -> Floats:
    """[N, down, across, height, width]: each place that a tile may have in its window."""
    return sliding_window_view(windows, TILE[::-1], (1, 2))


def _best_fit(tiles: Floats, windows: Floats) -> tuple[Floats, Floats]:
    """Each tile's highest correlation in its window, [N], and what the window shows there, [N, height, width]."""
    roots, wanted = np.sqrt(windows + 4), _without_rules(np.sqrt(tiles + 4))  # bold ink must not rule
    products, (width, height) = correlated(roots, wanted), TILE
    in_rules = window_sums(window_sums(roots, 1, width) ** 2, height, 1) / width
    energy = window_sums(roots**2, height, width) - in_rules
    correlation = products / np.sqrt(energy.clip(0) * np.square(wanted).sum((1, 2))[:, None, None] + 1)
    down, across = np.divmod(correlation.reshape(-1, (2 * SEARCH + 1) ** 2).argmax(1), 2 * SEARCH + 1)
    return correlation.max((1, 2)), _shifted(windows)[np.arange(len(tiles)), down, across]


def _ink_loss(tiles: Floats, shifted: Floats) -> Floats:
    """The least share of each tile's ink that is lacking, over the places [N, down, across, height, width]."""
    weights = _strokes(tiles)
    lost = np.einsum("nyxhw,nhw->nyx", (tiles[:, None, None] - shifted).clip(0), weights).min((1, 2))
    return np.asarray(lost / ((tiles * weights).sum((1, 2)) + 1))


def _strokes(tiles: Floats) -> Floats:
    return _without_rules(tiles).clip(0)


def _without_rules(tiles: Floats) -> Floats:
    return np.asarray(tiles - tiles.mean(2, keepdims=True))
