"""From a run's matches to its findings."""

from collections.abc import Sequence
from dataclasses import replace

from playmimic.findings.accepted import Acceptance
from playmimic.findings.exits import exits
from playmimic.findings.failures import failures
from playmimic.findings.findings import Finding, Lead
from playmimic.findings.ids import id_of_cause
from playmimic.findings.outgrowths import kept_apart
from playmimic.findings.outings import Case
from playmimic.findings.still_views import still_views
from playmimic.findings.traps import ANYWHERE, stuck_spots, traps
from playmimic.findings.unreached import with_unreached


def leads_in(
    case: Case, earlier: Sequence[Finding], accepted: Sequence[Acceptance] = ()
) -> list[Lead]:
    was_anywhere = any(old.id == id_of_cause("stuck", ANYWHERE) for old in earlier)
    doubts = (old for old in earlier if old.kind == "stuck" and old.blame != "bot")
    case = replace(case, froze_before=any(old.matches == 1 or old.may_be_luck for old in doubts))
    stuck = traps(case, stuck_spots(case), was_anywhere=was_anywhere)
    leads = with_unreached(case, [*failures(case), *exits(case), *stuck, *still_views(case)])
    return [part for lead in leads for part in kept_apart(lead, case, earlier, accepted)]
