import sys
from contextlib import closing
from pathlib import Path
from typing import Any

import pytest

from playmimic.core.errors import InputError
from playmimic.games.catalog import open_game

GAME_FILE = """
import gymnasium
from level_sizes import SMALL

def make(size=SMALL):
    return gymnasium.make("FrozenLake-v1", map_name=size)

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
