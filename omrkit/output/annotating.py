"""Marked copies of the inputs: which file each goes to, and the overlays of images."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from zlib import crc32

from PIL import Image

from omrkit.files import written_aside
from omrkit.output.pictures import jpeg_of, render_picture
from omrkit.reading import SourceFile, SourcePage
from omrkit.results import Page

MARK = ".annotated"
LONGEST_NAME = 220  # bytes: leaves room for the endings within the 255 that file systems allow


@dataclass(frozen=True)
class Annotator:
    """`folder` mirrors the tree under `root`, so inputs with the same name stay apart, whatever their order."""

    folder: Path
    root: Path

    @classmethod
    def for_inputs(cls, folder: Path, given: Sequence[str]) -> Self:
        paths = [_full(name) for name in given]
        parents = [path if path.is_dir() else path.parent for path in paths]
        on_one_drive = len({path.anchor for path in parents}) == 1
        return cls(_full(folder), Path(os.path.commonpath(parents)) if on_one_drive else parents[0])

    def may_write(self, name: str) -> bool:
        if not name.endswith((f"{MARK}.pdf", f"{MARK}.jpg")):
            return False
        return Path(name).resolve().is_relative_to(self.folder.resolve())

    def save_overlay(self, file: SourceFile, source_page: SourcePage, page: Page) -> None:
        overlay = page.draw(Image.fromarray(render_picture(source_page).pixels))
        number = f".p{page.number}" if file.page_count > 1 else ""
        with written_aside(self._target(file, f"{number}{MARK}.jpg")) as target:
            target.write(jpeg_of(overlay, subsampling=0))  # thin lines keep their colour

    def save_pdf(self, file: SourceFile, password: str | None, pages: Sequence[Page]) -> None:
        from omrkit.output.annotated_pdf import write_annotated_pdf

        assert isinstance(file.content, Path | bytes)
        with written_aside(self._target(file, f"{MARK}.pdf")) as target:
            write_annotated_pdf(file.name, file.content, password, pages, target)

    def _target(self, file: SourceFile, ending: str) -> Path:
        path = _full(file.content) if isinstance(file.content, Path) else self.root / file.name.replace("://", "/")
        inside = path.relative_to(self.root if path.is_relative_to(self.root) else path.anchor)
        # An image keeps its extension, since form.png and form.tif may lie side by side.
        name = "stdin" if file.name == "-" else inside.name.removesuffix(".pdf" if ending.endswith(".pdf") else "")
        if len(encoded := os.fsencode(name)) > LONGEST_NAME:
            name = f"{encoded[: LONGEST_NAME - 9].decode(errors='ignore')}-{crc32(encoded):08x}"
        return self.folder / inside.with_name(name + ending)


def _full(path: str | Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100  (it drops "..", which would lead out of the folder)
