"""A run's folder, and all that it is compared with, read once."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, ValidationError

from playmimic.core.errors import InputError
from playmimic.core.privacy import remember_secrets
from playmimic.core.progress import progress
from playmimic.core.user_code import file_named_by
from playmimic.findings.accepted import ACCEPTED_FILE, Acceptance, read_accepted
from playmimic.findings.findings import Finding, Kind, Lead
from playmimic.findings.history import with_history
from playmimic.findings.outings import Case
from playmimic.findings.recurrence import with_rises
from playmimic.findings.search import leads_in
from playmimic.findings.trials import Inquiry, read_inquiry
from playmimic.recordings.folder import load
from playmimic.recordings.match import Match
from playmimic.recordings.run import JSON_FILE, MATCHES_FOLDER, PREVIOUS_FOLDER, RunPlan, read_plan
from playmimic.recordings.schema import SEALED
from playmimic.report.checks import lost_checks, unchecked
from playmimic.report.names import Names
from playmimic.report.sides import Sides, read_sides


@dataclass(frozen=True)
class Earlier:
    """The run of an earlier build."""

    folder: Path
    plan: RunPlan
    findings: list[Finding]
    accepted: list[str]  # the ids that were accepted when it was reported

    @property
    def label(self) -> str:
        return self.plan.build or self.folder.resolve().name


@dataclass(frozen=True)
class Study:
    run: Path
    plan: RunPlan
    sides: Sides
    earlier: Earlier | None
    accepted: list[Acceptance]
    inquiry: Inquiry
    reported: list[Finding]  # by its last report

    @property
    def names(self) -> Names:
        return Names.of(self.plan, self.sides.reference)

    @cached_property
    def unchecked(self) -> dict[Kind, str]:
        sides = self.sides
        return unchecked(sides.tested, bool(sides.reference.paths or self._paths_before))

    @cached_property
    def lost_checks(self) -> dict[str, str]:
        """What the earlier run could check and this one cannot, with what each needs."""
        if not self.earlier:
            return {}
        had_others = bool(self.earlier.plan.reference or self.earlier.plan.against)
        return lost_checks(self.sides.tested, self.sides.earlier, self.unchecked, had_others)

    @cached_property
    def case(self) -> Case:
        sides, names = self.sides, self.names
        return Case(
            now=sides.tested.outings,
            people=sides.reference.outings,
            earlier=sides.earlier.outings if self._is_same_player else (),
            any_earlier=sides.earlier.outings,
            unchecked={*self.unchecked, *self.lost_checks},
            yardstick=sides.rule.yardstick if sides.rule else None,
            inquiry=self.inquiry,
            player=names.tested,
            reference=names.reference,
        )

    @cached_property
    def leads(self) -> list[Lead]:
        return leads_in(self.case, self._earlier_findings, self.accepted)

    @cached_property
    def findings(self) -> list[Finding]:
        known = self._earlier_findings, self.accepted, self.reported
        findings = with_history(self.leads, self.case, *known)
        return with_rises(findings, self.case, self.earlier.accepted) if self.earlier else findings

    def match(self, file: str) -> Match:
        return self._matches[file]

    def knowing(self, inquiry: Inquiry) -> "Study":
        study = replace(self, inquiry=inquiry)
        if (inquiry.escapes, inquiry.retrials) == (self.inquiry.escapes, self.inquiry.retrials):
            study.__dict__["leads"] = self.leads  # Replays change no blame, and the search is slow.
        return study

    @cached_property
    def _matches(self) -> dict[str, Match]:
        return {one.match.path.name: one.match for one in self.sides.tested.played}

    @property
    def _is_same_player(self) -> bool:
        """Where another player played the earlier build, its ways say nothing of this one's."""
        return bool(self.earlier and self.earlier.plan.has_player_of(self.plan))

    @property
    def _paths_before(self) -> bool:
        return self._is_same_player and bool(self.sides.earlier.paths)

    @property
    def _earlier_findings(self) -> list[Finding]:
        return self.earlier.findings if self.earlier else []


def read_study(run: Path, against: Path | None = None, accepted: Path | None = None) -> Study:
    """`against` and `accepted` stand in for those that the playtest was given."""
    plan = read_plan(run)
    against = against or earlier_run_of(plan)
    # A run is often read on a machine that lacks what it was compared with. A caution says so.
    if plan.against and not against and (last := _last_report(run)) and last.verdict == "worse":
        raise InputError(
            f"{run} was found worse than {plan.against}, which is no longer there. Its report is "
            "left as it is. Name that run with --against."
        )
    return _read(run, plan, read_earlier(against, run) if against else None, accepted)


def earlier_run_of(plan: RunPlan) -> Path | None:
    """Where it is now, which is one folder down once a later build has taken its place."""
    for folder in (plan.against, plan.against / PREVIOUS_FOLDER) if plan.against else ():
        with suppress(InputError):
            if read_plan(folder).batch == plan.against_batch:
                return folder
    return None


def read_earlier(folder: Path, run: Path) -> Earlier:
    if folder.resolve() == run.resolve():
        raise InputError(f"--against names {run} itself. Give each build a run of its own.")
    plan = read_plan(folder)
    remember_secrets(plan.options)
    if not any((folder / MATCHES_FOLDER).glob(f"*{SEALED}")):
        raise InputError(f"The earlier run {folder} holds no matches to compare with.")
    if last := _last_report(folder):
        return Earlier(folder, plan, last.findings, last.accepted)
    study = _read(folder, plan)
    return Earlier(folder, plan, study.findings, [line.id for line in study.accepted])


class _LastReport(BaseModel):
    findings: list[Finding]
    accepted: list[str] = []
    verdict: str | None = None


def read_findings(run: Path) -> list[Finding] | None:
    """As its last report gave them, with the ids that they took over from the build before."""
    return last.findings if (last := _last_report(run)) else None


def _last_report(run: Path) -> _LastReport | None:
    try:
        return _LastReport.model_validate_json((run / JSON_FILE).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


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
    run: Path, plan: RunPlan, earlier: Earlier | None = None, accepted: Path | None = None
) -> Study:
    remember_secrets(plan.options)  # The first release stored them.
    accepted = accepted or accepted_file(plan)
    acceptances = read_accepted(accepted) if accepted else []
    with progress("Looking for faults") as advance:
        sides = read_sides(
            load_matches(run, plan),
            _load_if_there(plan.reference),
            load_matches(earlier.folder, earlier.plan) if earlier else [],
            (plan.max_steps, earlier.plan.max_steps if earlier else None),
            advance,
        )
    return Study(
        run, plan, sides, earlier, acceptances, read_inquiry(run), read_findings(run) or []
    )


def _load_if_there(folder: Path | None) -> list[Match]:
    return load(folder) if folder and folder.exists() else []
