"""A page's processor time by stage, on one thread, beside the floor that its decoder alone sets."""

import io
import json
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pypdfium2
from PIL import Image

from benchmarks.speed.__main__ import WORK
from benchmarks.speed.timing import files_of, hardware, inputs, parser_for
from benchmarks.tables import print_table
from omrkit import Detector
from omrkit.geometry import Floats, Pixels
from omrkit.inference.locate import find_boxes
from omrkit.inference.model import Model
from omrkit.inference.prepare import USUAL_LONG_SIDE, page_scale
from omrkit.reading import open_source

spent: Counter[str] = Counter()  # milliseconds


@contextmanager
def stage(name: str) -> Iterator[None]:
    start = time.process_time()
    yield
    spent[name] += 1000 * (time.process_time() - start)


class TimedModel(Model):
    def run(self, images: Pixels) -> tuple[Floats, Floats]:
        with stage("network"):
            return super().run(images)


def decode_only(path: Path) -> None:
    """The least that any pipeline must do: a JPEG to grey at a reduced size, a fax to bits, print to grey."""
    if path.suffix != ".pdf":
        return decode_image(path)
    with pypdfium2.PdfDocument(path) as document:
        for page in document:
            if path.name != "digital.pdf":
                decode_image(io.BytesIO(next(page.get_objects()).get_data()))
            else:
                page.render(USUAL_LONG_SIDE / max(page.get_size()), grayscale=True)
    return None


def decode_image(file: Path | io.BytesIO) -> None:
    with Image.open(file) as image:
        image.draft("L", [side * USUAL_LONG_SIDE // max(image.size) for side in image.size])
        image.load()


def measure(files: list[Path], detector: Detector, model: Model) -> list[str]:
    spent.clear()
    for path in files:
        with stage("floor"):
            decode_only(path)
        with stage("read"), open_source(path) as file:
            for page in file.pages():
                page.render(page_scale(page, model.contract.long_side))
        with stage("all"), open_source(path) as file:
            for page in file.pages():
                findings = find_boxes(page, model, detector.threshold)
                with stage("answers"):
                    json.dumps(detector.page_from(page, findings).to_dict())
                spent["pages"] += 1
    spent["rest"] = spent["all"] - spent["read"] - spent["network"] - spent["answers"]
    return [f"{spent[name] / spent['pages']:.1f}" for name in ("floor", "read", "network", "rest", "answers", "all")]


def main() -> None:
    with inputs(parser_for(__doc__).parse_args()) as folder:
        detector, model = Detector(threads=1), TimedModel(threads=1)
        measure([folder / "one-page.pdf"], detector, model)  # so that no row pays for the imports
        print(f"Milliseconds a page, on one of {hardware()}.")
        names = [name for name in WORK if (folder / name).exists()]
        print_table(
            ["Work", "Decoder alone", "Read and scale", "Model", "Contrast, angle, tiles", "Answers", "In all"],
            ([WORK[name], *measure(files_of(folder / name), detector, model)] for name in names),
        )


if __name__ == "__main__":
    main()
