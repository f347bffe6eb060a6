"""Fit the five terms by which a model turns the logits of its stages into probabilities."""

from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np
import torch
from torch import Tensor

from omrkit.datasets.labelled import CHECKED, IGNORED, LabelledImage
from omrkit.evaluation.errors import NO_BOX
from omrkit.inference.contract import Contract
from omrkit.inference.tiling import MAX_TILE, as_input
from omrkit.training.batches import as_batch
from omrkit.training.candidates import match
from omrkit.training.model import CheckboxModel

CAUTION = 10.0  # the pull towards changing nothing, worth some dozens of boxes: few pages must not give a wild fit
MAX_BOXES_A_PAGE = 30  # that one counts for: its errors come together, so an answer sheet would set the whole fit
NEWTON_STEPS = 30
MAX_STEP = 0.3  # of a term


@torch.no_grad()
def calibrate(model: CheckboxModel, contract: Contract, pages: Iterable[LabelledImage], own: int) -> None:
    """Refit in place, on pages at the working scale. The first `own` weigh at least as much as the rest."""
    rows = []
    for number, page in enumerate(pages):
        share = MAX_BOXES_A_PAGE / max(len(page.boxes), MAX_BOXES_A_PAGE)
        for tile in _tiles(page):
            presence, state, classes = _evidence(model, contract, tile)
            rows.append((presence, state, classes, *(torch.full(classes.shape, x) for x in (number < own, share))))
    if not rows:
        return
    presence, state, classes, is_own, shares = map(torch.cat, zip(*rows, strict=True))
    is_box = (classes != NO_BOX) & (classes != IGNORED)
    own_weight = (shares[is_box & ~is_own].sum() / shares[is_box & is_own].sum().clamp(min=1)).clamp(min=1)
    weights, terms = shares * torch.where(is_own, own_weight, 1.0), model.second_stage.calibration
    terms[:3] = _logistic_fit(presence, is_box, weights * (classes != IGNORED), terms[:3])
    terms[3:] = _logistic_fit(state, classes == CHECKED, weights * is_box, terms[3:])


def _tiles(page: LabelledImage) -> Iterator[LabelledImage]:
    for top, x0 in product(*(range(0, length, MAX_TILE) for length in page.pixels.shape)):
        yield page.within(x0, top, x0 + MAX_TILE, top + MAX_TILE)


def _evidence(model: CheckboxModel, contract: Contract, tile: LabelledImage) -> tuple[Tensor, Tensor, Tensor]:
    pixels = torch.from_numpy(as_input(np.repeat(tile.pixels[..., None], contract.channels, 2), contract))
    seen = model.weigh(pixels, *model.backend.decode(model.backend(pixels)))
    return seen.presence, seen.state, match(seen.found, as_batch([tile]).targets)[0]


def _logistic_fit(features: Tensor, truth: Tensor, weights: Tensor, start: Tensor) -> Tensor:
    terms = start.clone()
    for _ in range(NEWTON_STEPS):
        predicted = (features @ terms).sigmoid()
        gradient = features.T @ (weights * (predicted - truth.float())) + CAUTION * (terms - start)
        curvature = features.T * (weights * predicted * (1 - predicted)) @ features + CAUTION * torch.eye(len(terms))
        step = torch.linalg.solve(curvature, gradient)
        terms -= step / (step.abs().max() / MAX_STEP).clamp(min=1)
    return terms
