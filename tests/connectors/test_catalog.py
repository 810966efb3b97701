import sys
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from playmimic.connectors.catalog import open_game
from playmimic.core.capabilities import Capability
from playmimic.core.errors import InputError

GAME_FILE = """
import gymnasium
from level_sizes import SMALL

def make(size=SMALL):
    return gymnasium.make("FrozenLake-v1", map_name=size)

class Drawn(gymnasium.Env):
    action_space = observation_space = gymnasium.spaces.Discrete(2)

    def __init__(self, render_mode=None):
        self.mode = render_mode

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def render(self):
        return [[0.0, 1.0]] if self.mode == "rgb_array" else None

class Printed(Drawn):
    def __init__(self, render_mode=None):
        assert render_mode in (None, "ansi")

class Filmed(Printed):
    observation_space = gymnasium.spaces.Dict(rgb=gymnasium.spaces.Box(0, 255, (3, 5, 6), "uint8"))

    def reset(self, *, seed=None, options=None):
        return {"rgb": self.observation_space["rgb"].high}, {}

def nothing():
    return None

def broken():
    raise OSError("no licence")

def leaves():
    raise SystemExit(1)
"""


@pytest.fixture(autouse=True)
def studio(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (tmp_path / "lake.py").write_text(GAME_FILE)
    (tmp_path / "level_sizes.py").write_text("SMALL = '4x4'")
    (tmp_path / "typo.py").write_text("def make(:")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.mark.parametrize(
    ("name", "options", "tiles"),
    [
        ("lake.py:make", {}, 16),
        ("lake.py:make", {"size": "8x8"}, 64),
        ("gym:FrozenLake-v1", {"map_name": "8x8"}, 64),
        ("gym:level_sizes:FrozenLake-v1", {}, 16),
    ],
)
def test_a_game_opens_with_its_options(name: str, options: dict[str, Any], tiles: int) -> None:
    with closing(open_game(name, options)) as game:
        assert game.spec.observation[0].high == (tiles - 1,)
        assert game.spec.max_steps == 100


@pytest.mark.parametrize(
    ("name", "size"),
    [("gym:FrozenLake-v1", (256, 256)), ("lake.py:Drawn", (1, 2)), ("lake.py:Filmed", (5, 6))],
)
def test_a_game_shows_what_it_renders_or_else_what_it_observes(
    name: str, size: tuple[int, int]
) -> None:
    with closing(open_game(name, {}, rendering=True)) as game:
        picture = game.picture(game.reset(0))
        assert Capability.RENDER in game.capabilities
    assert (picture.shape, picture.dtype) == ((*size, 3), np.uint8)
    assert picture.max() > 200


@pytest.mark.parametrize("name", ["lake.py:make", "lake.py:Printed"])
def test_a_game_that_takes_no_such_render_mode_still_opens(name: str) -> None:
    assert Capability.RENDER not in open_game(name, {}, rendering=True).capabilities


def test_two_files_of_one_name_are_different_games(tmp_path: Path) -> None:
    (tmp_path / "new").mkdir()
    (tmp_path / "new/lake.py").write_text(GAME_FILE.replace("=SMALL", "='8x8'"))
    assert open_game("lake.py:make", {}).spec != open_game("new/lake.py:make", {}).spec


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("dooom", {}, 'Did you mean "doom"'),
        ("CartPole-v1", {}, 'Did you mean "gym:CartPole-v1"'),
        ("gym:Nowhere-v0", {}, "failed to start.*Nowhere"),
        ("gone.py:make", {}, "gone.py does not exist"),
        ("lake.py", {}, "lake.py:NAME"),
        ("lake.py:mak", {}, 'Did you mean "make"'),
        ("typo.py:make", {}, "typo.py failed to load: SyntaxError"),
        ("lake.py:nothing", {}, "NoneType, not a gymnasium.Env"),
        ("lake.py:broken", {}, "failed to start: OSError: no licence"),
        ("lake.py:leaves", {}, "failed to start: SystemExit"),
        ("lake.py:make", {"sise": 1}, 'no option "sise".*Did you mean "size"'),
    ],
)
def test_a_bad_game_is_named(name: str, options: dict[str, Any], message: str) -> None:
    with pytest.raises(InputError, match=message):
        open_game(name, options)
