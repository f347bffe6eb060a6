"""Small files with ink at known places, and the way to find that ink again."""

import io
from dataclasses import dataclass

import numpy as np
import pikepdf
from hypothesis import strategies as st
from PIL import ExifTags, Image

from omrkit.reading import open_source

SIZE, BOX = (320, 240), (40, 60, 104, 96)  # of `picture()` and its black box

# What turns a picture as shown into the picture as stored, for each EXIF orientation.
STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def picture(size=SIZE, box=BOX):
    image = Image.new("L", size, 255)
    image.paste(0, box)
    return image


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def saved_turned(shown, orientation, kind, **options):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return saved(shown.transpose(STORED[orientation]) if orientation > 1 else shown, kind, exif=exif, **options)


def ink(raster):
    """The bounds of the dark pixels, in page coordinates."""
    ys, xs = np.nonzero(np.atleast_3d(raster.pixels)[..., 0] < 128)
    return raster.to_page.box((xs.min(), ys.min(), xs.max() + 1, ys.max() + 1))


def ink_in(source, scale=1.0, number=1, **options):
    with open_source(source, **options) as file, file.page(number) as page:
        return ink(page.render(scale))


def add_page(pdf, content=b"", **keys):
    page = pdf.add_blank_page(page_size=SIZE)
    page.Contents = pdf.make_stream(content)
    for key, value in keys.items():
        page[f"/{key}"] = value
    return page


def written(pdf, **options):
    pdf.save(file := io.BytesIO(), **options)
    return file.getvalue()


def boxed_pdf(pages=1):
    """Pages that look like `picture()`."""
    pdf = pikepdf.new()
    for _ in range(pages):
        add_page(pdf, b"40 144 64 36 re f")
    return pdf


@dataclass(frozen=True)
class Layout:
    """A PDF page, described from the viewer's side: `width` and `height` are in points, as shown."""

    width: int
    height: int
    rotate: int
    origin: tuple[int, int]
    margins: tuple[int, int, int, int]  # of the MediaBox round the CropBox
    unit: float

    def to_user(self, x, y):
        """A point as shown, in user space. Written out case by case, so as to share nothing with the reader."""
        x, y, width, height = (value / self.unit for value in (x, y, self.width, self.height))
        right, up = {0: (x, height - y), 90: (y, x), 180: (width - x, y), 270: (height - y, width - x)}[
            self.rotate % 360
        ]
        return self.origin[0] + right, self.origin[1] + up

    def rect(self, box):
        corners = np.array([self.to_user(*box[:2]), self.to_user(*box[2:])])
        return [*corners.min(0).tolist(), *corners.max(0).tolist()]

    def add_to(self, pdf, content):
        """Add the page, with `content` drawn in points from the top left of the page as shown."""
        crop = self.rect((0, 0, self.width, self.height))
        origin = np.array(self.to_user(0, 0))
        matrix = [*(self.to_user(1, 0) - origin), *(self.to_user(0, 1) - origin), *origin]
        placed = " ".join(f"{value:.6f}" for value in matrix).encode() + b" cm " + content
        media = (crop + np.multiply(self.margins, (-1, -1, 1, 1))).tolist()
        keys = {"CropBox": crop} if any(self.margins) else {}
        keys |= {"UserUnit": self.unit} if self.unit != 1 else {}
        add_page(pdf, placed, MediaBox=media, Rotate=self.rotate, **keys)


layouts = st.builds(
    Layout,
    width=st.integers(300, 850),
    height=st.integers(300, 850),
    rotate=st.sampled_from([0, 90, 180, 270, -90, 450]),
    origin=st.tuples(st.integers(-500, 500), st.integers(-500, 500)),
    margins=st.just((0, 0, 0, 0)) | st.tuples(*[st.integers(0, 80)] * 4),
    unit=st.sampled_from([1, 2, 0.5, 10]),
)
