"""Anchor sizes from the boxes of a dataset."""

import numpy as np

from omrkit.geometry import Floats

USUAL_SIZES = ((12.0, 12.0), (18.0, 18.0), (27.0, 27.0))  # px at the working scale: boxes of 7, 10 and 15 pt
ROUNDS = 20  # of k-means, which settles within ten on three clusters


def anchor_sizes(box_sizes: Floats) -> Floats:
    """The widths and heights [3, 2] that best stand for `box_sizes` [N, 2], smallest first.

    It is k-means on the logarithms, since overlap depends on the ratio of two sizes and not on their difference.
    """
    count = len(USUAL_SIZES)
    if len(box_sizes) < count:
        return np.array(USUAL_SIZES)
    logs = np.log(np.maximum(box_sizes[np.argsort(box_sizes.prod(1))], 1.0))
    means = np.array([part.mean(0) for part in np.array_split(logs, count)])
    for _ in range(ROUNDS):
        nearest = np.square(logs[:, None] - means).sum(2).argmin(1)
        for cluster in np.unique(nearest):
            means[cluster] = logs[nearest == cluster].mean(0)
    return np.exp(means[np.argsort(means.sum(1))])
