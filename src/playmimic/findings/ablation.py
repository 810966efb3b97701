"""Playing the same steps with a control and without, to prove that it does nothing."""

import zlib
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from playmimic.agents.replay import Replayer
from playmimic.core.capabilities import Capability
from playmimic.core.controls import Controls
from playmimic.core.errors import InputError
from playmimic.core.game import Game, Step
from playmimic.core.heartbeat import Heartbeat
from playmimic.findings.effects import Input, as_table
from playmimic.findings.replays import ReplaySession, first_difference
from playmimic.findings.trajectory import FAILURES, Trajectory
from playmimic.findings.triage_log import Ablation
from playmimic.recordings.writer import Observer
from playmimic.runner.match import Job, observe_match

_MAX_MATCHES, _MAX_STEPS = 4, 2000
_MAX_DRAWN = 30  # steps, just after it was used


def ablate(
    used: Input,
    instead: float,
    level: str | None,
    matches: Sequence[Trajectory],
    game: ReplaySession,
) -> Ablation:
    """In the first few of these matches that use it."""
    result = Ablation(control=used.name, level=level, result="same")
    for match in matches:
        table = as_table(game.spec, match.match.read_track().actions)
        # The last action of a match that crashed or hung would only do so again.
        last = min(len(table) - (match.outcome.ending in FAILURES), _MAX_STEPS)
        steps = np.flatnonzero((used.in_use(table) & match.is_in(level, len(table)))[:last])
        if not len(steps):
            continue
        table[steps, used.column] = instead
        drawn = set(np.unique(steps[:, None] + [1, 2])[:_MAX_DRAWN].tolist())
        players = Replayer(match.match), Replayer(match.match, Controls(game.spec).unflatten(table))
        # A control that works mostly shows it at once, which saves playing the whole match.
        for until in sorted({min(int(steps[0] + game.spec.nominal_rate), last), last}):
            with_it, without = (game.job(match.match, player, until) for player in players)
            if (found := game.executor.ask(partial(_compare, with_it, without, drawn))) != "same":
                return result.model_copy(update={"result": found})
        result = result.model_copy(
            update={"matches": result.matches + 1, "steps": result.steps + len(steps)}
        )
        if result.matches == _MAX_MATCHES:
            break
    return result


def parts_after(used: Input, older: Sequence[Trajectory], game: ReplaySession) -> list[bool | None]:
    """For each match, played again in this build: whether it first differs just after a use.

    None where it comes out exactly as it did in its own build.
    """
    plans = [(game.replay_job(one.match, len(one.match)), one.match) for one in older]
    answers: list[bool | None] = []
    for match, again in game.play("Playing older matches in this build", plans):
        divergence = first_difference(match, again, len(match))
        in_use = used.in_use(as_table(game.spec, match.read_track().actions))
        second = round(game.spec.nominal_rate)
        answers.append(bool(in_use[: divergence.step][-second:].any()) if divergence else None)
    return answers


def _compare(
    with_it: Job, without: Job, drawn: Collection[int], game: Game, heartbeat: Heartbeat
) -> str:
    def digests(job: Job) -> list[int]:
        observe_match(
            replace(job, keep_pictures=True), game, seen := _Digests(game, drawn), heartbeat
        )
        return seen.digests

    if not (
        with_it.monitoring
        and with_it.monitoring.pictures
        and Capability.RENDER in game.capabilities
    ):
        drawn = ()
    if (first := digests(with_it)) == digests(without):
        return "same"
    return "differs" if first == digests(with_it) else "does not repeat"


class _Digests(Observer):
    def __init__(self, game: Game, drawn: Collection[int]) -> None:
        self._game, self._drawn = game, drawn
        self.digests: list[int] = []

    def on_step(self, step: Step) -> None:
        self.digests.append(step.digest)
        if self.steps in self._drawn:
            with suppress(InputError):  # That is a finding of its own.
                self.digests.append(zlib.crc32(self._game.picture(step).tobytes()))
