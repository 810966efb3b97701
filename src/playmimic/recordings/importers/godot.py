"""The recordings of godot_rl_agents: a JSON list of [observations, actions] for each episode."""

from collections.abc import Iterator
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from playmimic.core.arrays import Floats
from playmimic.core.errors import InputError
from playmimic.core.game import Step
from playmimic.core.progress import Advance
from playmimic.core.spaces import channels_of
from playmimic.core.spec import Spec
from playmimic.core.words import count, shortened
from playmimic.recordings.importers.json_rows import list_items
from playmimic.recordings.importers.source import EmptyError, Episode, Source, Transition


def open_godot(path: Path, advance: Advance) -> Source:
    tables = _tables(path, advance)
    if (first := next(tables, None)) is None:
        raise EmptyError(f"{path} is empty: Godot recorded no episode in it.")
    seen, done = (spaces.Box(-np.inf, np.inf, table.shape[1:], np.float64) for table in first)
    spec = Spec(observation=channels_of(seen, "observation"), action=channels_of(done, "action"))
    episodes = (Episode(_transitions(*pair)) for pair in chain([first], tables))
    return Source(path, spec, episodes, has_rewards=False)


def _transitions(seen: Floats, done: Floats) -> Iterator[Transition]:
    for observation, action in zip_longest(seen, done):
        step = Step({"observation": observation}, terminated=action is None)
        yield step, None if action is None else {"action": action}


def _tables(path: Path, advance: Advance) -> Iterator[tuple[Floats, Floats]]:
    widths = None
    for number, episode in list_items(path, "episode", advance):
        where = f"Episode {number} of {path}"
        if not (type(episode) is list and [*map(type, episode)] == [list, list]):
            raise InputError(f"{where} is not [observations, actions], as in Godot's JSON.")
        if len(episode[0]) - len(episode[1]) not in (0, 1):
            raise InputError(
                f"{where} has {count(len(episode[0]), 'observation')} and "
                f"{count(len(episode[1]), 'action')}, so it cannot be told which belong together."
            )
        if not episode[1]:
            continue
        seen, done = _table(episode[0], where, "observation"), _table(episode[1], where, "action")
        own = f"{seen.shape[1]} observed values and {done.shape[1]} controls"
        if own != (widths := widths or own):
            raise InputError(f"{where} has {own}, and the first has {widths}.")
        yield seen, done


def _table(rows: list[Any], where: str, noun: str) -> Floats:
    rows = [row if isinstance(row, list) else [row] for row in rows]
    for number, row in enumerate(rows, 1):
        if not (row and len(row) == len(rows[0]) and {*map(type, row)} <= {int, float, bool}):
            raise InputError(
                f"{where} has {shortened(repr(row), 60)} as {noun} {number}. Each must be a "
                "list of as many numbers as the first."
            )
    return np.array(rows, np.float64)
