"""A rough map between two pictures of one form, from the corners of its blocks of print."""

import numpy as np
from PIL import Image

from omrkit.geometry import Floats, Transform
from omrkit.template.fitting import fitted, misses
from omrkit.template.ink import Ink, blurred

LONG_SIDE = 350  # px; words run together, so that resolution, blur and handwriting matter little
BLUR = 4  # passes, made twice
CELL = 10  # px; each such square of the page gives at most one landmark
MAX_LANDMARKS = 450
MAX_SOUGHT = 200  # of a reference's landmarks, from the strongest
SAMPLES = 12  # a side of the square of samples that describes a landmark
SPACING = 3.2  # px between them
BEST_PAIRS = 120
MIN_VOTES = 5
SLACK = 4  # px by which two pairs may disagree
SLACK_A_PIXEL = 0.15  # and more for each px between them
TOLERANCES = (12, 6, 4, 3, 2)  # px, in the rounds of a robust fit


class Landmarks:
    def __init__(self, ink: Ink) -> None:
        width, height = (max(CELL, round(side * LONG_SIDE / max(ink.picture.size))) for side in ink.picture.size)
        self._to_page = Transform.scaling(ink.picture.width / width, ink.picture.height / height).then(ink.to_page)
        small = ink.picture.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=1)
        self._map = np.sqrt(blurred(blurred(small, BLUR), BLUR) + np.float32(2))  # bold print must not rule
        down, across = np.gradient(self._map)
        slopes = across + 1j * down
        self.skew = float(np.angle((np.square(slopes * slopes) / (across**2 + down**2 + 1e-6)).sum()) / 4)
        """Radians by which the print is turned, but for quarter turns."""
        self.points = _corners(across, down)
        self._descriptors: dict[float, Floats] = {}

    def descriptors(self, scale: float) -> Floats:
        """The ink around each landmark, at unit length, [N, SAMPLES, SAMPLES]."""
        if scale not in self._descriptors:
            steps = (np.arange(SAMPLES) - (SAMPLES - 1) / 2) * SPACING * scale
            places = self.points[:, None, None] + (steps + 1j * steps[:, None]) * np.exp(1j * self.skew)
            height, width = self._map.shape
            rows, columns = places.imag.astype(int).clip(0, height - 1), places.real.astype(int).clip(0, width - 1)
            descriptors = self._map[rows, columns]
            descriptors -= descriptors.mean((1, 2), keepdims=True)
            self._descriptors[scale] = descriptors / (np.linalg.norm(descriptors, axis=(1, 2), keepdims=True) + 1e-6)
        return self._descriptors[scale]

    def guesses(self, copy: "Landmarks", scales: tuple[float, ...]) -> list[tuple[int, Transform]]:
        """The votes and map of the two likeliest ways in which this page lies in a copy, at about one of `scales`."""
        if min(len(self.points), len(copy.points)) < MIN_VOTES:
            return []
        others = np.concatenate([copy.descriptors(scale).reshape(-1, SAMPLES**2) for scale in scales])
        sought = np.stack([np.rot90(self.descriptors(1)[:MAX_SOUGHT], -turn, (1, 2)) for turn in range(4)])
        correlation = sought.reshape(4, -1, SAMPLES**2) @ others.T  # [turn, mine, scale * theirs]
        partner = correlation.argmax(2)
        best = np.take_along_axis(correlation, partner[..., None], 2)[..., 0]
        turn, mine = np.unravel_index(np.argsort(-best, axis=None)[: 2 * BEST_PAIRS], best.shape)
        scale, theirs = np.divmod(partner[turn, mine], len(copy.points))
        source, target = self.points[mine], copy.points[theirs]
        similarity = np.array(scales)[scale] * np.exp(1j * (copy.skew - self.skew + turn * np.pi / 2))
        apart = (source - source[:, None]) * similarity[:, None].astype(np.complex64)
        agree = np.abs(target - target[:, None] - apart) < SLACK + SLACK_A_PIXEL * np.abs(apart)
        agree &= turn == turn[:, None]
        pairs = np.stack([source.real, source.imag], axis=1), np.stack([target.real, target.imag], axis=1)
        guesses = []
        for _ in range(2):
            voters = agree[agree.sum(1).argmax()]
            if voters.sum() < MIN_VOTES:
                break
            transform = fitted(pairs[0][voters], pairs[1][voters], TOLERANCES)
            close = misses(transform, *pairs) < SLACK
            if (votes := int(close.sum())) >= MIN_VOTES:
                guesses.append((votes, self._to_page.inverse().then(transform).then(copy._to_page)))
            agree[:, close] = agree[agree.sum(1).argmax()] = False
        return guesses


def _corners(across: Floats, down: Floats) -> np.ndarray:
    """The places where the ink changes in both directions, as complex numbers."""
    xx, yy, xy = (_summed(product) for product in (across * across, down * down, across * down))
    strength = (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)
    rows, columns = strength.shape[0] // CELL, strength.shape[1] // CELL
    squares = strength[: rows * CELL, : columns * CELL].reshape(rows, CELL, columns, CELL).swapaxes(1, 2)
    cells = squares.reshape(rows * columns, CELL * CELL)
    chosen = np.argsort(-cells.max(1))[:MAX_LANDMARKS]
    chosen = chosen[cells.max(1)[chosen] > 0.03 * cells.max()]
    (row, column), (y, x) = np.divmod(chosen, columns), np.divmod(cells[chosen].argmax(1), CELL)
    return (column * CELL + x + 0.5 + 1j * (row * CELL + y + 0.5)).astype(np.complex64)


def _summed(values: Floats) -> Floats:
    """Each value with those within two pixels of it."""
    padded = np.pad(values, 2)
    rows = np.asarray(sum(padded[at : at + len(values)] for at in range(5)))
    return np.asarray(sum(rows[:, at : at + values.shape[1]] for at in range(5)))
