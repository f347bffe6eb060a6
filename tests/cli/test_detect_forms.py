import csv
import io
import json
import os
import pty
import subprocess
import sys
import termios
from contextlib import suppress
from pathlib import Path

import pypdf
import pytest
from PIL import Image

import omrkit
from omrkit.batch.job import PAGE_TIME_LIMIT
from omrkit.cli.detect_forms import expand_patterns, main, page_numbers
from tests.commands import (
    DETECT_FORMS,
    blank_pdf,
    detect_forms,
    endless_pdf,
    results_of,
    start,
    strip,
    strips,
    wait_for,
)


def test_json_and_json_lines_hold_what_detect_gives(detector, samples):
    paths = [samples / "scan.pdf", samples / "photo.jpg"]
    documents = [detector.detect(path) for path in paths]
    done = detect_forms(*paths, "missing.pdf", "--format", "jsonl", status=1)
    failure = {"format": 1, "source": "missing.pdf", "error": "missing.pdf cannot be read: there is no such file"}
    assert results_of(done.stdout) == [*(document.to_dict() for document in documents), failure]
    assert json.loads(detect_forms(paths[1], "--format", "json").stdout) == results_of(done.stdout)[1:2]
    boxes = sum(len(document.checkboxes) for document in documents)
    error, hint, counts = done.stderr.splitlines()
    assert (error, hint) == (failure["error"], "no text on 4 pages: to read captions and questions, add --ocr")
    assert counts.startswith(f"3 files, 4 pages, {boxes} boxes, ")
    assert " flagged, 1 failed" in counts


def test_a_form_with_text_gives_its_answers_in_markdown_and_no_hint(samples, tmp_path):
    assert "--ocr" not in detect_forms(samples / "filled.pdf", "--pages=1", "-o", tmp_path / "out.md").stderr
    assert "- [x] Married" in (tmp_path / "out.md").read_text().splitlines()


def test_csv_has_a_byte_order_mark_in_a_file_but_not_in_a_pipe(tmp_path):
    path = strip(tmp_path / "é.png")
    piped = detect_forms(path, "--format", "csv").stdout
    detect_forms(path, "-o", tmp_path / "new folder/out.CSV")
    with (tmp_path / "redirected.csv").open("w") as file:
        detect_forms(path, "--format", "csv", stdout=file)
    assert piped.startswith("source,page,bbox,")
    for name in ("new folder/out.CSV", "redirected.csv"):
        assert (tmp_path / name).read_text(encoding="utf-8") == "\ufeff" + piped
    assert os.listdir(tmp_path / "new folder") == ["out.CSV"]  # noqa: PTH208


def test_like_gives_a_row_a_copy(samples, tmp_path):
    stack = pypdf.PdfWriter()
    for name in ("filled.pdf", "blank.pdf"):
        stack.append(samples / name)
    stack.write(tmp_path / "stack.pdf")
    call = [tmp_path / "stack.pdf", "missing.pdf", "--like", samples / "blank.pdf", "--format", "csv"]
    done = detect_forms(*call, status=1)
    filled, blank, failed = csv.DictReader(io.StringIO(done.stdout))
    assert list(filled)[:4] == ["source", "pages", "needs_review", "error"]
    assert [row["pages"] for row in (filled, blank, failed)] == ["1 2 3", "4 5 6", ""]
    truth = json.loads((samples / "expected.json").read_text())["filled.pdf"][:8]
    columns = [f"{box['question']}: {box['caption']}" for box in truth]
    assert [filled[column] for column in columns] == [str(int(box["checked"])) for box in truth]
    assert {blank[column] for column in columns} == {"0"}
    assert set(list(failed.values())[4:]) == {""}
    assert "no such file" in failed["error"]


