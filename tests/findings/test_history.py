"""What is new, known and fixed, and what an acceptance covers."""

import numpy as np
import pytest

from playmimic.core.constants import LAST_STEP, PRINTED, STACK
from playmimic.findings.accepted import Acceptance
from playmimic.findings.motion import StuckInterval
from tests.findings.test_findings import PASSING, gist, leaving, trapped
from tests.findings.walks import attempts, findings_of, passing, stuck, through, trajectory

pytestmark = pytest.mark.filterwarnings("error")
NOTICED = (
    'Traceback (most recent call last):\n  File "/x/playmimic/games/programs/program.py", line 9, '
    'in check\n    raise self.failure(f"The game printed: {self._fatal_line}")\n'
)


def ended(cause, log, seed=0):
    return trajectory(seed, [(1, 2), (2, 2)], ending="crash", cause=cause, log=log)


def script_error(name, source="player.gd:42", seed=0):
    line = f"SCRIPT ERROR: Invalid get index '{name}' (on base: 'Dictionary')."
    printed = f"It last printed:\ntick\n{line}\n   at: _process (res://{source})\ntick {seed}"
    return ended(f"The game printed: {line}", NOTICED + printed, seed)


def line(finding, with_place=True):
    return [Acceptance(finding.id, finding.kind, finding.position if with_place else None, "")]


def test_an_engines_errors_are_known_by_their_names_file_and_line():
    errors = [
        ("door_7",),
        ("door_8",),
        ("ammo",),
        ("ammo", "enemy.gd:42"),
        ("ammo", "player.gd:90"),
    ]
    found = findings_of([script_error(*each, seed=seed) for seed, each in enumerate(errors)])
    assert sorted(one.seeds for one in found) == [(0, 1), (2,), (3,), (4,)]
    assert len({one.id for one in found}) == 4


def test_an_edit_above_an_engines_error_leaves_it_known_and_accepted():
    first, moved = findings_of([script_error("ammo")]), [script_error("ammo", "player.gd:45")]
    assert gist(findings_of(moved, first)) == [("crash", "game", "known")]
    assert gist(findings_of(moved, accepted=line(first[0]))) == [("crash", "game", "known")]


def test_numbers_paths_and_times_make_no_second_fault():
    words = (
        "[Mon Dec 28 23:59:58 2026] cannot write /tmp/tmpab_cd/x.sav for 3f2a9c1d",
        r"[Tue Jan  5 00:00:01 2027] cannot write C:\Users\Ann Lee\y.sav for 0b7e44aa",
    )
    exits = [ended("The game exited with status 1.", log, seed) for seed, log in enumerate(words)]
    raised = [ended(f"OSError: {text}", None, 2 + seed) for seed, text in enumerate(words)]
    assert [one.matches for one in findings_of(exits + raised)] == [2, 2]


def test_an_acceptance_holds_across_the_edge_of_a_cell():
    ids = set()
    for x in np.arange(20, 60, 1.5):
        (first,), places = trapped((x, 50), (x, 50)), [(x + 1.5, 50)] * 2
        ids.add(first.id)
        for accepted in line(first), line(first, with_place=False):
            (again,) = trapped(*places, accepted=accepted)
            assert (again.id, again.status) == (first.id, "known")
    assert len(ids) > 1


def test_an_acceptance_covers_no_other_cause_at_its_place():
    now = [stuck(seed) for seed in range(8)] + PASSING[8:]
    wall = findings_of(now, earlier=PASSING * 2, triage=attempts(now, "got free"))
    (far,), here = trapped((80, 80), (80, 80)), [(40, 50)] * 2
    elsewhere = [Acceptance(far.id, "stuck", (40, 50), "")]
    for given in {"accepted": line(wall[0])}, {"accepted": elsewhere}:
        assert gist(trapped(*here, **given)) == [("stuck", "game", "new")]
    assert trapped(*here, before=wall, accepted=line(wall[0]))[0].fails_the_run


def test_a_known_trap_does_not_grow_to_cover_a_new_one():
    earlier = [stuck(seed, 50) for seed in range(6)] + PASSING[6:]
    first = findings_of(earlier, triage=attempts(earlier, "held"))
    now = [stuck(seed, 50 if seed < 6 else 41) for seed in range(12)]
    tried = attempts(now, "held")
    for known in {"before": first, "earlier": earlier}, {"accepted": line(first[0])}:
        new, old = findings_of(now, triage=tried, **known)
        assert (new.status, new.position, old.status, old.id) == (
            "new",
            (41, 50),
            "known",
            first[0].id,
        )
    later = findings_of(now, [new, old], earlier=now, triage=tried)
    assert {(one.id, one.status, one.matches) for one in later} == {
        (one.id, "known", 6) for one in (new, old)
    }


def test_a_known_hole_does_not_grow_to_cover_a_new_one():
    earlier = [leaving(seed, 30) for seed in range(6)] + PASSING[6:]
    now = [leaving(seed, 30 if seed < 6 else 50) for seed in range(12)]
    found = findings_of(now, findings_of(earlier), earlier=earlier)
    assert [(one.status, one.position[1]) for one in found] == [("new", 50), ("known", 30)]


