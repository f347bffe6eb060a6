"""The finished pages of a long file, held in a small part of the memory that their objects would take."""

import pickle
import zlib
from collections.abc import Sequence
from typing import Any, TypeVar

T = TypeVar("T")


def pack(value: object) -> bytes:
    return zlib.compress(pickle.dumps(value), 1)


class Unpacking(Sequence[T]):
    """One attribute of each of some packed values, which are unpacked only while they are used."""

    def __init__(self, packed: Sequence[bytes], attribute: str) -> None:
        self._packed, self._attribute = packed, attribute

    def __len__(self) -> int:
        return len(self._packed)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Unpacking(self._packed[index], self._attribute)
        return getattr(pickle.loads(zlib.decompress(self._packed[index])), self._attribute)
