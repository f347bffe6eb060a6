"""Times whole processes. It imports little, since on Linux a child's peak memory starts from its parent's."""

import argparse
import compileall
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
DETECT_FORMS = Path(sys.executable).with_name("detect-forms")
OMRKIT = DETECT_FORMS.with_name("omrkit")
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
PEAK_UNIT = 1 if sys.platform == "darwin" else 1024  # bytes


@dataclass(frozen=True, order=True)
class Timing:
    seconds: float
    megabytes: float
    """The peak of the largest single process."""
    output: str

    @property
    def pages(self) -> list[dict]:
        return [page for line in self.output.splitlines() for page in json.loads(line)["pages"]]

    @property
    def rate(self) -> float:
        """Pages a second, counted from the results."""
        return len(self.pages) / self.seconds


def timed(*command: object, repeats: int = 1) -> Timing:
    """The median of so many runs. A command that fails ends the benchmark."""
    return sorted(_once(list(map(str, command))) for _ in range(repeats))[repeats // 2]


def _once(command: list[str]) -> Timing:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=messages, cwd=ROOT)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        messages.seek(0)
        if process.returncode:
            sys.exit(f"{' '.join(command[:6])} failed:\n{messages.read()}")
        return Timing(seconds, usage.ru_maxrss * PEAK_UNIT / 1e6, output.read())


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--pages", type=int, default=50, help="in each input (default: 50)")
    parser.add_argument("--forms", type=Path, help="a folder of PDFs to make the inputs from, not the sample form")
    parser.add_argument("--scans", type=Path, nargs="+", default=[], help="folders of real page images, to time too")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the inputs from one run to the next")
    return parser


@contextmanager
def inputs(args: argparse.Namespace) -> Iterator[Path]:
    """The folder of files to time."""
    compileall.compile_dir(ROOT / "omrkit", quiet=1)  # as pip does when it installs
    with tempfile.TemporaryDirectory() as passing:
        folder = Path(args.keep or passing).absolute() / f"{args.forms.name if args.forms else 'sample'}-{args.pages}"
        if not (folder / "tutorial.onnx").exists():  # which is written last
            folder.mkdir(parents=True, exist_ok=True)
            forms = [args.forms.absolute()] if args.forms else []
            timed(sys.executable, "-m", "benchmarks.speed.inputs", folder, args.pages, *forms)
        if args.scans and not (folder / "real.pdf").exists():
            scans = [scan.absolute() for scan in args.scans]
            timed(sys.executable, "-m", "benchmarks.speed.real_inputs", folder, args.pages, *scans)
        yield folder


def files_of(path: Path) -> list[Path]:
    return sorted(path.iterdir()) if path.is_dir() else [path]


def hardware() -> str:
    details = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    return f"{CORES} cores of {named[1] if named else platform.processor()}, Python {platform.python_version()}"
