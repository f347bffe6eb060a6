"""One self-contained page on which a person corrects results, and saves them and a dataset."""

from omrkit.output.review.writer import Review

__all__ = ["Review"]
