"""The arena with its buttons declared as axes, so that one energy model learns every control."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
from gymnasium import spaces

import playmimic
from playmimic.core.files import atomic_write
from playmimic.core.spaces import spec_of
from playmimic.samples.arena.game import Arena


def make() -> Arena:
    arena = Arena()
    as_axes = {name: spaces.Box(0, 1, (1,), np.int8) for name in ("primary", "secondary")}
    arena.action_space = spaces.Dict([*(dict(arena.action_space) | as_axes).items()])
    return arena


def redeclared(demos: Path, out: Path) -> Path:
    """The same recordings with that declaration. Their steps are the same bytes either way."""
    out.mkdir(exist_ok=True)
    spec = spec_of(make())
    for match in playmimic.load(demos):
        assert [each.name for each in spec.action] == [each.name for each in match.spec.action]
        if not (out / match.path.name).exists():
            header = match.header.model_copy(update={"spec": spec}).model_dump_json()
            with atomic_write(out / match.path.name) as draft:
                shutil.copyfile(match.path, draft)
                with closing(sqlite3.connect(draft)) as database, database:
                    database.execute("UPDATE about SET json = ? WHERE name = 'header'", [header])
                    database.execute("DELETE FROM about WHERE name = 'checksum'")
    return out
