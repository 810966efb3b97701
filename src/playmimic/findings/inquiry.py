"""After a playtest's matches: going back into the game to learn whose fault each finding is."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from playmimic.agents.players import Person, PlayerFactory
from playmimic.agents.replaying import EscapePlayer, Replayer, TakeoverTrigger
from playmimic.core.arrays import Floats
from playmimic.core.progress import progress
from playmimic.core.spec import Spec
from playmimic.findings.findings import Lead
from playmimic.findings.outings import Incident, matches_of
from playmimic.findings.repeats import (
    can_replay,
    check_replay,
    first_arrivals,
    job_like,
    path_of,
    replay_job,
    retrial_job,
)
from playmimic.findings.retrials import retrial_result
from playmimic.findings.stuck import StuckRule, release_of
from playmimic.findings.traps import SECONDS_TO_GIVE_UP, Spot, stuck_spots
from playmimic.findings.trials import Escape, Recheck, Replay, Retrial
from playmimic.recordings.match import Match
from playmimic.report.study import Study
from playmimic.runner.executor import Executor
from playmimic.runner.match import Job

_T = TypeVar("_T")
_MOST_REPLAYED = 12
_RARE_SPOTS_IN_REAL_TIME = 2  # Each attempt takes a whole match.
_MOST_ATTEMPTS, _MOST_MISSES = 8, 5
_SECONDS_OF_AN_ATTEMPT = 20
_REPLAYS = {"hang": 2, "game": 3, "unclear": 1, "bot": 1}  # A hang takes --hang-seconds each time.


def inquire(study: Study, crew: Executor, spec: Spec, player: PlayerFactory) -> Study:
    """Each result is saved as it comes, and nothing that is saved is tried again."""
    with tempfile.TemporaryDirectory(prefix="playmimic-inquiry-") as scratch:
        inquirer = _Inquirer(study, crew, spec, Path(scratch))
        try:
            if rule := study.sides.rule:
                inquirer.try_to_escape(rule, player)
                inquirer.retry_recordings(rule)
            inquirer.replay_findings()
            inquirer.recheck_earlier_findings()
        finally:
            crew.close()  # Its workers write into the scratch folder.
    return inquirer.study


class _Inquirer:
    def __init__(self, study: Study, crew: Executor, spec: Spec, scratch: Path) -> None:
        self.study, self._crew, self._spec, self._scratch = study, crew, spec, scratch
        self._is_real_time = any(one.outcome.late_steps is not None for one in study.case.now)

    def try_to_escape(self, rule: StuckRule, player: PlayerFactory) -> None:
        def open_questions() -> list[Spot]:
            spots = (s for s in stuck_spots(self.study.case) if 2 * s.freed_itself < len(s.spells))
            return [
                spot
                for number, spot in enumerate(spots)
                if self._is_open(spot)
                if not self._is_real_time
                or number < _RARE_SPOTS_IN_REAL_TIME
                or matches_of(spot.incidents) > 1
            ]

        for number, spots in enumerate(iter(open_questions, []), 1):
            plans = [self._attempt(spot, rule, player) for spot in spots]
            played = self._play(f"Trying to get free where it was stuck, round {number}", plans)
            escapes = [_escape(*plan, path_of(match), rule) for plan, match in played]
            self._note(escapes=(*self.study.inquiry.escapes, *escapes))

    def _is_open(self, spot: Spot) -> bool:
        made, _, in_vain = spot.attempts
        # A spot that the player met once is not met again by playing on and hoping.
        misses = _MOST_MISSES if matches_of(spot.incidents) > 1 else 1
        if spot.has_way_out or in_vain >= SECONDS_TO_GIVE_UP:
            return False
        return made < _MOST_ATTEMPTS and spot.misses < misses

    def _attempt(
        self, spot: Spot, rule: StuckRule, player: PlayerFactory
    ) -> tuple[Job, tuple[Incident, TakeoverTrigger]]:
        made, yardstick = spot.attempts[0], rule.yardstick
        # A long spell leaves the most time for trying.
        longest = sorted(spot.incidents, key=lambda one: one.step - one.until)
        incident = longest[made % min(len(longest), 3)]
        match = self.study.match(incident.outing.file)
        assert incident.place
        settled = incident.step + min(yardstick.steps(1), rule.limits.steps // 2)
        first: PlayerFactory = Replayer(match)
        ambush = TakeoverTrigger(incident.place, yardstick.radius, stay=0, earliest=settled)
        if spot.misses and not isinstance(player, Person):
            # The game does not repeat, so the player has to get itself stuck anew.
            first, ambush = (
                player,
                TakeoverTrigger(incident.place, yardstick.radius, rule.limits.steps),
            )
        escaper = EscapePlayer(first, ambush, yardstick.steps(_SECONDS_OF_AN_ATTEMPT), made)
        job = job_like(match, self._spec, escaper, self._scratch)
        return replace(job, max_steps=self.study.plan.max_steps), (incident, ambush)

    def retry_recordings(self, rule: StuckRule) -> None:
        study, yardstick = self.study, rule.yardstick
        if study.inquiry.retrials or self._is_real_time:  # There no match keeps to its old path.
            return
        plans = []
        # The recordings may be older than a change that the earlier build already had.
        witnesses = study.sides.earlier if study.sides.earlier.played else study.sides.reference
        for lead in filter(self._wants_retrial, study.leads):
            assert lead.place
            arrivals = first_arrivals(witnesses, lead.place, yardstick.radius / 2, self._spec)
            for step, outing, match in arrivals:
                job = retrial_job(match, self._spec, step, yardstick, self._scratch)
                plans.append((job, (outing, step, lead.place)))
        retrials = []
        for (outing, step, place), again in self._play(
            "Playing older matches in this build", plans
        ):
            result = retrial_result(outing.path, path_of(again), step, yardstick)
            retrials.append(Retrial(file=outing.file, step=step, place=place, result=result))
        self._note(retrials=tuple(retrials))

    def _wants_retrial(self, lead: Lead) -> bool:
        is_a_spot = lead.kind == "stuck" and not lead.signature
        if self.study.case.earlier:  # That run already shows which areas were open.
            return lead.blame != "game" and is_a_spot
        is_habit = is_a_spot and matches_of(lead.incidents) > 1
        return lead.blame != "game" and (is_habit or lead.kind == "unreached")

    def recheck_earlier_findings(self) -> None:
        """A fault that no match met may be gone, or only missed."""
        study = self.study
        if not study.earlier or self._is_real_time:
            return
        matches = {one.match.path.name: one.match for one in study.sides.earlier.played}
        settled = {one.id for one in study.findings if one.matches}
        settled |= {one.id for one in study.inquiry.rechecks}
        plans = []
        for old in study.earlier.findings:
            moment = old.moment
            is_open = old.id not in settled and old.blame == "game" and old.kind != "unreached"
            match = matches.get(moment.file) if moment and is_open else None
            if moment and match is not None and can_replay(match, self._spec):
                job = replay_job(match, self._spec, moment.until, self._scratch)
                plans.append((job, (old, match, (moment.step, moment.until))))
        for (old, match, span), again in self._play("Replaying the earlier findings", plans):
            result, _ = check_replay(match, again, old.kind, span, (old.radius or 0) / 2)
            self._note(rechecks=(*self.study.inquiry.rechecks, Recheck(id=old.id, result=result)))

    def replay_findings(self) -> None:
        study = self.study
        done = {(one.file, one.step) for one in study.inquiry.replays}
        plans = []
        for lead in sorted(study.leads, key=lambda lead: lead.blame != "game")[:_MOST_REPLAYED]:
            others = [one for one in lead.incidents if one.outing is not lead.typical.outing]
            soonest = sorted(others, key=lambda one: one.until)
            for incident in [lead.typical, *soonest][
                : _REPLAYS.get(lead.kind, _REPLAYS[lead.blame])
            ]:
                if (incident.outing.file, incident.step) not in done:
                    match = study.match(incident.outing.file)
                    job = replay_job(match, self._spec, incident.until, self._scratch)
                    plans.append((job, (lead, incident)))
        for (lead, incident), again in self._play("Replaying the findings", plans):
            file, yardstick = incident.outing.file, study.case.yardstick
            span, radius = (incident.step, incident.until), yardstick.radius if yardstick else 0
            result, divergence = check_replay(study.match(file), again, lead.kind, span, radius)
            replay = Replay(
                file=file, step=incident.step, reproduced=result == "back", divergence=divergence
            )
            self._note(replays=(*self.study.inquiry.replays, replay))

    def _play(
        self, title: str, plans: Sequence[tuple[Job, _T]]
    ) -> Iterator[tuple[_T, Match | None]]:
        """Gives each job's purpose back with its match, which lasts until the next is asked for."""
        if not plans:
            return
        purposes = {job.header.batch: purpose for job, purpose in plans}
        with progress(title) as advance:
            for done, result in enumerate(self._crew.play(job for job, _ in plans), start=1):
                yield purposes[result.job.header.batch], result.match
                result.path.unlink(missing_ok=True)
                advance(done / len(plans))

    def _note(self, **found: object) -> None:
        inquiry = self.study.inquiry.model_copy(update=found)
        if inquiry != self.study.inquiry:
            inquiry.save(self.study.run)
            self.study = self.study.knowing(inquiry)


def _escape(incident: Incident, ambush: TakeoverTrigger, path: Floats, rule: StuckRule) -> Escape:
    file, step = incident.outing.file, incident.step
    taken_at = ambush.step_in(path)
    # Near the spot is not in it: a game that does not repeat may have brought it there free.
    if taken_at is None or (ambush.earliest and not _is_same(incident.outing.path, path, taken_at)):
        return Escape(file=file, step=step, result="missed")
    release, steps = release_of(path[taken_at:], rule.yardstick)
    if release == "by itself":
        return Escape(file=file, step=step, result="got free")
    return Escape(file=file, step=step, result="held", seconds=steps / rule.yardstick.rate)


def _is_same(then: Floats, now: Floats, step: int) -> bool:
    return step < len(then) and bool(np.allclose(then[step], now[step], rtol=1e-6, atol=0))
