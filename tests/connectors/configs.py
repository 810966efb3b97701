"""Games' TOML files and players, written into a test's folder."""

import json
import sys
from pathlib import Path

import pytest

BOX = [sys.executable, str(Path(__file__).with_name("box.py"))]


def write_config(folder, kind, more="", **keys):
    lines = [f"[{kind}]", *(f"{key} = {json.dumps(value)}" for key, value in keys.items()), more]
    (path := folder / "game.toml").write_text("\n".join(lines))
    return path


def write_box(folder, *quirks, more="", **keys):
    usual = {"keys": ["Left", "Right"], "match_seconds": 2, "start_seconds": 60}
    return write_config(folder, "window", more, command=[*BOX, *quirks], **usual | keys)


def write_player(folder, action):
    """`action` is an expression, which may use `step`."""
    (path := folder / "player.py").write_text(
        "from itertools import count\n\n"
        "def make(seed):\n"
        "    steps = count()\n"
        f"    return lambda observation, info: (lambda step: {action})(next(steps))\n"
    )
    return f"{path}:make"


@pytest.fixture(autouse=True)
def without_the_users_display(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
