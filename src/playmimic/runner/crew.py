"""What a command may ask of its workers, whether they are on this machine or on a cluster."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, Self, TypeAlias, TypeVar

from playmimic.agents.players import PlayerFactory
from playmimic.core.game import Game
from playmimic.core.spec import Spec
from playmimic.runner.match import Job, Result, player_for
from playmimic.runner.pulse import Pulse
from playmimic.runner.worker import GameChoice

_T = TypeVar("_T")
AnyTask = TypeVar("AnyTask", bound=Callable[[Game, Pulse], Any])


class Crew(ABC):
    """Workers that each have the same game open. A task is run inside one of them."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def spec(self, player: PlayerFactory | None = None) -> Spec:
        """Open the game, and make sure that the player can play it."""
        return self.ask(partial(spec_for, player))

    @abstractmethod
    def ask(self, task: Callable[[Game, Pulse], _T]) -> _T: ...

    @abstractmethod
    def ask_each(self, tasks: Iterable[AnyTask]) -> Iterator[tuple[AnyTask, Any]]:
        """Each task with its answer, as they come. Where the game died, a `WorkerLostError`."""

    @abstractmethod
    def play(self, jobs: Iterable[Job]) -> Iterator[Result]:
        """Results as they come."""

    @abstractmethod
    def close(self) -> None: ...


Hire: TypeAlias = Callable[[GameChoice, int | None], Crew]
"""Makes a crew for a game, which plays so many matches at once, or as many as it can."""


def spec_for(player: PlayerFactory | None, game: Game, pulse: Pulse) -> Spec:
    if player:
        player_for(player, game)
    return game.spec
