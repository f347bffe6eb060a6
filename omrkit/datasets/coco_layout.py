"""Where each labelling tool puts its COCO files and their images."""

import logging
import re
import unicodedata
from dataclasses import dataclass
from itertools import chain
from pathlib import Path, PureWindowsPath

from omrkit.datasets.coco_archive import unpacked
from omrkit.errors import DatasetError

# In order of trust: the first pattern that matches anything is the dataset's layout.
_LAYOUTS = (
    ("train.json", "val.json", "valid.json", "validation.json"),  # the tutorial, and synth
    ("annotations.json",),
    ("_annotations.coco.json", "*/_annotations.coco.json"),  # Roboflow
    ("annotations/instances_*.json",),  # CVAT
    ("result.json",),  # Label Studio
    ("annotations/*.json",),
    ("*.json",),
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LabelFile:
    path: Path
    root: Path  # the dataset's folder
    archive: Path | None = None  # the zip file that `root` was unpacked from

    @property
    def name(self) -> str:
        return self.path.relative_to(self.root).as_posix()

    @property
    def shown(self) -> str:
        """The file's place as its user knows it."""
        return f"{self.name} in {self.archive}" if self.archive else str(self.path)

    @property
    def subset(self) -> str:
        """The part of the dataset that the file holds, as its tool spells it: `train`, `Validation`, `default`."""
        if self.path.name == "_annotations.coco.json" and self.path.parent != self.root:
            return self.path.parent.name
        return self.path.stem.removeprefix("instances_")

    def find_image(self, file_name: str) -> Path | None:
        """The image that the file calls `file_name`, which may be a path on the machine that it was labelled on."""
        images = self.root / "images"
        folders = [images / self.subset, images, self.root / self.subset, self.root]
        if self.path.parent != self.root:
            folders.insert(0, self.path.parent)
        written = PureWindowsPath(file_name)  # splits at both kinds of slash
        parts = [part for part in written.parts if part not in (written.anchor, "..")]
        places = [folder.joinpath(*parts[start:]) for start in range(len(parts)) for folder in folders]
        places.append(self.path.parent / written.as_posix())
        # macOS and other systems spell one accented letter differently, and a copy between them may change it.
        respelled = (Path(unicodedata.normalize(form, str(place))) for form in ("NFC", "NFD") for place in places)
        return next((place for place in chain(places, respelled) if place.is_file()), None)


def find_label_files(dataset: Path) -> tuple[list[LabelFile], list[LabelFile]]:
    """The files to train on and those to validate on. `dataset` is a folder, a zip of one, or one COCO file."""
    archive = dataset if dataset.suffix.lower() == ".zip" and dataset.is_file() else None
    root = unpacked(archive) if archive else dataset
    if root.is_file():
        folder = (path := dataset.absolute()).parent
        return [LabelFile(path, folder.parent if folder.name == "annotations" else folder)], []
    if not root.is_dir():
        raise DatasetError(f"{dataset} does not exist: give the folder of a COCO dataset")
    for patterns in _LAYOUTS:
        paths = sorted(path for pattern in patterns for path in root.glob(pattern) if path.name[0] != ".")
        if root / "train.json" in paths:  # beside other labels, a test.json may be anything
            paths += root.glob("test.json")
        if paths:
            return _by_role([LabelFile(path, root, archive) for path in paths])
    raise DatasetError(
        f"{dataset} holds no COCO labels: it needs images/ and either annotations.json, or train.json and val.json"
    )


def _by_role(files: list[LabelFile]) -> tuple[list[LabelFile], list[LabelFile]]:
    def called(words: str) -> list[LabelFile]:
        return [file for file in files if re.search(f"(?<![a-z])({words})(?![a-z])", file.subset.lower())]

    if len(files) == 1:
        return files, []
    train, val, test = map(called, ("train|training|default", "val|valid|validation|dev|eval", "test|testing"))
    if not (known := train + val + test):
        names = ", ".join(file.name for file in files)
        raise DatasetError(
            f"{files[0].archive or files[0].root} holds several label files ({names}): "
            "name the one to use in place of the folder"
        )
    for file in (file for file in files if file not in known):
        log.warning("%s is left out: to use it, put train or val in its name", file.shown)
    return train, val or test
