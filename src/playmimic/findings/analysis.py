"""A run's folder and all that it is compared with, read once, and the findings in it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ValidationError

from playmimic.core.capabilities import Capability
from playmimic.core.constants import ACCEPTED_FILE, PERSON
from playmimic.core.errors import InputError
from playmimic.core.privacy import remember_secrets
from playmimic.core.progress import progress
from playmimic.core.user_code import file_named_by
from playmimic.explore.exploration import Exploration
from playmimic.findings.accepted import Acceptance, read_accepted
from playmimic.findings.candidates import find_candidates
from playmimic.findings.detector import NEEDS, Context, Sources
from playmimic.findings.detectors import DETECTORS
from playmimic.findings.finding import Candidate, Finding
from playmimic.findings.history import with_history, with_rises
from playmimic.findings.matches import MatchSet, MatchSets, read_matches
from playmimic.findings.triage_log import TriageLog
from playmimic.recordings.folder import load
from playmimic.recordings.match import Match
from playmimic.recordings.run import JSON_FILE, MATCHES_FOLDER, PREVIOUS_FOLDER, RunPlan, read_plan
from playmimic.recordings.schema import SEALED

WINS = "wins"
"""A check that can be lost like those of the detectors, though it makes no finding."""
_NEARLY_ALL = 0.9


class LastReport(BaseModel):
    """What a later call needs of a run's report.json."""

    findings: list[Finding]
    accepted: list[str] = []  # the ids that were accepted then
    verdict: str | None = None

    @classmethod
    def read(cls, run: Path) -> "LastReport | None":
        try:
            report = cls.model_validate_json((run / JSON_FILE).read_bytes())
        except (FileNotFoundError, ValidationError):
            return None
        report.findings = [one for one in report.findings if one.kind in DETECTORS]
        return report


class EarlierRun(NamedTuple):
    folder: Path
    plan: RunPlan
    report: LastReport


