import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from playmimic.core.errors import InputError
from playmimic.core.xvfb import private_display
from tests.display import need


def server_of(display: str, owner: psutil.Process) -> psutil.Process:
    (server,) = [
        child
        for child in owner.children(recursive=True)
        if child.name() == "Xvfb" and child.status() != psutil.STATUS_ZOMBIE
        if display in child.cmdline()
    ]
    return server


def files_of(display: str) -> list[Path]:
    number = display.removeprefix(":")
    usual = Path(f"/tmp/.X11-unix/X{number}"), Path(f"/tmp/.X{number}-lock")
    return [path for path in usual if path.exists()]


def greets(display: str) -> bool:
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(f"\0/tmp/.X11-unix/X{display.removeprefix(':')}")
        client.sendall(b"l\0\x0b\0" + bytes(8))  # little-endian, protocol 11, no credentials
        return client.recv(1) == b"\x01"


def test_a_display_serves_one_client_after_another_without_a_port_or_a_file() -> None:
    need("Xvfb")
    with private_display(200, 150) as display:
        server = server_of(display, psutil.Process())
        assert greets(display)
        assert greets(display)
        assert server.net_connections("inet") == []
        assert files_of(display) == []
    assert not server.is_running()


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can change user")
def test_another_user_cannot_connect() -> None:
    need("Xvfb")
    with private_display(64, 64) as display:
        os.seteuid(65534)
        try:
            assert not greets(display)
        finally:
            os.seteuid(0)
        assert greets(display)


def test_the_server_ends_when_its_owner_is_killed() -> None:
    need("Xvfb")
    script = (
        "from playmimic.core.xvfb import private_display\n"
        "with private_display(64, 64) as name: print(name, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], text=True, **pipes) as owner:
        server = server_of(owner.stdout.readline().strip(), psutil.Process(owner.pid))
        owner.kill()
    assert psutil.wait_procs([server], timeout=20)[1] == []


def test_a_missing_xvfb_is_named_with_its_cure(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="apt install xvfb"), private_display(64, 64):
        pass


def test_a_server_that_fails_is_quoted(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    broken = tmp_path / "Xvfb"
    broken.write_text("#!/bin/sh\necho 'no screens found' >&2\nexit 1\n")
    broken.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="no screens found"), private_display(64, 64):
        pass
