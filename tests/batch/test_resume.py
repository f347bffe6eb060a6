import json
import os
import random
import shutil
import signal
import time

import pypdf
import pytest

from omrkit.cli.detect_forms import main
from tests.commands import (
    blank_pdf,
    detect_forms,
    endless_pdf,
    has_ended,
    lines_in,
    results_of,
    start,
    strip,
    strips,
    wait_for,
    with_room_for,
    worker_reading,
)


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def stuck(tmp_path):
    """A run that has finished two files and hangs in the third, with an earlier result at its output."""
    strips(tmp_path / "in", 2)
    endless = endless_pdf(tmp_path / "in/z.pdf")
    (tmp_path / "out.jsonl").write_text("earlier")
    run = start("in", "-o", "out.jsonl", "--jobs", "2")
    wait_for(lambda: lines_in(tmp_path / ".out.jsonl.resume") == 3 and worker_reading(run, endless))
    workers = run.children()
    yield run
    if run.poll() is None:
        run.kill()
    run.communicate()
    wait_for(lambda: all(map(has_ended, workers)))


@pytest.mark.parametrize(("suffix", "kills"), [("json", 3), pytest.param("csv", 20, marks=pytest.mark.slow)])
def test_a_run_killed_at_random_moments_ends_as_an_unbroken_one(tmp_path, suffix, kills):
    strips(tmp_path / "in", 15 * kills)
    (tmp_path / "in/005-empty.pdf").touch()
    whole = detect_forms("in", "-o", f"whole.{suffix}", status=1)
    call, journal = ["in", "-o", f"out.{suffix}", "--resume"], tmp_path / f".out.{suffix}.resume"
    rng = random.Random(1)
    for _ in range(kills):
        goal = lines_in(journal) + rng.randrange(5)  # 0 kills it as it starts, or as it takes up the journal
        run = start(*call)
        wait_for(lambda goal=goal, run=run: lines_in(journal) >= goal or run.poll() is not None)
        time.sleep(rng.uniform(0, 0.01))
        if run.poll() is None:
            os.killpg(run.pid, signal.SIGKILL)
        run.communicate()
    last = detect_forms(*call, status=1)
    assert (tmp_path / f"out.{suffix}").read_bytes() == (tmp_path / f"whole.{suffix}").read_bytes()
    assert last.stderr.startswith("going on after")
    assert last.stderr.splitlines()[-1] == whole.stderr.splitlines()[-1]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_every_process_and_loses_nothing(stuck, tmp_path, stop):
    workers = stuck.children()
    os.killpg(stuck.pid, stop)
    assert stuck.wait() == 128 + stop
    assert all(map(has_ended, workers))
    assert stuck.stderr.read() == (
        f"detect-forms: stopped\nThe results of 2 files are in {tmp_path}/out.jsonl.part. To go on, add --resume.\n"
    )
    assert (tmp_path / "out.jsonl").read_text() == "earlier"
    assert len(results_of((tmp_path / "out.jsonl.part").read_text())) == 2


def test_finished_files_are_not_read_again(stuck, tmp_path):
    stuck.kill()
    stuck.wait()
    (tmp_path / "in/000.png").unlink()
    (tmp_path / "in/z.pdf").unlink()
    strip(tmp_path / "in/z.png", 1500)
    assert "add --resume" in detect_forms("in", "-o", "out.jsonl", status=2).stderr
    detect_forms("in", "-o", "out.jsonl", "--resume")
    results = results_of((tmp_path / "out.jsonl").read_text())
    assert [result["pages"][0]["width"] for result in results] == [1400, 1401, 1500]


def test_a_second_run_other_options_and_another_model_are_refused(stuck, tmp_path, detector, capsys):
    call = ["in", "-o", "out.jsonl", "--resume"]
    assert main(call) == 2
    assert "another run is writing" in capsys.readouterr().err
    stuck.kill()
    stuck.wait()
    (tmp_path / "other.onnx").write_bytes(detector.model.path.read_bytes() + b"\x32\x01x")
    changes = {"--threshold": "--threshold=0.91", "--pages": "--pages=1", "model": "--model=other.onnx"}
    for name, option in changes.items():
        assert main([*call, option]) == 2
        assert f"begun with another {name}:" in capsys.readouterr().err
    assert lines_in(tmp_path / "out.jsonl.part") == 2


def test_rows_outlive_a_correction_and_the_scans_that_they_came_from(tmp_path):
    strips(tmp_path / "in", 2)
    detect_forms("in", "-o", "r.csv")
    corrected = (tmp_path / "r.csv").read_bytes().replace(b",image,", b",review,", 1)
    assert b",review," in corrected
    (tmp_path / "r.csv").write_bytes(corrected)
    shutil.move("in", "archive")
    strip(tmp_path / "in/000.png", 1500)
    assert detect_forms("in", "-o", "r.csv", "--resume").stderr.splitlines()[-1].startswith("3 files, 3 pages")
    assert (tmp_path / "r.csv").read_bytes().startswith(corrected + b"in/000.png,1,")


def test_a_failed_file_is_tried_again_as_its_message_advises(tmp_path):
    writer = pypdf.PdfWriter(clone_from=blank_pdf(tmp_path / "b.pdf", [600]))
    writer.encrypt("secret")
    writer.write(tmp_path / "a.pdf")
    assert "pass --password" in detect_forms(".", "-o", "out.json", status=1).stderr
    done = detect_forms(".", "-o", "out.json", "--resume", "--password=secret")
    assert done.stderr.splitlines()[-1] == "2 files, 2 pages, 0 boxes, 0 flagged, 0 failed"
    results = json.loads((tmp_path / "out.json").read_text())
    assert [(result["source"], "error" in result) for result in results] == [("./b.pdf", False), ("./a.pdf", False)]


def test_a_full_disk_is_named_and_the_run_can_go_on(tmp_path):
    strips(tmp_path / "in", 6)
    whole = detect_forms("in", "--format", "jsonl").stdout
    full = detect_forms("in", "-o", "out.jsonl", status=1, **with_room_for(len(whole) // 2))
    assert full.stderr.startswith("detect-forms: out.jsonl cannot be written: File too large\nThe results of")
    detect_forms("in", "-o", "out.jsonl", "--resume")
    assert (tmp_path / "out.jsonl").read_text() == whole


def test_a_run_that_reads_nothing_leaves_the_earlier_result(tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    assert "out.csv is left as it was" in detect_forms("mistyped.pdf", "-o", "out.csv", status=1).stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "earlier")]


def test_a_file_whose_rows_another_run_has_added_is_not_doubled(tmp_path, capsys):
    first, _ = strips(tmp_path / "in", 2)
    main([f"in/{first.name}", "-o", "out.jsonl", "--resume"])
    main(["in", "-o", "all.jsonl"])
    main(["all.jsonl", "-o", "out.jsonl"])
    assert main(["in", "-o", "out.jsonl", "--resume"]) == 2
    assert "from another run" in capsys.readouterr().err
    assert lines_in(tmp_path / "out.jsonl") == 2
