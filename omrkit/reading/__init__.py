"""A file in, pages out, each with its way back to page coordinates."""

from omrkit.reading.opening import PagePicture, Source, open_source, source_name
from omrkit.reading.page import Raster, SourceFile, SourcePage

__all__ = ["PagePicture", "Raster", "Source", "SourceFile", "SourcePage", "open_source", "source_name"]
