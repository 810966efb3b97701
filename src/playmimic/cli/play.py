"""The commands that try a game and record it."""

from pathlib import Path
from typing import Any

import click

from playmimic.cli import Status
from playmimic.cli import options as shared
from playmimic.core.constants import PERSON


@click.command(epilog=shared.GAME_HELP)
@click.argument("game", callback=shared.hint_at_speed)
@shared.game_options
@click.option("--seed", type=shared.SEED, default=0, metavar="S", help="Of the first match.")
@shared.hang_seconds
def check(game: str, options: dict[str, Any], seed: int, hang_seconds: float) -> Status:
    """Try a game, and say what it offers and lacks.

    Example: playmimic check gym:CartPole-v1
    """
    from playmimic.runner.check import check
    from playmimic.runner.worker import GameConfig

    checkup = check(GameConfig(game, options, hang_seconds), seed)
    click.echo(checkup.in_words())
    if checkup.faults:
        click.echo(f"Error: {checkup.faults[0]}", err=True)
    return Status.WRONG_INPUT if checkup.faults else Status.DONE


@click.command(epilog=shared.GAME_HELP)
@click.argument("game", callback=shared.hint_at_speed)
@click.option("--out", type=shared.PATH, metavar="DIR", help="The folder to add to.  [required]")
@click.option(
    "--player",
    default=PERSON,
    show_default=True,
    metavar="PLAYER",
    help=f"Who plays: {shared.PLAYER_HELP}.",
)
@shared.matches
@click.option(
    "--seed",
    type=shared.SEED,
    metavar="S",
    help="Match i gets the seed S + i.  [default: the next that is free in the folder]",
)
@shared.game_options
@shared.workers
@shared.hang_seconds
@shared.max_steps
@click.option("--resume", is_flag=True, help="Finish the same call, which was interrupted.")
@click.option(
    "--assist",
    type=shared.PATH,
    metavar="BOT",
    help="This bot plays, and the player takes over whenever they touch the controls.",
)
@click.option(
    "--learn",
    type=shared.PATH,
    metavar="BOT",
    help="A q-mimic bot, new or not, that learns from each match. It may be the --player too.",
)
@click.option(
    "--terminal",
    is_flag=True,
    help="A person plays here, and not in a window.  [default: where there is no display]",
)
@shared.bindings
@click.option("--print-bindings", is_flag=True, help="Only print the default keys, as such a file.")
def record(
    game: str,
    out: Path | None,
    options: dict[str, Any],
    hang_seconds: float,
    print_bindings: bool,
    learn: Path | None,
    **rest: Any,
) -> None:
    """Record matches to learn from. A person plays them in a window.

    Example: playmimic record arena --matches 10 --out demos
    """
    from playmimic.runner.record import record
    from playmimic.runner.viewer import default_bindings_file
    from playmimic.runner.worker import GameConfig

    shared.refuse_bindings_without_person(rest["player"])
    shared.refuse_without("--player person", rest["player"] == PERSON, "terminal")
    if rest["assist"] and learn:
        raise click.UsageError("--assist and --learn do not go together.")
    is_one_at_a_time = rest["player"] == PERSON or learn
    if is_one_at_a_time and shared.was_typed("workers") and rest["workers"] > 1:
        raise click.UsageError("--workers is not for a person or --learn: they play one at a time.")
    chosen = GameConfig(game, options, hang_seconds)
    if print_bindings:
        if flag := shared.first_typed({"out", "learn", *rest}):
            raise click.UsageError(f"--print-bindings records nothing, so leave out {flag}.")
        click.echo(default_bindings_file(chosen))
    elif out is None:
        raise click.UsageError("Missing option '--out'.")
    elif learn:
        from playmimic.training.moves.learn_on import OnlineLearner

        click.echo(record(chosen, out, learner=OnlineLearner(learn), **rest))
    else:
        click.echo(record(chosen, out, **rest))
