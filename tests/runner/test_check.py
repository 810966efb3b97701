import itertools
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any, ClassVar

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from playmimic.core.game import Game
from playmimic.runner.check import check_game


class Corridor(gymnasium.Env[Any, Any]):
    """Offers everything. `third_step` replaces parts of each match's third step."""

    metadata: ClassVar[dict[str, Any]] = {
        "render_fps": 20,
        "max_steps": 10,
        "bounds": [[0, 0], [10, 1]],
    }
    observation_space = spaces.Box(0, 1, (2,), np.float32)
    action_space = spaces.Dict(
        stick=spaces.Box(-1, 1, (2,)), keys=spaces.MultiBinary(3), gear=spaces.Discrete(4)
    )
    scripted_players: ClassVar[dict[str, Any]] = {"runner": None}

    def __init__(self, third_step: Callable[[], dict[str, Any]] = dict) -> None:
        self.third_step = third_step

    def level_picture(self) -> Any:
        return np.zeros((1, 10, 3), np.uint8)

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        super().reset(seed=seed)
        self.tick = 0
        return self.np_random.random(2, np.float32), {}

    def step(self, action: Any) -> Any:
        self.tick += 1
        step = {"seen": self.np_random.random(2, np.float32), "position": (self.tick, 0)}
        step |= self.third_step() if self.tick == 3 else {}
        info = {"position": step["position"], "events": [], "won": True}
        return step["seen"], 1.0, self.tick == 10, False, info


class Cards(gymnasium.Env[Any, Any]):
    """Never ends, and raises at an illegal move."""

    metadata: ClassVar[dict[str, Any]] = {"turn_based": True}
    observation_space = spaces.Dict(action_mask=spaces.MultiBinary(6))
    action_space = spaces.Discrete(6, start=1)

    def __init__(self, legal_moves: int = 1) -> None:
        self.legal_moves = legal_moves

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        super().reset(seed=seed)
        return self.deal(), {}

    def step(self, action: Any) -> Any:
        assert self.mask[action - 1], "illegal move"
        return self.deal(), 0.0, False, False, {}

    def deal(self) -> Any:
        self.mask = (self.np_random.permutation(6) < self.legal_moves).astype(np.int8)
        return {"action_mask": self.mask}


def test_a_complete_game_lacks_nothing() -> None:
    result = check_game(Game(Corridor()))
    assert result.faults == result.warnings == result.lacks == []
    for offer in ("2 axes, from -1 to 1", "3 buttons", "1 choice (0 to 3)", "20 steps in a second"):
        assert offer in result.in_words()
    for offer in ('"runner"', "It repeats", "Matches end", "Speed"):
        assert offer in result.in_words()


def test_the_optional_methods_of_a_game_are_named() -> None:
    env = Corridor()
    assert "It can" not in check_game(Game(env), seconds=0).in_words()
    env.copy_match = env.random_level = print
    assert "It can: copy a match, make random levels" in check_game(Game(env), seconds=0).offers


def test_a_plain_game_is_told_what_it_could_add() -> None:
    result = check_game(Game(gymnasium.make("CartPole-v1")))
    assert result.faults == result.warnings == []
    lacks = [lack.split(",")[0] for lack in result.lacks]
    assert lacks == ["Positions", "Bounds", "Events", "Wins"]


def test_an_endless_game_is_left_and_gets_only_legal_moves() -> None:
    result = check_game(Game(Cards()))
    assert result.faults == []
    assert "No match ended" in result.warnings[0]
    assert "max_steps" in result.in_words() and "action_features" in result.in_words()


def test_play_stops_when_its_time_is_up() -> None:
    assert "in 1 step of random play" in check_game(Game(Cards()), seconds=0).in_words()


def test_a_mask_that_allows_nothing_is_a_fault() -> None:
    assert "allows no action" in check_game(Game(Cards(legal_moves=0))).faults[0]


@pytest.mark.parametrize(
    ("third_step", "cause"),
    [
        (lambda: {}["door"], "KeyError: 'door' (test_check.py, line"),
        (lambda: sys.exit(4), "SystemExit: 4"),
        (lambda: {"seen": np.full(2, np.nan)}, 'NaN or infinity in the channel "observation"'),
        (lambda: {"seen": np.zeros(5)}, "shape (5,)"),
        (lambda: {"position": "hall"}, 'info["position"]'),
    ],
)
def test_a_fault_is_named_with_its_step_and_seed(third_step: Any, cause: str) -> None:
    (fault,) = check_game(Game(Corridor(third_step)), seed=7).faults
    assert "at step 3 with seed 7" in fault and cause in fault


@pytest.mark.skipif(not hasattr(signal, "SIGALRM"), reason="Windows cannot interrupt a game")
def test_a_hang_is_a_fault() -> None:
    game = Game(Corridor(lambda: threading.Event().wait() or {}))
    assert "hung at step 3" in check_game(game, hang_seconds=0.5).faults[0]


@pytest.mark.parametrize(
    ("third_step", "oddity"),
    [
        (lambda: {"seen": np.full(2, 3, np.float32)}, "outside its declared space (it holds 3"),
        (lambda: {"seen": np.zeros(2)}, "it is float64"),
        (lambda: {"position": (5, 2)}, "to 5, 2, at step 3"),
        (lambda x=itertools.count(): {"position": (next(x) / 99, 0)}, "from step 3 on"),  # noqa: B008
    ],
)
def test_an_oddity_is_one_warning_and_no_fault(third_step: Any, oddity: str) -> None:
    result = check_game(Game(Corridor(third_step)))
    (warning,) = result.warnings
    assert oddity in warning
    assert result.faults == []
