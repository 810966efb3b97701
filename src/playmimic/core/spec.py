"""What a game shows and accepts, as named channels in a fixed order."""

import math
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, Literal, TypeAlias

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt, ValidationInfo, field_validator

from playmimic.core.arrays import Array, Floats, Values
from playmimic.core.errors import BrokenStepError
from playmimic.core.limits import MAX_CHANNELS, MAX_CONTROLS, MAX_STEP_BYTES, check_limit
from playmimic.core.stored import Stored
from playmimic.core.words import brief, count

Kind: TypeAlias = Literal["box", "discrete", "multi_discrete", "multi_binary", "text"]
Role: TypeAlias = Literal["numbers", "rgb", "depth", "grid", "text"]
"""`rgb` and `depth` are pictures. A `grid` is any other array large enough to be seen as one.

The array of a `text` channel is its UTF-8, of any length.
"""
Point: TypeAlias = tuple[float, float]

DEFAULT_RATE = 10.0  # steps a second, where a game does not say
_TURNS_PER_SECOND = 4.0


class Channel(Stored):
    """One array in an observation or an action."""

    name: str
    path: tuple[str | int, ...]  # Dict keys and Tuple places on the way to it
    kind: Kind
    role: Role = "numbers"
    shape: tuple[NonNegativeInt, ...]
    dtype: str
    low: tuple[float, ...]  # one value for all, or one for each; both ends are allowed
    high: tuple[float, ...]
    columns: tuple[str, ...] = ()  # a name for each value, where a table or the game gave them

    @field_validator("dtype")
    @classmethod
    def _must_be_numeric(cls, dtype: str) -> str:
        if dtype not in np.sctypeDict or np.dtype(dtype).kind not in "biuf":
            raise ValueError(f"{dtype} is not a type of number")
        return dtype

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_picture(self) -> bool:
        return self.role in ("rgb", "depth")

    @property
    def is_text(self) -> bool:
        return self.role == "text"

    @property
    def limits(self) -> tuple[Floats, Floats]:
        """The lowest and the highest allowed value at each place, flattened."""
        return _broadcast(self.low, self.size), _broadcast(self.high, self.size)

    @property
    def labels(self) -> list[str]:
        """A name for each value."""
        if self.columns or self.size == 1:
            return list(self.columns or [self.name])
        return [f"{self.name}[{place}]" for place in range(self.size)]

    @property
    def form(self) -> str:
        """Kind and size in words. Channels of one name and form can stand for each other."""
        if self.is_text:
            return "text"
        shape = " x ".join(map(str, self.shape))
        if self.role != "numbers":
            return f"a {shape} {'grid' if self.role == 'grid' else 'picture'}"
        if self.kind == "box":
            return f"{shape} numbers" if len(self.shape) > 1 else count(self.size, "number")
        if self.kind == "multi_binary":
            return count(self.size, "on/off value")
        ranges = (f"{low:.0f} to {high:.0f}" for low, high in zip(*self.limits, strict=True))
        return f"{count(self.size, 'choice')} ({', '.join(ranges)})"

    def take(self, whole: Any) -> Array:
        """This channel's part of an observation or an action, as an array of its own."""
        try:
            for key in self.path:
                whole = whole[key]
        except (KeyError, IndexError, TypeError) as error:
            raise BrokenStepError(f'"{self.name}" is missing') from error
        if self.is_text:
            if not isinstance(whole, str):
                raise BrokenStepError(f'"{self.name}" holds {brief(whole)}, not text')
            text = text_to_array(whole)
            check_limit(MAX_STEP_BYTES, len(text), "bytes", f'the text "{self.name}"')
            return text
        if type(whole) is np.ndarray and whole.shape == self.shape and whole.dtype == self.dtype:
            return whole.copy()
        try:
            given = np.asarray(whole)
            if given.dtype.kind not in "biuf":
                raise TypeError
        except (TypeError, ValueError) as error:
            raise BrokenStepError(f'"{self.name}" holds {brief(whole)}, not numbers') from error
        if given.squeeze().shape != tuple(length for length in self.shape if length != 1):
            raise BrokenStepError(
                f'"{self.name}" has the shape {given.shape}, where {self.shape} is declared'
            )
        if given.dtype.kind == "f" and self.dtype[0] != "f" and not np.isfinite(given).all():
            raise BrokenStepError(f'"{self.name}" holds NaN or infinity, not a whole number')
        if given.dtype.kind == "f" and self.kind != "box" and (given % 1).any():
            raise BrokenStepError(f'"{self.name}" holds {brief(whole)}, not whole numbers')
        return np.array(given, dtype=self.dtype, order="C").reshape(self.shape)


def text_to_array(text: str) -> Array:
    # A Python string may hold half a surrogate pair, and gets it back.
    return np.frombuffer(text.encode(errors="surrogatepass"), np.uint8)


