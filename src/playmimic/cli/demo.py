"""The command to start with."""

import os
import sys
import time
from pathlib import Path

import click

from playmimic.cli import Status
from playmimic.cli import options as shared
from playmimic.cli.playtest import conclude


@click.command()
@click.option(
    "--out",
    type=shared.PATH,
    default="playmimic-demo",
    show_default=True,
    metavar="DIR",
    help="The folder for the recordings, the bot and the runs. An earlier demo's are replaced.",
)
@click.option(
    "--open/--no-open",
    "opens",
    default=None,
    help="Whether to show the report in a browser.  [default: in a terminal on a desktop]",
)
def demo(out: Path, opens: bool | None) -> Status:
    """Record, train, playtest and explore the built-in arena, in five minutes offline.

    Example: playmimic demo
    """
    began = time.monotonic()
    from playmimic.playtest.demo import RUNS, Size, demo
    from playmimic.recordings.run import PAGE_FILE

    statuses = []
    for report, run in zip(demo(out, Size(), began), RUNS, strict=True):
        statuses.append(conclude(report, out / run))
        click.echo()
    click.echo("To drive it yourself: playmimic record arena --out my-recordings")
    if _is_at_a_desktop() if opens is None else opens:
        import webbrowser  # Not at the top, where every command would wait for it.

        webbrowser.open((out / RUNS[1] / PAGE_FILE).resolve().as_uri())
    # Catching the planted faults is the demo going well.
    return Status.FAILED if Status.FAILED in statuses else Status.DONE


def _is_at_a_desktop() -> bool:
    """Without one, a browser for the terminal would take it over."""
    has_screen = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    return bool(has_screen) and sys.stdout.isatty()
