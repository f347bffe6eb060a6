import os

from tests.commands import detect_forms, results_of, strip


def test_folders_are_walked_in_name_order_past_stray_files(tmp_path):
    wanted = ["in/B.PNG", "in/a/deep/é x.png", "in/a/same.png", "in/b/same.png", "in/fax.001"]
    hidden = ["in/._B.PNG", "in/.cache/c.png", "in/__MACOSX/c.png", "in/@eaDir/c.png"]
    for name in [*wanted, *hidden, "in/scan.png.part"]:
        strip(tmp_path / name)
    (tmp_path / "in/notes.txt").write_text("see the %PDF- files")
    (tmp_path / "in/Thumbs.db").write_bytes(b"\xd0\xcf\x11\xe0")
    (tmp_path / "in/a/loop").symlink_to(tmp_path / "in")
    os.mkfifo(tmp_path / "in/pipe")
    os.mkfifo(tmp_path / "in/pipe.pdf")
    done = detect_forms("in", "--format", "jsonl", cwd=tmp_path)
    assert [result["source"] for result in results_of(done.stdout)] == wanted
    assert done.stderr.splitlines()[0] == "passed over 5 files of other kinds"


def test_a_damaged_form_in_a_folder_is_reported_and_not_passed_over(tmp_path):
    (tmp_path / "claim.pdf").write_text("<html>")
    (result,) = results_of(detect_forms(".", "--format", "jsonl", cwd=tmp_path, status=1).stdout)
    assert result["source"] == "./claim.pdf"
    assert "web page" in result["error"]


def test_a_folder_without_forms_is_an_error(tmp_path):
    done = detect_forms(tmp_path, "--format", "json", status=1)
    assert (done.stdout, done.stderr) == ("", f"detect-forms: there is no PDF or image in {tmp_path}\n")


def test_standard_input_is_a_file(samples, detector):
    with (samples / "scan.pdf").open("rb") as file:
        (result,) = results_of(detect_forms("-", "--format", "jsonl", "--pages", "2", stdin=file).stdout)
    assert result == detector.detect(samples / "scan.pdf", pages=[2]).to_dict() | {"source": "-"}


def test_a_name_that_is_not_utf_8_comes_back_from_json(tmp_path):
    name = os.fsdecode(b"caf\xe9.png")
    strip(tmp_path / name)
    (result,) = results_of(detect_forms(".", "--format", "jsonl", cwd=tmp_path).stdout)
    assert (result["source"], result["pages"][0]["width"]) == (f"./{name}", 1400)


def test_a_run_does_not_read_what_it_writes(tmp_path):
    strip(tmp_path / "in/a.png")
    call = ["in", "--annotate", "in/marked", "--format", "coco", "-o", "in/z"]
    assert detect_forms(*call, cwd=tmp_path).stderr.splitlines()[-1].startswith("1 file, 1 page,")
    (tmp_path / "in/z/annotations.json").unlink()
    assert detect_forms("in/z/images", *call[3:], cwd=tmp_path).stderr.splitlines()[-1].startswith("1 file, 1 page,")