@dataclass(frozen=True)
class Analysis:
    run: Path
    plan: RunPlan
    matches: MatchSets
    earlier: EarlierRun | None
    accepted: list[Acceptance]
    triage: TriageLog
    reported: list[Finding]  # by its last report
    exploration: Exploration | None = None  # None in a playtest
    earlier_exploration: Exploration | None = None

    @cached_property
    def unchecked(self) -> dict[str, str]:
        """The kinds that cannot be looked for, with what each needs."""
        tested, reference, earlier, *_ = self.matches
        has_baseline = bool(reference.paths or (self._is_same_player and earlier.paths))
        if self.exploration:
            has_baseline = self.earlier_exploration is not None
        older = [*reference.trajectories, *earlier.trajectories]
        sources = _sources(tested, has_baseline, self.exploration)._replace(
            has_older=bool(older),
            has_recorded_win=any(result.won for result in reference.results),
            has_older_progress=any(one.outcome.won or len(one.stays) > 1 for one in older),
        )
        return _unchecked(sources, self.exploration)

    @property
    def missed_checks(self) -> dict[str, str]:
        wanted = (kind for kind in self.kinds if not DETECTORS[kind].is_optional)
        return {kind: self.unchecked[kind] for kind in wanted if kind in self.unchecked}

    @property
    def kinds(self) -> list[str]:
        """Those that a run of its type looks for."""
        return [kind for kind, one in DETECTORS.items() if self.exploration or not one.needs_search]

    @cached_property
    def lost_checks(self) -> dict[str, str]:
        """A game that stops telling something must not pass for one in which nothing is wrong."""
        now, before = self.matches.tested, self.matches.earlier
        if not (self.earlier and any(result.steps for result in now.results)):
            return {}  # Without a step, its crash is the finding.
        then, explored = self.earlier.plan, self.earlier_exploration
        # A playtest's recordings are no baseline for an exploration.
        baseline = (
            (explored and then.against) if self.exploration else then.reference or then.against
        )
        lacked = _unchecked(_sources(before, bool(baseline), explored), explored)
        of_the_game = (kind for kind in self.unchecked if DETECTORS[kind].needs)
        lost = {kind: self.unchecked[kind] for kind in of_the_game if kind not in lacked}
        if need := _lost_position(now, before):
            impossible = _unchecked(_sources(before, True, explored), explored)
            for kind, detector in DETECTORS.items():
                if Capability.POSITION in detector.needs and kind not in impossible:
                    lost[kind] = need
        # Many games say "won" only when it is true, and their silence is then a loss.
        told = [{one.won for one in side.results if not one.is_cut_short} for side in (now, before)]
        if not self.exploration and told[0] == {None} and False in told[1] and None not in told[1]:
            lost[WINS] = 'info["won"] on the last step'
        return lost

    @cached_property
    def context(self) -> Context:
        tested, reference, earlier, rule, _ = self.matches
        player = "player" if self.plan.player == PERSON else "scripted player"
        player = "bot" if self.plan.player_digest or self.plan.player.endswith(".bot") else player
        # A recording that names no player may be of anyone, or of a script.
        recorded = {match.header.player for match in reference.matches}
        return Context(
            now=tested.trajectories,
            recorded=reference.trajectories,
            earlier=earlier.trajectories if self._is_same_player else (),
            any_earlier=earlier.trajectories,
            earlier_findings=self.earlier.report.findings if self.earlier else (),
            unchecked={*self.unchecked, *self.lost_checks},
            scale=rule.scale if rule else None,
            triage=self.triage,
            exploration=self.exploration,
            earlier_exploration=self.earlier_exploration,
            levels=self.matches.levels,
            player="explorer" if self.exploration else player,
            reference="people" if recorded == {PERSON} else "recordings",
        )

    @cached_property
    def candidates(self) -> list[Candidate]:
        return find_candidates(self.context, self.accepted)

    @cached_property
    def findings(self) -> list[Finding]:
        findings = with_history(self.candidates, self.context, self.accepted, self.reported)
        if self.exploration or not self.earlier:  # A search keeps only a few matches of each.
            return findings
        return with_rises(findings, self.context, self.earlier.report.accepted)

    def knowing(self, log: TriageLog) -> "Analysis":
        analysis = replace(self, triage=log)
        if log.bearing_on_blame == self.triage.bearing_on_blame:
            analysis.__dict__["candidates"] = self.candidates  # The search is slow.
        return analysis

    @property
    def _is_same_player(self) -> bool:
        """Where another player played the earlier build, its ways say nothing of this one's."""
        is_same = self.earlier and self.earlier.plan.has_player_of(self.plan)
        return bool(is_same and not self.exploration)


def analyse(run: Path, against: Path | None = None, accepted: Path | None = None) -> Analysis:
    """`against` and `accepted` stand in for those that the playtest was given."""
    plan = read_plan(run)
    against = against or earlier_run_of(plan)
    # A run is often read on a machine that lacks what it was compared with. A caution says so.
    if plan.against and not against and (last := LastReport.read(run)) and last.verdict == "worse":
        raise InputError(
            f"{run} was found worse than {plan.against}, which is no longer there. Its report is "
            "left as it is. Name that run with --against."
        )
    earlier = read_earlier(against, run) if against else None
    if earlier and not plan.budget:
        refuse_an_exploration(earlier.plan, against)
    return _read(run, plan, earlier, accepted)


def analyse_alone(run: Path) -> Analysis:
    """Without the earlier run, which may be gone."""
    return _read(run, read_plan(run))


def earlier_run_of(plan: RunPlan) -> Path | None:
    """Where it is now, which is one folder down once a later build has taken its place."""
    for folder in (plan.against, plan.against / PREVIOUS_FOLDER) if plan.against else ():
        with suppress(InputError):
            if read_plan(folder).batch == plan.against_batch:
                return folder
    return None


def read_earlier(folder: Path, run: Path) -> EarlierRun:
    if folder.resolve() == run.resolve():
        raise InputError(f"--against names {run} itself. Give each build a run of its own.")
    plan = read_plan(folder)
    remember_secrets(plan.options)
    if not any((folder / MATCHES_FOLDER).glob(f"*{SEALED}")):
        raise InputError(f"The earlier run {folder} holds no matches to compare with.")
    if not (report := LastReport.read(folder)):
        again = _read(folder, plan)
        report = LastReport(findings=again.findings, accepted=[line.id for line in again.accepted])
    return EarlierRun(folder, plan, report)


