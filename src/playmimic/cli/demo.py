"""The command to start with."""

import os
import sys
import time
import webbrowser
from pathlib import Path

import click

from playmimic.cli import options as shared
from playmimic.cli.play import conclude
from playmimic.cli.status import Status


@click.command()
@click.option(
    "--out",
    type=shared.PATH,
    default="playmimic-demo",
    show_default=True,
    metavar="DIR",
    help="The folder for the recordings, the bot and the run. An earlier demo's are replaced.",
)
@click.option(
    "--open/--no-open",
    "opens",
    default=None,
    help="Whether to show the report in a browser.  [default: in a terminal on a desktop]",
)
def demo(out: Path, opens: bool | None) -> Status:
    """Record, train and playtest on the built-in arena. It takes five minutes and no network.

    Example: playmimic demo
    """
    began = time.monotonic()
    from playmimic.report.write import PAGE_FILE
    from playmimic.workflows.demo import RUN, Size, demo

    status = conclude(demo(out, Size(), began), out / RUN)
    click.echo("To drive it yourself: playmimic record arena --out my-recordings")
    if _is_at_a_desktop() if opens is None else opens:
        webbrowser.open((out / RUN / PAGE_FILE).resolve().as_uri())
    return status


def _is_at_a_desktop() -> bool:
    """Without one, a browser for the terminal would take it over."""
    has_screen = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    return bool(has_screen) and sys.stdout.isatty()
