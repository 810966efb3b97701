"""The command that explores a game."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from playmimic.cli import Status
from playmimic.cli import options as shared
from playmimic.cli.playtest import conclude
from playmimic.core.constants import EXPLORE_MINUTES

if TYPE_CHECKING:
    from playmimic.report.report import Report


@click.command(epilog=shared.GAME_HELP)
@click.argument("game", callback=shared.hint_at_speed)
@click.option("--out", type=shared.PATH, required=True, metavar="RUN", help="The run's folder.")
@click.option("--reference", type=shared.PATH, metavar="DIR", help="Recordings to start from.")
@click.option("--bot", type=shared.PATH, metavar="BOT", help="A bot whose moves to try too.")
@shared.against
@click.option(
    "--minutes",
    type=shared.ABOVE_ZERO,
    metavar="M",
    help=f"Search for so long.  [default: until nothing new is found, at most {EXPLORE_MINUTES}]",
)
@click.option("--steps", type=shared.COUNT, metavar="N", help="Search for so many steps instead.")
@shared.build
@shared.accepted
@shared.rules
@click.option(
    "--seed", type=shared.SEED, metavar="S", help="The first seed.  [default: as --against, or 0]"
)
@shared.game_options
@shared.workers
@shared.cluster
@shared.hang_seconds
@shared.max_steps
@click.option("--overwrite", is_flag=True, help="Replace the run that RUN holds.")
def explore(**given: Any) -> Status:
    """Search the game for situations that no recording reached, and report what breaks there. It
    needs no recordings and no bot, and exits with 1 if the game has a new fault.

    The same call carries on after an interruption, and so does one with more minutes or steps.

    Example: playmimic explore mygame.py:Game --minutes 2 --out run
    """
    return conclude(run_exploration(**given), given["out"])


def run_exploration(
    game: str,
    out: Path,
    options: dict[str, Any],
    hang_seconds: float,
    cluster: str | None,
    **rest: Any,
) -> "Report":
    from playmimic.playtest.explore import explore
    from playmimic.runner.executor import executor_factory
    from playmimic.runner.worker import GameConfig

    if shared.was_typed("minutes") and shared.was_typed("steps"):
        raise click.UsageError("Give --minutes or --steps, not both.")
    for typed, other in ("minutes", "steps"), ("steps", "minutes"):
        if shared.was_typed(typed):
            rest[other] = None  # It may have a default in playmimic.toml.
    chosen = GameConfig(game, options, hang_seconds)
    with executor_factory(cluster) as make_executor:
        return explore(chosen, out, make_executor=make_executor, **rest)
