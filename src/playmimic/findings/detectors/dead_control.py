"""`dead-control`: a control that had an effect in the earlier build or the recordings has none."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from playmimic.core.differences import channel_difference
from playmimic.core.progress import progress
from playmimic.core.spec import Spec
from playmimic.core.stored import Stored
from playmimic.core.words import count
from playmimic.findings import effects
from playmimic.findings.ablation import ablate, parts_after
from playmimic.findings.detector import Context, Detector, Sources
from playmimic.findings.detectors.stuck import Stuck
from playmimic.findings.detectors.unreached import Unreached
from playmimic.findings.effects import Effect, Input, Shown, Tally
from playmimic.findings.finding import Blame, Candidate, Evidence, Finding
from playmimic.findings.matches import read_matches
from playmimic.findings.replays import ReplaySession
from playmimic.findings.trajectory import Incident, Trajectory, visiting
from playmimic.findings.triage_log import Ablation, ReplayResult, TriageLog

_MIN_MATCHES, _MAX_MATCHES, _ENOUGH_STEPS = 3, 8, 3000
_MAX_LEVELS, _MAX_STAND_INS, _MIN_USES = 12, 8, 5
_RELIABLE = 0.5  # An effect that follows so often does not wait for a chance.


class _Lost(Stored):
    """An input, and the effect that it had. A finding keeps it for the builds that follow."""

    input: str
    level: str | None  # None: throughout
    what: str
    window: int
    hits: int
    uses: int
    chance: float
    was_its_main_effect: bool


@dataclass(frozen=True)
class _Suspect:
    """An input whose effect is not to be seen in this run."""

    scope: "_Scope"
    input: Input
    lost: _Lost
    older: Sequence[Trajectory] = ()  # that show the effect; none if it was dead before

    @property
    def shown(self) -> Shown:
        lost = self.lost
        return Shown(
            Effect(self.input, lost.what, lost.window), lost.hits, lost.uses, lost.chance, 0
        )

    @property
    def now(self) -> tuple[int, int, float]:
        return self.scope.now.rates(self.scope.inputs.index(self.input), self.shown.effect)

    @property
    def ablation(self) -> Ablation | None:
        tried, own = self.scope.context.triage.ablations, (self.input.name, self.lost.level)
        return next((one for one in tried if (one.control, one.level) == own), None)

    def ablate(self, game: ReplaySession) -> Ablation:
        now, older = self.scope.some_of(self.scope.context.now), _replayable(self.older)
        matches = [*now[:2], *older, *now[2:]]
        with progress(f"Playing with {self.input.name} and without"):
            for instead in self.scope.stand_ins(self.input):
                ablation = ablate(self.input, instead, self.lost.level, matches, game)
                if ablation.result != "differs":
                    break
        if ablation.result != "same" or not self.older:
            return ablation
        answers = parts_after(self.input, older[:_MIN_MATCHES], game)
        # What followed it in another player's matches may have been that player's habit.
        is_as_before = bool(answers) and all(answer is None for answer in answers)
        # Without uses of its own, this run may never have come to where the control matters.
        is_untried = self.now[1] < _MIN_USES and 2 * answers.count(True) <= len(answers)
        return (
            ablation.model_copy(update={"result": "unproven"})
            if is_as_before or is_untried
            else ablation
        )

    def blame(self, ablation: Ablation | None) -> Blame | None:
        """None where the input is not dead."""
        shown, (hits, uses, chance) = self.shown, self.now
        is_direct = shown.rate >= _RELIABLE or shown.rate > 20 * shown.chance
        result = ablation.result if ablation and ablation.is_telling else None
        if result == "same":
            is_same_player = not self.older or self.older[0] in self.scope.context.earlier
            return "game" if is_direct or is_same_player else "unclear"
        if self.scope.context.exploration:
            return None  # Random controls seldom have their effect, so the counts say nothing.
        # Where no option is idle, none can stand for a dead one, and only the counts can tell.
        is_option = self.input.rest is None
        if result == "unproven" or (result == "differs" and not (is_option and hits == 0)):
            return None
        if uses < _MIN_USES:
            return None if self.older or hits or result else "game"
        if not (self.lost.was_its_main_effect and effects.is_lost(shown, hits, uses, chance)):
            return None
        return "game" if is_direct else "unclear"


@dataclass(frozen=True)
class _Scope:
    """The whole game, or one level."""

    context: Context
    spec: Spec
    level: str | None

    @cached_property
    def inputs(self) -> list[Input]:
        return effects.inputs_of(self.spec)

    @cached_property
    def now(self) -> Tally:
        return effects.tally(self.some_of(self.context.now), self.spec, self.level)

    def some_of(self, matches: Sequence[Trajectory]) -> list[Trajectory]:
        """The first few that came here, and have this game's controls."""
        some: list[Trajectory] = []
        for one in visiting(self.level, matches)[:_MAX_MATCHES]:
            if len(some) >= _MIN_MATCHES and sum(len(m.match) for m in some) >= _ENOUGH_STEPS:
                break
            if not channel_difference(
                one.match.spec.action, self.spec.action, noun="", we="", they=""
            ):
                some.append(one)
        return some

    def stand_ins(self, used: Input) -> list[float]:
        """The values to play in its place. Any other option may be the one that does nothing."""
        if used.rest is not None:
            return [used.rest]
        stir = self.now.hits[:, 0].sum(axis=1) / np.maximum(self.now.uses[:, 0], 1)
        by_stir = (self.inputs[number] for number in np.argsort(stir, kind="stable"))
        others = [one.low for one in by_stir if one.column == used.column and one != used]
        return others[:_MAX_STAND_INS] or [used.low]

    def suspects(self) -> list[_Suspect]:
        found: dict[Input, _Suspect] = {}
        for side in self.context.recorded, self.context.any_earlier:
            found |= {one.input: one for one in self._lost_since(self.some_of(side))}
        for old in self.context.open_findings(DeadControl.kind):
            found |= {one.input: one for one in self.named_by(old)}
        return list(found.values())

    def named_by(self, finding: Finding) -> Iterator[_Suspect]:
        for lost in map(_Lost.model_validate, cast(list[object], finding.details["lost"])):
            for used in self.inputs:
                if (used.name, self.level) == (lost.input, lost.level):
                    yield _Suspect(self, used, lost)

    def _lost_since(self, older: Sequence[Trajectory]) -> list[_Suspect]:
        """Each input's surest comes last."""
        counts = effects.tally(older, self.spec, self.level)
        had = sorted(
            effects.effects_in(counts, self.inputs), key=lambda one: (-one.log_p, one.rate)
        )
        main, by_effect = {one.effect.input: one for one in had}, dict[str, _Suspect]()
        # The surest takes an effect from inputs that only came along with it.
        for shown in had:
            used, what, window = shown.effect
            hits, uses, chance = self.now.rates(self.inputs.index(used), shown.effect)
            is_untried = uses < _MIN_USES and shown.rate >= _RELIABLE and not hits
            if self.context.exploration and hits:
                continue  # Random controls have their effect more seldom than a player's do.
            if is_untried or effects.is_lost(shown, hits, uses, chance):
                lost = _Lost(
                    input=used.name,
                    level=self.level,
                    what=what,
                    window=window,
                    hits=shown.hits,
                    uses=shown.uses,
                    chance=shown.chance,
                    was_its_main_effect=shown is main[used],
                )
                by_effect.pop(what, None)
                by_effect[what] = _Suspect(self, used, lost, older)
        return list(by_effect.values())


