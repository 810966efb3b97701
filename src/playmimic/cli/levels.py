"""The commands for level designers."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from playmimic.cli import Status
from playmimic.cli import options as shared
from playmimic.core.constants import PATIENCE, SEARCH_STEPS

_path_option = partial(click.option, type=shared.PATH)
_paths_option = partial(_path_option, multiple=True)
_out = partial(_path_option, "--out", required=True, metavar="DIR")
_bots = _paths_option(
    "--bot", "bots", metavar="BOT", help="A persona's bot, or a folder of them. May be repeated."
)
_seed = partial(click.option, "--seed", type=shared.SEED, default=0, metavar="S")


@click.group()
def levels() -> None:
    """Rate levels, or search for new ones, with bots in place of players.

    Example: playmimic levels rate rogue levels/*.txt --bot personas --out rating
    """


@levels.command(epilog=shared.GAME_HELP)
@click.argument("game", callback=shared.hint_at_speed)
@click.argument("files", nargs=-1, required=True, type=shared.PATH, metavar="FILE...")
@_bots
@click.option(
    "--player",
    "players",
    multiple=True,
    metavar="PLAYER",
    help="A scripted player as a persona. May be repeated.",
)
@_out(help="The rating's folder.")
@click.option(
    "--matches",
    type=shared.COUNT,
    default=400,
    show_default=True,
    metavar="N",
    help="Plays of each level by each persona.",
)
@_seed(help="Play i gets the seed S + i.")
@_path_option("--against", metavar="DIR", help="The rating before an edit.")
@_path_option("--results", metavar="CSV", help="Real win rates on some levels, to calibrate to.")
@click.option(
    "--search-steps",
    type=click.IntRange(min=0),
    default=SEARCH_STEPS,
    show_default=True,
    metavar="N",
    help="The most steps that the search of a turn-based level takes. 0 leaves it out.",
)
@click.option(
    "--patience",
    type=click.IntRange(0, 100_000),
    metavar="N",
    help="Moves that a typical planner tries. 0 keeps bots to their instinct.  "
    f"[default: {PATIENCE}, for bots whose players never ran out of steps]",
)
@_path_option(
    "--solver",
    metavar="BOT",
    help="A q-mimic bot that tries, by looking ahead, each level that is still in doubt.",
)
@shared.look_ahead
@shared.minimax
@shared.game_options
@shared.workers
@shared.cluster
@shared.hang_seconds
@click.option(
    "--max-steps",
    type=shared.COUNT,
    metavar="N",
    help="End a play after N steps.  [default: the game's limit, or else 20 times a typical "
    "recorded match, or 2000]",
)
def rate(
    game: str, files: tuple[Path, ...], out: Path, seed: int, solver: Path | None, **given: Any
) -> Status:
    """Say how often each level will be won, and why it is hard.

    Without --bot or --player, planners play. It exits with 1 if the game crashed or hung.

    Example: playmimic levels rate rogue levels/*.txt --bot personas --out rating
    """
    from playmimic.agents.look_ahead import DEPTH, LookAhead
    from playmimic.agents.players import BotPlayer
    from playmimic.levels.inputs import choose_personas, read_levels
    from playmimic.levels.rate import RatingPlan, rate_levels
    from playmimic.levels.words import describe_rating
    from playmimic.recordings.run import PAGE_FILE
    from playmimic.runner.executor import executor_factory
    from playmimic.runner.worker import GameConfig

    bots, players, depth = given["bots"], given["players"], given["look_ahead"] or DEPTH
    # A default from playmimic.toml must not join the personas that were typed.
    if shared.was_typed("bots") != shared.was_typed("players"):
        bots, players = (bots, ()) if shared.was_typed("bots") else ((), players)
    shared.refuse_without("--solver", solver, "look_ahead", "minimax")
    plan = RatingPlan(
        GameConfig(game, given["options"], given["hang_seconds"]),
        read_levels(files),
        choose_personas(bots, players, given["patience"]),
        range(seed, seed + given["matches"]),
        given["max_steps"],
        LookAhead(BotPlayer(solver.absolute()), depth, given["minimax"]) if solver else None,
        given["search_steps"],
        given["patience"],
    )
    with executor_factory(given["cluster"]) as make:
        rating = rate_levels(plan, out, make, given["workers"], given["against"], given["results"])
    click.echo(f"{describe_rating(rating)}\nReport: {out / PAGE_FILE}")
    return Status.GAME_FAULT if any(level.problem for level in rating.levels) else Status.DONE


def _share(context: click.Context, option: click.Parameter, typed: str) -> float:
    text = typed.strip().replace(",", ".")
    number: float = shared.Amount().convert(text.rstrip("% "), option, context)
    if not 0 < (share := number / 100 if text.endswith("%") else number) <= 1:
        raise click.BadParameter(f"{typed} must be above 0 and at most 1, such as 0.6 or 60%.")
    return share


@levels.command(epilog=shared.GAME_HELP)
@click.argument("game", callback=shared.hint_at_speed)
@_bots
@click.option("--win-rate", callback=_share, required=True, metavar="P", help="Such as 0.6.")
@click.option("--count", "wanted", type=shared.COUNT, required=True, metavar="N", help="Of levels.")
@_out(help="The folder to add to.")
@_paths_option(
    "--like",
    metavar="FILE",
    help="A level, or a folder of them, to start from. May be repeated.  [default: the game's own]",
)
@_path_option(
    "--rating", metavar="DIR", help="A rating with --results, whose calibration to aim by."
)
@_seed(help="Of the search.")
@shared.minutes
@shared.game_options
@shared.workers
@shared.hang_seconds
def generate(game: str, options: Any, hang_seconds: float, **rest: Any) -> None:
    """Search for varied levels that the personas win as often as you want.

    Example: playmimic levels generate rogue --bot novice.bot --win-rate 0.6 --count 10 --out new
    """
    from playmimic.levels.generate import generate_levels
    from playmimic.runner.worker import GameConfig

    click.echo(generate_levels(GameConfig(game, options, hang_seconds), **rest))


@click.command(epilog=shared.GAME_HELP)
@click.argument("folders", nargs=-1, required=True, type=shared.PATH, metavar="DIR...")
@_out(help="A folder for the bots.")
@click.option(
    "--by",
    type=click.Choice(["folder", "player", "style"]),
    help="What makes a persona.  [default: the first of these that tells the matches apart]",
)
@click.option(
    "--styles",
    type=click.IntRange(1, 20),
    metavar="K",
    help="Group into this many styles.  [default: as many as the recordings show]",
)
@_seed(help="Of training's randomness.")
@shared.minutes
@click.option(
    "--game",
    metavar="GAME",
    callback=shared.hint_at_speed,
    help="Also play, and make each as good as its players.",
)
@shared.game_options
@shared.workers
@shared.hang_seconds
def personas(game: str | None, options: Any, hang_seconds: float, **rest: Any) -> None:
    """Train a bot for each player or folder, or find the styles in unlabelled recordings.

    Example: playmimic personas demos --out personas
    """
    from playmimic.levels.personas import make_personas
    from playmimic.runner.record import with_recorded_options
    from playmimic.runner.worker import GameConfig

    shared.refuse_without("--game", game, "options", "workers", "hang_seconds")
    if rest["styles"] and rest["by"] not in (None, "style"):
        raise click.UsageError("--styles goes with --by style.")
    if game:
        config = GameConfig(game, options, hang_seconds)
        rest["game"] = with_recorded_options(config, rest["folders"])
    click.echo(make_personas(**rest))
