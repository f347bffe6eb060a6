"""Write generated pages as a COCO dataset."""

import os
from pathlib import Path

from PIL import Image
from tqdm import tqdm

from omrkit.datasets.coco import VAL_SHARE
from omrkit.datasets.coco_layout import is_coco, label_paths
from omrkit.datasets.coco_writer import CocoWriter
from omrkit.datasets.labelled import LabelledImage
from omrkit.errors import UsageError, needs_extra

FORM_SHARE = 0.5  # of the pages, where there are blank forms


def synth(
    out: str | os.PathLike[str], *, pages: int = 100, forms: str | os.PathLike[str] | None = None, seed: int = 0
) -> Path:
    """Write `pages` marked and damaged pages to `out`, as `images/`, `train.json` and `val.json`.

    With `forms`, a folder of blank fillable PDFs, half of them are pages of those. The rest are new layouts.
    """
    if pages < 2:
        raise UsageError(f"a dataset needs at least 2 pages, one to train on and one to score, not {pages}")
    with needs_extra("train", "generating pages"):
        from omrkit.datasets.synth.blank_forms import BlankForms
        from omrkit.datasets.synth.pages import generated_page
        from omrkit.datasets.synth.rng import Rng
    blank_forms = None if forms is None else BlankForms(Path(forms))

    def make(number: int) -> LabelledImage:
        rng = Rng(f"form {seed} {number}")
        return generated_page(
            f"{seed} {number}", blank_forms.sheet(rng) if blank_forms and rng.chance(FORM_SHARE) else None
        )

    folder, first_val = Path(out), pages - max(1, round(VAL_SHARE * pages))
    if any(map(is_coco, label_paths(folder))):
        raise UsageError(f"{folder} already holds a dataset: choose another folder")
    with CocoWriter(folder, "train.json") as train, CocoWriter(folder, "val.json") as val:
        for number in tqdm(range(pages), unit="page", disable=None, leave=False):
            page = make(number)
            writer = train if number < first_val else val
            writer.add(f"page-{number + 1:05}.jpg", Image.fromarray(page.pixels), page.boxes, page.states)
    return folder
