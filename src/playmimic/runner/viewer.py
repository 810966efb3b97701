"""Matches played one after another before a person: their own, or a bot's for them to watch."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from playmimic.agents.person.bindings import Bindings, as_toml, read_bindings
from playmimic.agents.person.defaults import default_bindings, read_key_hints
from playmimic.agents.person.terminal import Terminal, is_at_a_terminal
from playmimic.agents.players import Person, PlayerFactory, Watched, other_players
from playmimic.connectors.programs.program import has_screen
from playmimic.core.capabilities import Capabilities, Capability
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
        self._pool, self._was_stopped = pool, False
        self._person = person = player if isinstance(player, Person) else None
        self._window = None
        self.advice: str | None = None  # for a person who is about to play
        spec, can, hears_person, others = pool.ask(_describe)
        self._way_out = others if person else "Leave out --watch."
        if hears_person and person and person.bindings:
            raise InputError(f"{game} is played with its own keys, so leave out --bindings.")
        if hears_person if person else can.shows_itself:
            if not (has_screen() and can.has_window):
                raise InputError(f"There is no display here for the game's window. {self._way_out}")
            self.advice = f"Play in the game's own window. {can.stop_key or 'Ctrl-C here'} stops."
            return
        if not (Capability.RENDER in can or in_terminal):
            raise InputError(f"{SHOWS_NOTHING} {self._way_out}")
        bindings = pool.ask(_default_bindings) if person else None
        if bindings and person and person.bindings:
            bindings = read_bindings(person.bindings, bindings)
        if bindings and in_terminal:
            self._window = Terminal(spec, bindings)
            return

        # Only a call that wants a window loads pygame.
        from playmimic.agents.person.screen import find_display
        from playmimic.agents.person.window import Window

        if not find_display():
            raise InputError(f"There is no display here to open a window on. {self._way_out}")
        self._window = Window(Path(game).name, spec, bindings)
        self.advice = "Play in the window. Closing it ends the recording, and keeps the play."

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._window:
            self._window.close()

    @property
    def was_closed(self) -> bool:
        return self._window.is_closed if self._window else self._was_stopped

    def play(self, jobs: Sequence[Job], matches: int) -> Iterator[Result]:
        """The matches that are kept, of the call's `matches`. Closing the window ends them."""
        for job in jobs:
            title = f"Match {job.header.index + 1} of {matches}"
            if self._window:
                result = self._play_until_kept(job, title, is_last=job is jobs[-1])
            else:
                remark(title)
                (result,) = self._pool.play([job])
                self._was_stopped = result.ends_the_call
            if result.path.exists():
                yield result
            if self._window and self._window.got_ctrl_c:
                raise KeyboardInterrupt
            if self.was_closed:
                return

    def _play_until_kept(self, job: Job, title: str, is_last: bool) -> Result:
        assert self._window
        first = job.shown_from or 0
        player = job.player if self._person else Watched(job.player, first)
        while True:
            self._window.begin(f"{title}, seed {job.seed}")
            result = self._pool.play_one(
                replace(job, player=player, shown_from=first), self._window
            )
            if result.ending == "interrupted" and result.cause:
                raise InputError(f"{result.cause} {self._way_out}")
            if self._person and result.ending != "bot-error" and not result.broke_its_spec:
                self._window.review(_ENDINGS.get(result.ending, "The match is over"), is_last)
            if not self._window.is_discarded:
                return result
            result.path.unlink(missing_ok=True)


def wants_terminal(game: GameConfig, is_asked_for: bool) -> bool:
    """Unasked, a terminal is for where no window can open."""
    if is_asked_for and not is_at_a_terminal():
        raise InputError("--terminal needs a terminal to read keys from and to draw in.")
    if not is_asked_for:
        if names_program(game.name) or not is_at_a_terminal():
            return False
        from playmimic.agents.person.screen import find_display

        if find_display():
            return False
    with Pool(game, 1) as pool:
        fits = pool.ask(_fits_a_terminal)
    if is_asked_for and not fits:
        raise InputError('--terminal needs a turn-based game that takes render_mode="ansi".')
    return fits


def default_bindings_file(game: GameConfig) -> str:
    with Pool(game, 1) as pool:
        return as_toml(pool.ask(_default_bindings))


def _describe(game: Game, heartbeat: Heartbeat) -> tuple[Spec, Capabilities, bool, str]:
    can = game.capabilities
    # Without the game's methods, which cannot leave the worker.
    facts = Capabilities(
        can.flags, shows_itself=can.shows_itself, has_window=can.has_window, stop_key=can.stop_key
    )
    return game.spec, facts, bool(can.persons_action), other_players(game)


def _fits_a_terminal(game: Game, heartbeat: Heartbeat) -> bool:
    return game.spec.turn_based and "ansi" in (game.env.metadata.get("render_modes") or ())


def _default_bindings(game: Game, heartbeat: Heartbeat) -> Bindings:
    return default_bindings(game.spec, read_key_hints(game))
