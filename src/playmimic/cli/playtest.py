"""The commands that playtest a game, and report on it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from playmimic.cli import Status
from playmimic.cli import options as shared
from playmimic.core.constants import DEFAULT_MATCHES

if TYPE_CHECKING:
    from playmimic.report.report import Report


@click.command(epilog=shared.GAME_HELP)
@click.argument("game", callback=shared.hint_at_speed)
@click.option("--bot", type=shared.PATH, metavar="BOT", help="The bot's file.")
@click.option("--player", metavar="PLAYER", help=f"In place of --bot: {shared.PLAYER_HELP}.")
@click.option("--out", type=shared.PATH, required=True, metavar="RUN", help="The run's folder.")
@click.option("--reference", type=shared.PATH, metavar="DIR", help="Recordings to compare with.")
@shared.against
@shared.build
@shared.accepted
@shared.rules
@click.option(
    "--matches",
    type=shared.COUNT,
    metavar="N",
    help=f"Matches to play.  [default: as many as --against, or {DEFAULT_MATCHES}]",
)
@click.option(
    "--seed",
    type=shared.SEED,
    metavar="S",
    help="Match i gets the seed S + i.  [default: as --against, or 0]",
)
@shared.game_options
@shared.workers
@shared.cluster
@shared.hang_seconds
@shared.max_steps
@click.option(
    "--ignore",
    multiple=True,
    metavar="CHANNEL",
    help="A channel that the game has gained since the bot was trained. May be repeated.",
)
@shared.look_ahead
@shared.minimax
@click.option("--keep-pictures", is_flag=True, help="All of them, and not only around findings.")
@click.option("--overwrite", is_flag=True, help="Replace the playtest that RUN holds.")
@click.option("--watch", is_flag=True, help="Show the matches in a window, in real time.")
@shared.bindings
def playtest(**given: Any) -> Status:
    """Let a bot play, and write a report. It exits with 1 if the game has a new fault, or the
    verdict is `worse`.

    The same call carries on after an interruption, if the build is the same. On a finished run it
    tests the build that is there now.

    Example: playmimic playtest arena --bot driver.bot --reference demos --against old --out new
    """
    return conclude(run_playtest(**given), given["out"])


def run_playtest(
    game: str,
    bot: Path | None,
    player: str | None,
    out: Path,
    options: dict[str, Any],
    hang_seconds: float,
    ignore: tuple[str, ...],
    bindings: Path | None,
    look_ahead: int | None,
    minimax: bool,
    cluster: str | None,
    **rest: Any,
) -> "Report":
    from playmimic.agents.look_ahead import LookAhead
    from playmimic.agents.players import BotPlayer, choose_player
    from playmimic.playtest.playtest import playtest
    from playmimic.runner.executor import executor_factory
    from playmimic.runner.worker import GameConfig

    if shared.was_typed("bot") and shared.was_typed("player"):
        raise click.UsageError("Give --bot or --player, not both.")
    if player and (bot is None or shared.was_typed("player")):
        name, choice = player, choose_player(player, ignore, bindings)
    elif bot:
        name, choice = str(bot), BotPlayer(bot.absolute(), ignore)
    else:
        raise click.UsageError("Say who plays: --bot BOT, or --player random to try the game.")
    shared.refuse_bindings_without_person(name)
    shared.refuse_without("--look-ahead", look_ahead, "minimax")
    if look_ahead:
        choice = LookAhead(choice, look_ahead, minimax)
        name += f" ({'minimax' if minimax else 'looking ahead'} to depth {look_ahead})"
    chosen = GameConfig(game, options, hang_seconds)
    with executor_factory(cluster) as make_executor:
        return playtest(chosen, choice, out, player_name=name, make_executor=make_executor, **rest)


@click.command()
@click.argument("run", type=shared.PATH)
@shared.against
@shared.accepted
def report(run: Path, against: Path | None, accepted: Path | None) -> Status:
    """Write a run's report again, without the game.

    Example: playmimic report new --against old
    """
    from playmimic.report.write import write_report

    return conclude(write_report(run, against, accepted), run)


@click.command()
@click.argument("source", type=shared.PATH, metavar="RUN FINDING_ID | RECORDING")
@click.argument("finding", required=False, metavar="")
@click.option("--watch", is_flag=True, help="Show it in a window, from shortly before a finding.")
@click.option(
    "--game",
    metavar="GAME",
    callback=shared.hint_at_speed,
    help="Another build to try, with its own --set options.",
)
@shared.game_options
@click.option(
    "--hang-seconds",
    type=shared.ABOVE_ZERO,
    metavar="T",
    help="A game that takes longer over one step has hung.  [default: as in the playtest]",
)
@click.option("--rules", type=shared.PATH, metavar="FILE.py", help="In place of the playtest's.")
@click.option(
    "--video", type=shared.FileEnding(".mp4"), metavar="FILE.mp4", help="Save it as a video."
)
@click.option(
    "--ticket",
    type=shared.FileEnding(".zip"),
    metavar="FILE.zip",
    help="Save the finding's steps, log, video and recording as one file.",
)
def replay(
    source: Path, finding: str | None, video: Path | None, ticket: Path | None, **given: Any
) -> Status:
    """Bring a finding about again, or play a recording again, without the bot.

    It exits with 1 if the finding came back, with 0 if it is gone, and with 125 if the replay
    left its old path too soon to tell.

    Example: playmimic replay run stuck-3fa2 --watch
    """
    from playmimic.playtest.replay import Overrides, replay
    from playmimic.suite.history import evidence_of

    (source, finding), overrides = evidence_of(source, finding), Overrides(**given)
    if video or ticket:
        from playmimic.playtest.attachments import replay_and_save

        words, result, _ = replay_and_save(source, finding, overrides, video, ticket)
    else:
        words, result, _ = replay(source, finding, overrides)
    click.echo(words)
    return {"back": Status.GAME_FAULT, "unknown": Status.CANNOT_TELL}.get(result or "", Status.DONE)


def conclude(report: "Report", run: Path) -> Status:
    from playmimic.recordings.run import PAGE_FILE
    from playmimic.report.write import summary_of

    click.echo(f"{summary_of(report)}\nReport: {run / PAGE_FILE}")
    if report.data.bot_failures:
        click.echo(f"Error: the player failed: {report.data.bot_failures[0].cause}", err=True)
        return Status.FAILED
    return Status.GAME_FAULT if report.fails else Status.DONE
