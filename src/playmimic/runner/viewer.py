"""Playing matches one after another before a person: their own, or a bot's for them to watch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from playmimic.agents.person.bindings import Bindings, read_bindings
from playmimic.agents.person.defaults import default_bindings, read_key_hints
from playmimic.agents.person.terminal import Terminal, is_at_a_terminal
from playmimic.agents.players import Person, PlayerFactory, Watched, other_players
from playmimic.connectors.programs.program import has_screen
from playmimic.core.errors import InputError
from playmimic.core.game import SHOWS_NOTHING, Game
from playmimic.core.heartbeat import Heartbeat
from playmimic.core.progress import remark
from playmimic.core.spec import Spec
from playmimic.core.user_code import names_program
from playmimic.runner.executor import Pool
from playmimic.runner.match import Job, Result
from playmimic.runner.worker import GameConfig

if TYPE_CHECKING:
    from playmimic.agents.person.window import Window

_ENDINGS = {"crash": "The game crashed", "hang": "The game hung"}


class Viewer:
    """Refuses at once where nobody could see the game. The window opens with the first match."""

    _window: "Window | Terminal | None"  # None: the game's own

    def __init__(
        self, pool: Pool, game: str, player: PlayerFactory, *, in_terminal: bool = False
    ) -> None:
        self._pool = pool
        self._is_person = isinstance(player, Person)
        facts = pool.ask(_facts)
        self._way_out = facts.other_players if self._is_person else "Leave out --watch."
        self._window = None
        self._was_stopped, self._stop_key = False, facts.stop_key
        if facts.hears_person and isinstance(player, Person) and player.bindings:
            raise InputError(f"{game} is played with its own keys, so leave out --bindings.")
        if facts.hears_person if self._is_person else facts.shows_itself:
            if not (has_screen() and facts.has_window):
                raise InputError(f"There is no display here for the game's window. {self._way_out}")
            return
        if not (facts.shows or in_terminal):
            raise InputError(f"{SHOWS_NOTHING} {self._way_out}")
        bindings = bindings_for(pool, player.bindings) if isinstance(player, Person) else None
        if bindings and in_terminal:
            self._window = Terminal(facts.spec, bindings)
            return

        # Only a call that wants a window loads pygame.
        from playmimic.agents.person.screen import find_display
        from playmimic.agents.person.window import Window

        if not find_display():
            raise InputError(f"There is no display here to open a window on. {self._way_out}")
        self._window = Window(Path(game).name, facts.spec, bindings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._window:
            self._window.close()

    @property
    def was_closed(self) -> bool:
        return self._window.is_closed if self._window else self._was_stopped

    @property
    def advice(self) -> str | None:
        if self._window is None:
            return f"Play in the game's own window. {self._stop_key or 'Ctrl-C here'} stops."
        if isinstance(self._window, Terminal):
            return None
        return "Play in the window. Closing it ends the recording, and keeps the play."

    def play(self, jobs: Sequence[Job], matches: int) -> Iterator[Result]:
        """The matches that are kept, of the call's `matches`. Closing the window ends them."""
        if self._window is None:
            yield from self._play_in_its_own(jobs, matches)
            return
        for job in jobs:
            first = job.shown_from or 0
            player = job.player if self._is_person else Watched(job.player, first)
            shown = replace(job, player=player, shown_from=first)
            if result := self._play_until_kept(shown, matches, is_last=job is jobs[-1]):
                yield result
            if self._window.got_ctrl_c:
                raise KeyboardInterrupt
            if self.was_closed:
                return

    def _play_in_its_own(self, jobs: Sequence[Job], matches: int) -> Iterator[Result]:
        for job in jobs:
            remark(f"Match {job.header.index + 1} of {matches}")
            (result,) = self._pool.play([job])
            self._was_stopped = result.ends_the_call
            if result.path.exists():
                yield result
            if self._was_stopped:
                return

    def _play_until_kept(self, job: Job, matches: int, is_last: bool) -> Result | None:
        assert self._window
        while True:
            self._window.begin(f"Match {job.header.index + 1} of {matches}, seed {job.seed}")
            result = self._pool.play_before(self._window, job)
            if result.ending == "interrupted" and result.cause:
                raise InputError(f"{result.cause} {self._way_out}")
            if self._is_person and result.ending != "bot-error" and not result.broke_its_spec:
                self._window.review(_ENDINGS.get(result.ending, "The match is over"), is_last)
            if not self._window.is_discarded:
                return result if result.path.exists() else None
            result.path.unlink(missing_ok=True)


def wants_terminal(game: GameConfig, is_asked_for: bool) -> bool:
    """Unasked, a terminal is for where no window can open."""
    if names_program(game.name) and not is_asked_for:
        return False
    if not is_at_a_terminal():
        if is_asked_for:
            raise InputError("--terminal needs a terminal to read keys from and to draw in.")
        return False
    from playmimic.agents.person.screen import find_display

    if not is_asked_for and find_display():
        return False
    with Pool(game, 1) as pool:
        facts = pool.ask(_facts)
    if is_asked_for and not (facts.prints and facts.spec.turn_based):
        raise InputError('--terminal needs a turn-based game that takes render_mode="ansi".')
    return facts.prints and facts.spec.turn_based


def bindings_for(pool: Pool, file: Path | None = None) -> Bindings:
    defaults = pool.ask(_default_bindings)
    return read_bindings(file, defaults) if file else defaults


@dataclass(frozen=True)
class _Facts:
    spec: Spec
    shows: bool
    prints: bool
    hears_person: bool
    shows_itself: bool
    has_window: bool
    stop_key: str | None
    other_players: str


def _facts(game: Game, pulse: Heartbeat) -> _Facts:
    return _Facts(
        game.spec,
        game.shows,
        game.prints,
        game.hears_person,
        bool(game.offer("shows_itself")),
        game.offer("has_window") is not False,
        game.offer("stop_key"),
        other_players(game),
    )


def _default_bindings(game: Game, pulse: Heartbeat) -> Bindings:
    return default_bindings(game.spec, read_key_hints(game))
