"""Reading a Gymnasium environment's spaces and metadata into a Spec."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium import spaces
from pydantic import ValidationError

from playmimic.core.arrays import Array
from playmimic.core.errors import InputError
from playmimic.core.limits import LimitError
from playmimic.core.spec import Channel, Channels, Kind, Role, Spec, check_channel_limits, nest
from playmimic.core.words import shortened

_Side = Literal["observation", "action"]
_Path = tuple[str | int, ...]
_MIN_GRID_SIZE = 4096
BUTTON_NAMES = "button_names"
_METADATA_KEYS = {"rate": "render_fps"}


def spec_of(env: gymnasium.Env[Any, Any]) -> Spec:
    observation = channels_of(getattr(env, "observation_space", None), "observation")
    action = channels_of(getattr(env, "action_space", None), "action")
    metadata = env.metadata
    names = tuple(metadata.get(BUTTON_NAMES) or ())
    action = tuple(
        each.model_copy(update={"columns": names})
        if each.kind == "multi_binary" and each.size == len(names)
        else each
        for each in action
    )
    try:
        return Spec(
            observation=observation,
            action=action,
            rate=metadata.get("render_fps") or None,
            bounds=_corners(metadata.get("bounds")),
            turn_based=metadata.get("turn_based") or False,
            max_steps=_time_limit(env) or metadata.get("max_steps"),
            watches_view=metadata.get("watches_view") is True,
            click=metadata.get("click"),
            feature_names=metadata.get("feature_names") or (),
            q_features=metadata.get("q_features") or (),
        )
    except ValidationError as error:
        field = str(error.errors()[0]["loc"][0])
        key = _METADATA_KEYS.get(field, field)
        wanted = {"bounds": "[[x_min, y_min], [x_max, y_max]]", "turn_based": "true or false"}
        wanted["click"] = "the number of a button, from 0"
        wanted |= dict.fromkeys(("feature_names", "q_features"), "a list of names")
        raise InputError(
            f'The game\'s metadata["{key}"] is {metadata.get(key)!r}, '
            f"but must be {wanted.get(key, 'a number above 0')}."
        ) from error


def _corners(bounds: Any) -> Any:
    """A height is left out, since only the map has bounds."""
    corners = np.asarray(bounds, dtype=object)
    return (corners[:, :2] if corners.shape == (2, 3) else corners).tolist()


def _time_limit(env: gymnasium.Env[Any, Any]) -> int | None:
    """A `TimeLimit` shows in `env.spec` only if the game was made by `gymnasium.make`."""
    if env.spec:
        return env.spec.max_episode_steps
    while isinstance(env, gymnasium.Wrapper):
        if isinstance(env, gymnasium.wrappers.TimeLimit):
            return env._max_episode_steps
        env = env.env
    return None


def channels_of(space: spaces.Space[Any] | None, side: _Side) -> Channels:
    channels = tuple(_channel(path, leaf, side) for path, leaf in _leaves(space, (), side))
    names = [channel.name for channel in channels]
    if not names:
        raise InputError(f"The game's {side} space is empty.")
    try:
        check_channel_limits(channels, side)
    except LimitError as error:
        raise InputError(f"The game's spaces are too large: {error}.") from error
    if twice := {name for name in names if names.count(name) > 1}:
        raise InputError(f'Two parts of the game\'s {side} are both named "{min(twice)}".')
    return channels


def space_of(channels: Channels, texts: Mapping[str, spaces.Text]) -> spaces.Space[Any]:
    """A text channel does not know its lengths and letters, so `texts` gives its space."""

    def branch(parts: Any) -> spaces.Space[Any]:
        return spaces.Tuple(parts) if isinstance(parts, tuple) else spaces.Dict([*parts.items()])

    leaves = {c.name: texts[c.name] if c.is_text else _space(c) for c in channels}
    space: spaces.Space[Any] = nest(channels, leaves, branch)
    return space


def _space(channel: Channel) -> spaces.Space[Any]:
    low, high = (limit.reshape(channel.shape) for limit in channel.limits)
    if channel.kind == "box":
        dtype: Any = np.dtype(channel.dtype).type
        if np.issubdtype(dtype, np.integer):
            # As a float, the largest 64-bit number rounds up to one that does not fit.
            high = np.minimum(high, np.floor(np.nextafter(np.iinfo(dtype).max + 1.0, 0)))
        return spaces.Box(low.astype(dtype), high.astype(dtype), dtype=dtype)
    if channel.kind == "multi_binary":
        return spaces.MultiBinary(channel.shape[0] if len(channel.shape) == 1 else channel.shape)
    if channel.kind == "discrete":
        return spaces.Discrete(int(high - low) + 1, start=int(low))
    return spaces.MultiDiscrete((high - low + 1).astype(int), start=low.astype(int))


def _leaves(space: Any, path: _Path, side: _Side) -> Iterator[tuple[_Path, Any]]:
    if isinstance(space, spaces.Dict):
        for key, part in space.spaces.items():
            if not isinstance(key, str):
                raise InputError(f"The game's {side} space has the key {key!r}; keys must be text.")
            yield from _leaves(part, (*path, key), side)
    elif isinstance(space, spaces.Tuple):
        for place, part in enumerate(space.spaces):
            yield from _leaves(part, (*path, place), side)
    else:
        yield path, space


def _channel(path: _Path, space: Any, side: _Side) -> Channel:
    name = ".".join(map(str, path)) or side
    kind: Kind
    low: Any
    high: Any
    match space:
        case spaces.Box():
            kind, low, high = "box", space.low, space.high
        case spaces.Discrete():
            kind, low, high = "discrete", space.start, space.start + space.n - 1
        case spaces.MultiDiscrete():
            kind, low, high = "multi_discrete", space.start, space.start + space.nvec - 1
        case spaces.MultiBinary():
            kind, low, high = "multi_binary", 0, 1
        # Gymnasium's Text has this dtype, and so has MiniGrid's MissionSpace, which is no Text.
        case spaces.Space(dtype=np.dtype(kind="U"), shape=None | ()) if side == "observation":
            text = {"kind": "text", "role": "text", "dtype": "uint8", "low": (0,), "high": (255,)}
            return Channel.model_validate({"name": name, "path": path, "shape": (), **text})
        case _:
            given = type(space).__name__ if isinstance(space, spaces.Space) else repr(space)
            raise InputError(
                f'The space of the game\'s "{name}" is {shortened(given, 60)}. playmimic reads '
                "Box, Discrete, MultiDiscrete, MultiBinary and, in an observation, Text, and a "
                "Dict or Tuple of them."
            )
    role = _role(path, space) if kind == "box" and side == "observation" else "numbers"
    return Channel(
        name="rgb" if role == "rgb" and not path else name,
        path=path,
        kind=kind,
        role=role,
        shape=space.shape,
        dtype=np.dtype(space.dtype).name,
        low=_compact(np.asarray(low)),
        high=_compact(np.asarray(high)),
    )


def _role(path: _Path, box: spaces.Box) -> Role:
    if len(box.shape) == 4 and math.prod(box.shape) >= _MIN_GRID_SIZE:
        return "grid"  # a stack of the last few pictures
    if len(box.shape) not in (2, 3):
        return "numbers"
    if path[-1:] == ("depth",):
        return "depth"
    if path[-1:] == ("rgb",) or (not path and box.dtype == np.uint8 and box.shape[2:] == (3,)):
        return "rgb"
    return "grid" if math.prod(box.shape) >= _MIN_GRID_SIZE else "numbers"


def _compact(limit: Array) -> tuple[float, ...]:
    flat = limit.ravel().astype(float)
    return tuple((flat[:1] if (flat == flat[:1]).all() else flat).tolist())
