"""The jobs of playmimic.toml. Each is read as if its command had been typed."""

from collections.abc import Callable, Iterator
from typing import Any

import click

from playmimic.cli import explore, playtest
from playmimic.cli.defaults import FILE, JOBS, as_arguments
from playmimic.core.constants import DEFAULT_MATCHES, PERSON
from playmimic.core.errors import InputError
from playmimic.core.text import read_toml
from playmimic.report.report import Report
from playmimic.runner.worker import GameConfig
from playmimic.suite.history import folder_name
from playmimic.suite.job import Job

_COMMANDS: dict[str, tuple[click.Command, Callable[..., Report]]] = {
    "playtest": (playtest.playtest, playtest.run_playtest),
    "explore": (explore.explore, explore.run_exploration),
}
_OF_THE_SUITE = "out", "build", "against", "overwrite", "watch"
_FILES = "reference", "rules", "accepted"
_EXAMPLE = 'Add a table such as [jobs.first] with run = "explore", or run `playmimic init`.'


def read_jobs(main: click.Context) -> list[Job]:
    """A mistake in any of them is told before the first is run."""
    tables = read_toml(FILE).get(JOBS) if FILE.exists() else None
    if not (tables and isinstance(tables, dict)):
        problem = "lists no jobs" if FILE.exists() else "is not in this folder"
        raise InputError(f"{FILE} {problem}. {_EXAMPLE}")
    jobs = [_job(name, table, main) for name, table in tables.items()]
    folders = [folder_name(job.name).casefold() for job in jobs]
    if clash := next(
        (job for job, at in zip(jobs, folders, strict=True) if folders.count(at) > 1), None
    ):
        raise InputError(f'In {FILE}, another job would share a folder with "{clash.name}".')
    return jobs


def _job(name: str, table: Any, main: click.Context) -> Job:
    title = f"{JOBS}.{name}"
    own = {key.lower(): value for key, value in table.items()} if isinstance(table, dict) else {}
    work: Any = str(own.pop("run", "")).strip().lower()
    if work not in _COMMANDS or not name.strip():
        raise InputError(f'In {FILE}, [{title}] needs run = "playtest" or run = "explore".')
    if key := next((key for key in _OF_THE_SUITE if key in own), None):
        raise InputError(f'In {FILE}, [{title}] has "{key}", which the suite decides.')
    if {"minutes", "steps"} <= own.keys():
        raise InputError(f"In {FILE}, [{title}] takes minutes or steps, not both.")
    command, run = _COMMANDS[work]
    try:
        context = command.make_context(work, ["--out=.", *as_arguments(command, own, title)], main)
    except click.UsageError as error:
        raise InputError(f"In {FILE}, [{title}] is wrong. {error.format_message()}") from error
    given: dict[str, Any] = context.params | {"overwrite": True}
    if problem := next(_problems(work, given), None):
        raise InputError(f"In {FILE}, [{title}] {problem}.")
    if work == "playtest":  # The baseline may have had time for fewer.
        given |= {"matches": given["matches"] or DEFAULT_MATCHES, "watch": False}

    def play(**chosen: Any) -> Report:
        with context:
            try:
                return run(**given | chosen)
            except click.UsageError as error:
                raise InputError(error.format_message()) from error

    game = GameConfig(given["game"], given["options"], given["hang_seconds"])
    return Job(name, work, game, play, given["rules"], given.get("matches", 0))


def _problems(work: str, given: dict[str, Any]) -> Iterator[str]:
    if work == "playtest" and not given["bot"] and given["player"] in (None, PERSON):
        yield 'needs a bot, or a player such as player = "random"'
    if given["bot"] and given["bot"].suffix and not given["bot"].exists():
        yield f"names the bot {given['bot']}, which does not exist"
    for key in _FILES:
        if given[key] and not given[key].exists():
            yield f"names {given[key]} as its {key}, which does not exist"
