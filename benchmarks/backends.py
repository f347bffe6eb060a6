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
from omrkit.datasets.synth.dataset import synth
from omrkit.evaluation.scoring import score_pages
from omrkit.training.backends import build_backend
from omrkit.training.backends.protocol import NetworkSpec

ARCHITECTURES = ("yolo-nas-n", "yolo-nas-s", "retinanet", "detr")
GENERATED_PAGES, GENERATED_SEED = 50, 1000
GENERATED_SHARE = 0.8  # of the training crops, where there are real pages too
MORE_RATE = 0.25  # of the first run's peak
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
    parser.add_argument("--more", type=float, metavar="M", help="train a finished run for M minutes more, once")
    args = parser.parse_args()

    sources = [read_scored_pages(folder) for folder in args.real]
    tune = tuple(page for pages in sources for page in pages if page.split == "tune" and page.complete)
    tests = [_spread([page for page in pages if page.split == "test"], args.most_pages) for pages in sources]
    for arch in args.arch:
        folder = args.work / arch
        model = folder / f"{arch}.onnx"
        run = folder / ("more" if args.more else "run")
        if not (run / "exported").exists():
            _train(arch, Dataset(tune, ()), run, args.more or args.minutes, folder / "run" if args.more else None)
            omrkit.export(run, model, calibration_pages=CALIBRATION_PAGES)
            (folder / "scores.json").unlink(missing_ok=True)
            (run / "exported").touch()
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


def _train(arch: str, dataset: Dataset, run: Path, minutes: float, earlier: Path | None) -> None:
    """With no validation, so that the time all goes to learning and no scored page has a say in the weights."""
    start: dict[str, Any] = {"scratch": True}
    if earlier:
        start = {
            "init": earlier,
            "retrain": True,
            "seed": 1,
            "learning_rate": MORE_RATE * build_backend(NetworkSpec(arch)).profile.learning_rate,
        }
    with _adding_time(run.parent / "time.json"):
        omrkit.train(
            dataset,
            run,
            arch=arch,
            minutes=None if (run / "settings.json").exists() else minutes,
            resume=True,
            validations=0,
            generated_share=GENERATED_SHARE,
            workers=0,  # so that this process's CPU time is all of it
            **start,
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
    on_real = [score_pages(pages, detector).to_dict() for pages in real]
    if not real:
        score_pages(generated, detector)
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
