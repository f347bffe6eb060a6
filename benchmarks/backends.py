"""Train, export and score each architecture, and print one Markdown table.

    python -m benchmarks.backends WORK [--minutes M] [--arch A ...] [--real FOLDER ...]

Everything is kept under WORK. Run it again to go on after a stop, or to add an architecture; remove WORK/ARCH to do
one afresh, or only its scores.json to score it again. The table has a row for each architecture that is finished.
"""

import argparse
import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import mean
from typing import Any

import omrkit
from benchmarks.tables import print_table
from omrkit.datasets.coco import Dataset, DatasetPage, read_dataset, read_scored_pages
from omrkit.datasets.generated.dataset import synth
from omrkit.evaluation.scoring import score_pages

ARCHITECTURES = ("yolo-nas-n", "yolo-nas-s", "retinanet", "detr")
GENERATED_PAGES, GENERATED_SEED = 50, 1000
GENERATED_SHARE = 0.8  # of the training crops, where there are real pages too
CALIBRATION_PAGES = 8  # the slowest backend takes seconds for each
HEADINGS = (
    *("Architecture", "Training: clock", "Training: CPU", "Generated pages", "AP50", "AP", "Errors per 100"),
    *("Real pages", "Errors per 100", "Pages a CPU second", "Size"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--arch", nargs="*", choices=ARCHITECTURES, default=ARCHITECTURES, help="none: only print")
    parser.add_argument("--minutes", type=float, default=120, help="of training for each (default: %(default)s)")
    parser.add_argument(
        "--real",
        nargs="+",
        type=Path,
        default=[],
        metavar="FOLDER",
        help="COCO folders, a source each: images whose `split` is tune are trained on, and test are scored",
    )
    parser.add_argument("--most-pages", type=int, metavar="N", help="score only N pages of each real source")
    args = parser.parse_args()

    sources = [read_scored_pages(folder) for folder in args.real]
    tune = tuple(page for pages in sources for page in pages if page.split == "tune" and page.complete)
    tests = [_spread([page for page in pages if page.split == "test"], args.most_pages) for pages in sources]
    for arch in args.arch:
        folder = args.work / arch
        model = folder / f"{arch}.onnx"
        if not model.exists():
            _train(arch, Dataset(tune, ()), folder, args.minutes)
            omrkit.export(folder / "run", model, calibration_pages=CALIBRATION_PAGES)
        if not (folder / "scores.json").exists():
            scores = _score(model, _generated_pages(args.work), [pages for pages in tests if pages])
            (folder / "scores.json").write_text(json.dumps(scores), encoding="utf-8")
    rows = [_row(args.work / arch) for arch in ARCHITECTURES if (args.work / arch / "scores.json").exists()]
    print_table(HEADINGS, rows)


def _spread(pages: list[DatasetPage], most: int | None) -> list[DatasetPage]:
    count = min(len(pages), most or len(pages))
    return [pages[n * len(pages) // count] for n in range(count)]


def _generated_pages(work: Path) -> list[DatasetPage]:
    """Both parts of the dataset: training never sees either."""
    if not (folder := work / "generated").exists():
        aside = synth(work / f".generated-{os.getpid()}", pages=GENERATED_PAGES, seed=GENERATED_SEED)
        aside.rename(folder)
    dataset = read_dataset(folder)
    return [*dataset.train, *dataset.val]


def _train(arch: str, dataset: Dataset, folder: Path, minutes: float) -> None:
    """With no validation, so that the time all goes to learning and no scored page has a say in the weights."""
    resuming = (folder / "run/settings.json").exists()
    with _adding_time(folder / "time.json"):
        omrkit.train(
            dataset,
            folder / "run",
            arch=arch,
            minutes=None if resuming else minutes,
            resume=True,
            scratch=True,
            validations=0,
            generated_share=GENERATED_SHARE,
            workers=0,  # so that this process's CPU time is all of it
        )


@contextmanager
def _adding_time(record: Path) -> Iterator[None]:
    spent = json.loads(record.read_bytes()) if record.exists() else {"clock": 0, "cpu": 0}
    clock, cpu = time.monotonic(), time.process_time()
    try:
        yield
    finally:
        spent = {"clock": spent["clock"] + time.monotonic() - clock, "cpu": spent["cpu"] + time.process_time() - cpu}
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_text(json.dumps(spent), encoding="utf-8")


def _score(model: Path, generated: Sequence[DatasetPage], real: Sequence[Sequence[DatasetPage]]) -> dict[str, Any]:
    detector = omrkit.Detector(model, threads=1)
    began = time.process_time()
    on_real = [score_pages(pages, detector, with_ap=False).to_dict() for pages in real]
    if not real:
        score_pages(generated, detector, with_ap=False)
    speed = (sum(map(len, real)) or len(generated)) / (time.process_time() - began)
    return {"generated": score_pages(generated, detector).to_dict(), "real": on_real, "pages_a_cpu_second": speed}


def _row(folder: Path) -> list[str]:
    scores, spent = (json.loads((folder / name).read_bytes()) for name in ("scores.json", "time.json"))
    generated, real = scores["generated"], scores["real"]
    return [
        f"`{folder.name}`",
        *(f"{spent[kind] / 60:.1f} min" for kind in ("clock", "cpu")),
        str(generated["pages"]),
        *(f"{generated[measure]:.3f}" for measure in ("ap50", "ap")),
        f"{generated['errors_per_100']:.1f}",
        str(sum(source["pages"] for source in real)),
        f"{mean(source['errors_per_100'] for source in real):.1f}" if real else "-",
        f"{scores['pages_a_cpu_second']:.2f}",
        f"{(folder / f'{folder.name}.onnx').stat().st_size / 1e6:.1f} MB",
    ]


if __name__ == "__main__":
    main()
