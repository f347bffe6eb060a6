"""The text detector's probability map, in which each line is shrunk to a thin kernel, and the lines in it."""

import cv2
import numpy as np

from omrkit.geometry import Floats, Pixels, Transform, sizes
from omrkit.text.ocr_models import OcrModels
from omrkit.text.skew import LINE_VOTES, Segments

MIN_PIXEL_SCORE = 0.3  # the probability from which a pixel is on a line of text
MIN_KERNEL_SCORE = 0.5  # the mean probability from which a kernel is a line
MIN_AREA = 7  # px of a kernel
UNCLIP = 1.6  # how the detector's kernels were shrunk from whole lines in its training
LONG_LINE = 5  # kernel thicknesses; a shorter line has no direction to speak of
MIN_SLANT = 18  # degrees from level and from upright
BOX_HEIGHT = 10  # px to which the detector's picture brings the boxes, since the print is about as large as they are
SCALES = (0.36, 0.5)  # the least and the most, of the picture that is read
REACH = (10, 6)  # box heights, or hundredths of the page if that is more, over and under a box in which lines are found


class TextKernels:
    """Its methods take and give places in the pixels of the picture that is read."""

    def __init__(self, probabilities: Floats, scale: float) -> None:
        self._map, self._scale = probabilities, scale

    @classmethod
    def near(cls, boxes: Floats, pixels: Pixels, models: OcrModels) -> "TextKernels":
        """Only the rows of the picture that are near boxes are looked at."""
        height = float(np.median(sizes(boxes)[:, 1]))
        scale = float(np.clip(BOX_HEIGHT / max(height, 1), *SCALES))
        small = cv2.resize(pixels, _scaled(pixels.shape[::-1], scale), interpolation=cv2.INTER_AREA)
        reach = np.array([-REACH[0], REACH[1]]) * max(height, max(pixels.shape) / 100)
        rows, found = np.zeros(len(small), bool), np.zeros(small.shape, np.float32)
        for top, bottom in np.clip((boxes[:, 1::2] + reach) * scale, 0, len(small) - 1).astype(int).tolist():
            rows[top : bottom + 1] = True
        found[rows] = models.find(np.asarray(small[rows], np.uint8))
        return cls(found, scale)

    def warped(self, transform: Transform, size: tuple[int, int]) -> "TextKernels":
        shrink = Transform.scaling(self._scale)
        small = shrink.inverse().then(transform).then(shrink)
        return TextKernels(warped(self._map, small, _scaled(size, self._scale), outside=0), self._scale)

    def segments(self) -> Segments:
        """The lines that are long enough to show a direction."""
        found = []
        for contour in self._contours():
            _, sides, _ = cv2.minAreaRect(contour)
            moments = cv2.moments(contour)
            if moments["m00"] > 0 and max(sides) > LONG_LINE * min(sides):
                angle = np.degrees(np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"])) / 2
                x, y = (moments[name] / moments["m00"] / self._scale for name in ("m10", "m01"))
                found.append((x, y, angle, np.degrees(0.5 / max(sides)), LINE_VOTES))
        return np.array(found).reshape(-1, 5)

    def take_slanted(self) -> list[tuple[tuple[float, float], float, float, float]]:
        """Clear the kernels that slant, and give each one's lower end, clockwise angle, length and size."""
        found, scale = [], self._scale
        for contour in self._contours():
            (x, y), (long, thick), degrees = cv2.minAreaRect(contour)
            long, thick, degrees = (long, thick, degrees) if long > thick else (thick, long, degrees + 90)
            degrees = (degrees + 90) % 180 - 90
            if MIN_SLANT < abs(degrees) < 90 - MIN_SLANT and long > 2 * thick > 5:
                cv2.drawContours(self._map, [contour], 0, (0,), cv2.FILLED)
                reach, angle = np.sign(degrees) * (long + thick) / 2, np.radians(degrees)
                foot = (x + reach * np.cos(angle)) / scale, (y + reach * np.sin(angle)) / scale
                found.append((foot, degrees, (long + thick) / scale, UNCLIP * thick / scale))
        return found

    def lines(self, boxes: Floats) -> Floats:
        """The bounds of whole lines in an upright picture. None runs through a box."""
        mask = (self._map > MIN_PIXEL_SCORE).astype(np.uint8)
        for x0, top, x1, bottom in np.maximum((boxes * self._scale).round().astype(int), 0).tolist():
            mask[top:bottom, x0:x1] = 0
        count, labels, stats, middles = cv2.connectedComponentsWithStats(mask, connectivity=4)
        x0, top, width, height, area = stats[1:].T
        sure = np.bincount(labels[mask > 0], self._map[mask > 0], count)[1:] / area > MIN_KERNEL_SCORE
        on_end = height > 2.5 * width
        # A curved or sloping line is thinner than its bounds.
        thick, long = np.where(on_end, width, np.minimum(height, 1.15 * area / width)) + 1, np.maximum(width, height)
        margin = UNCLIP * thick * long / (2 * (thick + long))
        half = np.where(on_end, height, thick) / 2 + margin
        level = middles[1:, 1] + 0.5
        lines = np.stack([x0 - margin, level - half, x0 + width + margin, level + half], axis=1)
        return np.clip(lines[sure & (area >= MIN_AREA)], 0, np.tile(mask.shape[::-1], 2)) / self._scale

    def _contours(self) -> list[np.ndarray]:
        return list(
            cv2.findContours((self._map > MIN_PIXEL_SCORE).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        )


def warped(picture: np.ndarray, transform: Transform, size: tuple[int, int], outside: float) -> np.ndarray:
    return cv2.warpPerspective(picture, transform.between_centres().matrix, size, borderValue=(outside,))


def _scaled(size: tuple[int, ...], scale: float) -> tuple[int, int]:
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))
