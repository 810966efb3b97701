import re

import numpy as np
import pytest

from playmimic.findings.accepted import Acceptance
from playmimic.findings.motion import is_inside, usual_overshoot
from playmimic.findings.triage_log import RegressionReplay, TriageLog
from tests.findings.walks import (
    SCALE,
    attempts,
    findings_of,
    passing,
    roaming,
    stuck,
    through,
    trajectory,
)

pytestmark = pytest.mark.filterwarnings("error")
PASSING = [passing(seed) for seed in range(12)]


def crash(seed, cause, function="step", line="go()"):
    log = f'Traceback:\n  File "game.py", line {seed}, in {function}\n    {line}\n'
    return trajectory(seed, [(seed, 2)], ending="crash", cause=cause, log=log)


def gist(findings):
    return [(finding.kind, finding.blame, finding.status) for finding in findings]


def trapped(*places, **rest):
    now = [stuck(seed, *place) for seed, place in enumerate(places)]
    return findings_of(now, triage=attempts(now, "held"), **rest)


def test_crashes_that_differ_only_in_particulars_are_one_finding():
    common, rare = findings_of(
        [
            crash(1, "KeyError: door"),
            crash(2, "IndexError: no tile 17 at 0x7f3a, [-1.5  3. ]"),
            crash(3, "IndexError: no tile 203 at 0x55b1, [20.25 4e-05]"),
        ]
    )
    assert (common.matches, common.seeds, common.position) == (2, (2, 3), (2, 2))
    assert rare.cause == "KeyError: door"


def test_signals_kinds_and_functions_are_kept_apart():
    now = [crash(0, "signal 11"), crash(1, "signal 6"), trajectory(2, [], ending="hang")]
    assert len(findings_of([*now, crash(3, "signal 6", "load")])) == 4


def test_a_crashs_id_depends_on_its_cause_alone():
    (alone,) = findings_of([crash(5, "KeyError: door")])
    assert re.fullmatch("crash-[0-9a-f]{4}", alone.id)
    assert alone.id in [
        one.id for one in findings_of([crash(1, "other"), crash(9, "KeyError: door")])
    ]


def test_a_spot_that_nothing_gets_free_of_is_the_games_fault_once():
    (finding,) = trapped((40, 50), (41, 52), (47, 46), recorded=PASSING)
    assert (finding.kind, finding.blame, finding.matches) == ("stuck", "game", 3)
    assert finding.position in [(40, 50), (41, 52)]
    assert "got nowhere" in finding.evidence
    assert "the recordings passed here 12 times" in finding.evidence


def test_two_traps_are_two_findings_with_two_ids():
    assert len({one.id for one in trapped((20, 20), (20, 20), (80, 80), (80, 80))}) == 2


def test_a_spot_with_a_way_out_is_the_bots_fault():
    now = [stuck(0), stuck(1), *PASSING[2:]]
    found = findings_of(now, recorded=PASSING, earlier=PASSING, triage=attempts(now, "got free"))
    assert gist(found) == [("stuck", "bot", "new")]
    assert not found[0].fails_the_run


def test_without_any_attempt_the_blame_is_unclear():
    assert gist(findings_of([stuck(0), *PASSING[1:]])) == [("stuck", "unclear", "new")]


def test_a_new_obstacle_is_the_games_fault_although_it_has_a_way_out():
    now = [stuck(seed) for seed in range(8)] + PASSING[8:]
    found = findings_of(now, earlier=PASSING * 2, triage=attempts(now, "got free"))
    assert gist(found) == [("stuck", "game", "new")]


def test_one_bump_that_the_bot_gets_out_of_is_no_finding():
    assert findings_of([stuck(0, release="by itself"), *PASSING[1:]]) == []


def test_a_wait_for_a_respawn_is_no_trap():
    now = [stuck(n, 20 * n + 15, 20 * n + 15, "by a respawn") for n in range(4)]
    assert gist(findings_of(now, triage=attempts(now, "held"))) == [("stuck", "unclear", "new")]


