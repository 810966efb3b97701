"""A real X display with nobody at it, for tests that open windows.

A test module imports the fixture `display`, and gives its value to a program as DISPLAY.
"""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

import pytest

from tests.command import REPOSITORY

_OTHER_FOLDERS = os.pathsep.join(["/usr/games", str(REPOSITORY / ".tools/bin")])


def need(program: str) -> str:
    path = shutil.which(program) or shutil.which(program, path=_OTHER_FOLDERS)
    if path is None:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"{program} is not on PATH")
    return path


@contextmanager
def xvfb(width: int = 1280, height: int = 960) -> Iterator[str]:
    """Yields the name of a new display, such as ":3", once it takes connections."""
    # Without -noreset the server restarts whenever its last client leaves, and refuses the next.
    options = f"-displayfd 1 -nolisten tcp -noreset -screen 0 {width}x{height}x24".split()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([need("Xvfb"), *options], text=True, **pipes) as server:
        try:
            number = server.stdout.readline().strip()
            assert number, "Xvfb did not start"
            yield f":{number}"
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def display() -> Iterator[str]:
    with xvfb() as name:
        yield name