def test_a_reference_that_most_pages_do_not_match_is_called_poor(samples, tmp_path):
    strips(tmp_path, 5)
    *_, advice, counts = detect_forms(tmp_path, "--like", samples / "photo.jpg", "--jobs=1").stderr.splitlines()
    assert "photo.jpg may be a poor reference" in advice
    assert counts == "5 files, 0 copies, 0 cells, 0 to check, 5 pages refused, 0 failed"


def test_a_password_opens_an_encrypted_file(tmp_path):
    writer = pypdf.PdfWriter(clone_from=blank_pdf(tmp_path / "plain.pdf", [600]))
    writer.encrypt("sésame")
    writer.write(tmp_path / "locked.pdf")
    assert "pass --password" in detect_forms(tmp_path / "locked.pdf", status=1).stderr
    assert "no checkboxes" in detect_forms(tmp_path / "locked.pdf", "--password", "sésame").stdout


def test_a_108_megapixel_photo_is_read_without_a_warning(tmp_path):
    Image.new("L", (12_000, 9_000), 255).save(tmp_path / "a.jpg")
    assert detect_forms(tmp_path / "a.jpg").stderr == "1 file, 1 page, 0 boxes, 0 flagged, 0 failed\n"


def test_a_page_past_the_time_limit_fails_only_its_file(tmp_path):
    endless_pdf(tmp_path / "a.pdf")
    blank_pdf(tmp_path / "b.pdf", [600])
    done = detect_forms("a.pdf", "b.pdf", "--time-limit=3", "--jobs=1", "--format=jsonl", cwd=tmp_path, status=1)
    slow, quick = results_of(done.stdout)
    assert slow["error"].startswith("a.pdf ran past the time limit of 3 s a page on page 1")
    assert quick["pages"][0]["width"] == 600


