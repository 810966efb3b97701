"""Working on thousands of matches, with the steps of only a few in memory at a time."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, TypeVar, overload

_ENOUGH_TO_FIT = 300  # matches. More would only take memory.
_BYTES_IN_MEMORY, _VALUES_IN_MEMORY = 1 << 20, 4
_S = TypeVar("_S")
_T = TypeVar("_T")


class DiskCache:
    """Keeps values in a temporary file, which goes when nothing in it is needed any more."""

    def __init__(self) -> None:
        self._file = file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115

        def read(start: int) -> Any:
            file.seek(start)
            return pickle.load(file)

        self._read = lru_cache(_VALUES_IN_MEMORY)(read)
        weakref.finalize(self._read, file.close)

    def put(self, value: _T) -> Callable[[], _T]:
        """Gives a function that reads it back."""
        start = self._file.seek(0, os.SEEK_END)
        pickle.dump(value, self._file, pickle.HIGHEST_PROTOCOL)
        return partial(self._read, start)


class LazyMap(Sequence[_T]):
    """A function of each item, worked out whenever it is asked for, and never kept."""

    def __init__(self, function: Callable[[_S], _T], items: Sequence[_S]) -> None:
        self._function: Callable[[Any], _T] = function
        self._items: Sequence[Any] = items

    def __len__(self) -> int:
        return len(self._items)

    @overload
    def __getitem__(self, place: int) -> _T: ...
    @overload
    def __getitem__(self, place: slice) -> "LazyMap[_T]": ...
    def __getitem__(self, place: int | slice) -> "_T | LazyMap[_T]":
        if isinstance(place, slice):
            return LazyMap(self._function, self._items[place])
        return self._function(self._items[place])


def evenly_spaced(items: Sequence[_T], most: int = _ENOUGH_TO_FIT) -> list[_T]:
    """All of them, or so many, evenly spread."""
    taken = min(len(items), most)
    return [items[number * len(items) // taken] for number in range(taken)]
