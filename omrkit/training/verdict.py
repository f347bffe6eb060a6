"""What a fine-tuning run gained on the user's pages, and what it cost on other forms."""

from collections.abc import Iterator, Sequence

from omrkit.datasets.coco import Dataset, DatasetPage
from omrkit.datasets.labelled import LabelledImage
from omrkit.datasets.synth.pages import generated_page
from omrkit.evaluation.errors import ErrorCounts
from omrkit.training.checkpoint import Checkpoint
from omrkit.training.validation import LiveModel, count_errors

MAX_PAGES = 4  # of each kind: the verdict must not take as long as the run
FIRST_SEED = 8_000_000  # of the other forms: far from the seeds that people give to `synth`
TOLERATED_RISE = 2.0  # errors per 100 boxes on the other forms, which are few and hard


def verdict(start: Checkpoint, kept: Checkpoint, data: Dataset, device: str) -> Iterator[str]:
    """Lines for a person."""
    models = []
    for checkpoint in (start, kept):
        model = checkpoint.model().eval()
        model.backend.fuse()
        models.append(LiveModel(model.to(device), checkpoint.contract(model.backend)))

    def compared(pages: Sequence[DatasetPage | LabelledImage]) -> list[ErrorCounts]:
        return [sum((count_errors(model, page) for page in pages), ErrorCounts()) for model in models]

    rows = {
        f"{title} ({page_names(pages[:MAX_PAGES])})": compared(pages[:MAX_PAGES])
        for title, pages in (("your pages, held out", data.val), ("your pages, trained on", data.train))
        if pages
    }
    own = list(rows.values())
    other = rows["other forms, generated"] = compared([generated_page(FIRST_SEED + n) for n in range(MAX_PAGES)])
    yield "errors, before and after:"
    for title, (before, after) in rows.items():
        yield f"  {before.errors:4} -> {after.errors:<4} in {before.boxes:4} boxes: {title}"
    if not any(before.errors for before, _ in own):
        yield "the starting model already read these pages rightly: train on pages that it gets wrong"
    elif not any(after.errors < before.errors for before, after in own):
        yield "this is no better: check the labels in batch.png, then try more --minutes or a lower --generated-share"
    elif len(own) > 1 and own[0][0].errors and own[0][1].errors >= own[0][0].errors:
        yield "the held-out pages are no better: if they are of another form, give it a page to train on"
    if other[1].errors_per_100 > other[0].errors_per_100 + TOLERATED_RISE:
        yield "other forms got worse: use this model for your form alone, or raise --generated-share"


def page_names(pages: Sequence[DatasetPage]) -> str:
    more = f" and {len(pages) - MAX_PAGES} more" if len(pages) > MAX_PAGES else ""
    return ", ".join(page.path.name for page in pages[:MAX_PAGES]) + more
