import json
import subprocess
import sys

import pytest
from PIL import Image
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont

import omrkit
from omrkit.text.ocr_models import OcrModels
from tests.questions.paper import Paper, asked, attached, built, names_of


@pytest.fixture(scope="module")
def ocr():
    return OcrModels("cpu", threads=1)


@pytest.mark.parametrize("degrees", [0, 7, 90, 176, 270])
def test_a_skewed_or_turned_scan_with_accents(ocr, degrees):
    paper = Paper().lines(72, 100, "Quelle est votre situation de famille?", "[] Célibataire", "[] Marié", pitch=16)
    paper.lines(72, 170, "Größe der Wohnung:   [] Klein     [] Übergröße     [] Año nuevo")
    expected = asked("Quelle est votre situation de famille?", "Célibataire", "Marié")
    expected += asked("Größe der Wohnung", "Klein", "Übergröße", "Año nuevo")
    assert names_of(attached(*paper.scanned(degrees), ocr=ocr)) == expected


def test_chinese(ocr):
    pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))
    paper = Paper()
    paper.write(72, 100, "婚姻状况：  [] 未婚      [] 已婚", "STSong-Light", 12)
    picture, boxes = paper.scanned()
    if picture.crop((200, 240, 330, 290)).getextrema()[0] > 200:
        pytest.skip("no Chinese font is installed to draw the page with")
    assert names_of(attached(picture, boxes, ocr=ocr)) == asked("婚姻状况", "未婚", "已婚")


def test_a_shaded_bubble_gets_the_letter_of_its_column(ocr):
    paper = Paper().lines(72, 60, "Shade one answer to each of these questions")
    for y in (100, 122, 144):
        for x, letter in zip((100, 122, 144, 166), "ABCD", strict=True):
            paper.box(x, y + 2, side=14)
            paper.write(x + 3.7, y - 0.5, letter)
    paper.canvas.rect(122, 792 - 103, 14, 14, fill=1)
    assert [box.caption for box in attached(*paper.scanned(), checked=[1], ocr=ocr)] == list("ABCD" * 3)


def test_print_that_reads_neither_way_up_does_not_turn_the_page(ocr):
    paper = Paper()
    for y in (100, 130, 160):
        paper.write(paper.box(72, y) + 5, y, "❁❂❃❄❅❆❇❈ ❉❊❋✿❀✺✹✸ ✷✶✵✴✳✲✱✰", "ZapfDingbats")
    tops = [box.bbox[1] for box in attached(*paper.scanned(), ocr=ocr)]
    assert tops == sorted(tops)


def test_a_sheet_with_only_letters_and_numbers_is_turned_upright(ocr):
    paper = Paper().lines(102, 84, "A     B     C     D     E")
    for row in range(5):
        paper.write(72, 100 + 18 * row, str(31 + row))
        for x in range(100, 200, 21):
            paper.box(x, 101 + 18 * row, side=11)
    questions = built(*paper.scanned(180), ocr=ocr).questions
    assert [question.text for question in questions] == ["31", "32", "33", "34", "35"]


def test_slanted_column_headings(ocr):
    paper = Paper().lines(72, 60, "Please rate each of our facilities in the table below, and hand this in at the desk")
    for y, row in ((150, "Swimming pool"), (168, "Changing rooms")):
        paper.write(72, y, row)
        for x in (200, 230):
            paper.box(x, y)
    paper.slanted(208, 135, "Very good", 45)
    paper.slanted(238, 135, "Not so good", 45)
    assert [box.caption for box in attached(*paper.scanned(), ocr=ocr)] == ["Very good", "Not so good"] * 2


def test_an_answer_sheet_s_numbers_count_on_past_one_that_is_misprinted(ocr):
    paper = Paper().lines(72, 60, "Shade one answer to each of these questions").lines(102, 84, "A     B     C")
    for row, number in enumerate(["35", "36", "372", "38", "", "40"]):
        paper.write(72, 100 + 18 * row, number)
        for x in (100, 121, 142):
            paper.box(x, 101 + 18 * row, side=11)
    questions = built(*paper.scanned(), checked=[7], ocr=ocr).questions
    assert [question.text for question in questions] == ["35", "36", "37", "38", "39", "40"]
    assert questions[2].answer == ["B"]


def test_what_is_written_on_a_blank_is_not_the_caption(ocr):
    paper = Paper().lines(72, 100, "Where did you hear of us?", "[] Radio", pitch=16)
    end = paper.write(72, 132, "[] Other")
    paper.rule(end + 3, 134, end + 150, 134)
    paper.write(end + 7, 131, "My sister told me", "Times-Italic", 12)
    assert names_of(attached(*paper.scanned(), ocr=ocr)) == asked("Where did you hear of us?", "Radio", "Other")


@pytest.mark.parametrize("size", [(40, 40), (3000, 30), (800, 1000)])
def test_a_picture_with_no_text(ocr, size):
    assert names_of(attached(Image.new("L", size, 255), [(0, 0, 20, 20)], ocr=ocr)) == [(None, None)]


def test_the_sample_photo(samples):
    truths = json.loads((samples / "expected.json").read_bytes())["photo.jpg"]
    found = omrkit.Detector(ocr=True).detect(samples / "photo.jpg").checkboxes
    assert names_of(found) == [(truth["question"], truth["caption"]) for truth in truths]


def test_without_the_extra_the_error_gives_the_command():
    code = "import sys, omrkit; sys.modules['cv2'] = None; omrkit.Detector(ocr=True)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert 'pip install ".[ocr]"' in done.stderr
