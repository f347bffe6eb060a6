"""From anything that `Detector.detect` takes to an open file of pages."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image

from omrkit.errors import ReadError, UsageError
from omrkit.reading.decoding import opened
from omrkit.reading.images import HeldImages, ImageFile
from omrkit.reading.kinds import HEAD_BYTES, image_kind, is_pdf, why_unknown
from omrkit.reading.limits import check_pages
from omrkit.reading.page import Content, Held, SourceFile

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | Held | Sequence[Held]

RENDERERS = ("pdfium", "poppler")
PICTURE_LONG_SIDE = 1650  # px: a Letter page at 150 dpi, where small print is still easy to read


def source_name(source: Source) -> str:
    """What results and messages call a source: a path as it was given, or its kind in angle brackets."""
    if isinstance(source, str | os.PathLike):
        return os.fsdecode(source)
    if isinstance(source, bytes | bytearray | memoryview):
        return "<bytes>"
    if isinstance(source, Image.Image | np.ndarray | Sequence):
        return "<image>"
    name = getattr(source, "name", None)
    return name if isinstance(name, str) else "<file>"


def open_source(
    source: Source, password: str | None = None, renderer: str = "pdfium", *, name: str | None = None
) -> SourceFile:
    """Open a source, for use in a `with` block. Raises ReadError, which calls it `name` where that is given."""
    check_renderer(renderer)
    name = name or source_name(source)
    content = load_content(source, name)
    with _read_errors(name):
        return _open(content, name, password, renderer)


def load_content(source: Source, name: str) -> Content:
    """Check a source, and read it now if it can be read only once. Nothing is decoded."""
    with _read_errors(name):
        return _content(source, name)


@contextmanager
def _read_errors(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as problem:
        cause = "there is no such file" if isinstance(problem, FileNotFoundError) else problem.strerror or problem
        raise ReadError(f"{name} cannot be read: {cause}") from problem


def check_renderer(renderer: str) -> None:
    if renderer not in RENDERERS:
        raise UsageError(f"the renderer is {' or '.join(RENDERERS)}, not {renderer!r}")


def _open(content: Content, name: str, password: str | None, renderer: str) -> SourceFile:
    if isinstance(content, tuple):
        check_pages(name, len(content))
        return HeldImages(name, content)
    with opened(content) as file:
        head = file.read(HEAD_BYTES)
    if not head:
        raise ReadError(f"{name} is empty")
    kind = image_kind(head)
    if kind and kind.name == "TIFF":
        from omrkit.reading.tiff import TiffFile

        return TiffFile(name, content)
    if kind:
        return ImageFile(name, content, kind)
    if not is_pdf(head):
        raise ReadError(f"{name} is not a PDF or an image: {why_unknown(head)}")
    from omrkit.reading.pdf_file import PdfFile

    return PdfFile(name, content, password, renderer)


def _content(source: Any, name: str) -> Content:
    if isinstance(source, str | os.PathLike):
        if "\0" in (text := os.fsdecode(source)) or not text:
            raise ReadError(f"{text[:40]!r} is not a file's name: pass a path, or the file's content as bytes")
        path = Path(text).absolute()
        if text.startswith(("http://", "https://")) and not path.exists():
            raise ReadError(f"{name} is a web address, and omrkit opens no connection: download the file first")
        mode = path.stat().st_mode
        if stat.S_ISFIFO(mode):  # a pipe can be read only once
            return path.read_bytes()
        if not stat.S_ISREG(mode):
            raise ReadError(f"{name} is {'a folder: pass its files' if stat.S_ISDIR(mode) else 'not a regular file'}")
        return path
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if hasattr(source, "read"):
        return _read(source, name)
    images = tuple(source) if isinstance(source, list | tuple) else (source,)
    if not images:
        raise UsageError("the list of pages is empty")
    for image in images:
        _check_image(image)
    return images


def _read(file: IO[bytes], name: str) -> bytes:
    if getattr(file, "closed", False):
        raise UsageError(f"{name} is closed: pass its path, or detect while it is open")
    if not isinstance(file.read(0), bytes):
        raise UsageError(f"{name} is open as text: open it with mode 'rb'")
    if hasattr(file, "seekable") and file.seekable():
        file.seek(0)  # an upload has often been written or read to its end
    return file.read()


def _check_image(image: object) -> None:
    if isinstance(image, np.ndarray):
        if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)):
            raise UsageError(
                f"an array is uint8, [height, width] or [height, width, 3], not {image.dtype} {list(image.shape)}"
            )
    elif isinstance(image, str | os.PathLike | bytes):
        raise UsageError("a list holds the pages of one document, as images: for several files, use detect_many")
    elif not isinstance(image, Image.Image):
        raise UsageError(
            "a source is a path, bytes, a binary file, a PIL image, a list of them or a uint8 array, "
            f"not {type(image).__name__}"
        )


@dataclass(frozen=True, eq=False)
class PagePicture:
    """Reads a page again when it is called, so that a result need not hold its pixels. It can be pickled."""

    content: Content = field(repr=False)
    number: int
    password: str | None = field(default=None, repr=False)
    renderer: str = "pdfium"

    def __call__(self) -> Image.Image:
        with open_source(self.content, self.password, self.renderer) as file, file.page(self.number) as page:
            scale = PICTURE_LONG_SIDE / max(page.width, page.height) if page.unit == "pt" else 1.0
            return Image.fromarray(page.render(scale, colour=True).pixels)
