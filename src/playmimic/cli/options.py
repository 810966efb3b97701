"""Options that several commands share."""

import json
import math
from collections.abc import Collection
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from playmimic.core.constants import DEFAULT_MATCHES, DEFAULT_MAX_STEPS, HANG_SECONDS, PERSON
from playmimic.samples import speed_hint

GAME_HELP = (
    "GAME is arena, rogue, sokoban, doom, stk, gym:ID, gym:MODULE:ID, FILE.py:NAME or FILE.toml."
)
PLAYER_HELP = "person, random, one of the game's scripted players, FILE.py:NAME, or a bot's file"


class _HomePath(click.Path):
    """No shell expands ~ in playmimic.toml, or on Windows."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not str(value).strip():
            self.fail("The path is empty.", param, ctx)
        return Path(value).expanduser()


class FileEnding(_HomePath):
    """So that a slip cannot write over a file of another kind."""

    def __init__(self, ending: str) -> None:
        super().__init__()
        self._ending = ending

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = super().convert(value, param, ctx)
        if path.suffix.lower() != self._ending or path.is_dir():
            self.fail(f"{path} must name a file that ends in {self._ending}.", param, ctx)
        return path


class Amount(click.FloatRange):
    """A finite number: NaN passes every test of a range."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


PATH = _HomePath()
COUNT = click.IntRange(min=1)
SEED = click.IntRange(min=0, max=2**62)
ABOVE_ZERO = Amount(min=0, min_open=True)


def was_typed(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) is ParameterSource.COMMANDLINE


def first_typed(names: Collection[str]) -> str | None:
    """The flags of the first of these options that is on the command line."""
    for option in click.get_current_context().command.params:
        if option.name and option.name in names and was_typed(option.name):
            return "/".join([*option.opts, *option.secondary_opts])
    return None


def refuse_without(needed: str, given: object, *names: str) -> None:
    """Only what was typed is refused, since playmimic.toml serves many calls."""
    if not given and (flag := first_typed(names)):
        raise click.UsageError(f"{flag} goes with {needed}.")


def refuse_bindings_without_person(player: str) -> None:
    if player != PERSON and was_typed("bindings"):
        raise click.UsageError(f"--bindings is for a person, and {player} plays.")


def _read_settings(context: click.Context, option: click.Parameter, typed: Any) -> dict[str, Any]:
    settings = {}
    for pair in (*(context.default_map or {}).get("options", ()), *typed):
        key, equals, value = pair.partition("=")
        if not (equals and key.strip()):
            raise click.BadParameter(f'"{pair}" must be KEY=VALUE.')
        try:
            settings[key.strip()] = json.loads(value, parse_constant=str)
        except ValueError:
            settings[key.strip()] = value
    return settings


def hint_at_speed(context: click.Context, option: click.Parameter, game: str | None) -> str | None:
    if game and (hint := speed_hint(game)):
        click.echo(hint, err=True)
    return game


game_options = click.option(
    "--set",
    "options",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_read_settings,
    help="A keyword argument for the game. VALUE is JSON, or else text. May be repeated.",
)
workers = click.option(
    "--workers", type=COUNT, metavar="W", help="Matches to play at once.  [default: one a core]"
)
cluster = click.option(
    "--cluster", metavar="ADDRESS", help="Play on the workers of this Dask scheduler, and not here."
)
hang_seconds = click.option(
    "--hang-seconds",
    type=ABOVE_ZERO,
    default=HANG_SECONDS,
    show_default=True,
    metavar="T",
    help="A game that takes longer over one step or reset has hung.",
)
max_steps = click.option(
    "--max-steps",
    type=COUNT,
    metavar="N",
    help=f"End a match after N steps.  [default: the game's limit, or else {DEFAULT_MAX_STEPS}]",
)
bindings = click.option(
    "--bindings", type=PATH, metavar="FILE", help="A TOML file that changes a person's keys."
)
matches = click.option(
    "--matches",
    type=COUNT,
    default=DEFAULT_MATCHES,
    show_default=True,
    metavar="N",
    help="Matches to play.",
)
minutes = click.option(
    "--minutes",
    type=ABOVE_ZERO,
    default=10.0,
    show_default=True,
    metavar="M",
    help="The most time that the whole call may take.",
)
look_ahead = click.option(
    "--look-ahead",
    type=click.IntRange(1, 30),
    metavar="DEPTH",
    help="The number of moves that a q-mimic bot tries out before each of its own.",
)
minimax = click.option(
    "--minimax", is_flag=True, help="Look-ahead expects the worst of chance, and not the average."
)
against = click.option(
    "--against", type=PATH, metavar="RUN", help="The run of an earlier build, for a verdict."
)
accepted = click.option(
    "--accepted",
    type=PATH,
    metavar="FILE",
    help="Findings that do not fail a run.  [default: accepted-findings.txt, here or by the game]",
)
build = click.option(
    "--build", metavar="LABEL", help="This build's name, for the report and its tickets."
)
rules = click.option(
    "--rules",
    type=PATH,
    metavar="FILE.py",
    help="Functions named always_... and sometimes_..., which are asked at every step.",
)
