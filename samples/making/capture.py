"""A page as a scanner, a fax machine or a phone would give it, each with the map from points to its pixels."""

import io
from collections.abc import Iterable

import cv2
import numpy as np
import pypdfium2
from PIL import Image

from omrkit.geometry import Pixels, Transform
from omrkit.reading import SourcePage

PAPER = (0.98, 0.975, 0.95)  # of white, in red, green and blue
DESK = (122, 92, 64)
FAX_DPI, FAX_WIDTH = (204, 196), 1728  # the fine mode

Capture = tuple[Image.Image, Transform]


def scanned(page: SourcePage, dpi: float, chance: np.random.Generator) -> Capture:
    raster = page.render(dpi / 72, colour=True)
    height, width = raster.pixels.shape[:2]
    askew = Transform.shift(-width / 2, -height / 2).then(Transform.rotation(chance.uniform(-0.9, 0.9)))
    askew = askew.then(Transform.shift(*np.multiply((width, height), chance.normal(0.5, 0.002, 2))))
    pixels = _warped(raster.pixels, askew, (width, height), (255, 255, 255))
    return _sensed(pixels, np.float32(PAPER), dpi / 400, chance), raster.to_page.inverse().then(askew)


def faxed(page: SourcePage, chance: np.random.Generator) -> Capture:
    scan, to_scan = scanned(page, FAX_DPI[0], chance)
    size = (FAX_WIDTH, round(scan.height * FAX_DPI[1] / FAX_DPI[0]))
    fax = Image.fromarray(np.asarray(scan.convert("L").resize(size)) > 150)
    return fax, to_scan.then(Transform.scaling(*np.divide(size, scan.size)))


def photographed(page: SourcePage, size: tuple[int, int], chance: np.random.Generator) -> Capture:
    """On a desk, from a little to one side, in uneven light."""
    raster = page.render(0.9 * size[1] / page.height, colour=True)
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    corners = (
        np.array([[0.08, 0.06], [0.92, 0.06], [0.95, 0.95], [0.05, 0.95]]) + chance.normal(0, 0.01, (4, 2))
    ) * size
    to_photo = Transform(
        cv2.getPerspectiveTransform(np.float32(square * raster.pixels.shape[1::-1]), np.float32(corners))
    )
    light = cv2.resize(np.float32(chance.uniform(0.72, 0.95, (3, 2, 1)) * PAPER), size, interpolation=cv2.INTER_CUBIC)
    photo = _sensed(_warped(raster.pixels, to_photo, size, DESK), light, size[1] / 3500, chance)
    return photo, raster.to_page.inverse().then(to_photo)


def _warped(pixels: Pixels, transform: Transform, size: tuple[int, int], around: tuple[int, int, int]) -> Pixels:
    by_centres = transform.between_centres()
    return cv2.warpPerspective(pixels, by_centres.matrix, size, borderValue=around)


def _sensed(pixels: Pixels, light: np.ndarray, blur: float, chance: np.random.Generator) -> Image.Image:
    lit = cv2.GaussianBlur(pixels, (0, 0), blur) * light
    lit += 3 * chance.standard_normal((*pixels.shape[:2], 1), np.float32)
    return Image.fromarray(lit.clip(0, 255).astype(np.uint8))


def as_jpeg(image: Image.Image, quality: int) -> bytes:
    image.save(file := io.BytesIO(), "JPEG", quality=quality)
    return file.getvalue()


def scans_as_pdf(jpegs: Iterable[bytes], dpi: float) -> bytes:
    """A page a JPEG and nothing else, as a scanner writes it."""
    with pypdfium2.PdfDocument.new() as document:
        for jpeg in jpegs:
            image = pypdfium2.PdfImage.new(document)
            image.load_jpeg(io.BytesIO(jpeg), inline=True)
            width, height = (side * 72 / dpi for side in image.get_px_size())
            image.set_matrix(pypdfium2.PdfMatrix().scale(width, height))
            page = document.new_page(width, height)
            page.insert_obj(image)
            page.gen_content()
        document.save(file := io.BytesIO())
    return file.getvalue()
