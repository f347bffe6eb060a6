"""Score a model on whole pages, exactly as Detector will run it."""

import random
import time
from collections.abc import Sequence

import numpy as np
import torch

from omrkit.datasets.coco import DatasetPage
from omrkit.datasets.labelled import LabelledImage
from omrkit.evaluation.errors import Comparison, ErrorCounts, compare_boxes
from omrkit.geometry import Floats, Pixels
from omrkit.inference.contract import Contract
from omrkit.inference.detections import Detections
from omrkit.inference.model import Model
from omrkit.inference.views import read_page
from omrkit.reading import open_source
from omrkit.training.model import CheckboxModel

MAX_PAGES = 200  # more would slow each validation and not change which weights are best


class LiveModel(Model):
    """A torch model in the place of an exported one."""

    def __init__(self, network: CheckboxModel, contract: Contract) -> None:
        self.network, self.contract = network, contract

    @torch.no_grad()
    def run(self, images: Pixels) -> tuple[Floats, Floats]:
        pixels = torch.from_numpy(images).to(next(self.network.parameters()).device)
        boxes, scores = self.network(pixels)
        return boxes.cpu().numpy(), scores.cpu().numpy()


def compared(model: Model, page: DatasetPage | LabelledImage, min_score: float) -> tuple[Detections, Comparison]:
    """What the model finds on a page, and how that pairs up with the page's labels."""
    source, complete = (page.path, page.complete) if isinstance(page, DatasetPage) else (page.pixels, True)
    with open_source(source) as file, file.page(1) as opened:
        found = read_page(opened, model).found
    found = found[found.score >= min_score]
    return found, compare_boxes(page.boxes, page.states, found.boxes, found.scores.argmax(1), complete)


def count_errors(model: Model, page: DatasetPage | LabelledImage) -> ErrorCounts:
    return compared(model, page, model.contract.threshold)[1].counts


class Validator:
    def __init__(self, pages: Sequence[DatasetPage], contract: Contract) -> None:
        # Shuffled, with boxes on the first, as there may be time for only some.
        self.pages = random.Random(0).sample(list(pages), min(len(pages), MAX_PAGES))
        self.pages.insert(0, self.pages.pop(int(np.argmax([len(page.boxes) > 0 for page in self.pages]))))
        self.contract = contract

    def score(self, network: CheckboxModel, page_count: int, seconds: float) -> ErrorCounts:
        """On the first `page_count` pages or, where that is 0, on as many as `seconds` allow."""
        model, deadline, counts = LiveModel(network, self.contract), time.monotonic() + seconds, ErrorCounts()
        for page in self.pages[: page_count or None]:
            counts += count_errors(model, page)
            if not page_count and time.monotonic() > deadline:
                break
        return counts
