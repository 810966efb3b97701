"""From what a user types as GAME to an open game."""

import inspect
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium

from playmimic.connectors.programs.game import SharedWith
from playmimic.core.errors import InputError, WontStartError, describe
from playmimic.core.game import Game
from playmimic.core.user_code import file_and_name, load_callable, names_program, names_python_file
from playmimic.core.words import did_you_mean, quoted
from playmimic.samples import SAMPLES, load_sample


def open_game(
    name: str,
    options: Mapping[str, Any],
    *,
    rendering: bool = False,
    sampling: bool = False,
    is_alone: bool = True,
) -> Game:
    """A game that can render is asked to: for a window, or only for its pictures to be checked."""
    if names_program(name):
        from playmimic.connectors.registry import open_program

        shared = SharedWith.NONE if is_alone else SharedWith.OTHER_WORKERS
        return _as_game(
            open_program(Path(name), options, SharedWith.PERSON if rendering else shared)
        )
    make = _factory(name)
    _refuse_unknown_options(name, make, options)
    try:
        env, render_mode = _make(make, options, rendering)
    except (Exception, SystemExit) as error:
        raise WontStartError(f"The game {name} failed to start: {describe(error)}") from error
    if not isinstance(env, gymnasium.Env):
        raise InputError(f"{name} gave {type(env).__name__}, not a gymnasium.Env.")
    if sampling and not (rendering or "render_mode" in options):
        _allow_rendering(env.unwrapped)
    return _as_game(env, render_mode)


def _allow_rendering(env: gymnasium.Env[Any, Any]) -> None:
    """Afterwards, since a game that is made to render may want a display or a larger screen."""
    can_render = "rgb_array" in (env.metadata.get("render_modes") or ())
    if not env.render_mode and (
        can_render or "render_mode" in inspect.signature(type(env)).parameters
    ):
        with suppress(AttributeError):  # It may be a property.
            env.render_mode = "rgb_array"


def _as_game(env: gymnasium.Env[Any, Any], render_mode: str | None = None) -> Game:
    try:
        return Game(env, render_mode)
    except InputError:
        env.close()
        raise


def _make(make: Callable[..., Any], options: Mapping[str, Any], rendering: bool) -> tuple[Any, Any]:
    if rendering and "render_mode" not in options:
        # These are the ways in which games refuse the keyword, or that mode.
        with suppress(TypeError, ValueError, AssertionError):
            return make(**options, render_mode="rgb_array"), "rgb_array"
    return make(**options), options.get("render_mode")


def _factory(name: str) -> Callable[..., Any]:
    if name in SAMPLES:
        return load_sample(name)
    if name.startswith("gym:"):
        # As under `python -m`, MODULE may be in the working folder.
        sys.path.append(str(Path.cwd()))
        return partial(gymnasium.make, name.removeprefix("gym:"))
    if names_python_file(name):
        return load_callable(*file_and_name(name))
    guesses = [*SAMPLES, *(f"gym:{known}" for known in gymnasium.registry)]
    raise InputError(
        f'There is no game "{name}". Give {", ".join(SAMPLES)}, gym:ID, FILE.py:NAME '
        "or FILE.toml." + did_you_mean(name, guesses)
    )


def _refuse_unknown_options(name: str, make: Callable[..., Any], given: Mapping[str, Any]) -> None:
    parameters = inspect.signature(make).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return
    for key in given:
        if key not in parameters:
            raise InputError(
                f'{name} has no option "{key}" to --set (it has {quoted(parameters)}).'
                + did_you_mean(key, parameters)
            )
