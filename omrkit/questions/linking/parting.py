"""Pieces of text that never go on from one another, however well they read together."""

import re

import numpy as np
from numpy.typing import NDArray

from omrkit.geometry import centres
from omrkit.questions.linking.layout import Layout
from omrkit.questions.linking.spatial import Indices, gaps, take

OVERHANG = (0.4, 1.0)  # em by which a table's rule runs on to the left and right of its text, as no underline does
MAX_CAPTION_GAP = 2.0  # em between a box and the text beside it
OUTLINE_MARGIN = 0.08  # em round a box, so that all of its outline is seen
_BOX_NUMBER = re.compile(r"\(\w\)")


def parted(layout: Layout, first: Indices, second: Indices) -> NDArray[np.bool_]:
    """For pairs of pieces, whether a rule or the boxes beside them show that they belong to different things."""
    places, boxes = layout.places, layout.boxes
    left, right = layout.box_by_piece["left"], layout.box_by_piece["right"]
    after_box = gaps(places, boxes, left, "left")[:, 0] < MAX_CAPTION_GAP
    before_box = gaps(places, boxes, right, "right")[:, 0] < MAX_CAPTION_GAP
    upper, lower = places[first], places[second]
    ends = np.minimum(upper, lower)[:, :2] - OVERHANG[0], np.maximum(upper, lower)[:, 2:] + OVERHANG[1]
    ruled = np.logical_and(*(layout.ruled(end, centres(upper), centres(lower))[:, 1] for end in ends))
    next_line = lower[:, 1] > centres(upper)[:, 1]
    labels_row = take(layout.steps["right"], right, -1) >= 0
    labels_row &= np.abs(gaps(places, boxes, right, "right")[:, 1]) < 0.3
    grid_rows = next_line & labels_row[first] & labels_row[second] & (right[first] != right[second])
    is_number = np.array([bool(_BOX_NUMBER.fullmatch(piece.text)) for piece in layout.pieces], bool)
    found = ruled | grid_rows | (after_box[first] & is_number[second] & before_box[second] & ~next_line)
    in_list = next_line & after_box[first] & ~after_box[second] & (np.abs(upper[:, 0] - lower[:, 0]) < 0.5)
    for at in np.flatnonzero(in_list & ~found).tolist():  # the lower line may have a box that was not detected
        own, drop = boxes[left[first[at]]], lower[at, 1] - upper[at, 1]
        if drop > own[3] - own[1]:
            place = own + np.array([0, drop, 0, drop]) + OUTLINE_MARGIN * np.array([-1, -1, 1, 1])
            found[at] = layout.rules.inked(tuple(place * layout.em))
    return np.asarray(found)