class DeadControl(Detector):
    kind = "dead-control"
    is_shrunk = False
    title = "The control {control} does nothing"
    noun = "the control {control} does nothing"
    check = "Every control still has its effect"
    is_per_match = keeps_to_its_place = False
    max_replays = 0

    def lacks(self, sources: Sources) -> str | None:
        return (
            None if sources.has_older else "matches to compare with, from --reference or --against"
        )

    def scan(self, match: Trajectory) -> Iterator[Incident]:
        """No one match shows it."""
        return iter(())

    def detect(self, context: Context, others: Sequence[Candidate]) -> list[Candidate]:
        dead: dict[str, list[tuple[_Suspect, Blame]]] = {}
        for suspect in _suspects(context):
            alike = dead.get(suspect.input.control, [])
            is_told = any(one.lost.level != suspect.lost.level for one, _ in alike)
            if not is_told and (blame := suspect.blame(suspect.ablation)):
                dead[suspect.input.control] = [*alike, (suspect, blame)]
        return [*others, *(self._candidate(alike, context) for alike in dead.values())]

    def triage(self, context: Context, game: ReplaySession) -> Iterator[TriageLog]:
        log, settled = context.triage, set()
        for suspect in () if game.is_real_time else _suspects(context):
            if suspect.input not in settled and not suspect.ablation:
                yield (log := log.adding("ablations", ablation := suspect.ablate(game)))
                if ablation.result != "differs":
                    settled.add(suspect.input)

    def reproduce(
        self, finding: Finding, context: Callable[[], Context], game: ReplaySession
    ) -> tuple[ReplayResult, str]:
        then = context()
        suspect = next((one for scope in _scopes(then) for one in scope.named_by(finding)), None)
        if not suspect:
            return "unknown", "the game no longer has that control"
        matches = _replayable(suspect.scope.some_of([*then.now, *then.any_earlier, *then.recorded]))
        game = replace(
            game, monitoring=game.monitoring and replace(game.monitoring, keyframes=True)
        )
        jobs = [game.replay_job(one.match, len(one.match)) for one in matches]
        with progress(f"Replaying {count(len(jobs), 'match')}"):
            replays = [result.match for result in game.executor.play(jobs) if result.match]
        now = replace(then, now=read_matches(replays).tested.trajectories)
        suspect = replace(suspect, scope=_Scope(now, game.spec, suspect.lost.level))
        ablation = None if game.is_real_time else suspect.ablate(game)
        why = "; ".join([_had(suspect, "once"), *_facts_of_now(suspect, ablation)])
        return "back" if suspect.blame(ablation) else "gone", why

    def review(self, old: Finding, context: Context) -> tuple[int, str]:
        return 0, "The control has an effect again."

    def explains(self, own: Finding, other: Finding) -> bool:
        """A player who cannot jump is stuck at each step, and reaches nothing beyond."""
        is_of_the_way = other.kind in (Stuck.kind, Unreached.kind) and other.status == "new"
        return own.fails_the_run and is_of_the_way

    def _candidate(self, alike: Sequence[tuple[_Suspect, Blame]], context: Context) -> Candidate:
        suspect, blame = min(alike, key=lambda each: each[1] != "game")
        used, lost = suspect.input, suspect.lost
        name = used.name if len(alike) == 1 else used.control
        when = "once"
        if suspect.older:
            when = (
                "in the earlier build"
                if suspect.older[0] in context.any_earlier
                else "in the recordings"
            )
        conclusion = f"{name} has no effect{' in this level' * (lost.level is not None)}"
        return Candidate(
            self.kind,
            _first_uses(used, lost.level, context),
            Evidence(
                blame, conclusion, (_had(suspect, when), *_facts_of_now(suspect, suspect.ablation))
            ),
            signature=used.control,
            details={"control": name, "lost": [one.lost.model_dump() for one, _ in alike]},
        )


