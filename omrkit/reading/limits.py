"""The sizes past which a file is refused, before any of it is decoded."""

from omrkit.errors import ReadError

MAX_PIXELS = 170_000_000  # a page: above A4 at 1200 dpi and A2 at 600 dpi, and under what Pillow itself refuses
MAX_PAGES = 100_000  # a file: some forty cartons of paper


def check_pixels(name: str, number: int, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise too_large(name, f"{width:,} x {height:,} pixels on page {number}")


def too_large(name: str, size: str) -> ReadError:
    limit = f"the limit of {MAX_PIXELS:,} pixels a page"
    return ReadError(f"{name} has {size}, past {limit}: save it at a lower resolution")


def check_pages(name: str, count: int) -> None:
    if count > MAX_PAGES:
        raise ReadError(f"{name} has more pages than the limit of {MAX_PAGES:,} pages a file: split it")
