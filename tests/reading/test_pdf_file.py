import os
import re
import sys

import pikepdf
import pytest
from pytest import approx

from omrkit.errors import ReadError, UsageError
from omrkit.reading import open_source
from tests.reading.made import BOX, add_page, boxed_pdf, ink, ink_in, written

PACKINGS = [pikepdf.ObjectStreamMode.disable, pikepdf.ObjectStreamMode.generate]


def locked(user):
    return written(boxed_pdf(), encryption=pikepdf.Encryption(user=user, owner="boss"))


@pytest.mark.parametrize(("user", "given"), [("", None), ("", "another file's"), ("sésame", "sésame"), ("x", "boss")])
def test_encrypted_files_open_as_in_a_viewer(user, given):
    assert ink_in(locked(user), password=given) == approx(BOX)


@pytest.mark.parametrize(("given", "message"), [(None, "pass --password"), ("guess", "the password is wrong")])
def test_a_missing_password_is_told_from_a_wrong_one(given, message):
    with pytest.raises(ReadError, match=message):
        open_source(locked("secret"), given)


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda pdf: b"HTTP/1.1 200 OK\r\n\r\n" + pdf, id="bytes before the header"),
        pytest.param(lambda pdf: pdf + bytes(5000), id="padding after the end"),
        pytest.param(lambda pdf: re.sub(rb"\d{10} 00000 n", b"0000000007 00000 n", pdf), id="wrong offsets"),
        pytest.param(lambda pdf: re.sub(rb"startxref\s+\d+", b"startxref\n3", pdf), id="wrong startxref"),
        pytest.param(lambda pdf: pdf + bytes(2000), id="padding that only qpdf minds"),
        pytest.param(lambda pdf: pdf.replace(b"endobj", b"      "), id="no endobj"),
        pytest.param(lambda pdf: re.sub(rb"/Length \d\d", b"/Length 99", pdf), id="a wrong length"),
        pytest.param(lambda pdf: pdf.replace(b"%%EOF", b""), id="no end marker"),
    ],
)
@pytest.mark.parametrize("compressed", [False, True])
def test_what_viewers_repair_is_read_and_not_flagged(spoil, compressed):
    with open_source(spoil(written(boxed_pdf(), compress_streams=compressed))) as file, file.page(1) as page:
        assert (ink(page.render(1)), page.damage) == (approx(BOX), None)


def test_a_file_cut_short_says_so():
    with pytest.raises(ReadError, match="cut short"):
        open_source(written(boxed_pdf())[:200])


def test_a_download_that_stopped_in_its_last_page_is_not_read_as_blank(samples):
    with pikepdf.open(samples / "scan.pdf") as pdf:
        whole = written(pdf, linearize=True, object_stream_mode=pikepdf.ObjectStreamMode.generate)
    open_source(whole).close()
    with pytest.raises(ReadError, match="cut short"):
        open_source(whole[:-50_000])


def test_a_file_with_no_page_says_so():
    with pytest.raises(ReadError, match="no pages"):
        open_source(written(pikepdf.new()))


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_portfolio_is_refused_but_attachments_are_not(packing):
    pdf = boxed_pdf()
    pdf.attachments["form.pdf"] = written(boxed_pdf())
    assert ink_in(written(pdf, object_stream_mode=packing)) == approx(BOX)
    pdf.Root.Collection = pikepdf.Dictionary(View=pikepdf.Name.T)
    with pytest.raises(ReadError, match="portfolio"):
        open_source(written(pdf, object_stream_mode=packing))


def xfa_form(text, needs_rendering):
    pdf = pikepdf.new()
    font = pikepdf.Dictionary(Type=pikepdf.Name.Font, Subtype=pikepdf.Name.Type1, BaseFont=pikepdf.Name.Helvetica)
    add_page(pdf, b"BT /F 12 Tf 20 100 Td (%b) Tj ET" % text, Resources=pikepdf.Dictionary(Font={"/F": font}))
    pdf.Root.AcroForm = pikepdf.Dictionary(Fields=[], XFA=pdf.make_stream(b"<xdp/>"))
    pdf.Root.NeedsRendering = needs_rendering
    return written(pdf)


@pytest.mark.parametrize(("text", "needs_rendering"), [(b"Bitte warten", True), (b"Please wait...", False)])
def test_an_xfa_only_form_is_refused(text, needs_rendering):
    with pytest.raises(ReadError, match="XFA-only"):
        open_source(xfa_form(text, needs_rendering))


def test_a_form_with_pages_beside_its_xfa_is_read_without_a_warning(caplog):
    with open_source(xfa_form(b"Marital status", False)) as file:
        assert file.page_count == 1
    assert not caplog.records


def test_a_page_stays_valid_while_a_long_file_is_read_past_it():
    pdf = pikepdf.new()
    for number in range(1, 251):
        add_page(pdf, b"%d 144 64 36 re f" % number)
    with open_source(written(pdf)) as file, file.page(7) as held:
        assert [round(ink(page.render(1))[0]) for page in file.pages()] == list(range(1, 251))
        assert ink(held.render(1))[0] == approx(7)


def test_closing_a_file_closes_its_pages():
    with open_source(written(boxed_pdf())) as file:
        page = file.page(1)
    with pytest.raises(UsageError, match="closed"):
        page.render(1)
    with pytest.raises(UsageError, match="closed"):
        file.page(1)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_need_not_be_utf8(tmp_path):
    path = tmp_path / os.fsdecode(b"d\xe9claration.pdf")
    path.write_bytes(written(boxed_pdf()))
    assert ink_in(path) == approx(BOX)