def _scopes(context: Context) -> Iterator[_Scope]:
    if context.now and (context.recorded or context.any_earlier):
        levels = context.levels if 1 < len(context.levels) <= _MAX_LEVELS else ()
        for level in None, *(level for level in levels if visiting(level, context.now)):
            yield _Scope(context, context.now[0].match.spec, level)


def _suspects(context: Context) -> Iterator[_Suspect]:
    """Those of the whole game first."""
    return (suspect for scope in _scopes(context) for suspect in scope.suspects())


def _replayable(matches: Sequence[Trajectory]) -> list[Trajectory]:
    return [one for one in matches if one.seed is not None and len(one.match)]


def _had(suspect: _Suspect, when: str) -> str:
    lost = suspect.lost
    return f"{when} {lost.what} followed {lost.hits:,} of {count(lost.uses, 'use')}"


def _facts_of_now(suspect: _Suspect, ablation: Ablation | None) -> Iterator[str]:
    hits, uses, _ = suspect.now
    yield f"now it follows {hits:,} of {count(uses, 'use')}"
    if ablation and ablation.result == "same" and ablation.matches:
        yield (
            f"{count(ablation.matches, 'match')} played again with it and without came out "
            f"exactly the same, though it was in use in {count(ablation.steps, 'step')}"
        )


def _first_uses(used: Input, level: str | None, context: Context) -> list[Incident]:
    incidents = []
    for match in visiting(level, context.now)[:_MAX_MATCHES]:
        if len(match.match):
            table = effects.as_table(context.now[0].match.spec, match.match.read_track().actions)
            for step in np.flatnonzero(used.in_use(table) & match.is_in(level, len(table)))[
                :1
            ].tolist():
                incidents.append(Incident(match, step, step, match.place_at(step), used.control))
    return incidents or [Incident(context.now[0], 0, 0, None, used.control)]
