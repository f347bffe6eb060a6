"""Makes the files that are timed: `python -m benchmarks.speed.inputs FOLDER PAGES [FORMS]`."""

import io
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pikepdf

from omrkit.reading import open_source
from samples.making.capture import FAX_DPI, as_jpeg, faxed, photographed, scanned, scans_as_pdf
from samples.making.form import print_form

DISTINCT_PAGES = 18  # the rest are copies of these, which no pipeline notices: making a photo takes a second
SCAN_DPI = 300
SCAN_QUALITY = 75
PHOTO_SIZE = (3024, 4032)  # px
PHOTO_QUALITY = 90
TUTORIAL_SIDE = 1280  # px


def write_inputs(folder: Path, count: int, forms: Path | None) -> None:
    write_digital(folder / "digital.pdf", count, forms)
    with ProcessPoolExecutor(2) as pool:
        made = list(pool.map(partial(captures, folder / "digital.pdf"), range(1, min(count, DISTINCT_PAGES) + 1)))
    pages = list(islice(cycle(made), count))
    for number, files in enumerate(pages):
        for name, content in files.items():
            path = folder / name.format(f"{number:04}")
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(content)
    scans = [files["scans/{}.jpg"] for files in pages]
    (folder / "scanned.pdf").write_bytes(scans_as_pdf(scans, SCAN_DPI))
    (folder / "one-page.pdf").write_bytes(scans_as_pdf(scans[:1], SCAN_DPI))
    write_tutorial_model(folder / "tutorial.onnx")


def write_digital(path: Path, count: int, forms: Path | None) -> None:
    """Copies of the sample form, or the first page of PDFs taken evenly from a folder, with fields flattened."""
    if forms:
        found = sorted(forms.glob("*.pdf"))
        sources = [pikepdf.open(name) for name in found[:: max(1, len(found) // count)][:count]]
        pages = [source.pages[0] for source in sources]
    else:
        sources = [pikepdf.open(io.BytesIO(print_form("pen", seed)[0])) for seed in range(100, 101 + count // 3)]
        pages = [page for source in sources for page in source.pages]
    for source in sources:
        source.flatten_annotations()
    with pikepdf.new() as joined:
        joined.pages.extend(islice(cycle(pages), count))
        joined.save(path)


def captures(pdf: Path, number: int) -> dict[str, bytes]:
    chance = np.random.default_rng(number)
    with open_source(pdf) as file, file.page(number) as page:
        faxed(page, chance)[0].save(fax := io.BytesIO(), "TIFF", compression="group4", dpi=FAX_DPI)
        return {
            "scans/{}.jpg": as_jpeg(scanned(page, SCAN_DPI, chance)[0], SCAN_QUALITY),
            "faxes/{}.tif": fax.getvalue(),
            "photos/{}.jpg": as_jpeg(photographed(page, PHOTO_SIZE, chance)[0], PHOTO_QUALITY),
        }


def write_tutorial_model(path: Path) -> None:
    """An untrained, fused YOLO-NAS-S with the tutorial's inputs and outputs."""
    import torch

    from omrkit.training.backends import build_backend
    from omrkit.training.backends.protocol import NetworkSpec
    from omrkit.training.backends.yolo_nas.heads import gather_levels

    class AsInTheTutorial(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            backend = build_backend(NetworkSpec("yolo-nas-s")).eval()
            backend.fuse()
            self.network = backend.network

        def forward(self, bgr: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
            maps = [bgr]
            for layer in self.network.backbone.values():
                maps.append(layer(maps[-1]))
            necks = self.network.neck(maps[2], maps[3], maps[4], maps[6])
            levels = [head(x) for head, x in zip(self.network.heads.values(), necks, strict=True)]
            raw = gather_levels(levels, (8, 16, 32))
            boxes = self.network.bins.boxes(raw.sides.transpose(1, 2), raw.anchors)
            return boxes, raw.classes.transpose(1, 2).sigmoid()

    torch.manual_seed(0)
    with torch.no_grad():
        example = torch.zeros(1, 3, TUTORIAL_SIDE, TUTORIAL_SIDE)
        torch.onnx.export(AsInTheTutorial().eval(), (example,), path, dynamo=False, opset_version=17)


if __name__ == "__main__":
    write_inputs(Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]) if sys.argv[3:] else None)
