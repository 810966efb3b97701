"""Known and accepted faults that strike more often than in the earlier build."""

from collections.abc import Collection, Sequence

from playmimic.compare.changes import corrected
from playmimic.compare.estimates import chance_of_rise
from playmimic.compare.verdict import FALSE_ALARMS
from playmimic.findings.findings import Finding
from playmimic.findings.history import gravity
from playmimic.findings.outings import Case


def with_rises(
    findings: Sequence[Finding], case: Case, accepted_before: Collection[str]
) -> list[Finding]:
    """A fault that was accepted after the earlier run, which lacked it, has no rate to keep to."""
    # A match that another fault ended had no chance to meet this one.
    now, before = (sum(one.was_spared for one in side) for side in (case.now, case.any_earlier))

    def chance(struck: int, struck_before: int) -> float:
        tries = min(struck + now, len(case.now)), min(struck_before + before, len(case.any_earlier))
        return chance_of_rise(struck, tries[0], struck_before, tries[1])

    tested = {
        one.id: chance(one.matches, one.matches_before or 0)
        for one in findings
        if (one.status, one.blame) == ("known", "game") and one.kind != "unreached" and one.moment
        if one.matches_before is not None or one.id in accepted_before
    }
    chances = dict(zip(tested, corrected([*tested.values()], [1] * len(tested)), strict=True))

    def judged(finding: Finding) -> Finding:
        is_rise = chances[finding.id] < FALSE_ALARMS
        changes = {"matches_before": finding.matches_before or 0, "is_more_frequent": is_rise}
        return finding.model_copy(update=changes)

    return sorted((judged(one) if one.id in tested else one for one in findings), key=gravity)
