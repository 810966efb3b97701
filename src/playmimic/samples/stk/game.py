"""SuperTuxKart's free-for-all battle as a Gymnasium environment."""

import os
import weakref
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium import spaces

from playmimic.core.errors import InputError
from playmimic.core.game import Player
from playmimic.core.xvfb import find_xvfb, private_display
from playmimic.samples.given import check_common_options, check_whole_number
from playmimic.samples.stk.battle import (
    MAX_NITRO,
    MAX_SPEED,
    POWER_UPS,
    STEPS_PER_SECOND,
    Observation,
    Outcome,
    Setup,
)
from playmimic.samples.stk.controls import Action, Controls, action_space, as_action, from_action
from playmimic.samples.stk.data import arenas, bounds, find_data, private_home, starting_places
from playmimic.samples.stk.engine import Engine, EngineError
from playmimic.samples.stk.native import PYSTK_VERSION
from playmimic.samples.stk.pictures import HEIGHT, WIDTH, black_pictures

Info: TypeAlias = dict[str, Any]

MAX_OPPONENTS = 7


class SuperTuxKart(gymnasium.Env[Any, Any]):
    """One kart against the game's AI. The reward is the change in the player's score."""

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(
        self,
        *,
        track: str = "stadium",
        opponents: int = 3,
        difficulty: int = 2,
        match_seconds: float = 120,
        data: str | os.PathLike[str] | None = None,
        render_mode: str | None = None,
    ) -> None:
        check_whole_number("difficulty", difficulty, 0, 2)
        check_common_options(match_seconds, render_mode)
        if not isinstance(data, str | os.PathLike | None):
            raise InputError(f"data must be the path of a folder, not {data!r}.")
        _check_pystk_version()
        find_xvfb()
        folder = find_data(data)
        if track not in (tracks := arenas(folder)):
            raise InputError(f"track must be one of {', '.join(tracks)}, not {track!r}.")
        room = min(MAX_OPPONENTS, starting_places(folder, track) - 1)
        check_whole_number(f"On {track}, opponents", opponents, 1, room)

        self.render_mode = render_mode
        self.draws_pictures = True
        """While False, the pictures are black and steps are faster. The match stays the same."""
        self._max_steps = max(1, round(match_seconds * STEPS_PER_SECOND))
        low, high = bounds(folder, track)
        self.metadata = {
            **self.metadata,
            "render_fps": STEPS_PER_SECOND,
            "max_steps": self._max_steps,
            "bounds": [low.tolist(), high.tolist()],
        }
        self.observation_space = spaces.Dict(
            rgb=spaces.Box(0, 255, (HEIGHT, WIDTH, 3), np.uint8),
            depth=spaces.Box(0, 255, (HEIGHT, WIDTH), np.uint8),
            position=spaces.Box(low, high),
            direction=spaces.Box(-1, 1, (2,)),
            velocity=spaces.Box(-MAX_SPEED, MAX_SPEED, (2,)),
            power_up=spaces.Box(0, 1, (len(POWER_UPS),)),
            nitro_left=spaces.Box(0, MAX_NITRO, (1,)),
            condition=spaces.Box(0, 1, (4,)),
        )
        self.action_space = action_space()

        self._home = private_home(folder)
        self._setup = Setup(track, opponents, difficulty, seed=0, ai_drives=False)
        self._engine: Engine | None = None
        self._cleanup = ExitStack()
        weakref.finalize(self, self._cleanup.close)
        self._steps = self._score = 0
        self._rgb = black_pictures()["rgb"]
        self._played_by_ai: Outcome | None = None

    @property
    def scripted_players(self) -> Mapping[str, Player]:
        return {"teacher": lambda seed: _Teacher(self)}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        self._steps = self._score = 0
        # Whoever drove the last match most likely drives this one; `_engine_for` mends a bad guess.
        setup = replace(self._setup, seed=int(self.np_random.integers(2**31)))
        return self._show(self._start(setup))

    def let_ai_play(self) -> Action:
        """Have the game's AI play the coming step, and give what it did, for passing to `step`.

        The AI lives inside the engine, and cannot be asked what it would do without doing it.
        """
        if self._played_by_ai is None:
            try:
                engine = self._engine_for(ai_drives=True)
                self._played_by_ai = engine.step(None, self.draws_pictures)
            except EngineError:
                # The game has failed, not its player, so it is `step` that will raise this.
                return as_action(Controls())
        return as_action(self._played_by_ai.controls)

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, Info]:
        controls = from_action(action)
        if (outcome := self._played_by_ai) is None:
            outcome = self._engine_for(ai_drives=False).step(controls, self.draws_pictures)
        elif controls != from_action(as_action(outcome.controls)):
            raise InputError("The AI has played this step, so its action cannot be changed.")
        self._played_by_ai = None
        self._steps += 1
        score, *others = outcome.scores
        reward, self._score = float(score - self._score), score
        observation, info = self._show(outcome)
        if is_over := self._steps >= self._max_steps:
            info["won"] = score > max(others)
        return observation, reward, False, is_over, info

    def render(self) -> Any:
        return None if self.render_mode is None else self._rgb.copy()

    def close(self) -> None:
        self._engine = self._played_by_ai = None
        self._cleanup.close()

    def _start(self, setup: Setup) -> Outcome:
        self.close()
        self._setup = setup
        display = self._cleanup.enter_context(private_display(WIDTH, HEIGHT))
        self._engine = self._cleanup.enter_context(closing(Engine(setup, display, self._home)))
        return self._engine.look(self.draws_pictures)

    def _engine_for(self, *, ai_drives: bool) -> Engine:
        if self._engine is None:
            raise gymnasium.error.ResetNeeded("No match is running. Call reset() first.")
        self._engine.check()
        if ai_drives != self._setup.ai_drives:
            if self._steps:
                raise InputError("The AI drives either a whole match or none of it.")
            # The engine seats its drivers once. Nobody has moved yet, so a new one looks the same.
            self._start(replace(self._setup, ai_drives=ai_drives))
        return self._engine

    def _show(self, outcome: Outcome) -> tuple[Observation, Info]:
        observation = {**black_pictures(), **outcome.observation}
        self._rgb = observation["rgb"]
        return observation, {"position": outcome.position, "events": outcome.events}


@dataclass(frozen=True)
class _Teacher:
    game: SuperTuxKart
    runs_in_game = True  # so that an engine that hangs meanwhile is the game's hang

    def __call__(self, observation: Observation, info: Info) -> Action:
        return self.game.let_ai_play()


def _check_pystk_version() -> None:
    if (installed := version("pysupertuxkart2")) != PYSTK_VERSION:
        raise InputError(
            f"The game stk cannot use pysupertuxkart2 {installed}: "
            f"run pip install pysupertuxkart2=={PYSTK_VERSION}"
        )
