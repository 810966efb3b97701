"""A game and its steps, read once from Gymnasium into typed values."""

import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

import gymnasium
import numpy as np

from playmimic.core.arrays import Array, Values
from playmimic.core.capabilities import Capabilities, ControlHints
from playmimic.core.errors import BrokenStepError, InputError, describe
from playmimic.core.moves import without_illegal_moves
from playmimic.core.pictures import as_rgb
from playmimic.core.spaces import spec_of
from playmimic.core.spec import Point, Spec, first_nan, split
from playmimic.core.words import brief, printable

_T = TypeVar("_T")

Act: TypeAlias = Callable[[Any, dict[str, Any]], Any]
"""`act(observation, info) -> action`, in the game's own spaces.

Of its last action, an attribute `seconds` may say how long it took to think of, and `by_bot` that
a bot took it in this player's place.
"""
Player: TypeAlias = Callable[[int], Act]
"""Called once a match, with its seed."""


class FrameSkip:
    """An `Act` that looks at pictures only in every so many steps, from the first; 0 for never."""

    def __init__(self, act: Act, every: int) -> None:
        self.act, self.every = act, every

    def __call__(self, observation: Any, info: dict[str, Any]) -> Any:
        return self.act(observation, info)


LEVEL = "level"
"""The signal that names the level that the player is in."""
HEIGHT = "height"
"""The signal that holds a position's third coordinate. Maps are drawn from the other two."""
BLOCKED, UNREAD = "blocked_hosts", "unread_expressions"
"""Signals of a web game, with a line for each host, and for each expression that has no value."""

NEXT_LEVEL = "next-level"
"""The event of a step that ends one level of a match, and begins another."""
VIEW_STUCK, VIEW_FREED = "view-stuck", "view-freed"
"""The events of a game that `watches_view`. The first comes once it has been still so long:"""
STILL_VIEW_SECONDS = 5
MIN_INPUT_SHARE = 1 / 3
"""A stuck player presses something in this share of the steps: one who taps a key is trying too."""


SHOWS_NOTHING = (
    'The game has nothing to show in a window: it gives no picture for render_mode="rgb_array", '
    'and its observation has no "rgb".'
)


@dataclass(slots=True)  # Frozen, it would take three times as long to make.
class Step:
    """What the game gave after a reset or an action."""

    values: Values
    reward: float = 0.0
    position: Point | None = None
    events: tuple[str, ...] = ()
    won: bool | None = None
    terminated: bool = False
    truncated: bool = False
    clock: float | None = None  # seconds into the match, in a game that does not wait
    is_late: bool = False
    frame_seconds: float | None = None  # that such a game took over each frame of this step
    busy_seconds: float | None = None  # where the game knows its own share of the step's time
    signals: dict[str, float | str] = field(default_factory=dict)  # recorded beside the step
    observation: Any = None  # with `info`, as the game gave them, for the player
    info: dict[str, Any] = field(default_factory=dict)

    @property
    def is_last(self) -> bool:
        return self.terminated or self.truncated

    @property
    def coordinates(self) -> tuple[float, ...] | None:
        """The position, with its height where the game gives one."""
        height = self.signals.get(HEIGHT)
        return (
            (*self.position, height) if self.position and type(height) is float else self.position
        )

    @property
    def digest(self) -> int:
        rest = repr((self.reward, self.coordinates, self.events, self.is_last)).encode()
        return zlib.crc32(b"".join(values.tobytes() for values in self.values.values()) + rest)

    @property
    def nan_in(self) -> str | None:
        """Where this step holds NaN, in words."""
        if channel := first_nan(without_illegal_moves(self.values)):
            return f'the channel "{channel}"'
        if not math.isfinite(self.reward):
            return "the reward"
        if not all(map(math.isfinite, self.coordinates or ())):
            return 'info["position"]'
        return None


