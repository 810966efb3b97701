"""The commands that play a game, and report on it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from playmimic.cli import options as shared
from playmimic.cli.status import Status
from playmimic.core.words import PERSON
from playmimic.runner.limits import MATCHES

if TYPE_CHECKING:
    from playmimic.report.build import Report


@click.command(epilog=shared.GAME_HELP)
@click.argument("game")
@shared.game_options
@click.option("--seed", type=shared.SEED, default=0, metavar="S", help="Of the first match.")
@shared.hang_seconds
def check(game: str, options: dict[str, Any], seed: int, hang_seconds: float) -> Status:
    """Try a game, and say what it offers and lacks.

    Example: playmimic check gym:CartPole-v1
    """
    from playmimic.runner.check_command import check
    from playmimic.runner.worker import GameChoice

    checkup = check(GameChoice(game, options, hang_seconds), seed)
    click.echo(checkup.in_words())
    if checkup.faults:
        click.echo(f"Error: {checkup.faults[0]}", err=True)
    return Status.WRONG_INPUT if checkup.faults else Status.DONE


@click.command(epilog=shared.GAME_HELP)
@click.argument("game")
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
    **rest: Any,
) -> None:
    """Record matches to learn from. A person plays them in a window.

    Example: playmimic record arena --matches 10 --out demos
    """
    from playmimic.runner.record import default_bindings_file, record
    from playmimic.runner.worker import GameChoice

    shared.refuse_bindings_without_person(rest["player"])
    shared.refuse_without("--player person", rest["player"] == PERSON, "terminal")
    if rest["assist"] and rest["learn"]:
        raise click.UsageError("--assist and --learn do not go together.")
    is_one_at_a_time = rest["player"] == PERSON or rest["learn"]
    if is_one_at_a_time and shared.was_typed("workers") and rest["workers"] > 1:
        raise click.UsageError("--workers is not for a person or --learn: they play one at a time.")
    chosen = GameChoice(game, options, hang_seconds)
    if print_bindings:
        if flag := shared.first_typed({"out", *rest}):
            raise click.UsageError(f"--print-bindings records nothing, so leave out {flag}.")
        click.echo(default_bindings_file(chosen))
    elif out is None:
        raise click.UsageError("Missing option '--out'.")
    else:
        click.echo(record(chosen, out, **rest))


@click.command(epilog=shared.GAME_HELP)
@click.argument("game")
@click.option("--bot", type=shared.PATH, metavar="BOT", help="The bot's file.")
@click.option("--player", metavar="PLAYER", help=f"In place of --bot: {shared.PLAYER_HELP}.")
@click.option("--out", type=shared.PATH, required=True, metavar="RUN", help="The run's folder.")
@click.option("--reference", type=shared.PATH, metavar="DIR", help="Recordings to compare with.")
@shared.against
@click.option("--build", metavar="LABEL", help="This build's name, for the report and its tickets.")
@shared.accepted
@click.option(
    "--matches",
    type=shared.COUNT,
    metavar="N",
    help=f"Matches to play.  [default: as many as --against, or {MATCHES}]",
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
def playtest(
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
) -> Status:
    """Let a bot play, and write a report. It exits with 1 if the game has a new fault, or the
    verdict is `worse`.

    The same call carries on after an interruption, if the build is the same. On a finished run it
    tests the build that is there now.

    Example: playmimic playtest arena --bot driver.bot --reference demos --against old --out new
    """
    from playmimic.agents.choice import BotPlayer, choose_player
    from playmimic.agents.look_ahead import LookAhead
    from playmimic.playtest.playtest import playtest
    from playmimic.runner.hiring import hiring
    from playmimic.runner.worker import GameChoice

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
    chosen = GameChoice(game, options, hang_seconds)
    with hiring(cluster) as hire:
        return conclude(playtest(chosen, choice, out, player_name=name, hire=hire, **rest), out)


@click.command()
@click.argument("run", type=shared.PATH)
@shared.against
@shared.accepted
def report(run: Path, against: Path | None, accepted: Path | None) -> Status:
    """Write a playtest's report again, without the game.

    Example: playmimic report new --against old
    """
    from playmimic.report.write import write_report

    return conclude(write_report(run, against, accepted), run)


@click.command()
@click.argument("source", type=shared.PATH, metavar="RUN FINDING_ID | RECORDING")
@click.argument("finding", required=False, metavar="")
@click.option("--watch", is_flag=True, help="Show it in a window, from shortly before a finding.")
@click.option("--game", metavar="GAME", help="Another build to try, with its own --set options.")
@shared.game_options
@click.option(
    "--hang-seconds",
    type=shared.ABOVE_ZERO,
    metavar="T",
    help="A game that takes longer over one step has hung.  [default: as in the playtest]",
)
def replay(source: Path, finding: str | None, **wishes: Any) -> Status:
    """Bring a finding about again, or play a recording again, without the bot.

    It exits with 1 if the finding came back, with 0 if it is gone, and with 125 if the replay
    left its old path too soon to tell.

    Example: playmimic replay run stuck-3fa2 --watch
    """
    from playmimic.playtest.replay import Wishes, replay

    words, result = replay(source, finding, Wishes(**wishes))
    click.echo(words)
    return {"back": Status.GAME_FAULT, "unknown": Status.CANNOT_TELL}.get(result or "", Status.DONE)


def conclude(report: "Report", run: Path) -> Status:
    from playmimic.recordings.run import PAGE_FILE
    from playmimic.report.terminal import in_words

    click.echo(f"{in_words(report)}\nReport: {run / PAGE_FILE}")
    if report.bot_errors:
        click.echo(f"Error: the player failed: {report.bot_errors[0]}", err=True)
        return Status.FAILED
    return Status.GAME_FAULT if report.fails else Status.DONE
