"""A game's variables, read from its attributes and its observation as comparable values."""

import hashlib
import pickle
import random
from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import partial
from types import FunctionType, MethodType, ModuleType
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from playmimic.core.arrays import Array

Variable: TypeAlias = tuple[str, ...]
"""The names that lead to a value."""

_MAX_DEPTH = 4
_MAX_BYTES = 64  # of an array that stands for itself
_MAX_ATOMS, _MAX_COORDINATES = 12, 3
_PLAIN = {int, float, bool, str, bytes, type(None)}
_NO_STATE = type, FunctionType, MethodType, ModuleType, gymnasium.Space, EnvSpec
DICE = np.random.Generator, np.random.RandomState, random.Random
UNREADABLE = "unreadable"  # stands for a value whose contents cannot be got at


def variables_in(
    value: object, path: Variable = (), outer: tuple[int, ...] = ()
) -> Iterator[Variable]:
    """`outer` has the ids of what holds this value, to which it may refer back."""
    members = _members(value)
    if isinstance(value, _NO_STATE) or id(members) in outer:
        return
    if members and len(path) < _MAX_DEPTH:
        outer += (id(members),) * (members is value or hasattr(value, "__dict__"))
        for name, member in members.items():
            yield from variables_in(member, (*path, name), outer)
    else:
        yield path


def read(value: Any, variable: Variable) -> Any:
    for name in variable:
        value = (value if type(value) is dict else _members(value) or {}).get(name)
    return value


def _members(value: Any) -> Mapping[str, Any] | None:
    """Of a record, whichever kind it is."""
    if isinstance(value, dict):
        return value if all(isinstance(key, str) for key in value) else None
    if isinstance(value, np.ndarray | np.void):
        return {name: value[name] for name in value.dtype.names or ()}
    if isinstance(value, (*_NO_STATE, *DICE, Enum)):
        return None
    if hasattr(value, "__dict__"):
        members: dict[str, Any] = vars(value)
        return members
    names = getattr(value, "_fields", None) or getattr(value, "__slots__", ())
    return {name: getattr(value, name, None) for name in names}


def frozen(value: Any, depth: int = _MAX_DEPTH) -> Hashable:
    """Equal for equal contents, also in a copy of the game."""
    if type(value) in _PLAIN:
        return value if value == value else None  # NaN is unlike itself.
    if type(value) is tuple and _PLAIN.issuperset(map(type, value)):
        return value
    if type(value) in (set, frozenset) and type(next(iter(value), 0)) in (int, str, tuple):
        return frozenset(value)
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        data = value.tobytes()
        return data if len(data) <= _MAX_BYTES else hashlib.blake2b(data, digest_size=16).digest()
    if isinstance(value, Enum):
        return value
    if isinstance(value, (*_NO_STATE, gymnasium.Env)):  # The second is a way back to the game.
        return None
    if depth and isinstance(value, set | frozenset):
        return frozenset([frozen(each, depth - 1) for each in value])
    if depth and isinstance(value, list | tuple | deque | np.ndarray):
        return tuple([frozen(each, depth - 1) for each in value])
    if depth and (items := value if isinstance(value, dict) else _members(value)):
        return frozenset([(frozen(name), frozen(each, depth - 1)) for name, each in items.items()])
    with suppress(Exception):  # Each library refuses in a way of its own.
        return pickle.dumps(value)
    return UNREADABLE


def is_single(value: Any) -> bool:
    """Whether it is one number, name or place, and no collection of them."""
    if isinstance(value, np.ndarray):
        return value.size <= _MAX_COORDINATES
    if isinstance(value, tuple | list):
        return 0 < len(value) <= _MAX_COORDINATES and all(map(np.isscalar, value))
    return value is None or isinstance(value, Enum) or np.isscalar(value)


def atom_reader(start: Any) -> Callable[[Any, Hashable], Collection[Hashable]]:
    """For a variable that begins as `start`: small facts about it, such as where each box is.

    The reader is given a value, and the same frozen. Of a large one only what has changed counts.
    """
    if is_single(start):
        return lambda value, contents: (contents,)
    if isinstance(start, np.ndarray):
        return partial(_array_facts, start.copy())
    known = _facts(frozen(start))
    return lambda value, contents: _facts(contents) - (known if len(known) > _MAX_ATOMS else set())


def _array_facts(start: Array, value: Any, contents: Hashable) -> list[Hashable]:
    if np.ndim(value) == 2 and value.shape[1] <= _MAX_COORDINATES:
        return [*map(tuple, value.tolist())]
    if np.shape(value) != start.shape or start.dtype.hasobject:
        return [contents]
    changed = np.flatnonzero((value != start) & (value != 0))
    return [*zip(changed.tolist(), value.ravel()[changed].tolist(), strict=True)]


def _facts(contents: Hashable) -> frozenset[Hashable]:
    if not isinstance(contents, tuple):
        return contents if isinstance(contents, frozenset) else frozenset([contents])
    if all(isinstance(row, tuple | str) and len(row) > _MAX_COORDINATES for row in contents):
        return frozenset((y, *cell) for y, row in enumerate(contents) for cell in enumerate(row))
    return frozenset(enumerate(contents))
