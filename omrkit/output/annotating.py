"""Marked copies of the inputs: which file each goes to, and the overlays of images."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import BinaryIO, Self
from zlib import crc32

from omrkit.files import atomic_write, digest_of, locked, writing
from omrkit.output.pictures import jpeg_of, render_preview
from omrkit.reading import SourceFile, SourcePage
from omrkit.results import Page

MARKED_SUFFIX = ".annotated"
MAX_NAME_BYTES = 210  # leaves room for the endings within the 255 that file systems allow
NAME_DIGITS = 8  # of the input's digest, in the name of a copy whose usual name is taken
SIGNATURE_BYTES = 128  # from the start of a JPEG or the end of a PDF, where its comment lies


def is_marked_copy(name: str) -> bool:
    return name.endswith((f"{MARKED_SUFFIX}.pdf", f"{MARKED_SUFFIX}.jpg"))


@dataclass(frozen=True)
class Annotator:
    """Places marked copies in `folder`, which mirrors the tree under `root`, so inputs of one name stay apart."""

    folder: Path
    root: Path

    @classmethod
    def for_inputs(cls, folder: Path, given: Sequence[str]) -> Self:
        paths = [_absolute(name) for name in given]
        parents = [path if path.is_dir() else path.parent for path in paths]
        on_one_drive = len({path.anchor for path in parents}) == 1
        return cls(_absolute(folder), Path(os.path.commonpath(parents)) if on_one_drive else parents[0])

    def may_write(self, name: str) -> bool:
        """Whether a marked copy could replace the file `name`."""
        return is_marked_copy(name) and Path(name).resolve().is_relative_to(self.folder.resolve())

    def copy_of(self, file: SourceFile) -> "MarkedCopy":
        path = _absolute(file.content) if isinstance(file.content, Path) else self.root / file.name.replace("://", "/")
        inside = path.relative_to(self.root if path.is_relative_to(self.root) else path.anchor)
        return MarkedCopy(file, self.folder / inside.with_name("stdin" if file.name == "-" else inside.name))


@dataclass(frozen=True)
class MarkedCopy:
    """Writes one input's marked copy. The `save` methods give the lines to tell the user.

    Each file is signed with the input's digest, and replaces only a file that is signed alike.
    """

    file: SourceFile
    place: Path
    """The input's path in the mirrored tree."""

    def save_overlay(self, source_page: SourcePage, page: Page) -> list[str]:
        overlay = page.draw(render_preview(source_page))
        jpeg = jpeg_of(overlay, comment=self._signature)
        # An image keeps its extension, since form.png and form.tif may lie side by side.
        numbers = [f".p{page.number}", ".p1"] if self.file.page_count > 1 else [""]
        endings = [f"{number}{MARKED_SUFFIX}.jpg" for number in numbers]
        return self._save(self.place.name, endings, lambda file: file.write(jpeg))

    def save_pdf(self, password: str | None, pages: Sequence[Page]) -> list[str]:
        from omrkit.output.annotated_pdf import write_annotated_pdf

        write = partial(write_annotated_pdf, self.file.name, self._content, password, pages, comment=self._signature)
        return self._save(self.place.name.removesuffix(".pdf"), [f"{MARKED_SUFFIX}.pdf"], write)

    def _save(self, name: str, endings: Sequence[str], write: Callable[[BinaryIO], object]) -> list[str]:
        """Write to `name` with the first ending, unless another input's copy has it with any of them."""
        if len(encoded := os.fsencode(name)) > MAX_NAME_BYTES:
            checksum = f"-{crc32(encoded):08x}"
            name = encoded[: MAX_NAME_BYTES - len(checksum)].decode(errors="ignore") + checksum
        usual = [self.place.with_name(name + ending) for ending in endings]
        own = self.place.with_name(f"{name}.{self._digest[:NAME_DIGITS]}{endings[0]}")
        with writing(usual[0]), locked(self.place.with_name(name), wait=True):
            taken = next((path for path in usual if path.exists() and not self._is_own_copy(path)), None)
            target = own if taken or own.exists() else usual[0]
            with atomic_write(target, like=target if target.exists() else taken) as file:
                write(file)
        return [f"{taken} is the copy of another file, so that of {self.file.name} is {own.name}"] if taken else []

    def _is_own_copy(self, path: Path) -> bool:
        with path.open("rb") as file:
            head = file.read(SIGNATURE_BYTES)
            file.seek(max(0, file.seek(0, os.SEEK_END) - SIGNATURE_BYTES))
            return self._signature in head + file.read()

    @property
    def _content(self) -> Path | bytes:
        assert isinstance(self.file.content, Path | bytes)
        return self.file.content

    @cached_property
    def _digest(self) -> str:
        return digest_of(os.fsencode(self.place.name + digest_of(self._content)))

    @property
    def _signature(self) -> bytes:
        return f"omrkit copy of {self._digest}".encode()


def _absolute(path: str | Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100  (it drops "..", which would lead out of the folder)
