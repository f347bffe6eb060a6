"""What a file is, from its first bytes: names lie, and only the decoder that is needed should be imported."""

import re
from dataclasses import dataclass

HEAD_BYTES = 1032  # viewers accept a PDF header that starts within the first 1,024 bytes

EXTENSIONS = frozenset(
    {".pdf", ".png", ".tif", ".tiff", ".webp", ".gif", ".bmp", ".avif", ".heic", ".heif", ".hif"}
    | {".jpg", ".jpeg", ".jpe", ".jfif", ".jp2", ".j2k", ".jpx", ".jpf", ".pbm", ".pgm", ".ppm", ".pnm"}
)
"""Of the files to pick from a folder."""


@dataclass(frozen=True)
class ImageKind:
    name: str
    signature: bytes  # a regular expression
    module: str
    opener: str  # the class in `module` that opens such a file


_IMAGES = (
    ImageKind("JPEG", rb"\xff\xd8\xff", "PIL.JpegImagePlugin", "JpegImageFile"),
    ImageKind("PNG", rb"\x89PNG", "PIL.PngImagePlugin", "PngImageFile"),
    ImageKind("TIFF", rb"II[*+]\0|MM\0[*+]", "PIL.TiffImagePlugin", "TiffImageFile"),
    ImageKind("WebP", rb"RIFF....WEBP", "PIL.WebPImagePlugin", "WebPImageFile"),
    ImageKind("GIF", rb"GIF8[79]a", "PIL.GifImagePlugin", "GifImageFile"),
    ImageKind("BMP", rb"BM.{13}\0\0\0", "PIL.BmpImagePlugin", "BmpImageFile"),
    ImageKind("JPEG 2000", rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51", "PIL.Jpeg2KImagePlugin", "Jpeg2KImageFile"),
    ImageKind("AVIF", rb"....ftyp(?:.{4}){0,6}avi[fs]", "PIL.AvifImagePlugin", "AvifImageFile"),
    ImageKind("HEIC", rb"....ftyp(?:he[iv][cxms]|mif1|msf1)", "pillow_heif", "HeifImageFile"),
    ImageKind("PNM", rb"P[1-6]\s+[#\d]", "PIL.PpmImagePlugin", "PpmImageFile"),
)

_OTHERS = (
    (rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html)", "it is a web page, perhaps from a failed download"),
    (rb"PK\x03\x04", "it is a ZIP archive or an Office document: unpack it, or save it as a PDF"),
    (rb"\xd0\xcf\x11\xe0", "it is an Office document: save it as a PDF"),
    (rb"\x1f\x8b", "it is compressed with gzip: unpack it"),
    (rb"version https://git-lfs", "it is a Git LFS pointer: run git lfs pull"),
)


def image_kind(head: bytes) -> ImageKind | None:
    return next((kind for kind in _IMAGES if re.match(kind.signature, head, re.DOTALL)), None)


def is_pdf(head: bytes) -> bool:
    return b"%PDF-" in head and not head.startswith(b"PK\x03\x04")  # an archive may hold a PDF unpacked


def why_unknown(head: bytes) -> str:
    """For the error about a file that is no PDF or image: what it is instead, or else the kinds that are read."""
    known = f"omrkit reads PDF, {', '.join(kind.name for kind in _IMAGES)}"
    return next((reason for signature, reason in _OTHERS if re.match(signature, head)), known)
