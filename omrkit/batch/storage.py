"""Files in object storage, through the PyArrow that comes with Ray Data."""

import string
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from omrkit.batch.job import BatchInput
from omrkit.errors import needs_extra
from omrkit.results import Failure

SCHEMES = ("s3://", "gs://", "gcs://", "abfs://", "abfss://", "hdfs://", "file://")


def is_remote(name: str) -> bool:
    return name.startswith(SCHEMES)


def list_remote(uri: str) -> Iterator[tuple[str, str] | Failure]:
    """Each object under a prefix, in name order, with its path below the prefix; or the one object, with ""."""
    with needs_extra("ray", "object storage"):
        from pyarrow import ArrowException, fs
    try:
        system, path = _locate(uri)
        if system.get_file_info(path).type != fs.FileType.Directory:
            yield uri, ""
            return
        found = system.get_file_info(fs.FileSelector(path, recursive=True))
    except (OSError, ArrowException) as problem:
        yield Failure(uri, f"{uri} cannot be listed: {problem}")
        return
    prefix, mark, options = uri.partition("?")
    for below in sorted(info.path.removeprefix(path).lstrip("/") for info in found if info.is_file):
        yield f"{prefix.rstrip('/')}/{quote(below)}{mark}{options}", below


def fetch(uri: str) -> BatchInput | Failure:
    """Download one object whole."""
    from pyarrow import ArrowException

    try:
        system, path = _locate(uri)
        with system.open_input_stream(path, compression=None) as stream:
            return BatchInput(uri, stream.read())
    except (OSError, ArrowException) as problem:
        return Failure(uri, f"{uri} cannot be read: {problem}")


def _locate(uri: str) -> tuple[Any, str]:
    from pyarrow import fs

    system, path = fs.FileSystem.from_uri(quote(uri, safe=string.punctuation.replace("#", "")))
    return system, path.rstrip("/")
