"""The trainer, through `omrkit.train` and `omrkit train`."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import omrkit
from omrkit.datasets.coco import Dataset, read_dataset
from omrkit.datasets.labelled import CHECKED
from omrkit.errors import UsageError
from omrkit.training.checkpoint import BUNDLED_CHECKPOINT, read_checkpoint
from omrkit.training.rate_finder import RATES
from omrkit.training.validation import Validator

COMMAND = [sys.executable, "-m", "omrkit", "train"]
SMALL = ["--batch-size", "2", "--crop-size", "64", "--workers", "0", "--generated-share", "0", "--device", "cpu"]


def metrics(folder, column):
    with (folder / "metrics.csv").open() as file:
        return [(int(row["step"]), float(row[column])) for row in csv.DictReader(file) if row.get(column)]


def changed(run, start=BUNDLED_CHECKPOINT):
    before, after = read_checkpoint(start).weights, read_checkpoint(run).weights
    return {name for name in before if not torch.equal(before[name], after[name])}


def test_a_run_leaves_its_weights_settings_curves_and_a_batch(short_run):
    names = {path.name for path in short_run.folder.iterdir()}
    assert names == {"best.pt", "settings.json", "metrics.csv", "curves.png", "batch.png", "tensorboard"}
    settings = json.loads(short_run.record.read_text())["settings"]
    assert (settings["arch"], settings["seed"], settings["batch_size"]) == ("yolo-nas-n", 0, 2)
    assert settings["learning_rate"] > 0
    assert Image.open(short_run.folder / "batch.png").height == 68
    events = EventAccumulator(str(short_run.folder / "tensorboard")).Reload()
    assert [event.step for event in events.Scalars("f1")] == [0, 2, 4]


def test_it_starts_from_the_bundled_weights(short_run):
    assert all(f1 > 0.8 for _, f1 in metrics(short_run.folder, "f1"))
    assert metrics(short_run.folder, "loss")


def test_fine_tuning_keeps_the_batch_norm_statistics(short_run):
    assert not [name for name in changed(short_run) if "running_" in name]


def test_the_rate_alone_never_turns_fine_tuning_into_retraining(samples, brief, tmp_path):
    run = omrkit.train(samples / "dataset", tmp_path, **brief, validations=0, learning_rate=2e-3)
    assert changed(run) and not [name for name in changed(run) if "running_" in name]


def test_with_frozen_proposals_only_the_second_stage_learns(samples, brief, tmp_path):
    run = omrkit.train(samples / "dataset", tmp_path, **brief, validations=0, freeze_proposals=True)
    before, after = (read_checkpoint(source).refiner for source in (BUNDLED_CHECKPOINT, run))
    assert not changed(run)
    assert all(not torch.equal(before[name], after[name]) for name in ("classes.bias", "context.classes.1.bias"))


def test_a_run_that_only_does_harm_keeps_its_start_and_says_so(samples, brief, tmp_path, capsys):
    page = read_dataset(samples / "dataset").train[0]
    wrong = replace(page, states=np.where(np.arange(len(page.states)) < 3, CHECKED, page.states))
    run = omrkit.train(Dataset((wrong,), ()), tmp_path, **brief, learning_rate=5.0, validations=1)
    said = capsys.readouterr().err
    assert not changed(run)
    assert f"your pages, trained on ({page.path.name})" in said and "other forms" in said and "no better" in said


def test_an_unfinished_run_of_an_older_omrkit_is_refused_with_the_way_on(samples, short_run, tmp_path):
    (tmp_path / "settings.json").write_text(json.dumps(json.loads(short_run.record.read_text()) | {"format": 1}))
    (tmp_path / "resume.ckpt").write_text("state")
    with pytest.raises(UsageError, match="older omrkit: go on in a new run, with --init"):
        omrkit.train(samples / "dataset", tmp_path, resume=True)
    assert (tmp_path / "resume.ckpt").read_text() == "state"


def test_the_same_seed_gives_the_same_weights_and_another_does_not(samples, brief, tmp_path):
    one, same, other = (
        omrkit.train(samples / "dataset", tmp_path / name, **brief, validations=0, seed=seed, device="cpu")
        for name, seed in (("one", 5), ("same", 5), ("other", 6))
    )
    assert not changed(same, one)
    assert changed(other, one)


def test_the_average_after_one_step_is_that_steps_weights(brief, tmp_path):
    """With a weight above 1 for the newest step, variances would turn negative."""
    run = omrkit.train(Dataset((), ()), tmp_path, **brief | {"epoch_size": 2}, scratch=True)
    variances = [tensor for name, tensor in read_checkpoint(run).weights.items() if name.endswith("running_var")]
    assert all((tensor >= 0).all() for tensor in variances)
    assert variances[0].max() < 0.5  # the stem's, with no trace of its initial 1


def test_a_frozen_backbone_keeps_its_weights_and_statistics(samples, brief, tmp_path):
    names = changed(
        omrkit.train(samples / "dataset", tmp_path, **brief, validations=0, freeze_backbone=True, retrain=True)
    )
    assert {"cls_pred.weight", "cls_conv.bn.running_mean"} <= names
    assert not [name for name in names if name.startswith("backbone")]


def test_the_best_weights_are_kept_and_patience_stops_a_run_that_gets_worse(samples, brief, tmp_path):
    data = read_dataset(samples / "dataset")
    options = brief | {"epoch_size": 48, "learning_rate": 0.5, "schedule": "one-cycle", "validations": 24}
    run = omrkit.train(Dataset(data.train, data.val[:1]), tmp_path / "run", **options, patience=6)
    steps, scores = zip(*metrics(run.folder, "f1"), strict=True)
    assert steps[-1] == steps[scores.index(max(scores))] + 6 < 24
    assert scores[-1] < max(scores)
    still = brief | {"epoch_size": 2, "learning_rate": 1e-12, "validations": 1, "freeze_backbone": True}
    again = omrkit.train(Dataset(data.train, data.val[:1]), tmp_path / "again", init=run, **still)
    assert abs(metrics(again.folder, "f1")[0][1] - max(scores)) < abs(metrics(again.folder, "f1")[0][1] - scores[-1])


def test_a_run_by_the_clock_completes_its_schedule(samples, brief, tmp_path):
    options = brief | {"epochs": None, "workers": 1}
    run = omrkit.train(samples / "dataset", tmp_path, **options, minutes=0.03, learning_rate=1e-3, validations=0)
    assert metrics(run.folder, "seconds")[-1][1] >= 1.8
    assert metrics(run.folder, "learning_rate")[-1][1] < 3e-4


def test_validations_that_would_take_most_of_a_run_are_skipped(samples, brief, tmp_path, monkeypatch):
    score = Validator.score
    monkeypatch.setattr(Validator, "score", lambda *arguments: time.sleep(0.5) or score(*arguments))
    run = omrkit.train(samples / "dataset", tmp_path, **brief | {"epochs": None}, minutes=0.03)
    assert len(metrics(run.folder, "f1")) == 2  # the first and the last


def test_the_range_test_draws_its_curve_and_sets_the_rate(samples, brief, tmp_path):
    run = omrkit.train(samples / "dataset", tmp_path, **brief, validations=0, scratch=True, find_rate=True)
    assert Image.open(tmp_path / "learning-rate.png").size == (700, 450)
    rate = json.loads(run.record.read_text())["settings"]["learning_rate"]
    assert np.isclose(RATES, 10 * rate).any() and 1e-5 < rate < 0.1
    assert max(value for _, value in metrics(run.folder, "learning_rate")) <= rate


@pytest.mark.parametrize(
    ("stop", "status", "share"),
    [(signal.SIGKILL, -9, 0), (signal.SIGINT, 130, 0.5), pytest.param(signal.SIGTERM, 143, 0, marks=pytest.mark.slow)],
)
def test_a_stopped_run_goes_on_with_its_own_settings(samples, tmp_path, capsys, stop, status, share):
    options = ["--epochs=1", "--epoch-size=80", "--validations=1", f"--generated-share={share}"]
    arguments = [samples / "dataset", "-o", tmp_path, *SMALL, *options]
    with subprocess.Popen([*COMMAND, *arguments]) as process:
        while not (tmp_path / "resume.ckpt").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(stop)
    assert process.returncode == status
    state = torch.load(tmp_path / "resume.ckpt", weights_only=True)
    assert state["global_step"] >= 1
    if share:  # as an older omrkit saved it
        state["state_dict"]["frozen.network.cls_pred.bias"] = torch.zeros(2)
        state["optimizer_states"] = [torch.optim.AdamW([torch.zeros(1)]).state_dict()]
        torch.save(state, tmp_path / "resume.ckpt")
    with pytest.raises(UsageError, match="started with --epochs 1, and --resume cannot change that"):
        omrkit.train(samples / "dataset", tmp_path, epochs=2, resume=True)
    run = omrkit.train(samples / "dataset", tmp_path, resume=True)
    assert "from where it stopped" in capsys.readouterr().err
    assert [step for step, _ in metrics(tmp_path, "f1")] == [0, 40]
    assert not run.state.exists()


@pytest.mark.parametrize("name", ["settings.json", "metrics.csv"])
def test_a_users_own_files_are_never_replaced(samples, tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(UsageError, match=f"would replace .*{name}"):
        omrkit.train(samples / "dataset", tmp_path)


def test_a_finished_run_is_never_written_to(samples, short_run, capsys):
    before = short_run.checkpoint.read_bytes()
    with pytest.raises(UsageError, match="already holds a run"):
        omrkit.train(samples / "dataset", short_run)
    assert omrkit.train(samples / "dataset", short_run, resume=True) == short_run
    assert "already finished" in capsys.readouterr().err
    assert short_run.checkpoint.read_bytes() == before


@pytest.mark.parametrize("options", [[], ["--generated-share=0.5", "--no-freeze-proposals"]])
def test_two_processes_share_the_steps_and_write_one_run(samples, tmp_path, options):
    arguments = [samples / "dataset", "-o", tmp_path, *SMALL, "--epochs=1", "--epoch-size=16", "--devices=2", *options]
    loopback = {"MASTER_ADDR": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}
    done = subprocess.run(
        [*COMMAND, *arguments, "--validations", "2"], env=os.environ | loopback, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert (done.stdout, done.stderr.count("training yolo-nas-n")) == ("", 1)
    assert [step for step, _ in metrics(tmp_path, "f1")] == [0, 2, 4]
    assert changed(tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epochs": 1, "minutes": 1}, "--epochs and --minutes do not go together"),
        ({"minutes": 0}, "--minutes must be above 0"),
        ({"minutes": float("nan")}, "--minutes must be above 0"),
        ({"epochs": 1.5}, "--epochs must be a whole number"),
        ({"minutes": "5"}, "--minutes must be a number"),
        ({"seed": -1}, "--seed must be 0 or more"),
        ({"generated_share": 50}, "a share from 0 to 1"),
        ({"schedule": "step"}, "cosine or one-cycle"),
        ({"arch": "yolo"}, "choose from yolo-nas-n"),
        ({"arch": "detr", "init": BUNDLED_CHECKPOINT}, "--arch does not fit"),
        ({"mish": True}, "--mish does not fit the bundled model"),
        ({"crop_size": 100}, "multiple of 32"),
        ({"device": "cuda:99"}, "cuda:99 was asked for"),
        ({"device": "gpu"}, "the device is cpu"),
        ({"forms": "nowhere"}, "is not a folder"),
        ({"backbone_phase": 0.5}, "no backbone phase"),
        ({"lr": 1}, "no setting called lr"),
        ({"engine": "super-gradients", "patience": 2}, "leave out --patience"),
    ],
)
def test_a_wrong_call_is_named_and_writes_nothing(samples, tmp_path, options, message):
    with pytest.raises(UsageError, match=message):
        omrkit.train(samples / "dataset", tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


def test_a_folder_that_cannot_be_made_is_named(samples, brief, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(omrkit.OmrkitError, match=r"file/run/settings\.json cannot be written"):
        omrkit.train(samples / "dataset", tmp_path / "file" / "run", **brief)
