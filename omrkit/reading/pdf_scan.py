"""A scanned page that is one plain JPEG: libjpeg-turbo decodes that several times faster than PDFium, with no lock."""

import ctypes
from itertools import islice

import numpy as np
import pypdfium2
import pypdfium2.raw as raw
from pikepdf import Dictionary

from omrkit.errors import ReadError
from omrkit.geometry import Transform
from omrkit.reading.jpeg import Jpeg
from omrkit.reading.limits import check_pixels
from omrkit.reading.pdf_keys import at, content_of, dictionaries, inherited, listed, text, used_resources
from omrkit.reading.picture import Picture

FEW_OBJECTS = 64  # a page of more is print, or a scan under its OCR text; only its first objects are looked into
MAX_SKEW = 1e-5  # of a side's length: rounding in a placement that is meant to be square to the page
COVER_SLACK = 1.0  # user-space units of the page's edge that a covering picture may leave bare
EFFECTS = ("/SMask", "/Mask", "/OC", "/TR", "/TR2")  # keys of an image or a graphics state
PLAIN_COLOURS = (
    raw.FPDF_COLORSPACE_DEVICEGRAY,
    raw.FPDF_COLORSPACE_DEVICERGB,
    raw.FPDF_COLORSPACE_CALGRAY,
    raw.FPDF_COLORSPACE_CALRGB,
    raw.FPDF_COLORSPACE_ICCBASED,
)


class Scan(Picture):
    def __init__(self, jpeg: Jpeg, to_page: Transform) -> None:
        super().__init__(jpeg.header.size, to_page, jpeg.decode)
        self.jpeg = jpeg


def check_images(name: str, number: int, page: pypdfium2.PdfPage) -> None:
    """Refuse a scan of more pixels than an image file may have."""
    for image in _first_images(page):
        check_pixels(name, number, *image.get_px_size())


def check_blank_page(name: str, number: int, page: pypdfium2.PdfPage) -> None:
    """PDFium draws nothing for an image that it cannot decode, which must not pass for a page with no boxes."""
    for image in _first_images(page):
        bitmap = raw.FPDFImageObj_GetBitmap(image)
        if not bitmap:
            raise ReadError(f"{name} is not a readable PDF: the scan on page {number} is damaged")
        raw.FPDFBitmap_Destroy(bitmap)


def _first_images(page: pypdfium2.PdfPage) -> list[pypdfium2.PdfImage]:
    return [item for item in islice(page.get_objects(), FEW_OBJECTS) if isinstance(item, pypdfium2.PdfImage)]


def plain_jpeg_scan(page: pypdfium2.PdfPage, dictionary: Dictionary, pdf_to_page: Transform) -> Scan | None:
    """The page as a picture, where all that a viewer shows of it is one opaque, upright, unclipped JPEG."""
    image = _only_visible_image(page)
    if image is None or raw.FPDFPage_GetAnnotCount(page) or image.get_filters(skip_simple=True) != ["DCTDecode"]:
        return None
    clipped = raw.FPDFClipPath_CountPaths(raw.FPDFPageObj_GetClipPath(image)) > 0
    if clipped or raw.FPDFPageObj_HasTransparency(image) or _is_on_a_layer(image):
        return None
    details = raw.FPDF_IMAGEOBJ_METADATA()
    if not raw.FPDFImageObj_GetImageMetadata(image, page, details) or details.colorspace not in PLAIN_COLOURS:
        return None
    size = (details.width, details.height)
    a, b, c, d, e, f = image.get_matrix().get()
    straight, turned = sorted((abs(a) + abs(d), abs(b) + abs(c)), reverse=True)
    if turned > MAX_SKEW * straight or not (a * d - b * c) * size[0] * size[1]:
        return None
    to_unit_square = Transform.scaling(1 / size[0], -1 / size[1]).then(Transform.shift(0, 1))
    to_page = to_unit_square.then(Transform(np.array([[a, c, e], [b, d, f], [0, 0, 1]]))).then(pdf_to_page)
    # Most have no other filter, and asking for the raw length costs nothing, unlike asking for the decoded one.
    data = bytes(image.get_data(decode_simple=raw.FPDFImageObj_GetImageFilterCount(image) > 1))
    try:
        jpeg = Jpeg(data)
        is_plain = jpeg.header.size == size and jpeg.header.mode in ("L", "RGB") and not _has_effects(dictionary)
    except Exception:  # on damaged data Pillow raises nearly every built-in kind of error
        return None
    return Scan(jpeg, to_page) if is_plain else None


def _has_effects(page: Dictionary) -> bool:
    """Whether an image on the page may look other than its stored pixels: masked, on a layer or retoned."""
    for _, resource in used_resources(content_of(page.get("/Contents")), inherited(page, "/Resources")):
        if any(text(at(resource, key)) not in (None, "None", "Identity", "Default") for key in EFFECTS):
            return True
        decode, parameters = listed(at(resource, "/Decode")), dictionaries(at(resource, "/DecodeParms"))
        if decode != [0, 1] * (len(decode) // 2) or any(item.get("/ColorTransform", 1) != 1 for item in parameters):
            return True
    return False


def _is_on_a_layer(image: pypdfium2.PdfImage) -> bool:
    layer = "OC\0".encode("utf-16-le")
    for index in range(raw.FPDFPageObj_CountMarks(image)):
        name = (ctypes.c_ushort * 3)()  # a longer name is not written
        raw.FPDFPageObjMark_GetName(raw.FPDFPageObj_GetMark(image, index), name, len(layer), ctypes.c_ulong())
        if bytes(name) == layer:
            return True
    return False


def _is_invisible_text(handle: object) -> bool:
    """Text alone or in a group, as OCR programs lay it over a scan."""
    if raw.FPDFTextObj_GetTextRenderMode(handle) == raw.FPDF_TEXTRENDERMODE_INVISIBLE:
        return True
    members = raw.FPDFFormObj_CountObjects(handle)  # -1 for what is no group
    return members >= 0 and all(_is_invisible_text(raw.FPDFFormObj_GetObject(handle, n)) for n in range(members))


def _only_visible_image(page: pypdfium2.PdfPage) -> pypdfium2.PdfImage | None:
    """The last thing drawn, leaving out invisible OCR text, if it is an image that hides whatever came before."""
    for index in reversed(range(raw.FPDFPage_CountObjects(page))):
        handle = raw.FPDFPage_GetObject(page, index)
        if _is_invisible_text(handle):
            continue
        if raw.FPDFPageObj_GetType(handle) != raw.FPDF_PAGEOBJ_IMAGE:
            return None
        image = pypdfium2.PdfObject(handle, page=page)
        bare_edges = np.subtract(image.get_bounds(), page.get_bbox()) * [1, 1, -1, -1]
        return image if index == 0 or bare_edges.max() <= COVER_SLACK else None
    return None
