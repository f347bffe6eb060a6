"""Makes a scan of a filled sheet of 1,000 bubbles: `python -m benchmarks.speed.answer_sheet FILE.jpg`."""

import io
import sys
from pathlib import Path

import numpy as np
from reportlab.lib.pagesizes import letter
from reportlab.pdfgen.canvas import Canvas

from benchmarks.speed.inputs import SCAN_DPI, SCAN_QUALITY
from omrkit.reading import open_source
from samples.making.capture import as_jpeg, scanned

COLUMNS = 4
ROWS = 50
OPTIONS = "ABCDE"
FIRST = (75, 735)  # pt, the centre of the first bubble
COLUMN_PITCH = 135  # pt
ROW_PITCH = 14  # pt
OPTION_PITCH = 16  # pt
RADIUS = 5  # pt


def write_answer_sheet(path: Path) -> None:
    rng, canvas = np.random.default_rng(0), Canvas(pdf := io.BytesIO(), letter)
    canvas.setFont("Helvetica", 7)
    for question, answer in enumerate(rng.integers(len(OPTIONS), size=COLUMNS * ROWS)):
        x, y = FIRST[0] + question // ROWS * COLUMN_PITCH, FIRST[1] - question % ROWS * ROW_PITCH
        canvas.drawRightString(x - 2 * RADIUS, y - RADIUS / 2, str(question + 1))
        for place, option in enumerate(OPTIONS):
            canvas.circle(x + place * OPTION_PITCH, y, RADIUS, fill=int(place == answer))
            canvas.drawCentredString(x + place * OPTION_PITCH, y - RADIUS / 2, option)
    canvas.save()
    with open_source(pdf) as file, file.page(1) as page:
        path.write_bytes(as_jpeg(scanned(page, SCAN_DPI, rng)[0], SCAN_QUALITY))


if __name__ == "__main__":
    write_answer_sheet(Path(sys.argv[1]))
