"""An exploration's search: a few matches to get to know the game, then the way that suits it."""

import random
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from playmimic.agents.players import PlayerFactory
from playmimic.compare.paths import area_visited, known_rows, usable_bounds
from playmimic.core.capabilities import ControlHints
from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat
from playmimic.core.progress import Advance, remark
from playmimic.core.spec import Point
from playmimic.explore.checkpoints import Checkpoints
from playmimic.explore.cursor import Setup
from playmimic.explore.exploration import Exploration
from playmimic.explore.explorer import Explorer, Limit, SetupError
from playmimic.explore.moves import Moves, Source
from playmimic.explore.people import RecordedInput
from playmimic.explore.routes import Actions, Hold, Route, holds_of
from playmimic.explore.schedule import Precedent, Schedule
from playmimic.explore.situations import Grid
from playmimic.explore.survey import sound_part, survey
from playmimic.explore.suspects import Suspects
from playmimic.explore.wanderer import steps_of
from playmimic.explore.wins import required_events
from playmimic.findings.analysis import load_matches
from playmimic.playtest.long_matches import LongMatches
from playmimic.playtest.recorder import RouteRecorder
from playmimic.recordings.match import Match
from playmimic.runner.drawing import renders
from playmimic.runner.executor import Executor
from playmimic.runner.match import Job, step_limit

_RANDOM_MATCHES, _RANDOM_SECONDS, _RANDOM_STEPS = 3, 15, (40, 150)
_SAMPLE_SHARE, _SAMPLE_SECONDS = 0.015, 4  # that a random match may take
_RECORDINGS_REPLAYED, _OPENING_SHARE = 3, 0.1
_COVERING_SHARE, _MAX_COVERING_STEPS = 0.08, 30_000


