"""boxdetect, told each page's true box sizes. It has its own environment: a JSON job a line in, its boxes out."""

import json
import sys
from contextlib import redirect_stdout

import cv2
from boxdetect import config, pipelines

for line in sys.stdin:
    job, settings = json.loads(line), config.PipelinesConfig()
    with redirect_stdout(sys.stderr):
        settings.autoconfigure(job["sizes"])
        found = pipelines.get_checkboxes(cv2.imread(job["path"]), settings)
    print(json.dumps([[int(x), int(y), int(x + w), int(y + h), bool(checked)] for (x, y, w, h), checked, _ in found]))
