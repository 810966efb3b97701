import re

from playmimic.analysis.findings import Fault, gather


def crash(cause: str | None, seed: int = 0) -> Fault:
    return Fault("crash", cause, None, seed, (seed, 2.0))


def test_crashes_that_differ_only_in_particulars_are_one_finding() -> None:
    common, rare = gather(
        [
            crash("KeyError: door", 1),
            crash("IndexError: no tile 17 at 0x7f3a, x=-1.5", 2),
            crash("IndexError: no tile 203 at 0x55b1, x=20.25", 3),
        ]
    )
    assert (common.matches, common.seeds, common.position) == (2, (2, 3), (2, 2))
    assert rare.cause == "KeyError: door"


def test_signals_and_kinds_are_kept_apart() -> None:
    hang = Fault("hang", None, None, None, None)
    assert len(gather([crash("signal 11"), crash("signal 6"), crash(None), hang])) == 4


def test_an_id_depends_on_the_cause_alone() -> None:
    (alone,) = gather([crash("KeyError: door", 5)])
    assert re.fullmatch("crash-[0-9a-f]{4}", alone.id)
    assert alone.id in [one.id for one in gather([crash("other"), crash("KeyError: door", 9)])]
