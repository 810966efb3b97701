"""A run's folder, and all that it is compared with, read once."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, ValidationError

from playmimic.analysis.accepted import ACCEPTED_FILE, Acceptance, read_accepted
from playmimic.analysis.findings import Finding, Lead
from playmimic.analysis.history import with_history
from playmimic.analysis.outings import Case
from playmimic.analysis.search import leads_in
from playmimic.core.errors import InputError
from playmimic.core.progress import progress
from playmimic.core.user_code import file_named_by
from playmimic.recordings.folder import load
from playmimic.recordings.inquiry import Inquiry, read_inquiry
from playmimic.recordings.match import Match
from playmimic.recordings.run import JSON_FILE, MATCHES_FOLDER, RunPlan, read_plan
from playmimic.report.names import Names
from playmimic.report.sides import Sides, read_sides


@dataclass(frozen=True)
class Earlier:
    """The run of an earlier build."""

    folder: Path
    plan: RunPlan
    findings: list[Finding]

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

    @property
    def names(self) -> Names:
        return Names.of(self.plan, self.sides.reference)

    @cached_property
    def case(self) -> Case:
        sides, names = self.sides, self.names
        # Where another player played the earlier build, its ways say nothing of this one's.
        is_same_player = self.earlier and self.earlier.plan.has_player_of(self.plan)
        return Case(
            now=sides.tested.outings,
            people=sides.reference.outings,
            earlier=sides.earlier.outings if is_same_player else (),
            yardstick=sides.rule.yardstick if sides.rule else None,
            inquiry=self.inquiry,
            player=names.tested,
            reference=names.reference,
        )

    @cached_property
    def leads(self) -> list[Lead]:
        return leads_in(self.case, self._earlier_findings)

    @cached_property
    def findings(self) -> list[Finding]:
        return with_history(self.leads, self.case, self._earlier_findings, self.accepted)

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
    def _earlier_findings(self) -> list[Finding]:
        return self.earlier.findings if self.earlier else []


def read_study(run: Path, against: Path | None = None, accepted: Path | None = None) -> Study:
    """`against` and `accepted` stand in for those that the playtest was given."""
    plan = read_plan(run)
    # A run is often read on a machine that lacks what it was compared with. A caution says so.
    with suppress(InputError):
        if not against and plan.against and read_plan(plan.against).batch == plan.against_batch:
            against = plan.against
    return _read(run, plan, read_earlier(against, run) if against else None, accepted)


def read_earlier(folder: Path, run: Path) -> Earlier:
    if folder.resolve() == run.resolve():
        raise InputError(f"--against names {run} itself. Give each build a run of its own.")
    plan = read_plan(folder)
    findings = read_findings(folder)
    return Earlier(folder, plan, _read(folder, plan).findings if findings is None else findings)


class _Findings(BaseModel):
    findings: list[Finding]


def read_findings(run: Path) -> list[Finding] | None:
    """As its last report gave them, with the ids that they took over from the build before."""
    try:
        return _Findings.model_validate_json((run / JSON_FILE).read_bytes()).findings
    except (FileNotFoundError, ValidationError):
        return None


def accepted_file(plan: RunPlan) -> Path | None:
    folder = plan.folder or Path()
    beside_game = [file.parent] if (file := file_named_by(plan.game)) else []
    usual = (folder / place / ACCEPTED_FILE for place in (Path(), *beside_game))
    return next(filter(Path.is_file, [plan.accepted] if plan.accepted else usual), None)


def _read(
    run: Path, plan: RunPlan, earlier: Earlier | None = None, accepted: Path | None = None
) -> Study:
    accepted = accepted or accepted_file(plan)
    acceptances = read_accepted(accepted) if accepted else []
    with progress("Looking for faults") as advance:
        sides = read_sides(
            _load_if_there(run / MATCHES_FOLDER),
            _load_if_there(plan.reference),
            _load_if_there(earlier.folder / MATCHES_FOLDER if earlier else None),
            (plan.max_steps, earlier.plan.max_steps if earlier else None),
            advance,
        )
    return Study(run, plan, sides, earlier, acceptances, read_inquiry(run))


def _load_if_there(folder: Path | None) -> list[Match]:
    return load(folder) if folder and folder.exists() else []
