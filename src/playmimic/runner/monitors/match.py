"""All the monitors of one match."""

import math
import traceback
from dataclasses import dataclass
from pathlib import Path

from playmimic.core.arrays import Values
from playmimic.core.capabilities import Capability
from playmimic.core.errors import InputError
from playmimic.core.game import Game, Step
from playmimic.core.heartbeat import Heartbeat, Phase
from playmimic.runner.monitors.cost import CostMonitor, Stopwatch, own_seconds
from playmimic.runner.monitors.log import LOG, LogMonitor, worker_output
from playmimic.runner.monitors.pictures import PictureMonitor
from playmimic.runner.monitors.processes import processes_of
from playmimic.runner.monitors.rules import RuleMonitor

PROCESS, UPTIME = "process", "uptime"  # signals


@dataclass(frozen=True)
class Monitoring:
    """What a playtest measures beside the log, the cost of each step and the game's memory."""

    pictures: bool = True  # where the game has them
    keyframes: bool = False
    rules: Path | None = None


class Monitors:
    """The loop calls `before_step` and `after_step` around each step. These measure nothing."""

    def needs_pictures(self, number: int) -> bool:
        return False

    def before_step(self, *, has_player_printed: bool) -> None:
        """`has_player_printed`: whatever was printed since the last step is not the game's."""

    def after_step(self, number: int, step: Step, action: Values | None) -> None:
        """Adds signals to the step. The reset is number 0, and follows no action."""


class RecordingMonitors(Monitors):
    def __init__(self) -> None:
        self._log = LogMonitor()

    def before_step(self, *, has_player_printed: bool) -> None:
        if has_player_printed:
            worker_output.skip()

    def after_step(self, number: int, step: Step, action: Values | None) -> None:
        if text := self._log.read(step.is_last):
            step.signals[LOG] = text


class PlaytestMonitors(RecordingMonitors):
    def __init__(self, wanted: Monitoring, game: Game, seed: int, heartbeat: Heartbeat) -> None:
        self._game, self._heartbeat, self._processes = game, heartbeat, processes_of(game)
        self._processes.discount_own_growth()
        self._cost, self._render_timer = CostMonitor(self._processes), Stopwatch(self._processes)
        self._pictures = None
        if wanted.pictures and Capability.RENDER in game.capabilities:
            self._pictures = PictureMonitor(game, seed, keeps_keyframes=wanted.keyframes)
        self._rules = wanted.rules and RuleMonitor(wanted.rules, game.spec, seed)
        seconds_apart = 0.5 if game.capabilities.shows_itself else 2
        if game.capabilities.match_memory:  # It collects its garbage first.
            seconds_apart = 5
        self._memory_stride = max(round(seconds_apart * game.spec.nominal_rate), 1)
        super().__init__()

    def needs_pictures(self, number: int) -> bool:
        is_sampled = self._pictures and self._pictures.is_due(number)
        return bool(is_sampled or (self._rules and self._rules.needs_pictures))

    def before_step(self, *, has_player_printed: bool) -> None:
        super().before_step(has_player_printed=has_player_printed)
        self._cost.start()

    def after_step(self, number: int, step: Step, action: Values | None) -> None:
        step_cost, drawing_cost = self._cost.stop(step), math.nan
        if not number:
            step_cost = math.nan  # A reset loads the level.
        if self._game.was_asked_to_draw:
            step_cost, drawing_cost = math.nan, step_cost
        if self._pictures and self._pictures.is_due(number):
            drawing_cost = self._sample(self._pictures, number, step) or drawing_cost
        self._cost.note(step, step_cost, drawing_cost)
        self._processes.uptime += 1
        if number % self._memory_stride == 0 or step.is_last:
            self._note_memory(number, step)
        super().after_step(number, step, action)
        if self._rules:
            self._heartbeat.beat(Phase.PLAYER)  # A rule that loops is no hang of the game's.
            self._rules.note(number, step, action)
            if not self._processes.is_program:
                worker_output.skip()

    def _sample(self, pictures: PictureMonitor, number: int, step: Step) -> float | None:
        """Gives the seconds that `render()` took, if it was called."""
        seconds = None
        try:
            if (picture := self._game.observed_picture(step)) is None:
                self._render_timer.start()
                picture = self._game.picture(step)
                seconds = own_seconds(*self._render_timer.stop())
        except InputError as error:
            # The match can go on, so this is an error in the game's log and no crash.
            traceback.print_exception(error.__cause__ or error)
        else:
            pictures.note(number, step, picture)
        return seconds

    def _note_memory(self, number: int, step: Step) -> None:
        processes = self._processes
        processes.refresh(is_new_match=not number)
        step.signals.update(processes.memory()._asdict(), **{UPTIME: processes.uptime})
        if not number:
            step.signals[PROCESS] = processes.name
