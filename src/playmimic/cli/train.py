"""The command that makes a bot."""

import time
from pathlib import Path
from typing import Any

import click

from playmimic.cli import options as shared
from playmimic.training import NETWORKS


@click.command(epilog=shared.GAME_HELP)
@click.argument("folders", nargs=-1, required=True, type=shared.PATH, metavar="DIR...")
@click.option(
    "--out",
    type=shared.PATH,
    required=True,
    metavar="BOT",
    help="The bot's file. An earlier bot there is kept, as NAME.earlier-1.bot.",
)
@shared.minutes
@click.option(
    "--game",
    metavar="GAME",
    callback=shared.hint_at_speed,
    help="Also play, and keep the bot most like the recordings.",
)
@shared.game_options
@shared.workers
@shared.hang_seconds
@click.option(
    "--without",
    multiple=True,
    metavar="CHANNEL",
    help="A channel, or a feature of moves, that the bot must not see. May be repeated.",
)
@click.option("--seed", type=shared.SEED, default=0, metavar="S", help="Of training's randomness.")
@click.option(
    "--method",
    type=click.Choice([*NETWORKS, "choice", "q-mimic"]),
    help="ff-bc and q-mimic are baselines.  [default: choice where the game offers "
    "action_features, else evolute]",
)
@click.option(
    "--converge", is_flag=True, help="For q-mimic: learn until nothing changes, for look-ahead."
)
@click.option(
    "--preset",
    type=click.Choice(["default", "paper"]),
    default="default",
    help="paper is EVOLUTE as printed. Other options override it.",
)
@click.option(
    "--encoder",
    metavar="NAME",
    help="For pictures: small, a CNN trained from nothing, or a pretrained timm model such as "
    "efficientnet_b0.  [default: small]",
)
@click.option(
    "--fine-tune/--frozen",
    default=None,
    help="Whether a pretrained encoder goes on learning.  [default: on a GPU]",
)
@click.option(
    "--cache",
    type=shared.PATH,
    metavar="DIR",
    help="Keep what a frozen encoder saw here, for later trainings on the same recordings.",
)
@click.option(
    "--inference",
    type=click.Choice(["sample", "grid", "no-grad"]),
    help="Draw a stick position by its chance, or search for the likeliest.  [default: sample]",
)
@click.option(
    "--history/--no-history",
    default=None,
    help="Whether the bot sees what changed since its last decision.  [default: if it shows no "
    "motion otherwise]",
)
@click.option(
    "--lead/--no-lead",
    default=None,
    help="Whether it learns the action of one decision later.  [default: no]",
)
@click.option(
    "--temperature",
    type=shared.Amount(min=0),
    metavar="T",
    help="1 is as varied as it learned; 0 always takes the likeliest action.",
)
@click.option(
    "--action-smoothing/--no-action-smoothing",
    "--steady-hands/--no-steady-hands",
    "steady_hands",
    default=None,
    help="Whether its controls are kept as calm as the players' were.  [default: yes, "
    "except for ff-bc and in a turn-based game]",
)
@click.option(
    "--decision-rate",
    type=shared.ABOVE_ZERO,
    metavar="HZ",
    help="Decisions a second.  [default: at every step, or from 15 with pictures]",
)
@click.option(
    "--updates",
    type=shared.COUNT,
    metavar="N",
    help="Stop after this many, if time allows. The same seed then gives the same network.",
)
def train(
    folders: tuple[Path, ...],
    out: Path,
    minutes: float,
    game: str | None,
    options: dict[str, Any],
    workers: int | None,
    hang_seconds: float,
    without: tuple[str, ...],
    method: str | None,
    converge: bool,
    **given: Any,
) -> None:
    """Train a bot on recordings. The same call carries on after an interruption.

    Example: playmimic train demos --minutes 5 --out driver.bot
    """
    # Loading PyTorch counts against the budget too.
    budget: dict[str, Any] = {"minutes": minutes, "workers": workers, "began": time.monotonic()}
    shared.refuse_without("--game", game, "options", "workers", "hang_seconds")
    shared.refuse_without("--method q-mimic", method == "q-mimic", "converge")
    from playmimic.agents.bots.moves.words import describe_learning
    from playmimic.agents.bots.summary import describe_quality
    from playmimic.recordings.folder import load_some
    from playmimic.runner.record import with_recorded_options
    from playmimic.runner.worker import GameConfig
    from playmimic.training.moves.train import MoveSettings, offers_moves, train_move_bot
    from playmimic.training.settings import SMALL_CNN, settings_for

    without = tuple(name.strip() for names in without for name in names.split(","))
    if game:
        budget["game"] = with_recorded_options(GameConfig(game, options, hang_seconds), folders)
    method = method or ("choice" if offers_moves(folders, without) else "evolute")
    if method in NETWORKS:
        from playmimic.training.train import train

        cache = given.pop("cache")
        settings = settings_for(method=method, without=without, **given)
        is_pretrained = settings.encoder != SMALL_CNN
        shared.refuse_without("--method evolute", method == "evolute", "inference")
        if shared.was_typed("inference"):
            controls = load_some(folders[0])[0].spec.action
            if not any(control.kind == "box" for control in controls):
                raise click.UsageError("--inference is for sticks, and these recordings have none.")
        shared.refuse_without("a pretrained --encoder", is_pretrained, "fine_tune")
        if is_pretrained and (flag := shared.first_typed({"encoder", "fine_tune", "cache"})):
            channels = load_some(folders[0])[0].spec.observation
            if not any(each.role == "rgb" and each.name not in without for each in channels):
                raise click.UsageError(
                    f'{flag} is for an "rgb" picture, and the bot would see none.'
                )
        words = describe_quality(train(folders, out, settings, cache=cache, **budget))
    else:
        own = {"seed", "temperature"} if method == "choice" else {"seed"}
        if flag := shared.first_typed(given.keys() - own):
            raise click.UsageError(f"{flag} is not for the method {method}.")
        fields: dict[str, Any] = {name: given[name] for name in own} | {"method": method}
        move_settings = MoveSettings(**fields, without=without, converge=converge)
        words = describe_learning(train_move_bot(folders, out, move_settings, **budget))
    click.echo(f"{words}\n\nBot: {out}")
