"""Saving a game's state and restoring it, by its own methods or by a copy of its attributes."""

import inspect
import io
import pickle
import random
from collections import deque
from collections.abc import Collection, Iterator
from types import FunctionType, ModuleType
from typing import Any, Literal, NamedTuple, TypeAlias

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from playmimic.core.arrays import Array
from playmimic.core.game import Game

WayBack: TypeAlias = Literal["own", "copy", "replay", "none"]
"""The game's own saved states, copies, a replay from the reset; or none, if it does not repeat."""

_CONSTANTS = type, FunctionType, ModuleType, gymnasium.Space, EnvSpec, np.ndarray
_LARGE, _LATEST = 1 << 15, 4  # bytes, and copies
_BYTES_OF_A_HANDLE = 1 << 16  # a guess, for what the game saved in an object that is not read


class SavedState(NamedTuple):
    data: bytes
    shared: list[Any]  # what `data` refers to, and holds no copy of
    size: int


def ways_to_save(game: Game) -> Iterator[WayBack]:
    """Those worth trying, the cheapest first."""
    if game.capabilities.clone_state and game.capabilities.restore_state:
        yield "own"
    if not game.capabilities.program_processes:
        yield "copy"


class StateSaver:
    """Wrappers are always copied, so that a time limit goes back with its game."""

    def __init__(
        self, game: Game, way: WayBack, *, with_global_dice: bool, constants: Collection[str] = ()
    ) -> None:
        """States share the game's attributes that are named in `constants`."""
        self._layers: list[Any] = [game.env]
        while isinstance(self._layers[-1], gymnasium.Wrapper):
            self._layers.append(self._layers[-1].env)
        self._copied = self._layers[: -1 if way == "own" else None]
        self._constants = {name: vars(self._layers[-1])[name] for name in constants}
        self._clone = game.capabilities.clone_state if way == "own" else None
        self._restore = game.capabilities.restore_state
        self._with_global_dice = with_global_dice
        self._large: dict[object, deque[Array]] = {}  # the latest copies, by shape and type
        # The Arcade Learning Environment leaves its random numbers out unless it is asked.
        takes_rng = self._clone and "include_rng" in inspect.signature(self._clone).parameters
        self._keywords = {"include_rng": True} if takes_rng else {}

    def save(self) -> SavedState | None:
        """None where the game cannot be saved just now."""
        own = self._clone and self._clone(**self._keywords)
        if self._clone and own is None:
            return None
        dice = global_dice() if self._with_global_dice else None
        pickler = _Pickler(file := io.BytesIO(), self._layers, self._large)
        pickler.dump(([*map(self._variables, self._copied)], own, dice))
        size = file.tell() + pickler.bytes_beside
        size += _BYTES_OF_A_HANDLE * (self._clone is not None and pickler.has_handles)
        return SavedState(file.getvalue(), pickler.shared, size)

    def restore(self, state: SavedState) -> None:
        attributes, own, dice = (
            _Unpickler(state).load() if state.shared else pickle.loads(state.data)
        )
        for layer, saved in zip(self._copied, attributes, strict=True):
            vars(layer).clear()
            vars(layer).update(self._constants if layer is self._layers[-1] else (), **saved)
        if self._clone and self._restore:
            self._restore(own)
        if dice:
            random.setstate(dice[0])
            np.random.set_state(dice[1])

    def _variables(self, layer: object) -> dict[str, Any]:
        same = self._constants if layer is self._layers[-1] else {}
        return {k: v for k, v in vars(layer).items() if k not in same or v is not same[k]}


def global_dice() -> tuple[Any, Any]:
    return random.getstate(), np.random.get_state()


def _shared(number: int) -> Any:
    """Only its name is used: `_Unpickler` puts the list of shared objects in its place."""


class _Pickler(pickle.Pickler):
    """Several times as quick as `deepcopy`. What cannot be copied, such as a window, is shared."""

    def __init__(
        self, file: io.BytesIO, layers: list[Any], large: dict[object, deque[Array]]
    ) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._large, self.bytes_beside = large, 0
        self._layers = {id(layer) for layer in layers}
        self.shared: list[Any] = []
        self.has_handles = False

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, np.ndarray) and value.flags.writeable:
            is_plain = type(value) is np.ndarray and value.flags.c_contiguous
            if is_plain and value.nbytes >= _LARGE and not value.dtype.hasobject:
                return np.array, (self._frozen(value),)
            return NotImplemented
        if value is _shared:
            return NotImplemented
        if not (isinstance(value, _CONSTANTS) or id(value) in self._layers):
            try:
                if not isinstance(reduced := value.__reduce_ex__(pickle.HIGHEST_PROTOCOL), str):
                    return reduced
            except Exception:  # Each library refuses in a way of its own.
                self.has_handles = True
        self.shared.append(value)
        return _shared, (len(self.shared) - 1,)

    def _frozen(self, array: Array) -> Array:
        """Most large arrays, such as a level's, never change, and states share one copy."""
        latest = self._large.setdefault((array.shape, array.dtype), deque(maxlen=_LATEST))
        words = np.uint64 if array.nbytes % 8 == 0 else np.uint8
        ours = array.reshape(-1).view(np.uint8).view(words)
        for copy in latest:
            if np.array_equal(ours, copy.reshape(-1).view(np.uint8).view(words)):
                return copy
        latest.appendleft(copy := array.copy())
        copy.flags.writeable = False
        self.bytes_beside += copy.nbytes
        return copy


class _Unpickler(pickle.Unpickler):
    def __init__(self, state: SavedState) -> None:
        super().__init__(io.BytesIO(state.data))
        self._shared = state.shared

    def find_class(self, module: str, name: str) -> Any:
        is_ours = (module, name) == (__name__, _shared.__name__)
        return self._shared.__getitem__ if is_ours else super().find_class(module, name)
