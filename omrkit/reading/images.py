"""Image files, and images that the caller already holds."""

import io
import math
import threading
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image

from omrkit.errors import ReadError
from omrkit.geometry import Pixels, Transform
from omrkit.reading.decoding import decode_jpeg, decoding, on_paper
from omrkit.reading.kinds import ImageKind
from omrkit.reading.limits import check_pixels
from omrkit.reading.page import SourceFile, SourcePage, Window
from omrkit.reading.picture import Picture
from omrkit.reading.tiff import page_frames

MOST_PIXEL_ASPECT = 4.5  # the oddest fax mode is near 4; beyond it, the stated resolution is nonsense

# For each EXIF orientation: whether it mirrors left to right, and the clockwise turn in degrees that follows.
_ORIENTATIONS = {
    2: (True, 0),
    3: (False, 180),
    4: (True, 180),
    5: (True, 270),
    6: (False, 90),
    7: (True, 90),
    8: (False, 270),
}


class ImagePage(SourcePage):
    """A page of an image that is decoded already, or of a JPEG file that is decoded at the size asked for."""

    unit = "px"

    def __init__(self, name: str, number: int, image: Image.Image, jpeg: IO[bytes] | None = None) -> None:
        self.name, self.number = name, number
        self._image, self._jpeg = image, jpeg
        self._flat: dict[bool, Image.Image] = {}
        mirrored, self.rotation = _orientation(image)
        turn = Transform.scaling(-1 if mirrored else 1, 1).then(Transform.rotation(self.rotation))
        x0, top, x1, bottom = map(round, turn.box((0, 0, *image.size)))
        self.width, self.height = x1 - x0, bottom - top
        across, down = _resolution(image)[:: -1 if self.rotation % 180 else 1]
        if 1 / MOST_PIXEL_ASPECT <= across / down <= MOST_PIXEL_ASPECT:
            self.pixel_aspect = across / down
            self.dpi = across if "dpi" in image.info and across > 1 else None
        self._picture = Picture(image.size, turn.then(Transform.shift(-x0, -top)), self._decode)

    def _decode(self, reduction: int, colour: bool) -> tuple[Image.Image, int]:
        with decoding(self.name, "JPEG" if self._jpeg else "image"):
            if self._jpeg:
                return decode_jpeg(self._jpeg, reduction, colour)
            if colour not in self._flat:
                self._flat[colour] = on_paper(self._image, colour)
            return self._flat[colour].reduce(reduction) if reduction > 1 else self._flat[colour], reduction

    def _draw(self, window: Window, colour: bool) -> Pixels:
        return self._picture.draw(window, colour)

    def close(self) -> None:
        # The picture refers back to this page, so without this the pixels would wait for the garbage collector.
        vars(self).pop("_picture", None)


def _orientation(image: Image.Image) -> tuple[bool, int]:
    try:
        return _ORIENTATIONS.get(image.getexif().get(ExifTags.Base.Orientation, 1), (False, 0))
    except Exception:  # viewers show a picture with damaged EXIF data as it is stored
        return False, 0


def _resolution(image: Image.Image) -> tuple[float, float]:
    """Pixels an inch along each stored axis, or only their ratio where the file gives no unit."""
    stated: Any = next(filter(None, map(image.info.get, ("dpi", "resolution", "aspect", "jfif_density"))), (1, 1))
    try:
        across, down = map(float, stated)
    except (TypeError, ValueError):
        return 1, 1
    return (across, down) if 0 < across < math.inf and 0 < down < math.inf else (1, 1)


class ImageFile(SourceFile):
    """A TIFF may have many pages. Any other kind has one: an animation's first frame, or a HEIC's main picture."""

    def __init__(self, name: str, content: Path | bytes, kind: ImageKind) -> None:
        self.name, self._kind = name, kind
        self._lock = threading.Lock()
        self._file: IO[bytes] = content.open("rb") if isinstance(content, Path) else io.BytesIO(content)
        try:
            with decoding(name, kind.name):
                self._image = getattr(import_module(kind.module), kind.opener)(self._file)
                self._frames = page_frames(name, self._image) if kind.name == "TIFF" else [self._image.tell()]
        except BaseException:
            self._file.close()
            raise
        self.page_count = len(self._frames)

    def page(self, number: int) -> ImagePage:
        with self._lock, decoding(self.name, self._kind.name):
            image = self._image
            image.seek(self._frames[number - 1])
            check_pixels(self.name, number, *image.size)
            if self._kind.name == "JPEG":
                self._file.seek(0)
                return ImagePage(self.name, number, image, io.BytesIO(self._file.read()))
            image.load()
            return ImagePage(self.name, number, image.copy() if self.page_count > 1 else image)

    def close(self) -> None:
        self._file.close()


class HeldImages(SourceFile):
    """The caller's own images or arrays, one a page. They are never changed."""

    def __init__(self, name: str, images: Sequence[Image.Image | Pixels]) -> None:
        self.name, self._images, self.page_count = name, images, len(images)
        self._lock = threading.Lock()

    def page(self, number: int) -> ImagePage:
        image = self._images[number - 1]
        width, height = image.shape[1::-1] if isinstance(image, np.ndarray) else image.size
        check_pixels(self.name, number, width, height)
        if not width * height:
            raise ReadError(f"{self.name} is empty: page {number} has no pixels")
        if isinstance(image, np.ndarray):
            return ImagePage(self.name, number, Image.fromarray(image[..., 0] if image.shape[2:] == (1,) else image))
        with self._lock, decoding(self.name, "image"):  # a list may hold one lazily loaded image twice
            image.load()
            return ImagePage(self.name, number, image)

    def close(self) -> None:
        """The images are the caller's to close."""
