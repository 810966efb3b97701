"""Ids and logs as the first release wrote them."""

import pytest

from playmimic.core.constants import LAST_STEP, PRINTED, STACK
from playmimic.findings.accepted import Acceptance
from playmimic.findings.finding import Finding
from tests.findings.test_history import ended, script_error
from tests.findings.walks import findings_of, trajectory

EXIT, HANG = "The game exited with status 1.", "The game gave no answer in 2 seconds."
DUMP = 'Stack (most recent call first):\n  File "c.py", line 20 in look\n  File "c.py", line 26 in '


def exited(words):
    log = f"frame 1\n{LAST_STEP}frame 2\n{words}\n"
    return trajectory(0, [(1, 2), (2, 2)], ending="crash", cause=EXIT, log=log)


def hung(function):
    log = f'{LAST_STEP}{STACK}  File "c.py", line 26, in {function}\n    while True:\n'
    return trajectory(0, [(1, 2), (2, 2)], ending="hang", cause=HANG, log=log)


@pytest.mark.parametrize(
    ("name", "cause", "log", "same", "other"),
    [
        ("crash-87dc", EXIT, "frame 2\naudio lost\n", exited("audio lost"), exited("save corrupt")),
        (
            "hang-61fb",
            HANG,
            f"{DUMP}wait_for_door\n",
            hung("wait_for_door"),
            hung("wait_for_sound"),
        ),
    ],
)
def test_an_id_goes_on_naming_the_fault_that_it_named(name, cause, log, same, other):
    kind = name.partition("-")[0]
    old = Finding(id=name, kind=kind, position=None, matches=1, blame="game", cause=cause, log=log)
    accepted = [Acceptance(name, kind, None, "")]
    for known in {"before": [old]}, {"accepted": accepted}:
        assert [(one.id, one.status) for one in findings_of([same], **known)] == [(name, "known")]
    new = findings_of([other], [old], accepted)[0]
    assert new.fails_the_run and new.id != name


def test_an_engines_accepted_id_covers_one_of_the_errors_that_shared_it():
    accepted = [Acceptance("crash-2923", "crash", None, "")]
    found = findings_of([script_error("ammo"), script_error("door_7", seed=1)], accepted=accepted)
    assert [one.status for one in found] == ["new", "known"]


def test_the_id_of_an_error_that_an_engine_sent_still_accepts_it():
    failed = ended("The game failed: no door", f"{PRINTED}\nno door")
    (found,) = findings_of([failed], accepted=[Acceptance("crash-bfae", "crash", None, "")])
    assert (found.id, found.status) == ("crash-bfae", "known")
