"""Labelled pages: read from COCO files, or generated."""
