"""Exploring a game that does not repeat: by whole matches, each of which is recorded."""

import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from playmimic.core.errors import InputError
from playmimic.explore.archive import Archive
from playmimic.explore.checkpoints import Checkpoints
from playmimic.explore.exploration import Exploration
from playmimic.explore.explorer import Explorer, Limit
from playmimic.explore.routes import Route
from playmimic.explore.wanderer import Wanderer, rollout_of, signs_in
from playmimic.playtest.recorder import RouteRecorder
from playmimic.recordings.match import Match
from playmimic.runner.match import Job

_MAX_STEPS = 3000
_ALL_KEPT, _KEPT_FOR_A_SIGN = 60, 3
_STRETCHES = 12
_BOTS_SHARE = 2.0  # against about 1 for all other sources together


class LongMatches:
    def __init__(
        self, explorer: Explorer, recorder: RouteRecorder, checkpoints: Checkpoints
    ) -> None:
        self._explorer, self._recorder, self._checkpoints = explorer, recorder, checkpoints
        self._archive, self._signs = Archive(), Counter[str]()
        self._reserved = 0

    def play(self, played: Sequence[Match], limit: Limit, *, is_real_time: bool) -> Exploration:
        """After the first few, a match is kept only if it shows something new."""
        explorer, checkpoints = self._explorer, self._checkpoints
        for one in played:
            self._take_in(one)
        while self._room(limit, is_real_time):
            for result in explorer.executor.play(self._jobs(limit, is_real_time)):
                self._recorder.build.note(result.loaded)
                self._reserved -= result.job.max_steps or 0
                if result.ending == "interrupted" or (match := result.match) is None:
                    raise InputError(
                        "A match could not be played to the end, as when a window loses the "
                        "focus. The same call carries on."
                    )
                explorer.steps += max(len(match), 1)
                if self._take_in(match) or len(checkpoints.played) < _ALL_KEPT:
                    checkpoints.played.append(match.path.name)
                else:
                    match.path.unlink()
                checkpoints.note(explorer, ())
        return checkpoints.save(explorer, ())

    def _take_in(self, match: Match) -> bool:
        explorer, archive = self._explorer, self._archive
        rollout = rollout_of(match, explorer.spec, explorer.setup.grid, archive.known.copy())
        explorer.add(archive, rollout)
        self._signs.update(signs := signs_in(match))
        return (
            rollout.trail.news > 0 or min(map(self._signs.__getitem__, signs)) <= _KEPT_FOR_A_SIGN
        )

    def _room(self, limit: Limit, is_real_time: bool) -> int:
        """The steps of one more match."""
        explorer, seconds = self._explorer, limit.deadline - time.monotonic()
        in_time = seconds * explorer.spec.nominal_rate if is_real_time or seconds < 0 else math.inf
        left = limit.steps - explorer.steps - self._reserved
        return max(int(min(left, in_time, explorer.setup.limit, _MAX_STEPS)), 0)

    def _jobs(self, limit: Limit, is_real_time: bool) -> Iterator[Job]:
        for number in count():
            if not (steps := self._room(limit, is_real_time)):
                return
            self._reserved += steps
            player = self._wanderer(steps, goes_back=number % 3 > 0)
            job = replace(self._recorder.job(player.route), player=player, max_steps=steps)
            needs_pictures = player.grid.basis == "picture"
            yield replace(job, keep_pictures=True, afterwards=None) if needs_pictures else job

    def _wanderer(self, steps: int, *, goes_back: bool) -> Wanderer:
        explorer, archive, dice = self._explorer, self._archive, self._explorer.dice
        route = Route(self._recorder.plan.seed + self._recorder.next_index)
        if goes_back and archive.entries:
            (entry,) = archive.choose(1, dice, explorer.hazards, explorer.setup)
            entry.tries += 1
            route = explorer.tree.route_to(entry.node).cut(0, steps // 2)
        visits = Counter[int]()
        for entry in archive.situations:
            visits[entry.find.place] += round(entry.visits)
        people, shares = explorer.people, explorer.bandit.shares
        if explorer.setup.bot:
            shares["bot"] = _BOTS_SHARE
        return Wanderer(
            explorer.setup.grid,
            route,
            shares,
            tuple(people.stretch_near(None, dice) for _ in range(_STRETCHES if people else 0)),
            tuple(visits.items()),
            explorer.setup.bot,
            explorer.setup.weights,
            dice.getrandbits(32),
        )
