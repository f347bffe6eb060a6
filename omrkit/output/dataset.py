"""Results as a COCO dataset: pre-labels for a labelling tool."""

from collections.abc import Sequence
from dataclasses import replace

from omrkit.datasets.coco_writer import CocoWriter
from omrkit.datasets.labelled import CHECKED, UNCHECKED
from omrkit.output.pictures import SavedPicture, picture_name
from omrkit.results import Document


def add_to_dataset(writer: CocoWriter, document: Document, pictures: Sequence[SavedPicture]) -> list[SavedPicture]:
    """The pictures are moved into the dataset, and returned with their new paths."""
    moved = []
    for page, picture in zip(document.pages, pictures, strict=True):
        path = writer.add(
            picture_name(document.source, page.number),
            picture.path,
            picture.to_page.inverse().boxes([box.bbox for box in page.checkboxes]),
            [CHECKED if box.checked else UNCHECKED for box in page.checkboxes],
            {"source": document.source, "page": page.number},
            # An empty segmentation is how CVAT tells a rectangle from a polygon.
            [{"score": box.confidence, "segmentation": []} for box in page.checkboxes],
        )
        moved.append(replace(picture, path=path))
    return moved
