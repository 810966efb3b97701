"""One run beside another, in the report's numbers and words."""

from xml.etree import ElementTree

import pytest

from playmimic.report.write import write_report
from tests.report.runs import Lap, make_run

pytestmark = pytest.mark.filterwarnings("error")
CRASH = Lap(steps=8, ending="crash", cause="KeyError: door")


@pytest.fixture
def run_of(tmp_path_factory):
    return lambda laps: make_run(tmp_path_factory.mktemp("build"), laps)


def crashing(times, of=20):
    return [CRASH] * times + [Lap()] * (of - times)


@pytest.mark.parametrize("is_accepted", [False, True])
@pytest.mark.slow
def test_a_known_crash_that_strikes_far_more_often_is_worse(run_of, tmp_path, is_accepted):
    before, now = run_of(crashing(1)), run_of(crashing(18))
    (old,) = write_report(before).data.findings
    (tmp_path / "accepted").write_text(old.id * is_accepted)
    report = write_report(now, before, tmp_path / "accepted")
    (finding,) = report.data.findings
    assert (report.data.verdict, finding.id, finding.status) == ("worse", old.id, "known")
    assert "in 18 of 20 matches (1 before)" in report.lead[0]
    failed = ElementTree.parse(now / "junit.xml").findall(".//testcase[failure]")
    assert failed[0].get("name") == old.id
    assert "This build is worse" in failed[1].find("failure").text
    assert not write_report(run_of(crashing(3)), before, tmp_path / "accepted").fails


@pytest.mark.slow
def test_a_new_crash_can_be_accepted_but_an_accepted_one_may_not_come_to_stay(run_of, tmp_path):
    before, now = run_of(crashing(0)), run_of(crashing(18))
    write_report(before)
    (accepted := tmp_path / "accepted").write_text(write_report(now, before).data.findings[0].id)
    assert not write_report(now, before, accepted).fails
    write_report(before, accepted=accepted)
    assert write_report(now, before, accepted).fails


def test_the_comparison_agrees_with_each_runs_own_report(run_of):
    laps = [Lap(score=score) for score in (18, 19, *[16.625] * 8)]
    report = write_report(now := run_of([*laps[:2], *[CRASH] * 8]), run_of(laps))
    changes = {one.measure: one for one in report.data.against.changes}
    score, failures = changes["score"], changes["failures"]
    assert (score.before, score.now, score.difference, score.matches) == (17, 18.5, 0, 2)
    assert 0.3 < failures.interval[0] < 0.8 < failures.interval[1] <= 1
    assert "on 2 seeds" in (now / "report.html").read_text("utf-8")


def test_a_change_in_time_alive_stays_within_what_is_possible(run_of):
    report = write_report(run_of([Lap(), Lap()]), run_of([Lap(blocked_at=20), Lap()]))
    (change,) = (one for one in report.data.against.changes if one.measure == "time_alive")
    assert 0 <= change.before + change.interval[0] < change.before + change.interval[1] <= 1


def test_the_lead_names_standing_and_fixed_faults_with_their_places(run_of):
    before = run_of(crashing(9, of=10))
    standing = write_report(run_of(crashing(9, of=10)), before)
    assert (standing.data.verdict, standing.tone) == ("same", "lesser")
    assert standing.headline.endswith("It still has 1 known fault.")
    assert standing.lead[0].startswith("Still there: a crash") and "at x 5." in standing.lead[0]
    fixed = write_report(run_of(crashing(0, of=10)), before)
    assert (fixed.data.verdict, fixed.tone) == ("changed", "fixed")
    assert fixed.lead[0].startswith("Fixed: a crash") and "at x 5." in fixed.lead[0]


def test_each_failure_of_the_bot_is_a_test_of_its_own(run_of):
    run = run_of([Lap(steps=3, ending="bot-error", cause=why) for why in ("NaN", "KeyError: 'a'")])
    write_report(run)
    cases = ElementTree.parse(run / "junit.xml").findall(".//testcase[error]")
    assert len({case.get("name") for case in cases}) == 2


def test_the_first_matches_of_an_interrupted_run_do_not_make_it_the_same(run_of, tmp_path):
    interrupted = make_run(tmp_path, [Lap()] * 2, matches=20)
    assert write_report(interrupted, run_of([Lap()] * 20)).data.verdict == "undecided"


def test_a_known_crash_is_no_more_frequent_because_an_earlier_one_is_fixed(run_of):
    sooner = Lap(steps=3, ending="crash", cause="OSError: no sound")
    before = run_of([CRASH, *[sooner] * 19])
    assert not write_report(run_of(crashing(18)), before).fails


def test_a_build_that_gives_no_position_in_some_matches_has_lost_its_checks(run_of):
    report = write_report(run_of([Lap()] * 9 + [Lap(has_positions=False)]), run_of([Lap()] * 10))
    assert report.fails and "stuck" in report.data.against.lost_checks
