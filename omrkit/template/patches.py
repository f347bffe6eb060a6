"""An exact map between two pictures of one form, and the proof that they are one: their print agrees patch by patch."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image

from omrkit.geometry import Box, Floats, Transform, holds
from omrkit.template.fitting import fitted, is_plausible, misses
from omrkit.template.ink import Ink, blurred, window_sums

LONG_SIDE = 700  # px of the reference's frame, in which letters are just told apart
BLUR = 3  # passes
LINE_CELL = (7, 2)  # px across and down, over which ink is averaged to leave only its lines
PATCH = 40  # px a side: a few words of a few lines
WINDOW = 64  # px a side of the square in which a patch is sought
MAX_PATCHES = 110
MIN_TEXTURE = 0.15  # of the page's well-printed patches
ALIKE = 0.45  # the correlation from which a patch has been found
SAME_PRINT = 0.66  # and from which it shows the same words, not just the same boxes and rules
CURL = 7  # px by which a bent sheet may leave the map of a flat one
BEND_REACH = 60  # px over which a patch tells how the sheet is bent
ROUNDS = 3
TOLERANCES = (12, 6, 3, 2)  # px, in the rounds of a robust fit
FADED = 0.6  # of a patch's contrast on a copy like this one, under which its print has been lost and not replaced
MIN_SHOWN = 0.7  # of the patches: a photo may cut off an edge, and a fax lose thin print, but not half of the page


@dataclass(frozen=True, eq=False)
class Registration:
    """How a page of the reference lies in a copy."""

    to_frame: Transform
    """From the reference's page coordinates to the frame of its patches."""
    to_copy: Transform
    """From there to the copy's page coordinates."""
    anchors: Floats
    shifts: Floats
    """How far the print at each anchor is from where `to_copy` puts it, in the frame."""
    places: Floats
    is_same: NDArray[np.bool_]
    """Whether the copy shows the reference's print at each of `places`."""
    agreement: float
    """The share of the reference's print that the copy shows."""
    similarity: float
    """The patches' mean correlation. Lost print counts here: it may be all that tells a grid from one upside down."""

    def points(self, page_points: Floats) -> Floats:
        weights = _nearness(points := self.to_frame.points(page_points), self.anchors)
        return self.to_copy.points(points + weights @ self.shifts / (weights.sum(1, keepdims=True) + 0.01))

    def agreement_near(self, page_points: Floats) -> Floats:
        weights = _nearness(self.to_frame.points(page_points), self.places)
        return (weights @ self.is_same + 0.05) / (weights.sum(1) + 0.05)  # with no print near, nothing speaks against


