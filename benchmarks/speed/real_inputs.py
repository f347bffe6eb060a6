"""Adds real pages to the files that are timed: `python -m benchmarks.speed.real_inputs FOLDER PAGES SCANS...`."""

import shutil
import sys
from pathlib import Path

from PIL import Image

from benchmarks.speed.inputs import SCAN_DPI, SCAN_QUALITY
from samples.making.capture import as_jpeg, scans_as_pdf

LONG_SIDE = 11 * SCAN_DPI  # px, of a Letter page


def write_real_inputs(folder: Path, count: int, sources: list[Path]) -> None:
    """Pages taken evenly from the sources, as they are and as one scanned PDF."""
    found = [path for source in sources for path in sorted(source.iterdir())]
    (folder / "real").mkdir(exist_ok=True)
    scans = []
    for number in range(count):
        path = found[number * len(found) // count]
        shutil.copyfile(path, folder / "real" / f"{number:04}{path.suffix}")
        with Image.open(path) as picture:
            size = [round(side * LONG_SIDE / max(picture.size)) for side in picture.size]
            scans.append(as_jpeg(picture.convert("RGB").resize(size), SCAN_QUALITY))
    (folder / "real.pdf").write_bytes(scans_as_pdf(scans, SCAN_DPI))


if __name__ == "__main__":
    write_real_inputs(Path(sys.argv[1]), int(sys.argv[2]), list(map(Path, sys.argv[3:])))
