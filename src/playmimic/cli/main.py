"""The `playmimic` command. Each subcommand imports its work when it runs, so that help is quick."""

import io
import os
import signal
import sys
import traceback
import warnings
from typing import NoReturn

import click

from playmimic.cli import Status, data, demo, explore, init, levels, play, playtest, suite, train
from playmimic.cli.defaults import read_defaults
from playmimic.core.errors import BotError, InputError, describe


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="playmimic", prog_name="playmimic")
@click.pass_context
def playmimic(context: click.Context) -> None:
    """Playtest a game with bots that learn from recordings of people.

    \b
      playmimic explore GAME --out first-look
      playmimic record GAME --out demos
      playmimic train demos --out driver.bot
      playmimic playtest GAME --bot driver.bot --reference demos --out run

    `playmimic demo` does all four on a built-in game.
    A playmimic.toml in the working folder gives defaults for any option.
    """
    context.default_map = read_defaults(playmimic)


for _command in (
    *(demo.demo, init.init, play.check, explore.explore, play.record),
    *(playtest.playtest, playtest.report, playtest.replay, suite.suite, suite.trend),
    *(data.import_, data.export, data.inspect, train.train, levels.personas, levels.levels),
):
    playmimic.add_command(_command)


def main() -> NoReturn:
    # A build server stops a job with SIGTERM, which deserves the same tidy ending as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    # Into a file or a pipe, Python on Windows would write a code page that lacks most letters.
    is_utf8 = sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ
    for stream, errors in (sys.stdout, "replace"), (sys.stderr, "backslashreplace"):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8" if is_utf8 else None, errors=errors)
    sys.exit(_run())


def _run() -> int:
    try:
        return int(playmimic.main(prog_name="playmimic", standalone_mode=False) or Status.DONE)
    except click.ClickException as error:
        error.show()
        return Status.WRONG_INPUT
    except (click.Abort, KeyboardInterrupt):
        return _say("Stopped. Nothing that was finished is lost.", Status.STOPPED)
    except (InputError, OSError) as error:
        return _say(f"Error: {describe(error)}", Status.WRONG_INPUT)
    except BotError as error:
        return _say(f"Error: {error}", Status.FAILED)
    except Exception as error:
        traceback.print_exc()
        return _say(f"Error: playmimic itself failed ({describe(error)}).", Status.FAILED)


def _say(message: str, status: Status) -> Status:
    from playmimic.core.privacy import without_secrets

    click.echo(without_secrets(message), err=True)  # A build server keeps this.
    return status
