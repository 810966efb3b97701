"""The game as it was set up for some recordings."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from playmimic.core.errors import InputError
from playmimic.core.privacy import masked, withheld
from playmimic.core.progress import remark
from playmimic.recordings.folder import load_all
from playmimic.runner.worker import GameChoice


def as_recorded(game: GameChoice, folders: Sequence[Path]) -> GameChoice:
    """With the options that all its recordings share, or the bot would play another game."""
    headers = [match.header for match in load_all(folders) if match.header.game == game.name]
    shared = {
        key: value
        for key, value in (headers[0].options if headers else {}).items()
        if key not in game.options and all(each.options.get(key) == value for each in headers)
    }
    if needed := withheld(shared):
        raise InputError(
            f"The recordings were made with a secret, which is not stored. Add {needed}"
        )
    if shared:
        typed = " ".join(
            f"--set {key}={json.dumps(value)}" for key, value in masked(shared).items()
        )
        remark(f"Playing with {typed}, as the recordings were made.")
    return replace(game, options={**shared, **game.options})
