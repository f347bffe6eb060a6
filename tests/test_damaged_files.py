"""Seeded truncations and byte changes of the samples: each must give a result or a clear error, and damage that
changes the result must not pass unflagged."""

import random
import re

import pytest
from PIL import Image

from benchmarks import damage
from omrkit.errors import ReadError
from tests.reading.made import saved

HEADER_BYTES = 400  # at each end of a file, where its structure mostly is


@pytest.fixture(scope="module")
def originals(samples):
    files = {name: (samples / name).read_bytes() for name in ("scan.pdf", "filled.pdf", "blank.pdf", "photo.jpg")}
    with Image.open(samples / "dataset" / "images" / "copy-11-1.jpg") as page:
        part = page.crop((50, 300, 650, 700))
    files |= {kind: saved(part, kind) for kind in ("PNG", "WEBP", "GIF", "BMP", "JPEG2000", "AVIF")}
    fax = part.convert("1", dither=Image.Dither.NONE)
    files["TIFF"] = saved(fax, "TIFF", compression="group4", dpi=(204, 98), save_all=True, append_images=[fax])
    files["HEIC"] = (samples.parent / "tests" / "reading" / "turned.heic").read_bytes()
    return files


@pytest.fixture(scope="module")
def stored_forms():
    return damage.originals()


def damaged(originals, seed):
    rng = random.Random(seed)
    content = bytearray(originals[sorted(originals)[seed % len(originals)]])
    if rng.random() < 0.3:
        return bytes(content[: rng.randrange(len(content))])
    digits = [match.start() for match in re.finditer(rb"(?<=[ \[])\d", content)] if content.startswith(b"%PDF") else []
    for _ in range(rng.choice((1, 3, 10, 40))):
        if digits and rng.random() < 0.5:  # a wrong number gets further into a PDF than a wrong byte
            content[rng.choice(digits)] = rng.choice(b"0123456789-.")
        else:
            place = rng.choice((rng.randrange(len(content)), rng.randrange(-HEADER_BYTES, HEADER_BYTES)))
            content[place] = rng.randrange(256)
    return bytes(content)


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("seeds", [range(60), pytest.param(range(60, 2000), marks=pytest.mark.slow)], ids=str)
def test_a_damaged_file_gives_a_result_or_an_error_that_names_it(detector, originals, tmp_path, seeds):
    read = 0
    for seed in seeds:
        (path := tmp_path / f"damaged-{seed}").write_bytes(damaged(originals, seed))
        try:
            document = detector.detect(path, pages=[1])
        except ReadError as problem:
            assert str(problem).startswith(f"{path} ") and "\n" not in str(problem)
        else:
            assert document.pages and all(0 <= box.confidence <= 1 for box in document.checkboxes)
            read += 1
        path.unlink()
    assert 0.2 < read / len(seeds) < 0.8  # so the damage is neither harmless nor always fatal


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["PDF form", "PDF form, in object streams", "PDF of JPEG scans", "JPEG", "PNG"])
def test_damage_fails_the_file_flags_the_page_or_changes_nothing(detector, stored_forms, kind):
    original, rng = damage.Original(stored_forms[kind], detector), random.Random(0)
    assert original.outcome(original.content) == "Undamaged result"
    assert "Other result, unflagged" not in [original.outcome(damage.damaged(original.content, rng)) for _ in range(8)]


def test_a_damaged_page_is_flagged_with_each_of_its_boxes(detector, samples):
    scan = (samples / "scan.pdf").read_bytes()
    middle = len(scan) // 2
    pages = detector.detect(scan[:middle] + bytes(4096) + scan[middle + 4096 :]).pages
    (page,) = [page for page in pages if page.damage]
    assert "JPEG" in page.damage and page.needs_review
    assert page.checkboxes and all(box.needs_review for box in page.checkboxes)
