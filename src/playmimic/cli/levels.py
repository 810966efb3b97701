"""The commands for level designers."""

from pathlib import Path
from typing import Any

import click

from playmimic.cli import Status
from playmimic.cli import options as shared


@click.group()
def levels() -> None:
    """Rate levels, or search for new ones, with bots in place of players.

    Example: playmimic levels rate rogue levels/*.txt --bot personas --out rating
    """


@levels.command(epilog=shared.GAME_HELP)
@click.argument("game")
@click.argument("files", nargs=-1, required=True, type=shared.PATH, metavar="FILE...")
@click.option(
    "--bot",
    "bots",
    multiple=True,
    type=shared.PATH,
    metavar="BOT",
    help="A persona's bot, or a folder of them. May be repeated.",
)
@click.option(
    "--player",
    "players",
    multiple=True,
    metavar="PLAYER",
    help="A scripted player as a persona. May be repeated.",
)
@click.option("--out", type=shared.PATH, required=True, metavar="DIR", help="The rating's folder.")
@click.option(
    "--matches",
    type=shared.COUNT,
    default=400,
    show_default=True,
    metavar="N",
    help="Plays of each level by each persona.",
)
@click.option(
    "--seed", type=shared.SEED, default=0, metavar="S", help="Play i gets the seed S + i."
)
@click.option("--against", type=shared.PATH, metavar="DIR", help="The rating before an edit.")
@click.option(
    "--results",
    type=shared.PATH,
    metavar="CSV",
    help="Real players' win rates on some of the levels, to calibrate to.",
)
@click.option(
    "--solver",
    type=shared.PATH,
    metavar="BOT",
    help="A q-mimic bot that tries, by looking ahead, each level that no persona won.",
)
@shared.look_ahead
@shared.minimax
@shared.game_options
@shared.workers
@shared.cluster
@shared.hang_seconds
@shared.max_steps
def rate(
    game: str,
    files: tuple[Path, ...],
    bots: tuple[Path, ...],
    players: tuple[str, ...],
    out: Path,
    matches: int,
    seed: int,
    solver: Path | None,
    look_ahead: int | None,
    minimax: bool,
    options: dict[str, Any],
    hang_seconds: float,
    max_steps: int | None,
    cluster: str | None,
    **rest: Any,
) -> Status:
    """Say how often each level will be won, and where players die.

    It exits with 1 if the game crashed or hung in a level.

    Example: playmimic levels rate rogue levels/*.txt --bot personas --out rating
    """
    from playmimic.agents.look_ahead import DEPTH, LookAhead
    from playmimic.agents.players import BotPlayer
    from playmimic.levels.level_files import choose_personas, read_levels
    from playmimic.levels.rate import Request, rate
    from playmimic.levels.words import in_words
    from playmimic.recordings.run import PAGE_FILE
    from playmimic.runner.executor import executor_factory
    from playmimic.runner.worker import GameConfig

    # A default from playmimic.toml must not join the personas that were typed.
    if shared.was_typed("bots") != shared.was_typed("players"):
        bots, players = (bots, ()) if shared.was_typed("bots") else ((), players)
    if not (bots or players):
        raise click.UsageError("Say who plays: --bot BOT, or --player NAME.")
    shared.refuse_without("--solver", solver, "look_ahead", "minimax")
    request = Request(
        GameConfig(game, options, hang_seconds),
        read_levels(files),
        choose_personas(bots, players),
        range(seed, seed + matches),
        max_steps,
        LookAhead(BotPlayer(solver.absolute()), look_ahead or DEPTH, minimax) if solver else None,
    )
    with executor_factory(cluster) as hire:
        rating = rate(request, out, hire=hire, **rest)
    click.echo(f"{in_words(rating)}\nReport: {out / PAGE_FILE}")
    return Status.GAME_FAULT if any(level.problem for level in rating.levels) else Status.DONE


class _Share(click.ParamType[float]):
    name = "share"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        text = str(value).strip().replace(",", ".")
        number = shared.Amount().convert(text.rstrip("% "), param, ctx)
        if not 0 < (share := number / 100 if text.endswith("%") else number) <= 1:
            self.fail(f"{value} must be above 0 and at most 1, such as 0.6 or 60%.", param, ctx)
        return float(share)


@levels.command(epilog=shared.GAME_HELP)
@click.argument("game")
@click.option("--bot", type=shared.PATH, required=True, metavar="BOT", help="The bot's file.")
@click.option("--win-rate", type=_Share(), required=True, metavar="P", help="Such as 0.6.")
@click.option("--count", "wanted", type=shared.COUNT, required=True, metavar="N", help="Of levels.")
@click.option("--out", type=shared.PATH, required=True, metavar="DIR", help="The folder to add to.")
@click.option(
    "--like",
    multiple=True,
    type=shared.PATH,
    metavar="FILE",
    help="A level, or a folder of them, to start from. May be repeated.  [default: the game's own]",
)
@click.option("--seed", type=shared.SEED, default=0, metavar="S", help="Of the search.")
@shared.minutes
@shared.game_options
@shared.workers
@shared.hang_seconds
def generate(
    game: str, bot: Path, out: Path, options: dict[str, Any], hang_seconds: float, **rest: Any
) -> None:
    """Search for varied levels that the bot wins as often as you want.

    Example: playmimic levels generate rogue --bot novice.bot --win-rate 0.6 --count 10 --out new
    """
    from playmimic.levels.generate import generate
    from playmimic.levels.level_files import choose_personas
    from playmimic.runner.worker import GameConfig

    if bot.is_dir():
        raise click.UsageError(f"{bot} is a folder. --bot names one bot's file here.")
    (persona,) = choose_personas([bot], []).values()
    click.echo(generate(GameConfig(game, options, hang_seconds), persona, out, **rest))


@click.command(epilog=shared.GAME_HELP)
@click.argument("folders", nargs=-1, required=True, type=shared.PATH, metavar="DIR...")
@click.option(
    "--out", type=shared.PATH, required=True, metavar="DIR", help="A folder for the bots."
)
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
@click.option("--seed", type=shared.SEED, default=0, metavar="S", help="Of training's randomness.")
@shared.minutes
@click.option("--game", metavar="GAME", help="Also play, and make each as good as its players.")
@shared.game_options
@shared.workers
@shared.hang_seconds
def personas(
    folders: tuple[Path, ...],
    out: Path,
    game: str | None,
    options: dict[str, Any],
    hang_seconds: float,
    **rest: Any,
) -> None:
    """Train a bot for each player or folder, or find the styles in unlabelled recordings.

    Example: playmimic personas demos --out personas
    """
    from playmimic.levels.personas import make_personas
    from playmimic.runner.record import with_recorded_options
    from playmimic.runner.worker import GameConfig

    shared.refuse_without("--game", game, "options", "workers", "hang_seconds")
    if rest["styles"] and rest["by"] not in (None, "style"):
        raise click.UsageError("--styles goes with --by style.")
    chosen = (
        with_recorded_options(GameConfig(game, options, hang_seconds), folders) if game else None
    )
    click.echo(make_personas(folders, out, game=chosen, **rest))
