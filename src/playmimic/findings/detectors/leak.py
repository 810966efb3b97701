"""`leak`: the game's memory keeps growing."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from playmimic.core.arrays import Floats
from playmimic.core.cache import evenly_spaced
from playmimic.core.progress import progress
from playmimic.core.words import count
from playmimic.findings.detector import NEEDS_A_NEW_RUN, Context, Detector, Sources
from playmimic.findings.finding import Candidate, Evidence, Finding
from playmimic.findings.replays import ReplaySession
from playmimic.findings.soak import growth_in, soak
from playmimic.findings.trajectory import FAILURES, Incident, Trajectory
from playmimic.findings.triage_log import Growth, ReplayResult, Soak, TriageLog
from playmimic.runner.monitors.match import PROCESS, UPTIME
from playmimic.runner.monitors.processes import Memory

_SIGNATURE = "memory"
_SUSPECT = 2  # megabytes, in the last two thirds of a process's life
_MAX_SOAKED = 50  # different matches
_FAR_FASTER = 3


class Leak(Detector):
    kind = "leak"
    title = "The game's memory keeps growing"
    noun = "a memory leak"
    check = "The game's memory levels off"
    is_per_match = is_shrunk = False
    max_replays = 0

    def lacks(self, sources: Sources) -> str | None:
        return None if PROCESS in sources.signals else NEEDS_A_NEW_RUN

    def scan(self, match: Trajectory) -> Iterator[Incident]:
        """No one match shows it."""
        return iter(())

    def detect(self, context: Context, others: Sequence[Candidate]) -> list[Candidate]:
        if context.triage.soaks:
            growth = context.triage.soaks[-1].growth
        else:
            lives = _lives(context.now)
            growth = _growth_of_each(lives) if _restarts(lives) else None
        if not growth:
            return list(others)
        match = max(context.now, key=lambda one: len(one.signals().rows))
        last = len(match.signals().rows) - 1
        evidence = Evidence("game", *_in_words(growth, match.match.spec.rate))
        figures = {"megabytes_a_step": growth.a_step, "megabytes_a_match": growth.a_match}
        incident = Incident(match, last, last, None, _SIGNATURE)
        return [*others, Candidate(self.kind, [incident], evidence, _SIGNATURE, details=figures)]

    def triage(self, context: Context, game: ReplaySession) -> Iterator[TriageLog]:
        """A worker's memory is also the player's and playmimic's, and a cache may be filling."""
        lives = _lives(context.now)
        is_suspect = (
            _growth_of_each(lives) if _restarts(lives) else any(map(_has_grown, lives.values()))
        )
        is_worth_it = not (context.triage.soaks or (game.is_real_time and _restarts(lives)))
        if is_worth_it and (is_suspect or context.open_findings(self.kind)):
            yield context.triage.adding("soaks", _soak(context.now, game))

    def reproduce(
        self, finding: Finding, context: Callable[[], Context], game: ReplaySession
    ) -> tuple[ReplayResult, str]:
        if not (growth := _soak(context().now, game).growth):
            return "gone", "in match after match, the game's memory levelled off"
        return "back", _in_words(growth, game.spec.rate)[0]

    def is_new_beside(self, old: Finding, candidate: Candidate) -> bool:
        before, now = (one.details.get("megabytes_a_step") for one in (old, candidate))
        return isinstance(before, float) and isinstance(now, float) and now > _FAR_FASTER * before

    def review(self, old: Finding, context: Context) -> tuple[int, str]:
        if context.triage.soaks or _restarts(lives := _lives(context.now)):
            return 0, "The game's memory no longer grows as it did."
        if any(map(_has_grown, lives.values())):
            return len(context.now), "Memory still grew, and no soak test was run."
        return 0, "Memory did not grow in this run."


def _lives(matches: Sequence[Trajectory]) -> dict[str, list[Floats]]:
    """By process, the samples of each match that it played, as `growth_in` takes them."""
    lives: dict[str, list[Floats]] = {}
    for signals in (match.signals() for match in evenly_spaced(matches)):
        for _, process in signals.spans(PROCESS)[:1]:
            columns = [[*signals.numbers(name).values()] for name in (UPTIME, *Memory._fields)]
            lives.setdefault(process, []).append(np.column_stack(columns))
    return {process: sorted(own, key=lambda rows: rows[0, 0]) for process, own in lives.items()}


def _restarts(lives: dict[str, list[Floats]]) -> bool:
    """Whether the game is a program that is started anew for each match."""
    return bool(lives) and all(
        name.startswith("program") and len(own) == 1 for name, own in lives.items()
    )


def _growth_of_each(lives: dict[str, list[Floats]]) -> Growth | None:
    return growth_in([match for (match,) in lives.values()])


def _has_grown(matches: Sequence[Floats]) -> bool:
    memory = np.vstack(matches)[:, 1:]
    return bool(
        (memory[len(memory) * 2 // 3 :].max(axis=0) - memory[len(memory) // 3]).max() > _SUSPECT
    )


def _soak(matches: Sequence[Trajectory], game: ReplaySession) -> Soak:
    """A match that crashed or hung is played up to the step before."""
    lengths = {one.match: len(one.match) - (one.outcome.ending in FAILURES) for one in matches}
    jobs = [game.replay_job(m, steps) for m, steps in [*lengths.items()][:_MAX_SOAKED] if steps > 0]
    if not jobs:
        return Soak(growth=None)
    with progress("Playing match after match, to see whether the game's memory levels off"):
        return game.executor.ask(partial(soak, jobs))


def _in_words(growth: Growth, rate: float | None) -> tuple[str, tuple[str, ...]]:
    pace = (
        f"{_size(60 * rate * growth.a_step)} a minute of play"
        if rate
        else f"{_size(growth.a_step)} a step"
    )
    facts = [f"it rose by {_size(growth.total)} in {count(growth.matches, 'match')}, with no end"]
    facts += ["it starts afresh with each match"] * growth.is_freed
    facts += ["that memory is allocated, and not yet in use"] * growth.is_untouched
    return f"The game's memory grows by {pace}, or {_size(growth.a_match)} a match", tuple(facts)


def _size(megabytes: float) -> str:
    if megabytes < 1:
        return f"{1024 * megabytes:.3g} kB" if megabytes < 0.1 else f"{1024 * megabytes:.0f} kB"
    return f"{megabytes:.1f} MB" if megabytes < 100 else f"{megabytes:,.0f} MB"
