"""The commands that bring recordings in and look at them."""

from pathlib import Path
from typing import Any

import click

from playmimic.cli import options as shared


@click.command("import", epilog="COLS is a comma-separated list of names, or of numbers from 1.")
@click.argument("source", type=shared.PATH)
@click.option("--out", type=shared.PATH, required=True, metavar="DIR", help="The folder to add to.")
@click.option("--observation", metavar="COLS", help="What the player saw.")
@click.option("--action", metavar="COLS", help="What the player did on seeing it.")
@click.option("--match", metavar="COL", help="A new match starts where this changes.")
@click.option("--position", metavar="COLS", help="The player's x and y on the map.")
@click.option("--rate", type=shared.ABOVE_ZERO, metavar="HZ", help="Rows in a second of play.")
@click.option("--game", metavar="GAME", help="The game whose spaces the columns fill, in order.")
@shared.game_options
def import_(
    source: Path, out: Path, game: str | None, options: dict[str, Any], **rest: Any
) -> None:
    """Turn a CSV table of logged play into recordings.

    Example: playmimic import log.csv --observation x,y --action steer --match episode --out demos
    """
    from playmimic.formats.table import import_table
    from playmimic.running.pool import Pool
    from playmimic.running.worker import GameChoice

    shared.refuse_without("--game", game, options="--set")
    spec = None
    if game:
        with Pool(GameChoice(game, options), 1) as pool:
            spec = pool.spec()
    click.echo(import_table(source, out, spec=spec, game=game, **rest).in_words())


@click.command()
@click.argument("path", type=shared.PATH, metavar="DIR|BOT")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs to read.")
def inspect(path: Path, as_json: bool) -> None:
    """Say what a folder of recordings, or a bot's file, holds.

    Example: playmimic inspect demos
    """
    from playmimic.bots.file import read_bot
    from playmimic.bots.moves.manifest import MoveManifest
    from playmimic.bots.moves.words import describe_move_bot
    from playmimic.bots.words import describe_bot
    from playmimic.recordings.folder import load_some
    from playmimic.recordings.schema import SEALED
    from playmimic.recordings.summary import summarise

    if path.suffix != SEALED and (path.is_file() or (path.suffix == ".bot" and not path.is_dir())):
        manifest = read_bot(path).manifest
        if as_json:
            click.echo(manifest.model_dump_json(indent=2))
        elif isinstance(manifest, MoveManifest):
            click.echo(describe_move_bot(manifest))
        else:
            click.echo(describe_bot(manifest))
    else:
        summary = summarise(load_some(path))
        click.echo(summary.model_dump_json(indent=2) if as_json else summary.in_words())
