"""The roguelike as a Gymnasium environment, and as a batch of many days in play at once."""

import os
from collections.abc import Collection, Sequence
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium import spaces

from playmimic.core.arrays import Array, Bools, Floats, Ints, Values
from playmimic.core.errors import InputError
from playmimic.core.game import NEXT_LEVEL
from playmimic.core.text import read_text
from playmimic.samples.options import as_path, check_whole_number
from playmimic.samples.rogue import art, features, levels, rules
from playmimic.samples.rogue.features import NAMES, PAPER_FEATURES
from playmimic.samples.rogue.levels import MAX_FOOD, RogueLevel, day_level, read_level
from playmimic.samples.rogue.players import STYLES
from playmimic.samples.rogue.rules import MOVES, SIDE, STATE

_MAX_DAYS, _MAX_MOVES_A_DAY = 500, 200
_MEALS = {rules.APPLE_FOOD: "apple", rules.SODA_FOOD: "soda"}
_TABLE_2 = 31.2758617, 1.6145191, -0.07409985, -0.0466128, 0.2423068, 0.0238249637
_SCRATCH = np.zeros(2, STATE), np.zeros((3, features.SEARCH_SIZE), np.int64)


class DayBatch:
    """Each array has a row for each day. The ordinary game is a batch of one."""

    def __init__(self, states: Array) -> None:
        self.states = states

    def look(self, columns: Collection[int] = range(len(NAMES))) -> tuple[Floats, Bools]:
        names = PAPER_FEATURES if max(columns, default=0) < len(PAPER_FEATURES) else NAMES
        rows = np.zeros((len(self.states), MOVES, len(names)), np.float32)
        masks = np.empty(rows.shape[:2], bool)
        features.compute(self.states, rows, masks, *_SCRATCH)
        return rows, masks

    def step(self, actions: Ints) -> tuple[Floats, Bools, Bools]:
        rewards = np.empty(len(self.states))
        rules.advance(self.states, actions.astype(np.int64, copy=False), rewards)
        is_dead = self.states["food"] <= 0
        has_won = ~is_dead & (self.states["player"] == self.states["exit"])
        return rewards, is_dead | has_won, has_won

    def positions(self) -> Floats:
        rows, columns = np.divmod(self.states["player"], SIDE)
        return np.column_stack([columns + 0.5, rows + 0.5])

    def take(self, rows: Ints) -> Self:
        # As plain bytes, NumPy copies records many times faster.
        return type(self)(self.states.view(f"V{STATE.itemsize}")[rows].view(STATE))


class Rogue(gymnasium.Env[Any, Any]):
    """A match is a run of days, or the one day of a level."""

    metadata: dict[str, Any] = {  # noqa: RUF012
        "render_modes": ["rgb_array", "ansi"],
        "turn_based": True,
        "bounds": [[0, 0], [SIDE, SIDE]],
        "feature_names": NAMES,
        "q_features": PAPER_FEATURES,
    }
    scripted_players = STYLES
    ready_made_bots = {"table-2": dict(zip(("bias", *PAPER_FEATURES), _TABLE_2, strict=True))}  # noqa: RUF012

    def __init__(
        self,
        *,
        days: int = levels.DAYS,
        first_day: int = 1,
        food: int = levels.FOOD,
        level: str | os.PathLike[str] | None = None,
        render_mode: str | None = None,
    ) -> None:
        check_whole_number("days", days, 1, _MAX_DAYS)
        check_whole_number("first_day", first_day, 1, _MAX_DAYS)
        check_whole_number("food", food, 1, MAX_FOOD)
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(f'render_mode must be "rgb_array" or "ansi", not {render_mode!r}.')
        self.render_mode = render_mode
        self.metadata = {**self.metadata, "max_steps": MAX_FOOD + _MAX_MOVES_A_DAY * days}
        text = None if level is None else read_text(as_path("level", level))
        self._own_level = None if text is None else read_level(text, str(level))
        self._own_days, self._food = range(first_day, first_day + days), food
        self.observation_space = spaces.Dict(
            action_features=spaces.Box(0, np.inf, (MOVES, len(NAMES)), np.float32),
            action_mask=spaces.MultiBinary(MOVES),
            board=spaces.Box(0, 127, (SIDE, SIDE), np.uint8),
            food=spaces.Box(0, np.inf, (1,), np.float32),
            day=spaces.Box(1, 2 * _MAX_DAYS, (1,), np.int16),
        )
        self.action_space = spaces.Discrete(MOVES)
        # A first move compiles everything now, so that no step is taken for a hang.
        self.reset(seed=0)
        self.copy_match().step(np.zeros(1, np.int64))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Values, dict[str, Any]]:
        super().reset(seed=seed)
        text = (options or {}).get("level")
        level = self._own_level if text is None else read_level(text)
        self._days = range(1, 2) if level else self._own_days
        self._begin(self._days[0], self._food, level)
        return self._observe([])

    def step(self, action: Any) -> tuple[Values, float, bool, bool, dict[str, Any]]:
        if action not in range(MOVES):
            raise ValueError(f"The action must be from 0 to {MOVES - 1}, not {action!r}.")
        (reward,), (is_over,), (has_won,) = self._today.step(np.array([action]))
        state = self._today.states[0]
        events = [_MEALS[state["ate"]]] if state["ate"] else []
        events += ["bite"] * bool(state["bitten"])
        if is_over:
            events.append("exit" if has_won else "death")
        if has_won and self._day != self._days[-1]:
            self._begin(self._day + 1, int(state["food"]))
            is_over = False
            events.append(NEXT_LEVEL)
        observation, info = self._observe(events)
        if is_over:
            info["won"] = bool(has_won)
        return observation, float(reward), bool(is_over), False, info

    def render(self) -> Any:
        draw = {"rgb_array": art.screen, "ansi": art.text_screen}.get(self.render_mode or "")
        return draw and draw(self._today.states[0], f"Day {self._day} of {self._days[-1]}")

    def level_picture(self) -> Array | None:
        """Nothing for a run, whose days all differ."""
        return art.board(self._level.tiles) if self._days == range(1, 2) else None

    def get_action_meanings(self) -> list[str]:
        return ["up", "right", "down", "left"]

    def copy_match(self) -> DayBatch:
        return DayBatch(self._today.states.copy())

    def start_matches(self, level: str, seeds: Sequence[int]) -> DayBatch:
        """Nothing within a day is random, so the seeds make no difference."""
        return DayBatch(read_level(level).begin()).take(np.zeros(len(seeds), np.int64))

    def random_level(self, rng: np.random.Generator) -> str:
        return levels.free_level(rng).text

    def vary_level(self, level: str, rng: np.random.Generator) -> str:
        return levels.varied(read_level(level), rng).text

    def _begin(self, day: int, food: int, level: RogueLevel | None = None) -> None:
        self._day, self._level = day, level or day_level(day, food, self.np_random)
        self._today = DayBatch(self._level.begin())

    def _observe(self, events: list[str]) -> tuple[Values, dict[str, Any]]:
        state = self._today.states[0]
        tiles, ((rows,), (mask,)) = levels.tiles_of(state), self._today.look()
        observation = {
            "action_features": rows,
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
            "last_move": None if state["last_move"] == rules.NOWHERE else int(state["last_move"]),
        }
