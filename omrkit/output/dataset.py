"""Results as a COCO dataset: pre-labels for a labelling tool."""

from collections.abc import Sequence

from omrkit.datasets.coco_writer import CocoWriter
from omrkit.datasets.labelled import CHECKED, UNCHECKED
from omrkit.output.pictures import SavedPicture, picture_name
from omrkit.results import Document


def add_to_dataset(writer: CocoWriter, document: Document, pictures: Sequence[SavedPicture]) -> None:
    """Add each page of a document, with its picture and its boxes in that picture's pixels."""
    for page, picture in zip(document.pages, pictures, strict=True):
        writer.add(
            picture_name(document.source, page.number),
            picture.jpeg,
            picture.to_page.inverse().boxes([box.bbox for box in page.checkboxes]),
            [CHECKED if box.checked else UNCHECKED for box in page.checkboxes],
            {"source": document.source, "page": page.number},
            # An empty segmentation is how CVAT tells a rectangle from a polygon.
            [{"score": box.confidence, "segmentation": []} for box in page.checkboxes],
        )
