import pytest

from playmimic.core.exit_status import describe_exit, is_abnormal, signal_name
from playmimic.findings.causes import template


@pytest.mark.parametrize(
    ("status", "words", "signal", "has_crashed"),
    [
        (0, "exited with status 0", None, False),
        (3, "exited with status 3", None, False),
        (-11, "was ended by signal 11 (SIGSEGV)", "SIGSEGV", True),
        (0xFFFFFFFF, "exited with status -1", None, False),
        (0xC0000005, "was ended by an access violation (0xC0000005)", "SIGSEGV", True),
        (0xC00000FD, "was ended by a stack overflow (0xC00000FD)", "SIGSEGV", True),
        (0xC0000135, "was kept from starting by a missing DLL (0xC0000135)", None, False),
        (0x887A0005, "was ended by exception code 2289696773 (0x887A0005)", None, True),
    ],
)
def test_a_status_of_either_system_is_put_in_words(status, words, signal, has_crashed):
    assert describe_exit(status) == words
    assert (signal_name(status), is_abnormal(status)) == (signal, has_crashed)


def test_no_two_exceptions_of_windows_make_one_finding():
    statuses = range(0xC0000000, 0xC0000700)
    assert len({template(describe_exit(status)) for status in statuses}) == len(statuses)
