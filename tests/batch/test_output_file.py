"""Whatever happens to a project's folder and its runs, no row is lost or doubled."""

import itertools
import os
import random
import re
import shutil
import signal
import sys
import time
import traceback
from collections import Counter
from pathlib import Path

import openpyxl
import pytest

from omrkit.batch.inputs import InputFinder
from omrkit.batch.output_file import OutputFile
from omrkit.batch.tally import Tally
from omrkit.errors import UsageError
from omrkit.output.text import TextFormat
from omrkit.results import Checkbox, Document, Failure, ModelInfo, Page
from tests.commands import detect_forms, lines_in, start, strip, wait_for

FORMATS = ["csv", "json", "jsonl", "table", "markdown"]
FIRST_ID = 1400  # a scan's id is its width
SCAN_BYTES = 4000  # all have one size, as uncompressed TIFFs do
KILLED = 9


def run(form, resume=True, folder="scans"):
    """Write what a batch would for scans that hold their ids as text, and give the ids that were read."""
    output, read = OutputFile(Path("out"), TextFormat(form), {"--format": form}), []
    with output.opened(resume=resume, keep_journal=True):
        for task in output.remaining_tasks(InputFinder([folder]))[0]:
            if text := Path(task.item).read_text():
                box = Checkbox(1, (1, 1, 9, 9), True, 0.5, caption=f"scan{text}")
                result = Document(task.item, ModelInfo("m", "0", 0.5), (Page(1, 9, 9, "px", checkboxes=(box,)),))
                read.append(int(text))
            else:
                result = Failure(task.item, f"{task.item} is empty")
            output.add(task, result, [result], Tally.of([result]))
    return read


def run_until(form, operations, resume=True):
    """Run in a process that dies before a given one of its operations on files. Gives whether it did."""
    if not (child := os.fork()):
        count = itertools.count()
        events = ("open", "os.rename", "os.remove", "os.chmod", "os.truncate")
        sys.addaudithook(lambda event, _: event in events and next(count) == operations and os._exit(KILLED))
        try:
            run(form, resume)
            os._exit(0)
        finally:
            traceback.print_exc()
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, KILLED)
    return status == KILLED


def scans(*ids):
    Path("scans").mkdir(exist_ok=True)
    for number in ids:
        Path(f"scans/{number}.png").write_text(str(number))


def ids_in(text):
    return [int(found) for found in re.findall(r"(?<!question 1: )(?<!\"answer\": \[\")scan(\d+)", text)]


def output():
    return Path("out").read_bytes().decode() if Path("out").exists() else ""


def edit(old, new, path="out"):
    text = Path(path).read_bytes().decode()
    assert old in text
    Path(path).write_bytes(text.replace(old, new).encode())


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")


class Simulated:
    """The output's own code, with a kill at any of its operations."""

    def __init__(self, form):
        self.form = form

    def save(self, path, number):
        path.write_text(str(number))

    def resume(self):
        run(self.form)

    def kill(self, rng):
        run_until(self.form, rng.randrange(40 + 2 * len(os.listdir("scans"))))  # noqa: PTH208

    ids_in = staticmethod(ids_in)

    def correct(self, number):
        edit(f"scan{number}", corrected := f"scan{number} corrected")
        return corrected


class Real:
    """The whole command."""

    call = ("scans", "--format=jsonl", "-o", "out", "--resume", "--jobs=1")

    def save(self, path, number):
        path.write_bytes(strip(path, number).read_bytes().ljust(SCAN_BYTES, b"\0"))

    def resume(self):
        detect_forms(*self.call, status=None)

    def kill(self, rng):
        goal = lines_in(Path("out.part")) + rng.randrange(3)
        process = start(*self.call)
        wait_for(
            lambda: process.poll() is not None or (Path("out.part").exists() and lines_in(Path("out.part")) >= goal)
        )
        time.sleep(rng.uniform(0, 0.01))
        if process.poll() is None:
            os.killpg(process.pid, rng.choice([signal.SIGKILL, signal.SIGTERM]))
        process.communicate()

    def ids_in(self, text):
        return [int(found) for found in re.findall(r'"width": (\d+)', text)]

    def correct(self, number):
        edit(f'"width": {number}', corrected := f'"width": {number}, "corrected": true')
        return corrected


