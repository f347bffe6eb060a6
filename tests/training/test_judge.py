"""The bundled model's second network, through fine-tuning, checkpoints and export."""

import base64
import json
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

import omrkit
from omrkit.datasets.coco import read_scored_pages
from omrkit.datasets.labelled import IGNORED
from omrkit.inference.model import BUNDLED, Model
from omrkit.inference.portraits import portraits
from omrkit.reading import open_source
from omrkit.training.checkpoint import BUNDLED_CHECKPOINT, read_checkpoint
from omrkit.training.graph import check_judge
from omrkit.training.run import Run
from omrkit.training.settings import flag


@pytest.fixture(scope="module")
def shown(samples):
    """Portraits of a page's boxes, and their states."""
    labels = read_scored_pages(samples / "dataset")[0]
    known = labels.states != IGNORED
    with open_source(labels.path) as file, file.page(1) as page:
        return portraits(page, labels.boxes[known]), labels.states[known]


def test_another_runtime_can_take_the_judge_out_of_the_file(shown):
    entry = json.loads({entry.key: entry.value for entry in onnx.load(BUNDLED).metadata_props}["omrkit.judge"])
    session = onnxruntime.InferenceSession(base64.b64decode(entry["onnx"]))
    pictures, states = shown
    (verdicts,) = session.run(["verdicts"], {"portraits": np.concatenate([pictures, np.full_like(pictures[:1], 255)])})
    assert (verdicts[:-1].argmax(1) == states).mean() > 0.9
    assert verdicts[-1].argmax() == 2


def test_fine_tuning_teaches_the_judge_and_keeps_its_statistics(samples, brief, tmp_path):
    run = omrkit.train(samples / "dataset", tmp_path, **brief | {"crop_size": 128}, validations=0)
    before, after = (read_checkpoint(source).judge for source in (BUNDLED_CHECKPOINT, run))
    changed = {name for name in before if not torch.equal(before[name], after[name])}
    assert "verdict.bias" in changed
    assert not [name for name in changed if "running_" in name]


def test_a_checkpoint_that_was_stored_with_no_judge_still_trains_exports_and_detects(samples, brief, tmp_path):
    about = {"version": 1, "spec": {"arch": "yolo-nas-n", "backbone": None, "mish": False}}
    about |= {"crop_size": 192, "long_side": 1400, "channels": 1}
    torch.save({"omrkit": about, "net": read_checkpoint(BUNDLED_CHECKPOINT).weights}, tmp_path / "old.pt")
    run = omrkit.train(samples / "dataset", tmp_path / "run", **brief, init=tmp_path / "old.pt", validations=0)
    model = omrkit.export(run, tmp_path / "old.onnx", calibration_pages=2)
    assert [entry.key for entry in onnx.load(model).metadata_props] == ["omrkit"]
    assert omrkit.evaluate(samples / "dataset", model).errors_per_100 <= 10


def test_a_run_that_began_from_bundled_weights_with_no_judge_can_be_resumed(samples, brief, tmp_path):
    replace(read_checkpoint(BUNDLED_CHECKPOINT), judge=None).save(tmp_path / "old.pt")
    run, options = Run(tmp_path / "run"), brief | {"epoch_size": 120, "validations": 0, "init": tmp_path / "old.pt"}
    flags = [str(part) for name, value in options.items() for part in (flag(name), value)]
    with subprocess.Popen([sys.executable, "-m", "omrkit", "train", samples / "dataset", "-o", run, *flags]) as process:
        while not run.state.exists() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    folder, settings = run.read_record()
    run.write_record(folder, replace(settings, init=None))
    assert run.state.exists()
    assert read_checkpoint(omrkit.train(folder, run, resume=True)).judge is None


def test_a_judge_that_differs_from_torch_is_refused(shown, tmp_path):
    checkpoint = read_checkpoint(BUNDLED_CHECKPOINT)
    exported = Model(omrkit.export(BUNDLED_CHECKPOINT, tmp_path / "model.onnx", calibration_pages=0))
    other = replace(checkpoint, judge=checkpoint.judge | {"verdict.bias": torch.tensor([0.0, 0, 9])})
    with pytest.raises(omrkit.OmrkitError, match="judge differs from torch's"):
        check_judge(exported, other.backend().eval().judge, shown[0])
