"""Score a network on whole pages, by the same scaling, tiling and suppression as detection."""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from omrkit.datasets.coco import DatasetPage
from omrkit.evaluation.errors import ErrorCounts, compare_boxes
from omrkit.geometry import Floats, Pixels
from omrkit.inference.contract import Contract
from omrkit.inference.looks import look_at_page
from omrkit.inference.model import Model
from omrkit.inference.prepare import page_scale
from omrkit.reading import open_source
from omrkit.training.backends.protocol import Backend

MOST_PAGES = 200  # more would slow each validation and not change which weights are best
# Scores are calibrated only at export, so each validation is scored at the threshold that suits it.
THRESHOLDS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)


@dataclass(frozen=True)
class Score:
    counts: ErrorCounts

    @property
    def f1(self) -> float:
        """A box is right when it is found and its state is right."""
        counts = self.counts
        right = counts.boxes - counts.missed - counts.wrong_state
        found = counts.boxes - counts.missed + counts.spurious
        return 2 * right / (counts.boxes + found) if counts.boxes + found else 1.0


class LiveModel(Model):
    """A torch network in the place of an exported one."""

    def __init__(self, backend: Backend, contract: Contract) -> None:
        self.backend, self.contract = backend, contract

    @torch.no_grad()
    def run(self, images: Pixels) -> tuple[Floats, Floats]:
        pixels = torch.from_numpy(images).to(next(self.backend.parameters()).device)
        # Pages differ in size, and cuDNN would time its algorithms anew for each.
        benchmark, torch.backends.cudnn.benchmark = torch.backends.cudnn.benchmark, False
        boxes, scores = self.backend.decode(self.backend(pixels))
        torch.backends.cudnn.benchmark = benchmark
        return boxes.cpu().numpy(), scores.cpu().numpy()


class Validator:
    def __init__(self, pages: Sequence[DatasetPage], contract: Contract) -> None:
        # Shuffled, with boxes on the first, as there may be time for only some.
        self.pages = random.Random(0).sample(list(pages), min(len(pages), MOST_PAGES))
        self.pages.insert(0, self.pages.pop(int(np.argmax([len(page.boxes) > 0 for page in self.pages]))))
        self.contract = contract

    def score(self, backend: Backend, page_count: int, seconds: float) -> Score:
        """On the first `page_count` pages or, where that is 0, on as many as `seconds` allow."""
        model, deadline = LiveModel(backend, self.contract), time.monotonic() + seconds
        totals = dict.fromkeys(THRESHOLDS, ErrorCounts())
        for page in self.pages[: page_count or None]:
            with open_source(page.path) as file, file.page(1) as opened:
                seen, _ = look_at_page(opened, model, page_scale(opened, self.contract.long_side))
            for threshold in THRESHOLDS:
                found = seen[seen.strength >= threshold]
                states = found.scores.argmax(1)
                totals[threshold] += compare_boxes(page.boxes, page.states, found.boxes, states, page.complete).counts
            if not page_count and time.monotonic() > deadline:
                break
        return max(map(Score, totals.values()), key=lambda score: score.f1)
