"""A dataset in a zip file, as the review page and most labelling tools hand it over."""

import shutil
import tempfile
import zipfile
import zlib
from functools import cache
from pathlib import Path

from omrkit.errors import DatasetError


def unpacked(archive: Path) -> Path:
    """The dataset's folder in a temporary copy of the archive's content, which lasts as long as this process."""
    status = archive.stat()
    folder = Path(_unpack(archive.resolve(), status.st_mtime_ns, status.st_size).name)
    # Zipping a folder puts the folder itself at the top, and macOS adds one of its own beside it.
    inside = [path for path in folder.iterdir() if path.name != "__MACOSX" and not path.name.startswith(".")]
    return inside[0] if len(inside) == 1 and inside[0].is_dir() else folder


@cache
def _unpack(archive: Path, changed: int, size: int) -> tempfile.TemporaryDirectory[str]:
    """The cache keeps each folder alive for the pages that point into it. `changed` and `size` are only its key."""
    folder = tempfile.TemporaryDirectory(prefix="omrkit-")
    try:
        with zipfile.ZipFile(archive) as content:
            needed = sum(entry.file_size for entry in content.infolist())
            if needed > shutil.disk_usage(folder.name).free / 2:
                raise OSError(f"its {needed / 1e9:.1f} GB are too much for the temporary folder")
            content.extractall(folder.name)  # which keeps every entry inside the folder, whatever its name
    except (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error) as problem:
        folder.cleanup()
        raise DatasetError(f"{archive} cannot be unpacked ({problem}): unzip it, and give the folder") from problem
    return folder
