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
_ROLES = {
    "train": {"train", "training", "default"},
    "val": {"val", "valid", "validation", "dev", "eval"},
    "test": {"test", "testing"},
}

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

    @property
    def role(self) -> str | None:
        """What its name says that it is for: a key of _ROLES."""
        words = re.findall("[a-z]+", self.subset.lower())
        return next((role for role, names in _ROLES.items() if names.intersection(words)), None)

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
    if not (paths := label_paths(root)):
        raise DatasetError(
            f"{dataset} holds no COCO labels: it needs images/ and either annotations.json, or train.json and val.json"
        )
    beside = sorted(root.glob("[!.]*.json")) if paths[0].parent == root else []
    others = [path for path in beside if path not in paths and is_coco(path)]
    return _by_role(*([LabelFile(path, root, archive) for path in own] for own in (paths, others)))


def label_paths(root: Path) -> list[Path]:
    """The files of the first layout that a folder has."""
    found = ((path for pattern in own for path in root.glob(pattern) if path.name[0] != ".") for own in _LAYOUTS)
    return next(filter(None, map(sorted, found)), [])


def is_coco(path: Path) -> bool:
    content = path.read_bytes() if path.is_file() else b""
    return b'"images"' in content and b'"categories"' in content


def _by_role(files: list[LabelFile], others: list[LabelFile]) -> tuple[list[LabelFile], list[LabelFile]]:
    """The `others` lie beside the layout's own files, and serve only for a part that those lack."""
    train, val, test = (
        [file for file in files if file.role == role] or [file for file in others if file.role == role]
        for role in _ROLES
    )
    if len(files) == 1 and not (files[0].role and train):
        train, val, test = files, [], []
    if not (known := train + val + test):
        names = ", ".join(file.name for file in files)
        raise DatasetError(
            f"{files[0].archive or files[0].root} holds several label files ({names}): "
            "name the one to use in place of the folder"
        )
    for file in (file for file in files + others if file not in known):
        log.warning("%s is left out: to use it, give it in place of the folder, or merge it into another", file.shown)
    return train, val or test
