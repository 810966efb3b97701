"""What a game can do, beyond being reset and stepped."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Flag, auto
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

import numpy as np

from playmimic.core.arrays import Array, Bools, Floats, Ints
from playmimic.core.pointer import Target

if TYPE_CHECKING:
    from psutil import Process

    from playmimic.core.game import Player


class Capability(Flag):
    POSITION = auto()
    BOUNDS = auto()
    RENDER = auto()  # It gives a picture, by render() or in its observation.
    REPEAT = auto()  # The same seed and actions give the same match.
    COPY = auto()
    LEVELS = auto()
    BATCHES = auto()


class Batch(Protocol):
    """Many matches of one level, moved all at once, with a row for each. Moves count from 0."""

    def look(self, columns: Collection[int]) -> tuple[Floats, Array]:
        """Action features and masks. Only these `columns` of the features will be read."""

    def step(self, actions: Ints) -> tuple[Floats, Bools, Bools]:
        """The rewards, whether each level is over, and whether it was won."""

    def positions(self) -> Floats:
        """The players' (x, y), or NaN."""

    def take(self, rows: Ints) -> Self:
        """Copies of these matches. A row may be named more than once."""


class ControlHints(NamedTuple):
    """What trying a game's controls has shown, for a player that knows nothing of it."""

    weights: tuple[float, ...] = ()  # of each button: 1 where it does something
    opening: tuple[Any, ...] = ()  # actions that get past the title screen
    facts: tuple[str, ...] = ()  # for `check`
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Capabilities:
    """Found when a game is opened, without playing it: only play shows POSITION and REPEAT.

    Each field after `flags` is the environment's optional method or attribute of that name.
    """

    flags: Capability
    scripted_players: Mapping[str, "Player"] = field(default_factory=dict)
    ready_made_bots: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    get_action_meanings: Callable[[], Sequence[str]] | None = None
    level_picture: Callable[[], Any] | None = None
    random_level: Callable[[np.random.Generator], str] | None = None
    vary_level: Callable[[str, np.random.Generator], str] | None = None
    split_levels: Callable[[str], Sequence[str]] | None = None
    start_matches: Callable[[str, Sequence[int]], Batch] | None = None
    copy_match: Callable[[], Batch] | None = None
    clone_state: Callable[..., Any] | None = None
    restore_state: Callable[[Any], None] | None = None
    click_targets: Callable[[], Sequence[Target]] | None = None
    try_controls: Callable[[bool], ControlHints] | None = None
    # The rest are for a game that is a program of its own.
    end_match: Callable[[], None] | None = None  # releases the keys that are held down
    fast_forward: Callable[[int], None] | None = None  # the first steps of a watched match
    persons_action: Callable[[], Any] | None = None  # of a person at the game's own window
    is_touched: Callable[[], bool] | None = None  # whether they are using any control
    program_processes: Callable[[], Collection["Process"]] | None = None
    match_memory: Callable[[], float] | None = None  # megabytes, where each match starts afresh
    allocated_memory: Callable[[], float | None] | None = None  # megabytes, by its own count
    shows_itself: bool = False  # It runs on in its window, whoever plays.
    has_window: bool = True
    stop_key: str | None = None
    remedies: Mapping[str, str] = field(default_factory=dict)  # for what `check` finds lacking

    def __contains__(self, needed: Capability) -> bool:
        return needed in self.flags

    @classmethod
    def of(cls, env: object, *, has_bounds: bool, renders: bool) -> Self:
        names = cls.__annotations__.keys() - {"flags"}
        hooks = {name: hook for name in names if (hook := getattr(env, name, None)) is not None}
        found = {
            Capability.BOUNDS: has_bounds,
            Capability.RENDER: renders,
            Capability.COPY: "copy_match" in hooks,
            Capability.LEVELS: "random_level" in hooks,
            Capability.BATCHES: "start_matches" in hooks,
        }
        return cls(Capability(sum(flag.value for flag in found if found[flag])), **hooks)
