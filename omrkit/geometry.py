"""Boxes, and the one type that carries them from one coordinate space to another."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Box = tuple[float, float, float, float]
"""x0, top, x1, bottom."""

Floats = NDArray[np.floating]
Pixels = NDArray[np.uint8]


def as_boxes(boxes: ArrayLike) -> Floats:
    """Any run of boxes, an empty one too, as an [N, 4] array."""
    return np.asarray(boxes, dtype=np.float64).reshape(-1, 4)


def centres(boxes: Floats) -> Floats:
    return (boxes[:, :2] + boxes[:, 2:]) / 2


def sizes(boxes: Floats) -> Floats:
    """Width and height, [N, 2]."""
    return boxes[:, 2:] - boxes[:, :2]


def intersections(a: Floats, b: Floats) -> Floats:
    """The area that each box of `a` shares with each box of `b`, [A, B]."""
    width = np.minimum(a[:, None, 2], b[:, 2]) - np.maximum(a[:, None, 0], b[:, 0])
    height = np.minimum(a[:, None, 3], b[:, 3]) - np.maximum(a[:, None, 1], b[:, 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def overlaps(a: Floats, b: Floats) -> Floats:
    """Intersection over union of each box of `a` with each box of `b`, [A, B]."""
    shared = intersections(a, b)
    return shared / np.maximum(sizes(a).prod(1)[:, None] + sizes(b).prod(1) - shared, 1e-9)


def holds(boxes: Floats, points: Floats) -> NDArray[np.bool_]:
    """Whether each box holds each point, [boxes, points]."""
    return np.asarray(((boxes[:, None, :2] <= points) & (points <= boxes[:, None, 2:])).all(2))


@dataclass(frozen=True, eq=False)
class Transform:
    """A projective map between two coordinate spaces, as a 3x3 matrix on column vectors."""

    matrix: Floats

    @classmethod
    def scaling(cls, x: float, y: float | None = None) -> Self:
        return cls(np.diag([x, x if y is None else y, 1.0]))

    @classmethod
    def shift(cls, x: float, y: float) -> Self:
        return cls(np.array([[1.0, 0, x], [0, 1, y], [0, 0, 1]]))

    @classmethod
    def rotation(cls, degrees: float) -> Self:
        """About the origin; clockwise where y points down."""
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        return cls(np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]))

    def then(self, other: "Transform") -> "Transform":
        return Transform(other.matrix @ self.matrix)

    def inverse(self) -> "Transform":
        return Transform(np.linalg.inv(self.matrix))

    def between_centres(self) -> "Transform":
        """The same map for a library that counts from a pixel's centre, as OpenCV does. Boxes count from its corner."""
        return Transform.shift(0.5, 0.5).then(self).then(Transform.shift(-0.5, -0.5))

    def points(self, points: ArrayLike) -> Floats:
        """Map points, [..., 2]."""
        mapped = np.asarray(points, dtype=np.float64) @ self.matrix[:, :2].T + self.matrix[:, 2]
        return mapped[..., :2] / mapped[..., 2:]

    def boxes(self, boxes: ArrayLike) -> Floats:
        """The upright bounds of each mapped box, [N, 4]."""
        corners = self.points(as_boxes(boxes)[:, [[0, 1], [2, 1], [2, 3], [0, 3]]].swapaxes(0, 1))  # [4, N, 2]
        return np.concatenate([corners.min(0), corners.max(0)], axis=1)

    def box(self, box: ArrayLike) -> Box:
        x0, top, x1, bottom = self.boxes(box)[0].tolist()
        return x0, top, x1, bottom


def carried(boxes: Floats, transform: Transform) -> Floats:
    """Boxes in another space. Unlike their bounds, they do not grow when the space is skewed."""
    middles = centres(boxes)
    half = sizes(boxes) / 2
    moved = transform.points(middles)
    across = np.abs(transform.points(middles + half * [1, 0]) - moved)
    down = np.abs(transform.points(middles + half * [0, 1]) - moved)
    reach = np.maximum(across, down)
    return np.concatenate([moved - reach, moved + reach], axis=1)