class Patches:
    def __init__(self, ink: Ink) -> None:
        scale = LONG_SIDE / max(ink.picture.size)
        self._size = max(round(ink.picture.width * scale), 1), max(round(ink.picture.height * scale), 1)
        self._to_page = Transform.scaling(1 / scale).then(ink.to_page)
        detail = _detail(ink.seen_through(self._to_page, self._size))
        margin = (WINDOW - PATCH) // 2
        tiles = sliding_window_view(np.pad(detail, WINDOW), (PATCH, PATCH))[WINDOW::PATCH, WINDOW::PATCH]
        # A patch of nothing but rules can slide along them, so it is rated by its poorer direction.
        texture = np.minimum(*(np.abs(np.diff(tiles, axis=axis)).mean((2, 3)) for axis in (2, 3)))
        rows, columns = np.nonzero(texture > MIN_TEXTURE * np.quantile(texture, 0.95) + 0.02)
        chosen = np.linspace(0, len(rows) - 1, min(len(rows), MAX_PATCHES)).round().astype(int)
        rows, columns = rows[chosen], columns[chosen]
        self._corners = np.stack([rows, columns]) * PATCH - margin + WINDOW
        self._centres = (np.stack([columns, rows], axis=1) + 0.5) * PATCH
        patches = tiles[rows, columns] - tiles[rows, columns].mean((1, 2), keepdims=True)
        self._norms = np.linalg.norm(patches, axis=(1, 2)) + 1e-6
        self._spectra = np.fft.rfft2(patches / self._norms[:, None, None], (WINDOW, WINDOW)).conj()

    def __len__(self) -> int:
        return len(self._centres)

    @property
    def extent(self) -> Box:
        """The bounds of the patches on their page."""
        return self._to_page.box([self._centres.min(0) - PATCH / 2, self._centres.max(0) + PATCH / 2])

    def register(self, copy: Ink, rough: Transform) -> Registration | None:
        """Improve a map between page coordinates, and say how well the print agrees. None where it plainly does not."""
        transform = self._to_page.then(rough)
        for attempt in range(ROUNDS):
            if not is_plausible(transform, *self._size):
                return None
            shifts, similarity, contrast = self._sought(copy, transform)
            alike = similarity > ALIKE
            if alike.sum() < max(4, 0.15 * len(self)):
                return None
            source, target = self._centres[alike], self._centres[alike] + shifts[alike]
            nudge = fitted(source, target, TOLERANCES)
            transform = nudge.then(transform)
            moved = misses(nudge, self._centres, self._centres)
            if np.quantile(moved, 0.9) < 1.5 if attempt else moved.max() < 3 and alike.mean() > 0.9:
                break
        left = nudge.inverse().points(self._centres + shifts) - self._centres
        alike &= np.linalg.norm(left, axis=1) < CURL
        same, places = alike & (similarity > SAME_PRINT), self._centres
        in_view = holds(copy.to_page.boxes([0, 0, *copy.picture.size]), transform.points(places))[0]
        shown = in_view & (same | (contrast > FADED * np.median(contrast[same] if same.any() else contrast)))
        shares = same.sum() / max(shown.sum(), MIN_SHOWN * len(self)), similarity[alike].sum() / len(self)
        found = places[alike], left[alike], places[in_view], same[in_view]
        return Registration(self._to_page.inverse(), transform, *found, *shares)

    def _sought(self, copy: Ink, transform: Transform) -> tuple[Floats, Floats, Floats]:
        """Where each patch is found, from where it was expected; the correlation there; and the copy's contrast."""
        detail = np.pad(_detail(copy.seen_through(transform, self._size)), (WINDOW, 2 * WINDOW))
        windows = sliding_window_view(detail, (WINDOW, WINDOW))[self._corners[0], self._corners[1]]
        span = WINDOW - PATCH + 1
        products = np.fft.irfft2(np.fft.rfft2(windows) * self._spectra)[:, :span, :span]
        energy = window_sums(windows**2, PATCH, PATCH)
        correlation = products / np.sqrt(np.maximum(energy, 0.05 * energy.max((1, 2), keepdims=True)) + 1e-3)
        steps = np.arange(span) - span // 2
        preferred = correlation - 0.0004 * (steps**2 + steps[:, None] ** 2)  # in a grid, the nearest of equal matches
        down, across = np.divmod(preferred.reshape(len(self), -1).argmax(1), span)
        best = np.arange(len(self)), down, across
        return np.stack([steps[across], steps[down]], axis=1), correlation[best], np.sqrt(energy[best]) / self._norms


def _detail(picture: Image.Image) -> Floats:
    """Ink at the scale of letters and words. Whole lines are taken out, since they look the same on any page."""
    cells = (0, 0, picture.width / LINE_CELL[0], picture.height / LINE_CELL[1])
    lines = Image.fromarray(blurred(picture.reduce(LINE_CELL), 2))
    along = np.asarray(lines.resize(picture.size, Image.Resampling.BILINEAR, cells))
    return np.sqrt(blurred(picture, BLUR) + np.float32(4)) - np.sqrt(along + np.float32(4))


def _nearness(points: Floats, others: Floats) -> Floats:
    return 1 / (1 + (np.abs((points @ [1, 1j])[:, None] - others @ [1, 1j]) / BEND_REACH) ** 2) ** 3
