"""Image files, and images that the caller already holds."""

import math
import threading
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image

from omrkit.errors import ReadError
from omrkit.geometry import Pixels, Transform
from omrkit.reading.decoding import decoding, opened, reduced
from omrkit.reading.jpeg import Jpeg
from omrkit.reading.kinds import ImageKind
from omrkit.reading.limits import check_pixels
from omrkit.reading.page import SourceFile, SourcePage, Window
from omrkit.reading.picture import Picture

MAX_PIXEL_ASPECT = 4.5  # the oddest fax mode is near 4; beyond it, the stated resolution is nonsense
APPLIED_ORIENTATION = "original_orientation"  # the key in an image's info where its decoder has turned it already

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
    """A page of an image that is decoded already, or of a `jpeg`, which is decoded at the size asked for."""

    unit = "px"

    def __init__(self, name: str, number: int, image: Image.Image, jpeg: Jpeg | None = None) -> None:
        self.name, self.number, self._jpeg = name, number, jpeg
        mirrored, degrees = _orientation(image)
        self.rotation = degrees or _ORIENTATIONS.get(image.info.get(APPLIED_ORIENTATION, 1), (False, 0))[1]
        turn = Transform.scaling(-1 if mirrored else 1, 1).then(Transform.rotation(degrees))
        x0, top, x1, bottom = map(round, turn.box((0, 0, *image.size)))
        self.width, self.height = x1 - x0, bottom - top
        across, down = _resolution(image)[:: -1 if self.rotation % 180 else 1]
        if 1 / MAX_PIXEL_ASPECT <= across / down <= MAX_PIXEL_ASPECT:
            self.pixel_aspect = across / down
            self.dpi = across if "dpi" in image.info and across > 1 else None
        decode = jpeg.decode if jpeg else partial(reduced, image)
        self._picture = Picture(image.size, turn.then(Transform.shift(-x0, -top)), decode)

    def _draw(self, window: Window, colour: bool) -> Pixels:
        with decoding(self.name, "image"):
            pixels = self._picture.draw(window, colour)
        if self._jpeg:
            self.damage = self._jpeg.damage
        return pixels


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
    """An image of one page: for an animation its first frame, and for a HEIC its main picture."""

    page_count = 1
    content: Path | bytes

    def __init__(self, name: str, content: Path | bytes, kind: ImageKind) -> None:
        self.name, self.content, self._kind = name, content, kind
        try:
            self._open = getattr(import_module(kind.module), kind.opener)
        except ModuleNotFoundError as problem:  # pillow-heif holds GPL code, so some users remove it
            raise ReadError(f"{name} is a {kind.name} picture: run pip install {kind.module} to read it") from problem

    def page(self, number: int) -> ImagePage:
        with decoding(self.name, self._kind.name), opened(self.content) as file:
            image = self._open(file)
            check_pixels(self.name, number, *image.size)
            if self._kind.name == "JPEG":
                file.seek(0)
                return ImagePage(self.name, number, image, Jpeg(file.read()))
            image.load()
            page = ImagePage(self.name, number, image)
            if self._kind.name == "PNG":
                page.damage = _png_damage(file)
            return page


def _png_damage(file: IO[bytes]) -> str | None:
    """Pillow decodes a PNG's pixels without a look at their checksums."""
    from PIL.PngImagePlugin import PngImageFile

    file.seek(0)
    try:
        PngImageFile(file).verify()
    except (SyntaxError, OSError) as problem:  # what comes after the pixels does not matter
        return "its pixel data fails its checksum" if "IDAT" in str(problem) else None
    return None


class HeldImages(SourceFile):
    """The caller's own images or arrays, one a page. They are never changed."""

    content: tuple[Image.Image | Pixels, ...]

    def __init__(self, name: str, images: tuple[Image.Image | Pixels, ...]) -> None:
        self.name, self.content, self.page_count = name, images, len(images)
        self._lock = threading.Lock()

    def page(self, number: int) -> ImagePage:
        image = self.content[number - 1]
        width, height = image.shape[1::-1] if isinstance(image, np.ndarray) else image.size
        check_pixels(self.name, number, width, height)
        if not width * height:
            raise ReadError(f"{self.name} is empty: page {number} has no pixels")
        if isinstance(image, np.ndarray):
            return ImagePage(self.name, number, Image.fromarray(image[..., 0] if image.shape[2:] == (1,) else image))
        with self._lock, decoding(self.name, "image"):  # a list may hold one lazily loaded image twice
            image.load()
            return ImagePage(self.name, number, image)
