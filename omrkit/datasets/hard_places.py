"""The places that a first look gets wrong or doubts, each with the right answer: what the judge is taught."""

import numpy as np
from numpy.typing import NDArray

from omrkit.datasets.labelled import IGNORED, LabelledImage
from omrkit.geometry import Floats, centres, holds, overlaps
from omrkit.inference.candidates import Candidates

NOTHING = 2  # the third verdict, after CHECKED and UNCHECKED
ON_THE_BOX, OFF_THE_BOX = 0.42, 0.25  # IoU; a place between the two is taught neither way
LEAST_STRENGTH = 0.18  # a little under what detection shows the judge
EASY_BOX, EASY_NOTHING = 0.1, 0.01  # the weight of a place that the first look gets right; a wrong one has 1


def hard_places(
    found: Candidates, image: LabelledImage, chance: np.random.Generator
) -> tuple[Floats, NDArray[np.int64]]:
    """Places and their verdicts, in a random order that puts hard ones first. Missed boxes are among them."""
    found = found[found.strength >= LEAST_STRENGTH].suppressed()
    unseen = image.boxes[overlaps(image.boxes, found.boxes).max(1, initial=0) < OFF_THE_BOX]
    found = Candidates.joined([found, Candidates(unseen, np.zeros((len(unseen), 2)))])
    right = verdicts(found.boxes, image.boxes, image.states)
    agreement = np.column_stack([found.scores, 1 - found.strength]).clip(0, 1)[np.arange(len(right)), right]
    weights = (1 - agreement) ** 2 + np.where(right == NOTHING, EASY_NOTHING, EASY_BOX)
    order = np.argsort(chance.exponential(size=len(right)) / weights)
    order = order[right[order] != IGNORED]
    return found.boxes[order], right[order]


def verdicts(places: Floats, true_boxes: Floats, true_states: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each place, the state of the box that it is on, NOTHING or IGNORED."""
    if not len(true_boxes):
        return np.full(len(places), NOTHING)
    overlap, inside = overlaps(places, true_boxes), holds(true_boxes, centres(places)).T
    near = (overlap >= OFF_THE_BOX) | (inside & (holds(places, centres(true_boxes)) | (true_states == IGNORED)))
    return np.where(
        overlap.max(1) >= ON_THE_BOX, true_states[overlap.argmax(1)], np.where(near.any(1), IGNORED, NOTHING)
    )
