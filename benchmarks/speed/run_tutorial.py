"""The inference of Konfuzio's checkbox tutorial, without its import of torch: `MODEL THREADS FILE...`.

Like each of the other runners, it prints a line of JSON a file.
"""

import json
import os
import sys

import numpy as np
from pdf2image import convert_from_path
from PIL import Image

SIDE = 1280  # px
PADDING = 114  # its tone
THRESHOLD = 0.7
SAME_BOX = 0.5  # IoU


def detect(session, page: Image.Image) -> list[dict]:
    scale = SIDE / max(page.size)
    canvas = Image.new("RGB", (SIDE, SIDE), (PADDING,) * 3)
    canvas.paste(page.convert("RGB").resize([int(side * scale) for side in page.size], Image.Resampling.LANCZOS))
    bgr = np.asarray(canvas)[..., ::-1].transpose(2, 0, 1)[None] / np.float32(255)
    (boxes,), (scores,) = session.run(None, {session.get_inputs()[0].name: bgr})
    left = np.flatnonzero(scores.max(1) > THRESHOLD)
    left = left[np.argsort(-scores[left].max(1))]
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(1)
    found = []
    while len(left):
        best, left = left[0], left[1:]
        found.append({"bbox": (boxes[best] / scale).tolist(), "checked": bool(scores[best].argmax() == 0)})
        sides = np.minimum(boxes[best, 2:], boxes[left, 2:]) - np.maximum(boxes[best, :2], boxes[left, :2])
        shared = sides.clip(0).prod(1)
        left = left[shared <= SAME_BOX * (areas[best] + areas[left] - shared)]
    return found


def main(model: str, threads: str, *paths: str) -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(threads)
    session = onnxruntime.InferenceSession(model, options)
    for path in paths:
        pages = convert_from_path(path) if path.endswith(".pdf") else [Image.open(path)]
        print(json.dumps({"pages": [{"checkboxes": detect(session, page)} for page in pages]}))


if __name__ == "__main__":
    main(*sys.argv[1:])