def test_freezes_at_scattered_places_are_one_finding_that_stays_known():
    first = trapped((20, 20), (50, 50), (80, 80))
    assert gist(first) == [("stuck", "game", "new")]
    assert gist(trapped((80, 20), before=first)) == [("stuck", "game", "known")]


def leaving(seed, y):
    return trajectory(seed, through((50, y), (110, y)))


def test_exits_along_one_wall_are_one_finding_at_the_last_place_inside():
    (finding,) = findings_of([leaving(0, 30), leaving(1, 45), leaving(2, 60)])
    assert (finding.kind, finding.blame) == ("out-of-bounds", "game")
    assert finding.position == pytest.approx((100, 45), abs=1.1)


def test_bounds_that_people_cross_too_are_doubted():
    people = [leaving(seed, 40) for seed in range(5)]
    (finding,) = findings_of([leaving(0, 40)], recorded=people)
    assert finding.blame == "unclear"
    assert "may be too tight" in finding.evidence


def test_a_third_of_the_map_closed_off_is_one_finding_at_its_way_in():
    earlier = [roaming(seed) for seed in range(12)]
    now = [roaming(seed, right=62) for seed in range(12, 24)]
    (finding,) = findings_of(now, earlier=earlier)
    assert (finding.kind, finding.blame) == ("unreached", "game")
    assert 58 < finding.position[0] < 75


def test_chance_alone_seldom_leaves_a_place_unreached():
    runs = [[roaming(100 * run + seed, stops=4) for seed in range(12)] for run in range(16)]
    alarms = [findings_of(runs[run], earlier=runs[run - 1]) for run in range(16)]
    assert sum(map(bool, alarms)) <= 1


def test_what_lies_behind_a_trap_is_not_also_unreached():
    assert gist(trapped(*[(40, 50)] * 12, earlier=PASSING)) == [("stuck", "game", "new")]


def test_a_wall_that_hides_an_area_is_one_finding():
    now = [stuck(seed) for seed in range(12)]
    found = findings_of(now, earlier=PASSING, triage=attempts(now, "got free"))
    assert gist(found) == [("unreached", "game", "new")]
    assert found[0].position == pytest.approx((42, 50), abs=3)


@pytest.mark.parametrize(
    ("results", "blame"),
    [((), "unclear"), (("stopped",) * 2, "game"), (("stopped", "got there"), "bot")],
)
def test_recordings_played_again_tell_a_closed_way_from_a_poor_bot(results, blame):
    now = [trajectory(seed, through((5, 50), (40, 50))) for seed in range(12)]
    replays = tuple(
        RegressionReplay(file="", step=0, place=(43, 50), result=each) for each in results
    )
    found = findings_of(now, recorded=PASSING, triage=TriageLog(regression_replays=replays))
    assert gist(found) == [("unreached", blame, "new")]


def test_a_closed_area_stays_the_games_fault_until_it_opens():
    short = [trajectory(seed, through((5, 50), (40, 50))) for seed in range(12)]
    closed = findings_of(short, recorded=PASSING, earlier=PASSING)
    still = findings_of(short, closed, recorded=PASSING, earlier=short)
    assert gist(still) == [("unreached", "game", "known")]
    assert gist(findings_of(short, closed, earlier=short)) == [("unreached", "game", "known")]
    opened = findings_of(PASSING, still, recorded=PASSING, earlier=short)
    assert gist(opened) == [("unreached", "game", "fixed")]


def test_a_finding_keeps_its_id_where_it_shifts_a_little():
    for x in range(15, 50, 4):
        (first,) = trapped((x, 50), (x, 50))
        (again,) = trapped((x + 4, 51), (x + 4, 51), before=[first])
        assert (again.id, again.status) == (first.id, "known")


def test_a_rare_fault_that_skips_a_build_is_not_new_when_it_returns():
    once = [crash(0, "KeyError"), *PASSING[1:]]
    (gone,) = findings_of(PASSING, findings_of(once), earlier=once)
    assert (gone.status, gone.may_be_luck) == ("fixed", True)
    assert gist(findings_of(once, [gone])) == [("crash", "game", "known")]