@pytest.mark.parametrize("depth", [8, 20])
def test_a_known_unreached_room_does_not_swallow_a_new_area(depth):
    def walks(*detours):
        corners = [each for x, y in detours for each in ((x, 50), (x, y), (x, 50))]
        noise = np.random.default_rng(len(detours)).normal(0, 0.5, (30, len(corners), 2))
        ways = (np.reshape(corners, (-1, 2)) + each for each in noise)
        return [trajectory(seed, through((5, 50), *way, (95, 50))) for seed, way in enumerate(ways)]

    people, earlier = walks((40, 80), (48, 50 + depth)), walks((48, 50 + depth))
    (room,) = findings_of(earlier, recorded=people)
    new, known = findings_of(walks(), [room], line(room), recorded=people, earlier=earlier)
    assert (new.blame, new.status, known.id, known.status) == ("game", "new", room.id, "known")


def test_a_match_that_goes_as_before_has_not_been_fixed():
    earlier = [stuck(0), stuck(1)]
    first = findings_of(earlier, triage=attempts(earlier, "held"))
    # Other recordings can set another pace, by which these are no intervals.
    unnoticed = [trajectory(one.seed, one.path) for one in earlier]
    assert gist(findings_of(unnoticed, first, earlier=unnoticed)) == [("stuck", "game", "known")]


def test_a_rare_fault_is_fixed_only_once_enough_matches_have_missed_it():
    earlier, statuses = [ended("KeyError", None), *PASSING[1:]], []
    found, now = findings_of(earlier), [trajectory(50 + n, PASSING[0].path) for n in range(12)]
    for _ in range(3):
        found, earlier = findings_of(now, found, earlier=earlier), now
        statuses += [one.status for one in found]
    assert statuses == ["known", "known", "fixed"]


def test_a_hang_in_the_same_code_at_a_new_place_is_not_accepted_with_the_old_one():
    def hangs(*places):
        log = f'{LAST_STEP}{STACK}  File "game.py", line 9, in step\n    while True:\n'
        return [trajectory(n, [(1, 1), at], ending="hang", log=log) for n, at in enumerate(places)]

    earlier, now = hangs(*[(20, 20)] * 3), hangs(*[(20, 20), (70, 70)] * 3)
    first = findings_of(earlier)
    new, old = findings_of(now, first, line(first[0]), earlier=earlier)
    assert (new.status, new.position, old.id, old.accepted) == ("new", (70, 70), first[0].id, "")
    both = [*line(old), *line(new)]
    assert not any(one.fails_the_run for one in findings_of(now, first, both, earlier=earlier))
    assert not any(one.fails_the_run for one in findings_of(now, [new, old], earlier=now))


def exited(before, *last):
    return "The game exited with status 1.", "\n".join([*before, LAST_STEP, *last])


def raised(what, comment=""):
    frames = [("step", f'check(False, "{what}")'), ("check", 'raise Error(f"failed: {what!r}")')]
    log = "".join(
        f'  File "g.py", line 1, in {name}\n    {line}{comment}\n' for name, line in frames
    )
    return f"Error: failed: {what!r}", f"Traceback (most recent call last):\n{log}"


def unity(source):
    frames = [
        f"  at Thing.Use () [0x0] in /ci/Assets/{source}",
        *["  at Loop.Run () in L.cs:1"] * 6,
    ]
    return "The game exited with status 1.", "\n".join([PRINTED, "NullReferenceException", *frames])


AMMO, SIGHT, FATAL = "player is out of ammo", "enemy lost sight of player", "FATAL: no audio"


@pytest.mark.parametrize(
    ("first", "second", "findings"),
    [
        (raised("audio device lost"), raised("save file corrupt"), 2),
        (exited([], "GPU hung", "Shutting down."), exited([], "AI overflow", "Shutting down."), 2),
        (exited([], "error: audio/video sync"), exited([], "error: client/server sync"), 2),
        (unity("Door.cs:31"), unity("Gun.cs:208"), 2),
        (unity("door/Main.cs:31"), unity("gun/Main.cs:31"), 2),
        (raised("audio"), raised("audio", "  # it's known"), 1),
        (exited([AMMO, SIGHT], AMMO, FATAL), exited([AMMO, SIGHT], SIGHT, FATAL), 1),
        (exited([], FATAL, "last target: orc"), exited([], FATAL, "last target: elf"), 1),
        (exited([], "late by 850ms at [1, 2]"), exited([], "late by 1.2 s at [inf, 3, 4]"), 1),
    ],
)
def test_what_makes_two_faults(first, second, findings):
    assert len(findings_of([ended(*first), ended(*second, seed=1)])) == findings


def test_one_match_that_went_on_before_shows_a_new_trap_beside_a_known_one():
    earlier = [stuck(0, 50, 55), stuck(1, 50, 55), passing(2)]
    first = findings_of(earlier, triage=attempts(earlier, "held"))
    way = passing(2).path[:40]
    caught = trajectory(
        2, [*way, *[way[-1]] * 100], [StuckInterval(39, 139, tuple(way[-1]), "never")]
    )
    now = [*earlier[:2], caught]
    found = findings_of(now, first, earlier=earlier, triage=attempts(now, "held"))
    assert [(one.status, one.seeds) for one in found] == [("new", (2,)), ("known", (0, 1))]


def test_a_trap_behind_a_new_one_is_not_fixed():
    earlier, now = ([stuck(seed, x) for seed in range(6)] + [passing(9, 52)] * 6 for x in (60, 20))
    first = findings_of(earlier, triage=attempts(earlier, "held"))
    found = findings_of(now, first, earlier=earlier, triage=attempts(now, "held"))
    assert [one.status for one in found] == ["new", "known"]
