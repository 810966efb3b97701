"""What every importer is given, and what it gives."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self, TypeAlias

import numpy as np

from playmimic.core.arrays import Values
from playmimic.core.differences import channel_difference
from playmimic.core.errors import BrokenStepError, InputError
from playmimic.core.game import Step
from playmimic.core.spec import Channels, Spec
from playmimic.core.words import count, quoted

COLUMN_OPTIONS = "observation", "action", "match", "position", "time", "reward"
Transition: TypeAlias = tuple[Step, Values | None]
"""An observation, with the action that was taken on it. A match's last may have none."""


class EmptyError(InputError):
    """The file holds no play. One of a folder is passed over."""


class DamagedError(InputError):
    """Some of the file cannot be read. The steps before that are good, and end their match."""


@dataclass(frozen=True)
class ImportOptions:
    """Those in `COLUMN_OPTIONS` are COLS as typed."""

    observation: str | None = None
    action: str | None = None
    match: str | None = None
    position: str | None = None
    time: str | None = None
    reward: str | None = None
    rate: float | None = None
    actions_from: Literal["same", "next"] | None = None
    player: str | None = None
    game: str | None = None
    spec: Spec | None = None  # of `game`

    def __post_init__(self) -> None:
        if self.rate is not None and not 0 < self.rate < math.inf:
            raise InputError(
                f"--rate is {self.rate:g}, but must be above 0: the steps in a second of play."
            )


@dataclass(frozen=True)
class Episode:
    transitions: Iterable[Transition]
    seed: int | None = None


@dataclass(frozen=True)
class Source:
    """A file that is open. Each episode must be read to its end before the next."""

    path: Path
    spec: Spec
    episodes: Iterator[Episode]
    has_rewards: bool = True
    reading: str = ""  # whatever choices, beside the spec, make other data of the same file
    notes: list[str] = field(default_factory=list)  # It grows while the episodes are read.

    def for_game(self, game: Spec) -> Self:
        """With its values put into the game's channels, in order."""
        # Text goes by its name. No bot reads it, so a file need not have the game's.
        texts = [name for name in game.text_names if name in self.spec.text_names]
        if lost := [name for name in self.spec.text_names if name not in texts]:
            self.notes.append(f"The game has no text named {quoted(lost)}, so that was left out.")
        seen = self._pair(self.spec.without_text().observation, game.without_text().observation)
        done = self._pair(self.spec.action, game.action)

        def convert(transition: Transition) -> Transition:
            step, action = transition
            values = self._convert(step.values, *seen) | {name: step.values[name] for name in texts}
            return replace(step, values=values), action and self._convert(action, *done)

        filled = tuple(each for each in game.observation if not each.is_text or each.name in texts)
        spec = game.model_copy(update={"observation": filled, "rate": game.rate or self.spec.rate})
        episodes = (Episode(map(convert, each.transitions), each.seed) for each in self.episodes)
        return replace(self, spec=spec, episodes=episodes)

    def _pair(self, ours: Channels, theirs: Channels) -> list[Channels]:
        """Each side's channels, in the order in which their values go together."""
        if not channel_difference(ours, theirs, noun="", we="", they=""):
            ours = theirs  # The names say what goes where.
        if (has := _contents(ours)) != (needs := _contents(theirs)):
            raise InputError(f"{self.path} has {has}, where the game has {needs}.")
        bare = [each.model_copy(update={"path": ()}) for each in theirs]
        return [tuple(sorted(side, key=lambda each: each.is_picture)) for side in (ours, bare)]

    def _convert(self, values: Values, ours: Channels, theirs: Channels) -> Values:
        flat = np.concatenate([[], *(values[each.name].ravel() for each in ours)], dtype=float)
        parts = zip(theirs, np.split(flat, np.cumsum([each.size for each in theirs])), strict=False)
        try:
            return {each.name: each.take(part.reshape(each.shape)) for each, part in parts}
        except BrokenStepError as error:
            raise InputError(f"{self.path} does not fit the game: {error}.") from error


def _contents(channels: Channels) -> str:
    numbers = count(sum(each.size for each in channels if not each.is_picture), "number")
    return " and ".join([numbers, *(each.form for each in channels if each.is_picture)])