@pytest.mark.parametrize(
    ("text", "pages"), [("1-3,7", (1, 2, 3, 7)), (" 7, 2 – 3,", (2, 3, 7)), ("2,2,1-2", (1, 2)), ("04", (4,))]
)
def test_pages_as_people_type_them(text, pages):
    assert page_numbers(text) == pages


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.png --pages 0", "count from 1"),
        ("a.png --pages 3-1", "count from 1"),
        ("a.png --pages 1-99999999999", "not a page or a range"),
        ("a.png --jobs 0", "at least 1"),
        ("a.png --time-limit nan", "above 0"),
        ("a.png --threshold 70", "probability"),
        ("a.png --model missing.onnx", "missing.onnx cannot be read"),
        ("a.png --format coco", "-o DIR"),
        ("a.png --resume", "-o FILE"),
        ("a.png -o out.csv --resume --review r.html", "cannot go on with a dataset or a review"),
        ("a.png -o out.xls", "write a .xlsx file"),
        ("a.png --format xlsx", "-o FILE.xlsx"),
        ("a.png --columns questions", "with --like"),
        ("a.png -o .", "is a folder"),
        ("a.png -o a.png", "never replace"),
        (". -o a.png", "never replace"),
        ("a.png -o link", "never replace"),
        ("a.png --review a.png", "never replace"),
        ("a.png --review review-results.json", "ends in .html"),
        ("a.png notes -o notes", "is an input"),
        ("a.png --like notes -o notes", "is an input"),
        ("a.png a.png.annotated.jpg --annotate .", "could replace"),
        ("a.png -o same --review ./same", "same file"),
        ("a.png -o download", "download.part is in the way"),
    ],
)
def test_a_wrong_call_is_refused_and_changes_nothing(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    strip(tmp_path / "a.png")
    (tmp_path / "link").symlink_to("a.png")
    for name in ("notes", "download.part"):
        (tmp_path / name).write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(SystemExit, match="2"):  # argparse exits by itself
        sys.exit(main(arguments.split()))
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("option", ["-o", "--annotate", "--review"])
def test_a_place_that_cannot_be_written_is_named_before_any_work(option, tmp_path, capsys):
    path = strip(tmp_path / "a.png")
    assert main([str(path), option, str(path / "out")]) == 1
    results, messages = capsys.readouterr()
    assert (results, "cannot be written" in messages) == ("", True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_standard_output_is_named(tmp_path):
    with Path("/dev/full").open("w") as full:
        done = detect_forms(strip(tmp_path / "a.png"), stdout=full, status=1)
    assert done.stderr == "detect-forms: standard output cannot be written: No space left on device\n"


def test_closed_standard_streams_give_a_message_or_do_no_harm(tmp_path):
    def without(*descriptors):
        return {"cwd": tmp_path, "preexec_fn": lambda: [os.close(descriptor) for descriptor in descriptors]}

    strip(tmp_path / "a.png")
    assert "- is empty" in detect_forms("-", status=1, **without(0)).stderr
    assert "standard output cannot be written" in detect_forms("a.png", status=1, **without(1)).stderr
    printed = detect_forms("a.png", "--format=jsonl", **without(2)).stdout
    detect_forms("a.png", "-o", "out.jsonl", **without(0, 1, 2))
    assert results_of((tmp_path / "out.jsonl").read_text()) == results_of(printed)


def test_on_windows_only_stars_and_question_marks_make_a_pattern(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("scan1.pdf", "scan[1].pdf"):
        Path(name).touch()
    patterns = ["scan[1].pdf", "scan[1]*", "scan?.pdf", "[s]can1.pdf"]
    assert expand_patterns(patterns) == ["scan[1].pdf", "scan[1].pdf", "scan1.pdf", "[s]can1.pdf"]


def test_a_killed_review_leaves_no_picture_on_disk(tmp_path):
    strips(tmp_path / "in", 2)
    endless_pdf(tmp_path / "in/z.pdf")
    (tmp_path / "out").mkdir()
    run = start("in", "--review=out/r.html", "--format=jsonl", cwd=tmp_path, stdout=subprocess.PIPE)
    assert "000.png" in run.stdout.readline()
    run.kill()
    run.communicate()
    assert not list((tmp_path / "out").iterdir())


def test_a_run_that_reads_nothing_says_that_the_review_is_an_earlier_one(tmp_path):
    (tmp_path / "r.html").write_text("earlier")
    done = detect_forms("missing.pdf", "--review=r.html", cwd=tmp_path, status=1)
    assert "r.html is left as an earlier run wrote it: no file could be read" in done.stderr
    assert (tmp_path / "r.html").read_text() == "earlier"


def test_results_stream_and_a_reader_that_leaves_ends_the_run_quietly(tmp_path):
    run = start(*strips(tmp_path, 1), endless_pdf(tmp_path / "z.pdf"), "--time-limit=2", stdout=subprocess.PIPE)
    assert run.stdout.readline().startswith(str(tmp_path / "000.png"))
    run.stdout.close()
    assert run.wait() == 141
    assert "Error" not in run.stderr.read()


def test_a_terminal_shows_a_bar_and_then_the_last_line(tmp_path):
    terminal, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    endless_pdf(tmp_path / "a.pdf")
    strips(tmp_path / "more", 2)
    command = [*DETECT_FORMS, ".", "--time-limit=2", "-o", "out.csv"]
    run = subprocess.Popen(command, cwd=tmp_path, stderr=theirs)
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while more := os.read(terminal, 4096):
            shown += more
    wait_for(lambda: run.poll() is not None)
    assert "/3 [" in shown.decode()
    assert shown.decode().splitlines()[-1].startswith("3 files, 2 pages,")


def test_help_has_an_example_and_loads_no_heavy_library(capsys):
    for option, expected in [
        ("--help", ["detect-forms claim.pdf", f"{PAGE_TIME_LIMIT:g})"]),
        ("--version", [f"omrkit {omrkit.__version__}"]),
    ]:
        with pytest.raises(SystemExit):
            main([option])
        shown = capsys.readouterr().out
        assert all(words in shown for words in expected)
    imports = detect_forms("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "argparse" in imports
    assert not any(library in imports for library in ("numpy", "onnxruntime", "PIL"))
