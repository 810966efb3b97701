"""The roguelike as a Gymnasium environment."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces

from playmimic.core.arrays import Array
from playmimic.core.errors import InputError
from playmimic.core.game import NEXT_LEVEL, Player
from playmimic.core.text import read_text
from playmimic.samples.given import check_whole_number
from playmimic.samples.rogue import art, generator
from playmimic.samples.rogue.days import Days
from playmimic.samples.rogue.feature_names import NAMES, PAPERS
from playmimic.samples.rogue.levels import FOOD, MOST_FOOD, Level, read_level, tiles_of
from playmimic.samples.rogue.state import APPLE, MOVES, NOWHERE, SIDE, SODA
from playmimic.samples.rogue.styles import STYLES

_MOST_DAYS = 500
_MOST_MOVES_A_DAY = 200
_MEALS = {APPLE: "apple", SODA: "soda"}
_TABLE_2 = 31.2758617, 1.6145191, -0.07409985, -0.0466128, 0.2423068, 0.0238249637


class Rogue(gymnasium.Env[Any, Any]):
    """A match is a run of days, or the one day of a level."""

    metadata: dict[str, Any] = {  # noqa: RUF012
        "render_modes": ["rgb_array", "ansi"],
        "turn_based": True,
        "bounds": [[0, 0], [SIDE, SIDE]],
        "feature_names": NAMES,
        "q_features": PAPERS,
    }
    scripted_players: ClassVar[Mapping[str, Player]] = STYLES
    ready_made_bots: ClassVar[Mapping[str, Mapping[str, float]]] = {
        "table-2": dict(zip(("bias", *PAPERS), _TABLE_2, strict=True))
    }

    def __init__(
        self,
        *,
        days: int = generator.DAYS,
        first_day: int = 1,
        food: int = FOOD,
        level: str | os.PathLike[str] | None = None,
        render_mode: str | None = None,
    ) -> None:
        check_whole_number("days", days, 1, _MOST_DAYS)
        check_whole_number("first_day", first_day, 1, _MOST_DAYS)
        check_whole_number("food", food, 1, MOST_FOOD)
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(f'render_mode must be "rgb_array" or "ansi", not {render_mode!r}.')
        if not isinstance(level, str | os.PathLike | None):
            raise InputError(f"level must be the path of a text file, not {level!r}.")
        self.render_mode = render_mode
        self.metadata = {**self.metadata, "max_steps": MOST_FOOD + _MOST_MOVES_A_DAY * days}
        self._own_level = None if level is None else read_level(read_text(Path(level)), str(level))
        self._own_days, self._food = range(first_day, first_day + days), food
        self.observation_space = spaces.Dict(
            action_features=spaces.Box(0, np.inf, (len(MOVES), len(NAMES)), np.float32),
            action_mask=spaces.MultiBinary(len(MOVES)),
            board=spaces.Box(0, 127, (SIDE, SIDE), np.uint8),
            food=spaces.Box(0, np.inf, (1,), np.float32),
            day=spaces.Box(1, 2 * _MOST_DAYS, (1,), np.int16),
        )
        self.action_space = spaces.Discrete(len(MOVES))
        # A first move compiles everything now, so that no step is taken for a hang.
        self.reset(seed=0)
        self.copy_match().step(np.zeros(1, np.int64))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Array], dict[str, Any]]:
        super().reset(seed=seed)
        text = (options or {}).get("level")
        level = self._own_level if text is None else _read(text)
        self._days = range(1, 2) if level else self._own_days
        self._begin(self._days[0], level or self._next_level(self._days[0], self._food))
        return self._look([])

    def step(self, action: Any) -> tuple[dict[str, Array], float, bool, bool, dict[str, Any]]:
        if action not in range(len(MOVES)):
            raise ValueError(f"The action must be from 0 to {len(MOVES) - 1}, not {action!r}.")
        (reward,), (is_over,), (has_won,) = self._today.step(np.array([action]))
        state = self._today.states[0]
        events = [_MEALS[state["ate"]]] if state["ate"] else []
        events += ["bite"] * bool(state["bitten"]) + ["death"] * bool(is_over and not has_won)
        events += ["exit"] * bool(has_won)
        if has_won and self._day != self._days[-1]:
            self._begin(self._day + 1, self._next_level(self._day + 1, int(state["food"])))
            is_over = False
            events.append(NEXT_LEVEL)
        observation, info = self._look(events)
        if is_over:
            info["won"] = bool(has_won)
        return observation, float(reward), bool(is_over), False, info

    def render(self) -> Any:
        draw = {"rgb_array": art.screen, "ansi": art.text_screen}.get(self.render_mode or "")
        state = self._today.states[0]
        return draw and draw(state, f"Day {self._day} of {self._days[-1]}")

    def level_picture(self) -> Array | None:
        """Nothing for a run, whose days all differ."""
        return art.board(self._level.tiles) if self._days == range(1, 2) else None

    def get_action_meanings(self) -> list[str]:
        return list(MOVES)

    def copy_match(self) -> Days:
        return Days(self._today.states.copy())

    def start_matches(self, level: str, seeds: Sequence[int]) -> Days:
        """Nothing within a day is random, so the seeds make no difference."""
        return Days(_read(level).begin()).take(np.zeros(len(seeds), np.int64))

    def random_level(self, rng: np.random.Generator) -> str:
        return generator.free_level(rng).text

    def vary_level(self, level: str, rng: np.random.Generator) -> str:
        return generator.varied(_read(level), rng).text

    def _next_level(self, day: int, food: int) -> Level:
        return generator.day_level(day, food, self.np_random)

    def _begin(self, day: int, level: Level) -> None:
        self._day, self._level, self._today = day, level, Days(level.begin())

    def _look(self, events: list[str]) -> tuple[dict[str, Array], dict[str, Any]]:
        state = self._today.states[0]
        (features,), (mask,) = self._today.look()
        tiles = tiles_of(state)
        observation = {
            "action_features": features,
            "action_mask": mask.astype(np.int8),
            "board": np.frombuffer(tiles.encode(), np.uint8).reshape(SIDE, SIDE)[::-1].copy(),
            "food": np.array([max(state["food"], 0)], np.float32),
            "day": np.array([self._day], np.int16),
        }
        y, x = divmod(int(state["player"]), SIDE)
        return observation, {
            "position": (x + 0.5, y + 0.5),
            "events": events,
            "tiles": tiles,
            "exit": int(state["exit"]),
            "returns": int(state["returns"]),
            "zombies_act_next": bool(state["turn"] % 2 == 0),
            "last_move": None if state["last_move"] == NOWHERE else int(state["last_move"]),
        }


def _read(text: object) -> Level:
    if not isinstance(text, str):
        raise InputError(f"The level must be text, not {type(text).__name__}.")
    return read_level(text, "The level")