def load_matches(run: Path, plan: RunPlan) -> list[Match]:
    """A recording that someone has put among them is not the run's."""
    there = _load_if_there(run / MATCHES_FOLDER)
    return [match for match in there if match.header.batch == plan.batch]


def accepted_file(plan: RunPlan) -> Path | None:
    folder = plan.folder or Path()
    beside_game = [file.parent] if (file := file_named_by(plan.game)) else []
    usual = (folder / place / ACCEPTED_FILE for place in (Path(), *beside_game))
    return next(filter(Path.is_file, [plan.accepted] if plan.accepted else usual), None)


def _read(
    run: Path, plan: RunPlan, earlier: EarlierRun | None = None, accepted: Path | None = None
) -> Analysis:
    remember_secrets(plan.options)  # The first release stored them.
    accepted = accepted or accepted_file(plan)
    acceptances = read_accepted(accepted, plan.job) if accepted else []
    with progress("Looking for faults") as advance:
        matches = read_matches(
            load_matches(run, plan),
            _load_if_there(plan.reference),
            load_matches(earlier.folder, earlier.plan) if earlier else [],
            (plan.max_steps, earlier.plan.max_steps if earlier else None),
            advance,
        )
    reported = last.findings if (last := LastReport.read(run)) else []
    return Analysis(
        run,
        plan,
        matches,
        earlier,
        acceptances,
        TriageLog.read(run),
        reported,
        Exploration.read(run) if plan.budget else None,
        Exploration.read(earlier.folder) if earlier and earlier.plan.budget else None,
    )


def refuse_an_exploration(earlier: RunPlan, against: Path | None) -> None:
    if earlier.budget:
        raise InputError(f"{against} is an exploration. Hold a playtest against a playtest.")


def _load_if_there(folder: Path | None) -> list[Match]:
    return load(folder) if folder and folder.exists() else []


def _unchecked(sources: Sources, exploration: Exploration | None) -> dict[str, str]:
    needs = {
        kind: "`playmimic explore`" if one.needs_search and not exploration else one.lacks(sources)
        for kind, one in DETECTORS.items()
    }
    return {kind: need for kind, need in needs.items() if need}


def _sources(side: MatchSet, has_baseline: bool, exploration: Exploration | None) -> Sources:
    specs = [match.spec for match in side.matches]
    capabilities = Capability(0)
    if side.paths:
        capabilities |= Capability.POSITION
    if side.bounds is not None:
        capabilities |= Capability.BOUNDS
    if any(channel.role == "rgb" for spec in specs[:1] for channel in spec.observation):
        capabilities |= Capability.RENDER
    is_real_time = any(match.outcome.late_steps is not None for match in side.matches)
    if not (is_real_time or (exploration and exploration.way_back == "none")):
        capabilities |= Capability.REPEAT  # Until a replay shows otherwise.
    watches_view = any(spec.watches_view for spec in specs)
    signals = {name for one in side.extracts for name in one.signal_names}
    basis = exploration.grid.basis if exploration and exploration.grid else None
    explored = {"is_exploration": bool(exploration), "is_by_pictures": basis == "picture"}
    return Sources(capabilities, watches_view, has_baseline, True, signals, **explored)


def _lost_position(now: MatchSet, before: MatchSet) -> str | None:
    """What is needed, if the game gives a position in clearly fewer steps than it did."""
    ours, theirs = (
        [one.share_placed for one in side.trajectories if len(one.match)] for side in (now, before)
    )
    share, usual = np.mean(ours), np.mean(theirs or [0])
    # Some games give none while the player is dead, and that share changes with the play.
    has_fallen = share < (_NEARLY_ALL if usual > 0.99 else usual / 2 if usual > 0.5 else 0)
    if not (has_fallen or (usual and all(theirs) and not all(ours))):
        return None
    need = NEEDS[Capability.POSITION]
    return f"{need}, which only {share:.0%} of the steps now give" if share else need
