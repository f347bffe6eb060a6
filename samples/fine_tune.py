"""Fine-tune on a COCO dataset, export the model and detect with it: python samples/fine_tune.py [MINUTES]

It needs the `train` extra, and leaves run/ and model.onnx in the current folder.
"""

import sys
from pathlib import Path

import omrkit

if __name__ == "__main__":  # training starts processes that import this file
    samples = Path(__file__).parent
    run = omrkit.train(samples / "dataset", "run", minutes=float(sys.argv[1]) if sys.argv[1:] else 2)
    omrkit.export(run, "model.onnx")
    print(omrkit.evaluate(samples / "dataset", model="model.onnx"))

    document = omrkit.Detector("model.onnx").detect(samples / "scan.pdf")
    print(f"scan.pdf has {len(document.checkboxes)} boxes")