def array_to_text(array: Array) -> str:
    return array.tobytes().decode(errors="surrogatepass")


@lru_cache(maxsize=256)
def _broadcast(limit: tuple[float, ...], size: int) -> Floats:
    return np.broadcast_to(limit, size)


Channels: TypeAlias = tuple[Channel, ...]


def check_channel_limits(channels: Channels, side: str) -> None:
    check_limit(MAX_CHANNELS, len(channels), "channels", f"the {side}")
    in_bytes = sum(channel.size * np.dtype(channel.dtype).itemsize for channel in channels)
    check_limit(MAX_STEP_BYTES, in_bytes, "bytes", f"one {side}")
    if side == "action":
        check_limit(
            MAX_CONTROLS, sum(channel.size for channel in channels), "controls", "the action"
        )
        for choice in (channel for channel in channels if channel.kind != "box"):
            options = np.nan_to_num(np.max(np.subtract(choice.high, choice.low), initial=0) + 1)
            check_limit(MAX_CONTROLS, int(options), "options", f'the choice "{choice.name}"')


class Spec(Stored):
    observation: Channels
    action: Channels
    rate: float | None = Field(default=None, gt=0, lt=math.inf)  # steps in a second of play
    bounds: tuple[Point, Point] | None = None
    turn_based: bool = False
    max_steps: PositiveInt | None = None  # a match's allowed time
    watches_view: bool = False  # It tells from its own picture when the player is stuck.
    click: NonNegativeInt | None = None  # the switch that clicks where the pointer is
    feature_names: tuple[str, ...] = ()  # for the columns of "action_features"
    q_features: tuple[str, ...] = ()  # those of them that q-mimic weighs, if not all

    @field_validator("observation", "action")
    @classmethod
    def _must_be_within_limits(cls, channels: Channels, field: ValidationInfo) -> Channels:
        check_channel_limits(channels, str(field.field_name))
        return channels

    @field_validator("bounds")
    @classmethod
    def _must_rise(cls, bounds: tuple[Point, Point] | None) -> tuple[Point, Point] | None:
        if bounds and not all(low <= high for low, high in zip(*bounds, strict=True)):
            raise ValueError("a minimum is above its maximum")
        return bounds

    @property
    def text_names(self) -> tuple[str, ...]:
        return tuple(channel.name for channel in self.observation if channel.is_text)

    def without_text(self) -> "Spec":
        """What a bot can read of it."""
        seen = tuple(channel for channel in self.observation if not channel.is_text)
        return self.model_copy(update={"observation": seen})

    @property
    def nominal_rate(self) -> float:
        """Steps that count as a second, also in a game that has no clock."""
        return _TURNS_PER_SECOND if self.turn_based else self.rate or DEFAULT_RATE


def split(channels: Channels, whole: Any) -> Values:
    """From the game's own nesting to arrays by name."""
    return {channel.name: channel.take(whole) for channel in channels}


def join(channels: Channels, values: Mapping[str, Array | None]) -> Any:
    """From arrays by name to the game's own nesting."""
    if not (first := channels[0]).path:
        return _leaf(first, values[first.name])
    return nest(
        channels, {channel.name: _leaf(channel, values[channel.name]) for channel in channels}
    )


def nest(
    channels: Channels, parts: Mapping[str, Any], branch: Callable[[Any], Any] = lambda b: b
) -> Any:
    """Anything by channel, in the game's own nesting. `branch` is given each dict and tuple."""
    return _nest([(channel.path, parts[channel.name]) for channel in channels], branch)


def _leaf(channel: Channel, value: Array | None) -> Any:
    if value is None:
        return None
    if channel.is_text:
        return array_to_text(value)
    return value[()] if channel.kind == "discrete" else np.array(value)


def _nest(leaves: list[tuple[tuple[str | int, ...], Any]], branch: Callable[[Any], Any]) -> Any:
    if not leaves[0][0]:
        return leaves[0][1]
    if all(len(path) == 1 and isinstance(path[0], str) for path, _ in leaves):
        return branch({path[0]: value for path, value in leaves})
    branches: dict[str | int, list[tuple[tuple[str | int, ...], Any]]] = {}
    for path, value in leaves:
        branches.setdefault(path[0], []).append((path[1:], value))
    nested = {key: _nest(own, branch) for key, own in branches.items()}
    return branch(tuple(nested.values()) if isinstance(leaves[0][0][0], int) else nested)


def first_nan(values: Values) -> str | None:
    """The name of a channel that holds NaN, if one does."""
    for name, array in values.items():
        # A sum of squares is NaN only if a value is, and takes far less time than asking each.
        if array.dtype.kind == "f" and math.isnan(np.vdot(array, array)):
            return name
    return None
