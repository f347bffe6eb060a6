"""Time a page and peak memory of a large batch against a tenth of it: `python -m benchmarks.batches`."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.speed.timing import DETECT_FORMS, ROOT, hardware
from benchmarks.tables import print_table
from samples.making.capture import scans_as_pdf

SCANS = sorted((ROOT / "samples/dataset/images").iterdir())
SCAN_DPI = 150  # only sets the size of the PDF's pages
LOOK_EVERY = 0.25  # seconds between readings of the memory


def long_pdf(path: Path, pages: int) -> Path:
    """Each page has its own copy of its picture, as in a real scan."""
    scans = [scan.read_bytes() for scan in SCANS]
    path.write_bytes(scans_as_pdf([scans[index % len(scans)] for index in range(pages)], SCAN_DPI))
    return path


def full_folder(path: Path, files: int) -> Path:
    path.mkdir()
    for index in range(files):
        if index < len(SCANS):
            shutil.copy(SCANS[index], path / f"{index:06}.jpg")
        else:
            (path / f"{index:06}.jpg").hardlink_to(path / f"{index % len(SCANS):06}.jpg")
    return path


def measure(source: Path, pages: int, options: list[str]) -> tuple[float, float, float]:
    """Milliseconds a page by the clock and of CPU, and the peak megabytes of all the processes together."""
    began, before, peak = time.perf_counter(), os.times(), 0
    run = psutil.Popen([DETECT_FORMS, source, "-o", f"{source}.jsonl", *options], stderr=subprocess.PIPE, text=True)
    while run.poll() is None:
        with suppress(psutil.Error, psutil.TimeoutExpired):
            # Proportional set size, so that pages which the workers share count once.
            peak = max(peak, sum(process.memory_full_info().pss for process in [run, *run.children()]))
            run.wait(LOOK_EVERY)
    seconds, after = time.perf_counter() - began, os.times()
    if f" {pages:,} page" not in (messages := run.stderr.read()):
        sys.exit(messages)
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return 1000 * seconds / pages, 1000 * cpu / pages, peak / 1e6


def rows(folder: Path, args: argparse.Namespace) -> Iterator[list[str]]:
    options = ["--model", args.model] if args.model else []
    for title, make, size in (("One PDF of {:,} pages", long_pdf, args.pages), ("{:,} files", full_folder, args.files)):
        tenth = None
        for count in (size // 10, size):
            figures = measure(make(folder / f"{make.__name__}-{count}", count), count, options)
            ratios = (
                [f" ({figure / small:.2f}x)" for figure, small in zip(figures, tenth, strict=True)] if tenth else []
            )
            cells = [f"{figure:.0f}{''.join(ratios[at : at + 1])}" for at, figure in enumerate(figures)]
            yield [title.format(count), *cells]
            tenth = figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=2000, help="of the long PDF (default: 2000)")
    parser.add_argument("--files", type=int, default=10_000, help="in the folder (default: 10000)")
    parser.add_argument("--model", help="an exported model (default: the bundled one)")
    args = parser.parse_args()
    print(f"Scanned pages to JSON Lines, on {hardware()}.")
    with tempfile.TemporaryDirectory() as folder:
        print_table(["Batch", "ms a page", "CPU ms a page", "Peak MB, all processes"], rows(Path(folder), args))


if __name__ == "__main__":
    main()
