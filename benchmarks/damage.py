"""What becomes of damaged copies of the samples: `python -m benchmarks.damage`."""

import argparse
import hashlib
import io
import random
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pikepdf
from PIL import Image

from benchmarks.tables import print_table
from omrkit import Detector, Document
from omrkit.errors import ReadError
from omrkit.geometry import as_boxes, overlaps
from omrkit.questions.fields import read_fields
from omrkit.reading import open_source

SAMPLES = Path(__file__).parents[1] / "samples"
OUTCOMES = ("Fails", "Flagged", "Undamaged result", "Other result, unflagged")
LONG_SIDE = 1650  # px, at which pages are compared
SAME_BOX = 0.5  # intersection over union


def originals() -> dict[str, bytes]:
    """The sample form in each of the ways in which forms are commonly stored."""
    with Image.open(SAMPLES / "dataset/images/copy-11-1.jpg") as scan:
        grey = scan.convert("L")
    fax = grey.convert("1", dither=Image.Dither.NONE)
    with pikepdf.open(SAMPLES / "filled.pdf") as form:
        form.save(packed := io.BytesIO(), object_stream_mode=pikepdf.ObjectStreamMode.generate, static_id=True)
    dated = {"creationDate": None, "modDate": None, "resolution": 150}
    return {
        "PDF form": (SAMPLES / "filled.pdf").read_bytes(),
        "PDF form, in object streams": packed.getvalue(),
        "PDF of JPEG scans": (SAMPLES / "scan.pdf").read_bytes(),
        "PDF of a Group 4 scan": _saved(fax, "PDF", **dated),
        "TIFF, Group 4": _saved(fax, "TIFF", compression="group4", save_all=True, append_images=[fax]),
        "TIFF, Group 3": _saved(fax, "TIFF", compression="group3"),
        "TIFF, Deflate": _saved(grey, "TIFF", compression="tiff_adobe_deflate"),
        "TIFF, LZW": _saved(grey, "TIFF", compression="tiff_lzw"),
        "JPEG": (SAMPLES / "photo.jpg").read_bytes(),
        "PNG": _saved(grey, "PNG"),
    }


def _saved(image: Image.Image, kind: str, **options: Any) -> bytes:
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def damaged(content: bytes, rng: random.Random) -> bytes:
    """With one bit flipped, 16 bytes overwritten, 512 bytes lost, 4 KB zeroed, or its end cut off."""
    at = rng.randrange(len(content))
    length, replacement = rng.choice(
        [
            (1, bytes([content[at] ^ 1 << rng.randrange(8)])),
            (16, rng.randbytes(16)),
            (512, b""),
            (4096, bytes(min(4096, len(content) - at))),
            (len(content), b""),
        ]
    )
    return content[:at] + replacement + content[at + length :]


def pages_of(content: bytes) -> Iterator[tuple[str | None, bytes]]:
    """Each page's damage, and a digest of its pixels and fields."""
    with open_source(content) as file:
        for page in file.pages():
            digest = hashlib.sha256(page.render(LONG_SIDE / max(page.width, page.height)).pixels.tobytes())
            digest.update(repr((page.width, page.height, page.to_pdf and read_fields(page))).encode())
            yield page.damage, digest.digest()


class Original:
    def __init__(self, content: bytes, detector: Detector) -> None:
        self.content, self._detector = content, detector
        self._digests = [digest for _, digest in pages_of(content)]

    @cached_property
    def _document(self) -> Document:
        return self._detector.detect(self.content)

    def outcome(self, copy: bytes) -> str:
        """Only pages that have changed with no word of damage are detected."""
        try:
            pages = list(pages_of(copy))
            changed = [
                number
                for number, ((damage, digest), sound) in enumerate(zip(pages, self._digests, strict=False), 1)
                if digest != sound and not damage
            ]
            is_wrong = bool(changed) and not self._agrees(self._detector.detect(copy, pages=changed))
        except ReadError:
            return OUTCOMES[0]
        is_flagged = any(damage for damage, _ in pages)
        if is_wrong or (len(pages) != len(self._digests) and not is_flagged):
            return OUTCOMES[3]
        return OUTCOMES[1 if is_flagged else 2]

    def _agrees(self, document: Document) -> bool:
        """Whether each page has the same boxes in the same states. A flag of the model's own is no excuse."""
        for page in document.pages:
            found, sound = page.checkboxes, self._document.pages[page.number - 1].checkboxes
            shared = overlaps(as_boxes([box.bbox for box in sound]), as_boxes([box.bbox for box in found]))
            alike = np.equal.outer([box.checked for box in sound], [box.checked for box in found])
            if len(found) != len(sound) or not ((shared > SAME_BOX) & alike).any(1).all():
                return False
        return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=100, help="of each kind of file")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for the copies that give another result, unflagged")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # Pillow's, about damaged metadata
    detector = Detector(threads=1)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for kind, content in originals().items():
        original, rng = Original(content, detector), random.Random(f"{kind} {options.seed}")
        for number in range(options.copies):
            outcome = original.outcome(copy := damaged(content, rng))
            counts[kind][outcome] += 1
            if options.keep and outcome == OUTCOMES[3]:
                (options.keep / f"{kind} {number}").write_bytes(copy)
    counts["All"] = sum(counts.values(), Counter())
    print_table(("File", *OUTCOMES), ((kind, *(count[name] for name in OUTCOMES)) for kind, count in counts.items()))


if __name__ == "__main__":
    main()