class Game:
    def __init__(self, env: gymnasium.Env[Any, Any], render_mode: str | None = None) -> None:
        """`render_mode` is the one that `env` was made with, which not every game remembers."""
        self.env = env
        self.spec = spec_of(env)
        self._renders = (
            (env.render_mode or render_mode) == "rgb_array"
            and "rgb_array" in (env.metadata.get("render_modes") or ["rgb_array"])
            and _has_render(env)
        )
        self._rgb = next((c.name for c in self.spec.observation if c.role == "rgb"), None)
        self.can_skip_pictures = hasattr(env.unwrapped, "draws_pictures")
        self.has_free_pictures = self._rgb is not None and not self.can_skip_pictures
        self.was_asked_to_draw = False  # in the latest step, by `draws_pictures`
        self.capabilities = Capabilities.of(
            env.unwrapped,
            has_bounds=self.spec.bounds is not None,
            renders=self._renders or self._rgb is not None,
        )

    def want_pictures(self, wanted: bool) -> None:
        """Say whether the coming observations' pictures will be looked at, if the game cares."""
        if self.can_skip_pictures:
            self.env.set_wrapper_attr("draws_pictures", wanted)
            self.was_asked_to_draw = wanted and self._rgb is not None

    def reset(self, seed: int, level: str | None = None) -> Step:
        if level is None:
            return read_reset(self.spec, self.env.reset(seed=seed))
        return read_reset(self.spec, self.env.reset(seed=seed, options={"level": level}))

    def step(self, action: Any) -> Step:
        return read_step(self.spec, self.env.step(action))

    def try_controls(self, *, is_thorough: bool = False) -> ControlHints:
        """It may play to find out, so call it between matches."""
        try_controls = self.capabilities.try_controls
        return try_controls(is_thorough) if try_controls else ControlHints()

    def action_names(self) -> tuple[str, ...]:
        """The game's own, for its buttons or for the options of its one choice."""
        return tuple(map(str, (self.capabilities.get_action_meanings or list)()))

    def view(self, step: Step) -> Array | str:
        """Text for a terminal, if the game was opened for one, and else its picture."""
        if self.env.render_mode != "ansi":
            return self.picture(step)
        text: Any = self.env.render()
        return str(text.getvalue() if hasattr(text, "getvalue") else text)

    def observed_picture(self, step: Step) -> Array | None:
        """The observation's own, as H x W x 3 bytes."""
        return as_rgb(step.values[self._rgb]) if self._rgb else None

    def picture(self, step: Step) -> Array:
        """What a person should see at the latest step, as H x W x 3 bytes."""
        try:
            picture: Any = self.env.render() if self._renders else None
            if picture is None and self._rgb:
                picture = step.values[self._rgb]
            if picture is not None:
                return as_rgb(np.asarray(picture))
        except Exception as error:
            cause = describe(error).rstrip(".")
            raise InputError(f"The game failed to draw its picture: {cause}.") from error
        raise InputError(SHOWS_NOTHING)

    def level_picture(self) -> Array | None:
        """The level from above, from corner to corner of its bounds, if the game can draw that."""
        try:
            picture = draw() if (draw := self.capabilities.level_picture) else None
            return None if picture is None else as_rgb(np.asarray(picture))
        except Exception as error:
            raise InputError(f"The game's level_picture() failed: {describe(error)}") from error

    def close(self) -> None:
        self.env.close()


def _has_render(env: gymnasium.Env[Any, Any]) -> bool:
    if type(env).render is gymnasium.Wrapper.render and isinstance(env, gymnasium.Wrapper):
        return _has_render(env.env)
    return type(env).render is not gymnasium.Env.render


def read_reset(spec: Spec, result: Any) -> Step:
    if not (isinstance(result, tuple) and len(result) == 2):
        raise BrokenStepError("The game's reset() must return (observation, info).")
    return read_step(spec, (result[0], 0.0, False, False, result[1]))


def read_step(spec: Spec, result: Any) -> Step:
    if not (isinstance(result, tuple) and len(result) == 5 and isinstance(result[4], dict)):
        raise BrokenStepError(
            "The game's step() must return (observation, reward, terminated, truncated, info), "
            "with info a dict."
        )
    observation, reward, terminated, truncated, info = result
    try:
        values = split(spec.observation, observation)
    except BrokenStepError as error:
        raise BrokenStepError(f"In the game's observation, {error}.") from error
    position, events, won = info.get("position"), info.get("events"), info.get("won")
    signals: dict[str, float | str] = {}
    if position is not None:
        wanted = "but must be (x, y) on the map, or (x, y, height)"
        position, signals = _read(split_position, position, 'info["position"]', wanted)
    if (level := info.get("level")) is not None:
        signals[LEVEL] = printable(str(level))
    for name in BLOCKED, UNREAD:
        if isinstance(lines := info.get(name), str) and lines:
            signals[name] = lines
    if events is not None:
        events = _read(_names, events, 'info["events"]', "but must be a list of names")
    return Step(
        values=values,
        reward=_read(_number, reward, "reward", "not a number"),
        position=position,
        events=events or (),
        won=None if won is None else bool(won),
        terminated=bool(terminated),
        truncated=bool(truncated),
        clock=clock if isinstance(clock := info.get("clock"), float) else None,
        is_late=info.get("is_late") is True,
        frame_seconds=frame if isinstance(frame := info.get("frame_seconds"), float) else None,
        busy_seconds=busy if isinstance(busy := info.get("busy_seconds"), float) else None,
        signals=signals,
        observation=observation,
        info=info,
    )


def _read(convert: Callable[[Any], _T], given: Any, name: str, wanted: str) -> _T:
    try:
        return convert(given)
    except (TypeError, ValueError) as error:
        raise BrokenStepError(f"The game's {name} is {brief(given)}, {wanted}.") from error


def _number(given: Any) -> float:
    return float(given if type(given) in (float, int) else np.asarray(given).item())


def split_position(given: Any) -> tuple[Point, dict[str, float | str]]:
    """Into the place on the map, and the signal for its height."""
    if len(given) == 3:
        x, y, height = given
        return (float(x), float(y)), {HEIGHT: float(height)}
    x, y = given
    return (float(x), float(y)), {}


def _names(given: Any) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(map(str, given))
