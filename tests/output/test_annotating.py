import io

import numpy as np
import pypdf
import pypdfium2
import pytest
from PIL import Image

from omrkit.drawing import UNCHECKED
from omrkit.output.annotated_pdf import write_annotated_pdf
from omrkit.output.annotating import Annotator
from omrkit.reading import open_source
from omrkit.results import Checkbox, Page
from tests.commands import blank_pdf, detect_forms, results_of, strip, with_room_for


@pytest.mark.parametrize(("rotation", "shown_at"), [(0, (100, 80, 120, 100)), (90, (200, 100, 220, 120))])
def test_an_annotation_is_drawn_around_its_box(rotation, shown_at):
    writer = pypdf.PdfWriter()
    writer.add_blank_page(400, 300).rotate(rotation)
    writer.write(plain := io.BytesIO())
    box = Checkbox(1, shown_at, False, 0.99, (100, 200, 120, 220), caption="Marié (e)")
    write_annotated_pdf("a", plain.getvalue(), None, [Page(1, 400, 300, "pt", checkboxes=(box,))], copy := io.BytesIO())

    (annotation,) = (item.get_object() for item in pypdf.PdfReader(copy).pages[0]["/Annots"])
    assert (annotation["/Subtype"], annotation["/Contents"]) == ("/Square", "Marié (e): unchecked (99%)")
    assert b" re S" in annotation["/AP"]["/N"].get_data()
    document = pypdfium2.PdfDocument(copy.getvalue())
    rows, columns = np.nonzero((np.asarray(document[0].render().to_pil()) == UNCHECKED).all(2))
    document.close()
    drawn = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    assert np.subtract(drawn, shown_at).tolist() == [-3, -3, 3, 3]


def test_the_copy_keeps_its_fields_text_and_password(samples, tmp_path):
    original = pypdf.PdfReader(samples / "filled.pdf")
    writer = pypdf.PdfWriter(clone_from=original)
    writer.encrypt("secret")
    writer.write(tmp_path / "form.pdf")
    done = detect_forms("form.pdf", "--password=secret", "--annotate=out", "--format=jsonl", cwd=tmp_path)
    copy = pypdf.PdfReader(tmp_path / "out/form.annotated.pdf", password="secret")
    assert copy.is_encrypted
    assert {name: field.value for name, field in copy.get_fields().items()} == {
        name: field.value for name, field in original.get_fields().items()
    }
    for before, after, found in zip(original.pages, copy.pages, results_of(done.stdout)[0]["pages"], strict=True):
        assert after.extract_text() == before.extract_text()
        assert len(after["/Annots"]) == len(before["/Annots"]) + len(found["checkboxes"])


def test_inputs_with_the_same_name_get_their_own_copies(tmp_path):
    for name in ("in/a/form.png", "in/b/form.png", "in/b/form.jpg", f"in/{'é' * 125}.png"):
        strip(tmp_path / name)
    blank_pdf(tmp_path / "in/a/form.pdf", [600])
    page = Image.new("L", (1400, 64), 255)
    page.save(tmp_path / "in/fax.tif", save_all=True, append_images=[page])
    detect_forms("in", "--annotate", "out", cwd=tmp_path)
    *names, long = sorted(str(path.relative_to(tmp_path / "out")) for path in (tmp_path / "out").rglob("*.*"))
    assert names == [
        "a/form.annotated.pdf",
        "a/form.png.annotated.jpg",
        "b/form.jpg.annotated.jpg",
        "b/form.png.annotated.jpg",
        "fax.tif.p1.annotated.jpg",
        "fax.tif.p2.annotated.jpg",
    ]
    assert long.startswith("é" * 100)


@pytest.mark.parametrize("name", ["scan.pdf", "photo.jpg"])
def test_a_full_disk_ends_the_run_and_leaves_no_broken_copy(name, samples, tmp_path):
    done = detect_forms(samples / name, "--pages=1", "--annotate", tmp_path, status=1, **with_room_for(20_000))
    assert done.stderr.endswith("cannot be written: File too large\n")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("width", "reduced"), [(2000, 2000), (2600, 2600), (4032, 2016), (5600, 1400)])
def test_a_large_image_is_reduced_and_its_outlines_stay_in_place(width, reduced, tmp_path):
    Image.new("L", (width, 200), 255).save(tmp_path / "a.jpg")
    page = Page(1, width, 200, "px", checkboxes=(Checkbox(1, (width / 2, 50, width / 2 + 80, 130), False, 1),))
    with open_source(tmp_path / "a.jpg") as file, file.page(1) as source_page:
        Annotator(tmp_path, tmp_path).copy_of(file).save_overlay(source_page, page)
    with Image.open(tmp_path / "a.jpg.annotated.jpg") as copy:
        _, columns = np.nonzero(np.asarray(copy.convert("L")) < 160)
        assert (copy.width, columns.min()) == (reduced, pytest.approx(reduced / 2 - 3.5, abs=1.5))


def test_a_later_run_replaces_only_the_copy_of_the_same_input(tmp_path):
    (tmp_path / "feb").mkdir()
    for width, name in enumerate(["c.pdf", "feb/c.pdf", "feb/c"], 600):
        blank_pdf(tmp_path / name, [width])
    strip(tmp_path / "c.png")
    strip(tmp_path / "feb/c.png", 1500)
    detect_forms("c.pdf", "c.png", "--annotate=m", cwd=tmp_path)
    first = {path: path.read_bytes() for path in (tmp_path / "m").iterdir()}
    for path in first:
        path.chmod(0o600)
    assert "c.annotated.pdf is the copy of another file" in detect_forms("feb", "--annotate=m", cwd=tmp_path).stderr
    assert {path: path.read_bytes() for path in first} == first
    copies = sorted((tmp_path / "m").iterdir())
    widths = [pypdf.PdfReader(path, strict=True).pages[0].mediabox.width for path in copies if path.suffix == ".pdf"]
    assert (len(copies), sorted(widths)) == (5, [600, 601, 602])

    assert "another file" not in detect_forms("c.pdf", "c.png", "--annotate=m", cwd=tmp_path).stderr
    assert sorted((tmp_path / "m").iterdir()) == copies
    assert {path.stat().st_mode & 0o777 for path in copies} == {0o600}
    *_, passed_over, _, counts = detect_forms(tmp_path).stderr.splitlines()
    assert (passed_over, counts[:8]) == ("passed over 5 marked copies", "5 files,")
