"""From a run's matches to its findings."""

from collections.abc import Sequence
from dataclasses import replace

from playmimic.analysis.accepted import Acceptance
from playmimic.analysis.exits import exits
from playmimic.analysis.failures import failures
from playmimic.analysis.findings import Finding, Lead
from playmimic.analysis.ids import id_of_cause
from playmimic.analysis.outgrowths import kept_apart
from playmimic.analysis.outings import Case
from playmimic.analysis.still_views import still_views
from playmimic.analysis.traps import ANYWHERE, stuck_spots, traps
from playmimic.analysis.unreached import with_unreached


def leads_in(
    case: Case, earlier: Sequence[Finding], accepted: Sequence[Acceptance] = ()
) -> list[Lead]:
    was_anywhere = any(old.id == id_of_cause("stuck", ANYWHERE) for old in earlier)
    doubts = (old for old in earlier if old.kind == "stuck" and old.blame != "bot")
    case = replace(case, froze_before=any(old.matches == 1 or old.may_be_luck for old in doubts))
    stuck = traps(case, stuck_spots(case), was_anywhere=was_anywhere)
    leads = with_unreached(case, [*failures(case), *exits(case), *stuck, *still_views(case)])
    return [part for lead in leads for part in kept_apart(lead, case, earlier, accepted)]
