"""A folder that cannot be written to, and a disk that fills up."""

import subprocess
import sys

import pytest

import playmimic
from tests.command import COURIER, REPOSITORY, refusal, run

pytestmark = pytest.mark.slow

KEPT = REPOSITORY / "tests/kept/1"
PLAYING = COURIER, "--player", "dawdler", "--matches", 1
# As on a full disk, a write past this size fails, in the workers too.
SMALL_FILES = """
import resource, runpy
resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))
runpy.run_module("playmimic", run_name="__main__")
"""


@pytest.mark.parametrize(
    "call",
    [("record", *PLAYING), ("playtest", *PLAYING), ("export", KEPT / "turns", "--to", "csv")],
)
def test_a_folder_that_not_even_root_can_write_to_is_named(call):
    assert "/sys/playmimic" in refusal(*call, "--out", "/sys/playmimic/out")


@pytest.mark.parametrize(("command", "again"), [("record", ["--resume"]), ("playtest", [])])
def test_a_full_disk_is_no_crash_of_the_game_and_the_call_carries_on(tmp_path, command, again):
    call = list(map(str, (command, *PLAYING, "--out", tmp_path / "out")))
    done = subprocess.run(
        [sys.executable, "-Bc", SMALL_FILES, *call], capture_output=True, text=True
    )
    assert done.returncode == 2, done.stderr
    assert "Cannot write" in done.stderr and "Traceback" not in done.stderr
    run(*call, *again)
    (match,) = playmimic.load(next(tmp_path.rglob("*.match")).parent)
    assert match.outcome.ending == "finished"