def test_a_trap_where_the_bot_was_only_clumsy_is_new():
    clumsy = findings_of([stuck(0)], triage=attempts([stuck(0)], "got free"))
    assert gist(trapped((40, 50), (40, 50), before=clumsy)) == [("stuck", "game", "new")]


def test_an_accepted_finding_is_known_by_its_place_and_another_is_not():
    (pit,) = trapped((22, 21), (22, 21))
    accepted = [Acceptance(pit.id, "stuck", (22, 21), "a decorative pit")]
    other, known = trapped((20, 20), (20, 20), (80, 80), (80, 80), accepted=accepted)
    assert (known.id, known.status, known.accepted) == (pit.id, "known", "a decorative pit")
    assert other.fails_the_run and not known.fails_the_run


def test_another_lane_is_no_closed_way():
    earlier = [
        trajectory(seed, through((5, 50), (45, 50), (50, 54), (55, 50), (95, 50)))
        for seed in range(12)
    ]
    assert findings_of(PASSING, earlier=earlier) == []


def test_a_thin_wall_with_a_way_round_is_the_games_fault():
    def round_it(seed):
        path = stuck(seed, release="by itself").path
        onward = through((40, 5), (41, 5), (41, 50), (95, 50))
        intervals = stuck(seed, release="by itself").stuck if seed < 3 else ()
        return trajectory(seed, [*path, *onward], intervals)

    (finding,) = findings_of([round_it(seed) for seed in range(12)], earlier=PASSING)
    assert (finding.kind, finding.blame) == ("stuck", "game")
    assert "no longer gets through" in finding.evidence


def test_a_crash_is_known_by_its_line_and_not_by_the_name_in_its_message():
    named = [crash(seed, f"KeyError: '{name}'") for seed, name in enumerate(("orc_3", "elf"))]
    bare = [crash(seed, "AssertionError", line=line) for seed, line in ((2, "a"), (3, "b"))]
    assert [one.matches for one in findings_of(named + bare)] == [2, 1, 1]


def test_a_known_hang_is_new_again_where_it_strikes_at_another_place():
    def hangs(*places):
        return [trajectory(n, [place], ending="hang") for n, place in enumerate(places)]

    first = findings_of(hangs((20, 20), (21, 20)))
    assert findings_of(hangs((20, 21), (70, 70)), first)[0].status == "known"
    assert findings_of(hangs((20, 21), *[(70, 70)] * 3), first)[0].status == "new"


def test_a_single_freeze_is_the_games_fault_unless_it_may_be_one_of_its_rules():
    def blame(**rest):
        return trapped((40, 50), **rest)[0].blame

    assert blame() == "game"
    assert blame(recorded=[stuck(0, 80, 20), *PASSING]) == "unclear"
    assert blame(before=trapped((80, 20))) == "unclear"
    near_the_end = attempts([stuck(0)], "held", seconds=6, times=8)
    assert findings_of([stuck(0)], triage=near_the_end)[0].blame == "unclear"


def test_a_finish_at_which_the_recordings_stop_too_is_no_trap():
    people = [trajectory(seed, through((5, 50), (40, 50))) for seed in range(4)]
    assert gist(trapped(*[(40, 50)] * 4, recorded=people)) == [("stuck", "unclear", "new")]


def test_an_area_that_only_the_bot_used_can_be_closed_too():
    short = [trajectory(seed, through((5, 50), (40, 50))) for seed in range(12)]
    assert gist(findings_of(short, recorded=short, earlier=PASSING)) == [
        ("unreached", "game", "new")
    ]


def test_a_brush_over_the_bounds_is_no_exit_but_a_way_out_counts_from_its_first_step():
    brush, out = through((90, 9), (101, 9), (90, 9)), through((90, 9), (110, 9))
    bounds = np.array([[0, 0], [100, 100]])
    overshoot = usual_overshoot(bounds, [], [brush, out], SCALE)
    assert is_inside(brush, bounds, overshoot).all()
    assert out[is_inside(out, bounds, overshoot)][-1, 0] == 100
