"""boxdetect at one scale and told the size of the boxes, its fastest setting: `FILE...`. It has its own environment."""

import json
import sys
from contextlib import redirect_stdout

import cv2
from boxdetect import config, pipelines

BOX_SIDES = (8 / 792, 13 / 792)  # of the picture's height: the range round a 10 pt box on a Letter page


def main(*paths: str) -> None:
    for path in paths:
        image = cv2.imread(path, cv2.IMREAD_GRAYSCALE)
        settings = config.PipelinesConfig()
        settings.width_range = settings.height_range = [tuple(round(side * len(image)) for side in BOX_SIDES)]
        settings.wh_ratio_range = [(0.75, 1.3)]
        with redirect_stdout(sys.stderr):
            found = pipelines.get_checkboxes(image, settings)
        boxes = [{"bbox": list(map(int, box)), "checked": bool(checked)} for box, checked, _ in found]
        print(json.dumps({"pages": [{"checkboxes": boxes}]}))


if __name__ == "__main__":
    main(*sys.argv[1:])
