"""What a game says about how a person should play it, by Gymnasium's conventions."""

from dataclasses import dataclass, field
from typing import Any

from playmimic.agents.person.bindings import Chord
from playmimic.core.controls import Controls
from playmimic.core.errors import InputError, describe
from playmimic.core.game import Game
from playmimic.core.input_names import is_input

_KEY_CODES = (
    {32: "space", 13: "return", 9: "tab", 127: "delete"}
    | dict(enumerate(("right", "left", "down", "up"), 2**30 + 79))
    | dict(enumerate(("left ctrl", "left shift", "left alt"), 2**30 + 224))
    | dict(enumerate(("right ctrl", "right shift", "right alt"), 2**30 + 228))
    | dict(enumerate(("up", "down", "right", "left"), 273))  # SDL 1's, which MountainCar gives
)


@dataclass(frozen=True)
class Offer:
    keys: dict[Chord, list[float]] = field(default_factory=dict)  # a value for each control
    meanings: tuple[str, ...] = ()  # of the options, where the action is one choice


def read_key_hints(game: Game) -> Offer:
    try:
        keys = {
            _chord(given): _values(game, action)
            for given, action in dict(_call(game, "get_keys_to_action")).items()
        }
        meanings = tuple(map(str, _call(game, "get_action_meanings")))
    except Exception as error:
        raise InputError(
            "The game's get_keys_to_action() or get_action_meanings() cannot be used: "
            f"{describe(error)}"
        ) from error
    return Offer(keys, meanings)


def _call(game: Game, method: str) -> Any:
    return game.env.get_wrapper_attr(method)() if game.env.has_wrapper_attr(method) else ()


def _chord(given: Any) -> Chord:
    keys = given if isinstance(given, tuple) else (given,)
    return tuple(_key(key) for key in keys if key is not None)


def _key(given: int | str) -> str:
    code = ord(given) if isinstance(given, str) and len(given) == 1 else given
    if isinstance(code, str):
        name = code.lower()
    else:
        name = _KEY_CODES.get(code) or (chr(code).lower() if 0 < code < 256 else "")
    if not is_input(name):
        raise InputError(f"the key {given!r} is not known. Give its name, such as 'f1'.")
    return name


def _values(game: Game, action: Any) -> list[float]:
    controls = Controls(game.spec)
    axes, switches = controls.flatten_one(action)
    return [*axes.tolist(), *(switches + controls.first_options).tolist()]
