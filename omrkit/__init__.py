"""Find the checkboxes on forms, read their state and give their place on the page."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from omrkit.errors import OmrkitError as OmrkitError

if TYPE_CHECKING:
    from omrkit.datasets.synth.dataset import synth as synth
    from omrkit.detector import Detector as Detector
    from omrkit.evaluation.scoring import evaluate as evaluate
    from omrkit.results import Checkbox as Checkbox
    from omrkit.results import Document as Document
    from omrkit.results import Failure as Failure
    from omrkit.results import Page as Page
    from omrkit.results import Question as Question
    from omrkit.template.copies import Copy as Copy
    from omrkit.template.reference import Reference as Reference
    from omrkit.training.export import export as export
    from omrkit.training.train import train as train

__version__ = "0.1.0"

# Each name is imported on first use, so that a job pays only for the libraries that it needs.
_HOMES = {
    "Checkbox": "omrkit.results",
    "Copy": "omrkit.template.copies",
    "Detector": "omrkit.detector",
    "Document": "omrkit.results",
    "Failure": "omrkit.results",
    "Page": "omrkit.results",
    "Question": "omrkit.results",
    "Reference": "omrkit.template.reference",
    "evaluate": "omrkit.evaluation.scoring",
    "export": "omrkit.training.export",
    "synth": "omrkit.datasets.synth.dataset",
    "train": "omrkit.training.train",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'omrkit' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*_HOMES, "OmrkitError", "__version__"]
