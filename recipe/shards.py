"""Pictures with their verdicts, kept on disk in numbered files of equal length."""

from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np

from omrkit.datasets.synth.rng import Rng
from omrkit.files import written_aside
from omrkit.geometry import Pixels

SHARD = 20_000  # rows

Rows = Iterator[tuple[Pixels, int]]


def write_shards(out: Path, count: int, shape: tuple[int, ...], rows: Callable[[Rng], Rows]) -> None:
    """Write each shard that is not there yet. `rows` is endless."""
    cv2.setNumThreads(1)
    out.mkdir(parents=True, exist_ok=True)
    row = np.dtype([("picture", np.uint8, shape), ("verdict", np.int8)])
    for number in range(count):
        if not (path := out / f"{number:03}.npy").exists():
            shard = np.fromiter(rows(Rng(f"{out.name} {number}")), row, SHARD)
            with written_aside(path) as file:
                np.save(file, shard)


def read_shards(folder: Path) -> list[np.ndarray]:
    return [np.load(path, mmap_mode="r") for path in sorted(folder.glob("[0-9]*.npy"))]
