"""Read many files on every core, where one that fails costs only itself: python samples/detect_many.py [FILE...]"""

import sys
from pathlib import Path

import omrkit

paths = sys.argv[1:] or [Path(__file__).with_name(name) for name in ("scan.pdf", "missing.pdf", "photo.jpg")]

for result in omrkit.Detector().detect_many(paths):
    if isinstance(result, omrkit.Failure):
        print(result.error)
    else:
        checked = sum(box.checked for box in result.checkboxes)
        print(f"{result.source}: {checked} of {len(result.checkboxes)} boxes are checked")
