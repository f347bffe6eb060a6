"""How a scanned or photographed page must be turned for its lines to run level."""

import cv2
import numpy as np

from omrkit.geometry import Floats, Pixels, Transform

SPINE = 0.3  # the probability from which a pixel is on a line of text
LONG_LINE = 5  # spine thicknesses; a shorter line has no direction to speak of
MOST_FAN = 6  # degrees by which perspective may turn one line against the page's skew
FAN_LINES = 8  # the fewest that tell perspective from noise


def levelling(spines: Floats) -> Transform:
    """The map that lays a picture's lines level. They may still be upside down."""
    contours, _ = cv2.findContours((spines > SPINE).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    lines = []
    for contour in contours:
        _, sides, _ = cv2.minAreaRect(contour)
        moments = cv2.moments(contour)
        if moments["m00"] > 0 and max(sides) > LONG_LINE * min(sides):
            angle = np.degrees(np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"])) / 2
            lines.append((moments["m10"] / moments["m00"], moments["m01"] / moments["m00"], angle, max(sides)))
    if not lines:
        return Transform.scaling(1)
    table = np.array(lines)
    angles, lengths = table[:, 2], table[:, 3]
    apart = (angles - angles[:, None] + 90) % 180 - 90
    usual = ((np.abs(apart) < MOST_FAN / 2) @ lengths).argmax()
    kept = np.abs(apart[usual]) < MOST_FAN
    middle = np.average(table[kept, :2], axis=0, weights=lengths[kept])
    turn = Transform.shift(*-middle).then(Transform.rotation(-angles[usual]))
    slope, fan = _fan(turn.points(table[kept, :2])[:, 1], np.radians(apart[usual, kept]), lengths[kept])
    # Lines whose slope changes evenly down the page meet in one point, which this sends to infinity.
    return turn.then(Transform.rotation(-np.degrees(slope))).then(
        Transform(np.array([[1, 0, 0], [0, 1, 0], [fan, 0, 1]]))
    )


def _fan(heights: Floats, slopes: Floats, lengths: Floats) -> tuple[float, float]:
    """The slope of the lines at height 0, and its change a pixel."""
    spread = np.ptp(heights) > np.median(lengths) and len(heights) >= FAN_LINES
    design = np.stack([np.ones_like(heights), heights * spread], axis=1)
    weights = lengths
    for _ in range(4):  # handwriting and logos have slopes of their own, and lose their weight
        fit = np.linalg.lstsq(design * weights[:, None], slopes * weights)[0]
        weights = lengths / np.hypot(1, (slopes - design @ fit) / np.radians(0.3))
    limit = np.radians(2 * MOST_FAN) / max(np.ptp(heights), lengths.max())
    return float(fit[0]), float(np.clip(fit[1], -limit, limit))


def framed(transform: Transform, picture: Pixels) -> tuple[Transform, tuple[int, int]]:
    """A map shifted so that all of a picture falls at positive coordinates, and the width and height that it fills."""
    x0, top, x1, bottom = transform.box((0, 0, picture.shape[1], picture.shape[0]))
    return transform.then(Transform.shift(-x0, -top)), (max(1, round(x1 - x0)), max(1, round(bottom - top)))


def warped(picture: np.ndarray, transform: Transform, size: tuple[int, int], outside: float) -> np.ndarray:
    centred = transform.between_centres()
    return cv2.warpPerspective(picture, centred.matrix, size, borderValue=(outside,))
