"""Pillow's many modes and errors, brought down to grey or RGB on white paper and one kind of error."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image

from omrkit.errors import OmrkitError, ReadError
from omrkit.reading.limits import too_large

CUT_SHORT = "the file is cut short"
WHITE_LEVELS = (1, 255, 1023, 4095, 16383, 65535)  # in a deep image: scanners store 10, 12 or 14 bits in its 16


class CutShortError(Exception):
    """The file ends before its content does."""


def opened(content: Path | bytes) -> BinaryIO:
    return content.open("rb") if isinstance(content, Path) else io.BytesIO(content)


@contextmanager
def decoding(name: str, kind: str) -> Iterator[None]:
    """Turn a decoder's failure into a ReadError that names the file."""
    try:
        yield
    except OmrkitError:
        raise
    except Image.DecompressionBombError as problem:  # some of Pillow's readers refuse before they give the size
        raise too_large(name, "too large a picture") from problem
    except MemoryError as problem:
        raise ReadError(f"{name} cannot be read: there is not enough memory for it") from problem
    except Exception as problem:  # on damaged data Pillow raises nearly every built-in kind of error
        detail = " ".join(str(problem).split()) or type(problem).__name__
        cut_short = isinstance(problem, CutShortError) or "truncated" in detail.lower()
        cause = CUT_SHORT if cut_short else f"the file is damaged ({detail})"
        raise ReadError(f"{name} is not a readable {kind}: {cause}") from problem


def white_level(brightest: float) -> float:
    """The value of white in an image of more than eight bits, few of which say how many they use."""
    return next((level for level in WHITE_LEVELS if brightest <= level), brightest)


def on_paper(image: Image.Image, colour: bool) -> Image.Image:
    """An L or RGB image as a viewer shows it: eight bits deep, with white under whatever is transparent."""
    mode = "RGB" if colour else "L"
    if image.mode.startswith("I;16"):
        deep = np.asarray(image)
        tones = np.linspace(0, 255, int(white_level(deep.max())) + 1).round().astype(np.uint8)
        image = Image.fromarray(tones[deep])
    elif image.mode in ("I", "F"):
        values = np.nan_to_num(np.asarray(image, np.float32), posinf=0).clip(0)
        image = Image.fromarray((values * (255 / white_level(values.max())) + 0.5).astype(np.uint8))
    elif image.mode == "LAB":
        image = image.getchannel("L")
    elif image.has_transparency_data:
        if image.mode not in ("RGBA", "LA"):
            image = image.convert("LA" if image.mode == "La" else "RGBA")
        paper = Image.new(mode, image.size, "white")
        paper.paste(image.convert(mode), mask=image.getchannel("A"))
        return paper
    return image if image.mode == mode else image.convert(mode)


def reduced(image: Image.Image, reduction: int, colour: bool) -> tuple[Image.Image, int]:
    """The image as `on_paper` gives it, with each side divided by `reduction`, and that factor."""
    flat = on_paper(image, colour)
    return flat.reduce(reduction) if reduction > 1 else flat, reduction
