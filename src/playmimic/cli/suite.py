"""The commands of the nightly routine."""

from pathlib import Path
from typing import Any

import click

from playmimic.cli import Status
from playmimic.cli import options as shared
from playmimic.core.errors import BotError


@click.command()
@click.option("--build", required=True, metavar="LABEL", help="This build's name.")
@click.option(
    "--out", type=shared.PATH, required=True, metavar="HISTORY", help="The folder of all builds."
)
@click.option(
    "--minutes",
    type=shared.ABOVE_ZERO,
    metavar="M",
    help="The time that the jobs share.  [default: each takes as long as it would alone]",
)
@click.option(
    "--keep",
    type=shared.COUNT,
    default=10,
    show_default=True,
    metavar="N",
    help="The newest builds whose recordings are all kept.",
)
@click.option(
    "--new-baseline", is_flag=True, help="Hold later builds against this one, even if it is worse."
)
def suite(build: str, out: Path, **rest: Any) -> Status:
    """Run the jobs of playmimic.toml, each against the last build that passed it, and write one
    report. It exits with 1 if the game has a new fault, or is worse.

    Example: playmimic suite --build 1.5 --out playtests --minutes 60
    """
    from playmimic.cli.jobs import read_jobs
    from playmimic.recordings.run import PAGE_FILE
    from playmimic.suite.suite import run_suite

    if not (label := build.strip()):
        raise click.UsageError("--build is empty.")
    report = run_suite(read_jobs(click.get_current_context().find_root()), label, out, **rest)
    click.echo(f"{report.in_words()}\nReport: {report.folder / PAGE_FILE}")
    broken = [outcome for outcome in report.outcomes if outcome.error]
    for outcome in broken:
        click.echo(f"Error: {report.on_error(outcome)}", err=True)
    if report.data.result == "failed":
        return Status.GAME_FAULT
    if any(isinstance(outcome.error, BotError) for outcome in broken):
        return Status.FAILED
    return Status.WRONG_INPUT if broken else Status.DONE


@click.command()
@click.argument("history", type=shared.PATH)
def trend(history: Path) -> None:
    """Draw a suite's history: each measure by build, and each fault from first to fix.

    Example: playmimic trend playtests
    """
    from playmimic.suite.history import History
    from playmimic.suite.trend import in_words, write_trend

    page = write_trend(builds := History.read(history))
    click.echo(f"{in_words(builds)}\nTrend: {page}")
