"""The command that sets a game up."""

from pathlib import Path

import click

from playmimic.cli import Status
from playmimic.cli import options as shared


@click.command()
@click.argument("folder", type=shared.PATH, default=".")
def init(folder: Path) -> Status:
    """Write game.toml and playmimic.toml for the game in FOLDER: a Godot or Unity project, a web
    page, a program or a Python file. Where there are several, name the game's file.

    Example: playmimic init mygame
    """
    from playmimic.starter.starter import set_up

    done, need = set_up(folder)
    click.echo(done)
    if need:
        click.echo(f"Error: {need}", err=True)
    return Status.WRONG_INPUT if need else Status.DONE