def play(runner, seed, steps):
    rng, numbers = random.Random(seed), itertools.count(FIRST_ID)
    Path("scans").mkdir()
    files, written, corrections = {}, set(), {}  # the id of each scan, or None for an empty file

    def save(path, number):
        path.parent.mkdir(exist_ok=True)
        runner.save(path, number) if number else path.touch()
        files[path] = number

    def new_path():
        return Path("scans", rng.choice(["", "sub"]), f"{rng.choice(['a', 'é', '=z'])}-{next(numbers)}.png")

    save(new_path(), next(numbers))
    actions = ["add", "add", "fail", "replace", "remove", "rename", "move project", "correct", "kill", "kill", "resume"]
    for action in [*rng.choices(actions, k=steps), "resume"]:
        path = rng.choice(sorted(files))
        if action in ("add", "fail"):
            save(new_path(), next(numbers) if action == "add" else None)
        elif action == "replace":  # which mends an empty file
            save(path, next(numbers))
        elif action == "remove" and len(files) > 1 and files[path]:
            path.unlink()
            del files[path]
        elif action == "rename" and files[path]:
            (moved := new_path()).parent.mkdir(exist_ok=True)
            files[path.rename(moved)] = files.pop(path)
        elif action == "move project":
            os.chdir(Path.cwd().rename(Path.cwd().with_name(f"project {next(numbers)}")))
        elif action == "correct" and (uncorrected := sorted(written - corrections.keys())):
            number = rng.choice(uncorrected)
            corrections[number] = runner.correct(number)
        elif action == "kill":
            runner.kill(rng)
        elif action == "resume":
            runner.resume()
            assert set(runner.ids_in(output())) >= set(filter(None, files.values()))
            assert all(output().count(f"{path} is empty") == (not number) for path, number in files.items())
        held = Counter(runner.ids_in(output()))
        assert written <= held.keys()
        assert set(held.values()) <= {1}
        assert all(text in output() for text in corrections.values())
        written = set(held)
    assert sorted(os.listdir()) == [".out.resume", "out", "scans"]  # noqa: PTH208


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("seed", [*range(10), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(10, 300))])
def test_random_runs_kills_edits_and_moves_never_lose_or_double_a_row(seed):
    play(Simulated(FORMATS[seed % len(FORMATS)]), seed, 60)


@pytest.mark.parametrize(
    ("seed", "steps"), [(1, 14), *(pytest.param(seed, 60, marks=pytest.mark.slow) for seed in (2, 3))]
)
def test_the_same_through_the_command(seed, steps):
    play(Real(), seed, steps)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("resume", [True, False])
def test_a_kill_at_each_operation_costs_nothing(resume):
    scans(1, 2)
    run("csv")
    scans(3, 4)
    before = shutil.copytree(Path.cwd(), Path.cwd().with_name("before"))
    for operations in itertools.count():
        os.chdir(shutil.copytree(before, before.with_name(f"after {operations}")))
        killed = run_until("csv", operations, resume)
        assert ids_in(output()) in ([1, 2], [1, 2, 3, 4])
        run("csv")
        assert ids_in(output()) == [1, 2, 3, 4]
        assert sorted(os.listdir()) == [".out.resume", "out", "scans"]  # noqa: PTH208
        if not killed:
            break
    assert operations > 20


@pytest.mark.parametrize("form", FORMATS)
def test_a_resumed_output_is_that_of_one_run(form):
    scans(1, 2)
    Path("scans/3.png").touch()
    run(form)
    scans(3, 4)
    assert run(form) == [3, 4]
    resumed = output()
    run(form, resume=False)
    assert output() == resumed


