"""The pairs of generated copies, kept on disk in numbered files."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from omrkit.datasets.synth.rng import Rng
from omrkit.files import atomic_write
from omrkit.geometry import Pixels
from omrkit.template.pair_crops import VIEW

COPIES_A_SHARD = 1000
ROW = np.dtype([("pair", np.uint8, (2, VIEW, VIEW)), ("label", np.int8), ("copy", np.int16)])


def write_shards(out: Path, count: int, copies: Callable[[Rng], Iterator[tuple[Pixels, list[int]]]]) -> None:
    """Write each shard that is not there yet. `copies` endlessly gives a copy's pairs and their classes."""
    cv2.setNumThreads(1)
    out.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        if not (path := out / f"{number:03}.npy").exists():
            drawn = enumerate(islice(copies(Rng(f"{out.name} {number}")), COPIES_A_SHARD))
            rows = ((*row, at) for at, copy in drawn for row in zip(*copy, strict=True))
            with atomic_write(path) as file:
                np.save(file, np.fromiter(rows, ROW))


def read_shards(folder: Path) -> list[np.ndarray]:
    """The rows of each copy."""
    shards = (np.load(path, mmap_mode="r") for path in sorted(folder.glob("[0-9]*.npy")))
    return [rows for shard in shards for rows in np.split(shard, np.flatnonzero(np.diff(shard["copy"])) + 1)]
