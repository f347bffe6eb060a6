"""What the judge learns while its model is fine-tuned: the hard places of each batch of crops."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from omrkit.datasets.hard_places import hard_places
from omrkit.datasets.labelled import IGNORED, LabelledImage
from omrkit.geometry import centres, sizes
from omrkit.inference.candidates import Candidates
from omrkit.inference.portraits import PORTRAIT, portraits
from omrkit.reading import open_source
from omrkit.training.backends.protocol import Targets
from omrkit.training.judge.network import Judge

A_CROP = 1  # portraits
MARGIN = 1.5  # box sides between a place's centre and its crop's edge: nearer, its surroundings are lost


def judge_loss(judge: Judge, pixels: Tensor, boxes: Tensor, scores: Tensor, targets: Targets, seed: int) -> Tensor:
    """`boxes` and `scores` are the first look's, decoded, for the crops `pixels`."""
    chance = np.random.default_rng(seed)
    crops, found_boxes, found_scores, true_boxes, states, images = (
        tensor.detach().cpu().numpy()
        for tensor in (pixels[:, 0], boxes, scores, targets.boxes, targets.states, targets.images)
    )
    # One that teaches nothing, so that every step uses every weight, as several devices need.
    pictures, verdicts = [np.zeros((1, 1, PORTRAIT, PORTRAIT), np.uint8)], [np.array([IGNORED])]
    for index, crop in enumerate(crops):
        image = LabelledImage(crop, true_boxes[images == index], states[images == index])
        places, right = hard_places(Candidates(found_boxes[index], found_scores[index]), image, chance)
        margins = MARGIN * sizes(places).mean(1, keepdims=True)
        middles = centres(places)
        chosen = np.flatnonzero(((middles > margins) & (middles < len(crop) - margins)).all(1))[:A_CROP]
        with open_source(crop) as file, file.page(1) as page:
            pictures.append(portraits(page, places[chosen]))
        verdicts.append(right[chosen])
    wanted = torch.from_numpy(np.concatenate(verdicts)).to(pixels.device)
    logits = judge(torch.from_numpy(np.concatenate(pictures)).to(pixels.device))
    return functional.cross_entropy(logits, wanted, ignore_index=IGNORED, reduction="sum") / (A_CROP * len(crops))
