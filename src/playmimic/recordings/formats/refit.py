"""Putting a file's own channels into a game's, in order."""

from dataclasses import replace

import numpy as np

from playmimic.core.arrays import Values
from playmimic.core.differences import channel_difference
from playmimic.core.errors import BrokenStepError, InputError
from playmimic.core.spec import Channels, Spec
from playmimic.core.words import count, quoted
from playmimic.recordings.formats.source import Entry, Source


def refitted(source: Source, game: Spec) -> Source:
    # Text goes by its name. No bot reads it, so a file need not have the game's.
    texts = [name for name in game.text_names if name in source.spec.text_names]
    filled = tuple(each for each in game.observation if not each.is_text or each.name in texts)
    game = game.model_copy(update={"observation": filled})
    seen = _Filling(source, source.spec.without_text().observation, game.without_text().observation)
    if lost := [name for name in source.spec.text_names if name not in texts]:
        source.notes.append(f"The game has no text named {quoted(lost)}, so that was left out.")
    done = _Filling(source, source.spec.action, game.action)

    def refit(entry: Entry) -> Entry:
        step, action = entry
        values = seen(step.values) | {name: step.values[name] for name in texts}
        return replace(step, values=values), action and done(action)

    episodes = (replace(one, entries=map(refit, one.entries)) for one in source.episodes)
    spec = game.model_copy(update={"rate": game.rate or source.spec.rate})
    return replace(source, spec=spec, episodes=episodes)


class _Filling:
    def __init__(self, source: Source, ours: Channels, theirs: Channels) -> None:
        self._path = source.path
        if not channel_difference(ours, theirs, noun="", we="", they=""):
            ours = theirs  # The names say what goes where.
        self._ours, self._theirs = (
            sorted(side, key=lambda c: c.is_picture) for side in (ours, theirs)
        )
        if (has := _in_words(ours)) != (needs := _in_words(theirs)):
            raise InputError(f"{source.path} has {has}, where the game has {needs}.")

    def __call__(self, values: Values) -> Values:
        flat = np.concatenate(
            [[], *(values[each.name].ravel() for each in self._ours)], dtype=float
        )
        parts = np.split(flat, np.cumsum([each.size for each in self._theirs]))
        try:
            return {
                channel.name: channel.model_copy(update={"path": ()}).take(
                    part.reshape(channel.shape)
                )
                for channel, part in zip(self._theirs, parts, strict=False)
            }
        except BrokenStepError as error:
            raise InputError(f"{self._path} does not fit the game: {error}.") from error


def _in_words(channels: Channels) -> str:
    numbers = count(sum(each.size for each in channels if not each.is_picture), "number")
    return " and ".join([numbers, *(each.form for each in channels if each.is_picture)])
