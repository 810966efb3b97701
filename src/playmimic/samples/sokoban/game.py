"""Sokoban as a Gymnasium environment."""

import os
from functools import lru_cache
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from playmimic.core.arrays import Array, Values
from playmimic.core.errors import InputError
from playmimic.core.text import read_text
from playmimic.samples.options import as_path, check_whole_number
from playmimic.samples.sokoban import art, generator
from playmimic.samples.sokoban.levels import SIDE, STEPS, Level, read_level, split_collection
from playmimic.samples.sokoban.players import puzzler

MOVES = "up", "right", "down", "left", "restart"
RESTART = MOVES.index("restart")
FEATURES = (
    "pushing a box",
    "pushing a box onto a goal",
    "pushing a box off a goal",
    "pushing a box nearer to a goal",
    "pushing a box where it can reach no goal",
    "pushing a box against another",
    "walking toward a loose box",
    "repeating the last move",
    "turning back",
    "restarting",
    "restarting once a box is lost",
)
_MAX_BOXES = 6  # of a generated level


class Sokoban(gymnasium.Env[Any, Any]):
    """A match is one level. The score is the number of boxes that have been brought to goals."""

    metadata: dict[str, Any] = {  # noqa: RUF012
        "render_modes": ["rgb_array", "ansi"],
        "turn_based": True,
        "max_steps": 1000,
        "feature_names": FEATURES,
    }
    scripted_players = {"puzzler": puzzler}  # noqa: RUF012
    observation_space = spaces.Dict(
        action_features=spaces.Box(0, 1, (len(MOVES), len(FEATURES)), np.float32),
        action_mask=spaces.MultiBinary(len(MOVES)),
        board=spaces.Box(0, 127, (SIDE, SIDE), np.uint8),
    )
    action_space = spaces.Discrete(len(MOVES))

    def __init__(
        self,
        *,
        levels: str | os.PathLike[str] | None = None,
        boxes: int = 2,
        render_mode: str | None = None,
    ) -> None:
        check_whole_number("boxes", boxes, 1, _MAX_BOXES)
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(f'render_mode must be "rgb_array" or "ansi", not {render_mode!r}.')
        self.render_mode, self._new_boxes, self._collection = render_mode, boxes, []
        if levels is not None:
            text = read_text(as_path("levels", levels))
            self._collection = [
                read_level(t, str(levels)) for t in split_collection(text) or [text]
            ]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Values, dict[str, Any]]:
        super().reset(seed=seed)
        if (text := (options or {}).get("level")) is not None:
            self._level = read_level(text)
        elif self._collection:
            self._level = self._collection[self.np_random_seed % len(self._collection)]
        else:
            self._level = generator.random_level(self.np_random, self._new_boxes)
        self._player, self._boxes, self._last_move = self._level.player, self._level.boxes, RESTART
        return self._observe([])

    def step(self, action: Any) -> tuple[Values, float, bool, bool, dict[str, Any]]:
        if (move := int(action)) not in range(len(MOVES)):
            raise ValueError(f"The action must be from 0 to {len(MOVES) - 1}, not {action!r}.")
        level, before, events = self._level, self._boxes, []
        if move == RESTART:
            self._player, self._boxes, events = level.player, level.boxes, ["restart"]
        elif self._is_legal(step := STEPS[move]):
            self._player += step
            if self._player in before:
                self._boxes, events = before ^ {self._player, self._player + step}, ["push"]
        self._last_move = move
        observation, info = self._observe(events)
        if has_won := self._boxes == level.goals:
            info["won"] = True
        reward = len(self._boxes & level.goals) - len(before & level.goals)
        return observation, float(reward), has_won, False, info

    def render(self) -> Any:
        draw = {"rgb_array": art.screen, "ansi": art.text_screen}.get(self.render_mode or "")
        return draw and draw(self._level, self._boxes, self._player)

    def get_action_meanings(self) -> list[str]:
        return list(MOVES)

    def split_levels(self, text: str) -> list[str]:
        return split_collection(text)

    def random_level(self, rng: np.random.Generator) -> str:
        return generator.random_level(rng, self._new_boxes).text

    def vary_level(self, level: str, rng: np.random.Generator) -> str:
        return generator.varied(read_level(level), rng).text

    def _is_legal(self, step: int) -> bool:
        cell, walls = self._player + step, self._level.walls
        is_blocked = cell in self._boxes and (cell + step in walls or cell + step in self._boxes)
        return not (cell in walls or is_blocked)

    def _observe(self, events: list[str]) -> tuple[Values, dict[str, Any]]:
        level, boxes, player = self._level, self._boxes, self._player
        features = np.zeros((len(MOVES), len(FEATURES)), np.float32)
        mask, loose = [*map(self._is_legal, STEPS), True], boxes - level.goals
        gap = _gap(player, loose)
        for move, step in enumerate(STEPS):
            if mask[move] and player + step in boxes:
                features[move, :6] = self._push_features(player + step, step)
            elif mask[move]:
                features[move, 6] = _gap(player + step, loose) < gap
        if self._last_move != RESTART:
            features[self._last_move, 7] = features[(self._last_move + 2) % len(STEPS), 8] = 1
        features[RESTART, 9:] = True, not boxes <= level.pushes_to_goal.keys()

        board = _empty_board(level).copy()
        for cell in player, *boxes:
            board.flat[cell] = ord(level.tile(cell, boxes, player))
        seen: Values = {
            "action_features": features,
            "action_mask": np.array(mask, np.int8),
            "board": board,
        }
        row, column = divmod(player, SIDE)
        return seen, {
            "position": (column, level.size[0] - 1 - row),
            "events": events,
            "layout": level,
        }

    def _push_features(self, box: int, step: int) -> tuple[bool, ...]:
        goals, pushes, onto = self._level.goals, self._level.pushes_to_goal, box + step
        is_nearer = onto in pushes and pushes[onto] < pushes.get(box, 0)
        return (
            True,
            onto in goals,
            box in goals,
            is_nearer,
            onto not in pushes,
            onto + step in self._boxes,
        )


@lru_cache(maxsize=4096)
def _gap(cell: int, boxes: frozenset[int]) -> int:
    """To the nearest, through any walls."""
    y, x = divmod(cell, SIDE)
    return min([abs(box // SIDE - y) + abs(box % SIDE - x) for box in boxes], default=0)


@lru_cache(maxsize=8)
def _empty_board(level: Level) -> Array:
    board = np.zeros((SIDE, SIDE), np.uint8)
    for y, row in enumerate(level.rows(frozenset(), -1)):
        board[y, : len(row)] = [*map(ord, row)]
    return board