class Search:
    def __init__(
        self,
        recorder: RouteRecorder,
        executor: Executor,
        precedent: Precedent,
        bot: PlayerFactory | None,
        resumed: Exploration,
    ) -> None:
        self.recorder, self._executor, self._precedent = recorder, executor, precedent
        self._bot, self._spec, self._plan = bot, recorder.spec, recorder.plan
        self._match_steps = step_limit(self._spec, self._plan.max_steps)
        won = (match for match in precedent.earlier_matches if match.outcome.won)
        self._people = RecordedInput([*precedent.some_recordings, *islice(won, 3)], self._spec)
        self.stored, self._hints = resumed, ControlHints()
        self.explorer: Explorer | None = None
        self._affordable: float = max(_RANDOM_STEPS)  # steps of a match that is only a sample
        self.steps_left = 0.0  # for matches that cover what was reached

    def run(self, limit: Limit, advance: Advance) -> None:
        self._hints = self._executor.ask(_hints)
        matches = load_matches(self.recorder.run, self._plan) or self._open(limit)
        if not any(map(len, matches)):
            return  # Its crash in the reset is the finding.
        is_real_time = _is_real_time(matches)
        covering = min(_COVERING_SHARE * limit.steps, _MAX_COVERING_STEPS)
        setup = None if is_real_time else self._survey(matches, limit)
        while setup:
            try:
                self._go_explore(
                    setup, matches, limit._replace(steps=limit.steps - covering), advance
                )
                self.steps_left = min(covering, 1.25 * _COVERING_SHARE * self.stored.steps)
                return
            except SetupError as error:
                setup = self._after(error, setup)
        remark("The game does not repeat by its seed, so it is explored by whole matches.")
        samples = [[*steps_of(match, with_pictures=True)] for match in matches[:_RANDOM_MATCHES]]
        grid = self.stored.grid or Grid.fit(self._spec, samples, self._precedent.paths)
        setup = Setup(grid, "none", self._match_steps, bot=self._bot, weights=self._hints.weights)
        explorer = self._explorer(setup, matches)
        checkpoints = Checkpoints(self.recorder.run, self.stored, limit, advance)
        long_matches = LongMatches(explorer, self.recorder, checkpoints)
        self.stored = long_matches.play(matches, limit, is_real_time=is_real_time)

    def store(self, **facts: object) -> None:
        self.stored = self.stored.model_copy(update=facts)
        self.stored.save(self.recorder.run)

    @property
    def _opening(self) -> tuple[Hold, ...]:
        return holds_of(map(Actions(self._spec).row, self._hints.opening))

    def _open(self, limit: Limit) -> list[Match]:
        """Random play, a few recordings, and whatever showed a fault in the earlier build."""
        spec, seed, room = self._spec, self._plan.seed, _OPENING_SHARE * limit.steps
        matches = self._play_at_random(limit)
        older = [*self._precedent.faults]
        for match in self._precedent.some_recordings[:_RECORDINGS_REPLAYED]:
            if (room := room - len(match)) > 0 and not _is_real_time(matches):
                older.append(match)
        routes = (Route.of(match, spec, seed) for match in older)
        matches += self.recorder.play(self._executor, [*map(self.recorder.job, routes)])
        self.store(
            action_names=self._executor.ask(_action_names),
            played=tuple(match.path.name for match in matches),
            steps=sum(map(len, matches)),
        )
        return matches

    def _play_at_random(self, limit: Limit) -> list[Match]:
        """In a slow game the later ones are shorter, since the survey plays each twice more."""
        spec, seed, (fewest, most) = self._spec, self._plan.seed, _RANDOM_STEPS
        moves = Moves(spec, actions := Actions(spec), random.Random(seed), self._hints.weights)

        def job(number: int, steps: int) -> Job:
            source: Source = "clicked" if number % 2 and actions.controls.pointer else "held"
            holds = Route(0, (*islice(moves.of(source, None), steps),)).cut(0, steps).holds
            route = Route(seed + number, self._opening).then(*holds)
            return replace(self.recorder.job(route), keep_pictures=True, afterwards=None)

        began = time.monotonic()
        seconds = min(_RANDOM_SECONDS, (limit.deadline - began) / 20)
        room = _OPENING_SHARE * limit.steps / 4
        steps = min(max(seconds * spec.nominal_rate, fewest), most, room)
        matches = self.recorder.play(self._executor, [job(0, max(int(steps), 1))])
        allowed = max(_SAMPLE_SHARE * (limit.deadline - began), _SAMPLE_SECONDS)
        if (taken := time.monotonic() - began) > allowed:
            steps = self._affordable = min(steps, max(steps * allowed / taken, fewest))
        others = [job(number, max(int(steps), 1)) for number in range(1, _RANDOM_MATCHES)]
        return matches + self.recorder.play(self._executor, others)

    def _survey(self, matches: Sequence[Match], limit: Limit) -> Setup | None:
        precedent, longest = self._precedent, int(min(self._affordable, limit.steps / 50)) + 1
        routes = [sound_part(match, self._spec, longest) for match in matches[:_RANDOM_MATCHES]]
        older = self.stored.grid or (precedent.earlier.grid if precedent.earlier else None)
        setup, spent = survey(self._executor, routes, precedent.paths, self._match_steps, older)
        self.store(steps=self.stored.steps + spent)
        return setup and replace(
            setup,
            bounds=self._bounds(matches),
            has_pictures=self.recorder.monitoring.pictures and self._executor.ask(renders),
            rules=self._plan.rules,
            bot=self._bot,
            weights=self._hints.weights,
            opening=self._opening,
            required=frozenset(required_events(precedent.recordings)) - setup.grid.routine,
        )

    def _bounds(self, matches: Sequence[Match]) -> tuple[Point, Point] | None:
        """Where the game begins, and where people usually play, is not off the map."""
        if (corners := usable_bounds(self._spec.bounds)) is None:
            return None
        starts = (match.read_coordinates() for match in matches[:_RANDOM_MATCHES])
        usual = [path[:1, :2] for path in starts if path is not None]
        if paths := [path[:, :2] for path in self._precedent.paths]:
            usual.append(np.array(area_visited(known_rows(np.vstack(paths)))))
        points = known_rows(np.vstack([corners, *usual]))
        (left, bottom), (right, top) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
        return (left, bottom), (right, top)

    def _explorer(self, setup: Setup, matches: Sequence[Match]) -> Explorer:
        seed = self._plan.seed + self.stored.steps
        self.explorer = explorer = Explorer(self._executor, self._spec, setup, self._people, seed)
        explorer.steps, explorer.suspects = self.stored.steps, Suspects(self.stored.suspects)
        explorer.has_hung = any(match.outcome.ending == "hang" for match in matches)
        return explorer

    def _go_explore(
        self, setup: Setup, matches: Sequence[Match], limit: Limit, advance: Advance
    ) -> None:
        explorer, budget = self._explorer(setup, matches), self._plan.budget
        schedule = Schedule(explorer, self._precedent, self._plan.seed, self.stored)
        checkpoints = Checkpoints(self.recorder.run, self.stored, limit, advance)
        explorer.after_batch = lambda: checkpoints.note(explorer, schedule.probes)
        first = [sound_part(match, self._spec) for match in matches[:_RANDOM_MATCHES]]
        schedule.run(first, limit, may_stop_early=not (budget and (budget.steps or budget.minutes)))
        self.stored = checkpoints.save(explorer, schedule.probes, has_run_out=schedule.has_run_out)

    def _after(self, error: SetupError, setup: Setup) -> Setup | None:
        """What a search found by a way back that is not faithful may never have been."""
        assert self.explorer
        kept = self.stored.model_dump(include={"action_names", "played"})
        self.stored = Exploration(**kept, steps=self.explorer.steps)
        if error.fault == "unfaithful":
            remark("A saved state missed part of the game. Beginning again, by replays.")
            return replace(setup, way_back="replay")
        return replace(setup, repeats_exactly=False) if setup.repeats_exactly else None


def _is_real_time(matches: Sequence[Match]) -> bool:
    return any(match.outcome.late_steps is not None for match in matches)


def _action_names(game: Game, heartbeat: Heartbeat) -> tuple[str, ...]:
    return game.action_names()


def _hints(game: Game, heartbeat: Heartbeat) -> ControlHints:
    return game.try_controls()
