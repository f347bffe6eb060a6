"""Train the context stage on whole pages: a crop never shows a long column, or a neighbour that is far away.

The earlier stages are frozen, so each page is embedded once and then serves in every epoch.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from omrkit.datasets.augmentation import worn
from omrkit.datasets.coco import DatasetPage
from omrkit.datasets.labelled import IGNORED, LabelledImage
from omrkit.datasets.stream import RESTYLED_SHARE, ROUGHNESS, SHEET_LONG_SIDE
from omrkit.datasets.synth.blank_forms import BlankForms
from omrkit.datasets.synth.pages import PAPER_SIZES, filled_in, new_form
from omrkit.datasets.synth.rng import Rng
from omrkit.inference.contract import Contract
from omrkit.inference.prepare import working_scale
from omrkit.inference.tiling import as_input
from omrkit.training.batches import as_batch
from omrkit.training.candidates import Candidates, match, select
from omrkit.training.model import CheckboxModel, as_ink
from omrkit.training.schedule import rate_share
from omrkit.training.second_stage_loss import MIN_SCORE, candidate_weights, embed_unseen, perturbed

REAL_SHARE = 0.3  # of the pages
FORM_SHARE = 0.15  # of the others
MAX_CANDIDATES = 600  # of a page


class Embedded(NamedTuple):
    embeddings: Tensor  # [N, E]
    found: Candidates
    classes: Tensor  # [N]


def whole_pages(real: Sequence[DatasetPage], forms: Path, long_side: int, seed: int) -> Iterator[LabelledImage]:
    """Endless, near the working scale, and some on their side."""
    rng, blank_forms = Rng(f"whole pages {seed}"), BlankForms(forms)
    while True:
        if rng.chance(REAL_SHARE):
            page = worn(rng.choice(real).load(), rng)
            scale = working_scale(*page.pixels.shape, long_side)
        else:
            if rng.chance(FORM_SHARE):
                printed = blank_forms.sheet(rng, RESTYLED_SHARE)
            else:
                printed = new_form(rng, *rng.choice(PAPER_SIZES), margin=rng.uniform(60, 170))
            sheet, shrinking = filled_in(printed, rng, ROUGHNESS)
            page, scale = sheet.labelled(), long_side / SHEET_LONG_SIDE / shrinking
        scale *= rng.spread(0.8, 1.2)
        smoothing = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        pixels, boxes = cv2.resize(page.pixels, None, fx=scale, fy=scale, interpolation=smoothing), page.boxes * scale
        for _ in range(rng.pick({0: 70, 1: 12, 2: 6, 3: 12})):
            boxes = boxes[:, [1, 2, 3, 0]] * [1, -1, 1, -1] + [0, pixels.shape[1]] * 2
            pixels = np.rot90(pixels)
        yield LabelledImage(pixels, boxes, page.states)


@torch.no_grad()
def embedded(model: CheckboxModel, contract: Contract, page: LabelledImage) -> Embedded:
    pixels, stage = torch.from_numpy(as_input(page.pixels, contract)), model.second_stage
    found, _ = select(*model.backend.decode(model.backend(pixels)), MIN_SCORE, MAX_CANDIDATES)
    embeddings = embed_unseen(stage, stage.cut(as_ink(pixels), found))
    return Embedded(embeddings, found, match(found, as_batch([page]).targets)[0])


def train_context(model: CheckboxModel, pages: Sequence[Embedded], epochs: int, batch_size: int, rate: float) -> None:
    stage = model.second_stage
    optimiser = torch.optim.AdamW(stage.context.parameters(), betas=(0.9, 0.99), foreach=True)
    batches = torch.cat([torch.randperm(len(pages)) for _ in range(epochs)]).split(batch_size)
    for step, batch in enumerate(batches):
        optimiser.zero_grad()
        for embeddings, found, classes in (pages[index] for index in batch):
            logits = stage.decide(embeddings, perturbed(found, 1), 1).final
            losses = functional.cross_entropy(logits, classes, ignore_index=IGNORED, reduction="none")
            (losses @ candidate_weights(found, classes)).backward()
        torch.nn.utils.clip_grad_norm_(stage.context.parameters(), 1)
        optimiser.param_groups[0]["lr"] = rate * rate_share("cosine", step / len(batches), step)
        optimiser.step()
