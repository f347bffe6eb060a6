"""Read one form, print what is checked and save a picture of its first page: python samples/detect.py [FILE]"""

import sys
from pathlib import Path

import omrkit

source = sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("filled.pdf")
document = omrkit.Detector().detect(source)

for box in document.checkboxes:
    if box.checked:
        print(f"page {box.page} at {box.bbox}: {box.question}: {box.caption} ({box.confidence:.2f})")
document.pages[0].draw().save("page-1.png")
