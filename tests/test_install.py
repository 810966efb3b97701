"""The package as a stranger gets it: built, and installed far from this checkout."""

import json
import shutil
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.command import REPOSITORY

pytestmark = pytest.mark.slow

SHORT_DEMO = """
import pathlib, time
from playmimic.runner.worker import GameConfig
from playmimic.playtest import demo
assert "site-packages" in demo.__file__, demo.__file__
demo._GAME = GameConfig("arena", {"frames_per_step": 6, "match_seconds": 15})
size = demo.Size(recorded=2, played=1, played_again=1, seconds=0, least_training_seconds=1)
demo.demo(pathlib.Path("demo"), size, time.monotonic())
"""


def call(*command, cwd, status=0):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def python(tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    return tmp_path / "env/bin/python"


def install(python, *what):
    call(sys.executable, "-m", "pip", "--python", python, "install", *what, cwd=python.parent)


def test_the_wheel_alone_plays_a_bot_and_reports_without_pytorch_or_numba(python, tmp_path):
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", REPOSITORY, cwd=tmp_path)
    install(python, "--no-compile", *tmp_path.glob("*.whl"))
    (desk := tmp_path / "bureau de l'équipe").mkdir()
    shutil.copytree(REPOSITORY / "tests/kept/1", desk, dirs_exist_ok=True)
    playmimic = python.with_name("playmimic")
    game = "arena", "--set", "frames_per_step=6", "--set", "match_seconds=2"
    given = "--bot", "driver.bot", "--reference", "recordings", "--matches", 1
    said = call(playmimic, "playtest", *game, *given, "--out", "new", cwd=desk)
    assert said.count('pip install "playmimic[samples]"') == 1
    assert json.loads((desk / "new/report.json").read_text())["matches"][0]["steps"] == 20
    assert "Every match" in (desk / "new/report.html").read_text("utf-8")
    call(playmimic, "replay", next(desk.glob("new/matches/*")), "--video", "a.mp4", cwd=desk)
    (desk / "unity/ProjectSettings").mkdir(parents=True)
    (desk / "unity/ProjectSettings/ProjectVersion.txt").touch()
    call(playmimic, "init", "unity", cwd=desk, status=2)
    assert (desk / "unity/Packages/org.playmimic.bridge/Runtime/Driver.cs.meta").exists()
    for extra, command in {
        "train": ("train", "recordings", "--out", "x.bot"),
        "doom": ("check", "doom"),
        "formats": ("export", "recordings", "--to", "minari", "--out", "x"),
        "cluster": ("playtest", "arena", *given, "--out", "x", "--cluster", "127.0.0.1:1"),
    }.items():
        assert f'pip install "playmimic[{extra}]"' in call(playmimic, *command, cwd=desk, status=2)


def test_the_demo_runs_from_a_git_address_with_the_extra_train(python, tmp_path):
    if not (REPOSITORY / ".git").exists():
        pytest.skip("this is no clone")
    # The libraries are borrowed, since PyTorch takes minutes to install.
    own = sysconfig.get_path("purelib", "venv", {"base": str(python.parents[1])})
    Path(own, "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    address = REPOSITORY.as_uri().replace("///", "//localhost/")  # An older pip wants a host.
    install(python, f"playmimic[train] @ git+{address}")
    call(python, "-c", SHORT_DEMO, cwd=tmp_path)
    assert json.loads((tmp_path / "demo/build-2/report.json").read_text())["verdict"]