def test_a_copy_of_a_scan_has_a_row_of_its_own_and_a_restored_scan_does_not():
    scans(5)
    run("csv")
    Path("scans/5.png").rename("5.png")
    shutil.copy("5.png", "scans/1.png")
    assert run("csv") == [5]
    Path("backup").mkdir()
    shutil.copy("5.png", "backup/5.png")
    assert run("csv", folder="backup") == []
    shutil.copytree("backup", "scans/february")
    assert run("csv") == [5]


def test_a_file_whose_rows_were_deleted_is_read_again():
    scans(1, 2, 3)
    run("jsonl")
    edit(output().splitlines(keepends=True)[1], "")
    assert run("jsonl") == [2]
    assert ids_in(output()) == [1, 3, 2]


def test_a_csv_that_a_spreadsheet_saved_again_is_added_to():
    scans(1, 2)
    run("csv")
    saved = output().removeprefix("\ufeff").replace("true", "FALSE").replace("\r\n", "\n").rstrip()
    Path("out").write_text(saved)
    scans(3)
    assert run("csv") == [3]
    assert output().startswith(saved + "\r\nscans/3.png,")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda: edit(",", ";"), "its headings, or the commas"),
        (lambda: edit("scans/", "forms/"), "its sources are not those"),
        (lambda: Path("out").write_text(output(), encoding="utf-16"), "no longer UTF-8"),
        (lambda: Path("out").write_text(output()[:-12]), "cells and not"),
        (lambda: Path(".out.resume").unlink(), "there is no journal"),
        (lambda: Path(".out.resume").write_text('{"format":1,"options":{}}\n["0f",9,7,1]\n'), "is no journal"),
    ],
)
def test_an_output_that_cannot_be_added_to_is_left_alone(change, cause):
    scans(1, 2)
    run("csv")
    change()
    before = {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}
    with pytest.raises(UsageError, match=cause):
        run("csv")
    assert {path: path.read_bytes() for path in Path().iterdir() if path.is_file()} == before


def test_a_workbook_is_resumed_until_it_is_finished():
    stopped_after_two_files("xlsx")
    assert [run("xlsx"), run("xlsx")] == [[3], []]
    scans(4)
    with pytest.raises(UsageError, match="finished workbook"):
        run("xlsx")
    with Path("out").open("rb") as file:
        assert [row[8] for row in openpyxl.load_workbook(file).active.values] == ["caption", "scan1", "scan2", "scan3"]


def stopped_after_two_files(form="csv"):
    scans(1, 2)
    Path("scans/3.png").write_bytes(b"\xff")
    with pytest.raises(UnicodeError):
        run(form)
    scans(3)


@pytest.mark.parametrize("number", [1, 2])
def test_an_edit_of_the_unfinished_output_is_not_undone(number):
    stopped_after_two_files()
    edit(f"scan{number}", "x", "out.part")
    with pytest.raises(UsageError, match="has been edited"):
        run("csv")
    assert ",x," in Path("out.part").read_text()


@pytest.mark.parametrize("ending", [b"", b"\0" * 20])
def test_results_that_a_power_cut_tore_are_made_again(ending):
    stopped_after_two_files()
    Path("out.part").write_bytes(Path("out.part").read_bytes()[:-20] + ending)
    assert run("csv") == [2, 3]
    assert ids_in(output()) == [1, 2, 3]


@pytest.mark.parametrize("resume", [True, False])
def test_an_unfinished_run_of_the_first_journal_format_is_left_alone(resume):
    scans(1)
    Path("out.part").write_text("rows")
    Path(".out.resume").write_text('{"format":1,"options":{}}\n["0f",4,7,1]\n')
    with pytest.raises(UsageError):
        run("csv", resume)
    assert Path("out.part").read_text() == "rows"
