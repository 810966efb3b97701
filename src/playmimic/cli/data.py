"""The commands that bring recordings in and out, and look at them."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import playmimic
from playmimic.cli import options as shared
from playmimic.core.errors import InputError
from playmimic.core.words import printable


@click.command("import", epilog="COLS is a comma-separated list of names, or of numbers from 1.")
@click.argument("source", type=shared.PATH)
@click.option("--out", type=shared.PATH, required=True, metavar="DIR", help="The folder to add to.")
@click.option("--observation", metavar="COLS", help="What the player saw.")
@click.option("--action", metavar="COLS", help="What the player did on seeing it.")
@click.option("--match", metavar="COL", help="A new match starts where this changes.")
@click.option("--position", metavar="COLS", help="The player's x and y on the map.")
@click.option("--time", metavar="COL", help="When each row was, which also gives the rate.")
@click.option("--reward", metavar="COL", help="The points that each row's action earned.")
@click.option("--rate", type=shared.ABOVE_ZERO, metavar="HZ", help="Steps in a second of play.")
@click.option(
    "--game",
    metavar="GAME",
    callback=shared.hint_at_speed,
    help="The game whose spaces the values fill, in order.",
)
@click.option("--played-by", "player", metavar="NAME", help="A label for the player.")
@click.option(
    "--actions-from",
    type=click.Choice(["same", "next"]),
    help="For Unity: which record holds an observation's action.  [default: as the file shows]",
)
@shared.game_options
def import_(
    source: Path, out: Path, game: str | None, options: dict[str, Any], **rest: Any
) -> None:
    """Bring in a table, a DonkeyCar tub, a Unity .demo, Godot's JSON or a Minari data set.

    SOURCE may also be a folder of them.

    Example: playmimic import log.csv --observation x,y --action steer --match episode --out demos
    """
    from playmimic.recordings.importers.importing import import_files
    from playmimic.recordings.importers.source import ImportOptions
    from playmimic.runner.executor import Pool
    from playmimic.runner.worker import GameConfig

    shared.refuse_without("--game", game, "options")
    spec = None
    if game:
        with Pool(GameConfig(game, options), 1) as pool:
            spec = pool.spec()
    click.echo(import_files(source, out, ImportOptions(spec=spec, game=game, **rest)))


@click.command()
@click.argument("folder", type=shared.PATH, metavar="DIR")
@click.option("--to", type=click.Choice(["minari", "csv"]), required=True, help="The format.")
@click.option(
    "--out", type=shared.PATH, required=True, metavar="PATH", help="A new file or folder."
)
def export(folder: Path, to: str, out: Path) -> None:
    """Write recordings as a CSV table, or as a Minari data set.

    Example: playmimic export demos --to csv --out demos.csv
    """
    from playmimic.recordings.exporters.exporting import export

    click.echo(export(folder, to, out))


@click.command()
@click.argument("path", type=shared.PATH, metavar="DIR|BOT")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs to read.")
@click.option("--page", type=shared.PATH, metavar="FILE", help="Also write a page with a viewer.")
def inspect(path: Path, as_json: bool, page: Path | None) -> None:
    """Say what a bot's file or a folder of recordings holds, and what is wrong with them.

    Example: playmimic inspect demos
    """
    from playmimic.agents.bots.file import read_bot
    from playmimic.agents.bots.moves.manifest import MoveManifest
    from playmimic.agents.bots.moves.words import describe_move_bot
    from playmimic.agents.bots.summary import describe_bot
    from playmimic.recordings.schema import SEALED

    if path.suffix != SEALED and (path.is_file() or (path.suffix == ".bot" and not path.is_dir())):
        shared.refuse_without("recordings", None, "page")
        playmimic.load_bot(path)  # A network past the limits is refused here too.
        manifest = read_bot(path).manifest
        if as_json:
            click.echo(manifest.model_dump_json(indent=2))
        elif isinstance(manifest, MoveManifest):
            click.echo(describe_move_bot(manifest))
        else:
            click.echo(describe_bot(manifest))
    else:
        click.echo(inspect_recordings(path, page, as_json=as_json))


def inspect_recordings(folder: Path, page: Path | None, *, as_json: bool) -> str:
    from playmimic.core.files import make_folder, write_text
    from playmimic.core.progress import progress
    from playmimic.recordings.checks.suite import find_flaws, warning_lines
    from playmimic.recordings.folder import load_some
    from playmimic.recordings.summary import summarise

    if page:
        _refuse_page(page)
    matches = load_some(folder)
    summary, flaws = summarise(matches), find_flaws(matches)
    if page:
        from playmimic.report.health import render_health

        make_folder(page.parent)
        with progress("Writing the page"):
            write_text(page, render_health(folder, matches, summary, flaws))
    if as_json:
        warnings = [asdict(flaw) for flaw in flaws]
        return json.dumps(json.loads(summary.model_dump_json()) | {"warnings": warnings}, indent=2)
    health = [*warning_lines(flaws)] or ["The checks found nothing wrong."]
    lines = [*summary.in_words().split("\n"), "", *health, *([f"Page: {page}"] if page else ())]
    return "\n".join(map(printable, lines))


def _refuse_page(page: Path) -> None:
    """An earlier page of `inspect` may be replaced, and nothing else."""
    from playmimic.report.health import is_health_page

    if page.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--page is {page}, but must end in .html.")
    if page.exists() and not (page.is_file() and (not page.stat().st_size or is_health_page(page))):
        raise InputError(f"{page} exists, and was not written by `inspect`. Give another --page.")
