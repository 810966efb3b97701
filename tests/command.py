"""Running the real command, as a user does."""

import subprocess
import sys
import time
from pathlib import Path

import psutil

REPOSITORY = Path(__file__).parents[1]
COURIER = f"{REPOSITORY}/examples/courier.py:Courier"
HURDLES = f"{REPOSITORY}/examples/hurdles.py:Hurdles"
LOFT = f"{REPOSITORY}/examples/loft.py:Loft"
SIGNPOSTS = f"{REPOSITORY}/examples/signposts.py:Signposts"
THIN_ICE = f"{REPOSITORY}/examples/thin_ice.py:ThinIce"
TRACK_FILE = REPOSITORY / "tests/runner/track.py"
TRACK = f"{TRACK_FILE}:Track"


def start(*arguments, cwd=None):
    command = [sys.executable, "-m", "playmimic", *map(str, arguments)]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, cwd=cwd, stdout=pipe, stderr=pipe, encoding="utf-8")


def run(*arguments, status=0, cwd=None):
    with start(*arguments, cwd=cwd) as process:
        out, errors = process.communicate()
    assert process.returncode == status, errors
    return out


def refusal(*arguments, status=2, cwd=None):
    """The last line of a call that fails."""
    with start(*arguments, cwd=cwd) as process:
        errors = process.communicate()[1]
    assert process.returncode == status, errors
    assert "Traceback" not in errors
    return errors.splitlines()[-1]


def has_ended(process):
    try:
        # It reads as a zombie once its first thread ends, while the others hold its locks.
        return not process.is_running() or (
            process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
        )
    except psutil.NoSuchProcess:
        return True


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
