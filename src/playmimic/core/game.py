"""A game and its steps, read once from Gymnasium into typed values."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import gymnasium
import numpy as np

from playmimic.core.arrays import Values
from playmimic.core.errors import BrokenStepError
from playmimic.core.spaces import spec_of
from playmimic.core.spec import Point, Spec, first_nan, split

Act: TypeAlias = Callable[[Any, dict[str, Any]], Any]
"""`act(observation, info) -> action`, in the game's own spaces."""
Player: TypeAlias = Callable[[int], Act]
"""Called once a match, with its seed."""


@dataclass(frozen=True, slots=True)
class Step:
    """What the game gave after a reset or an action."""

    values: Values
    reward: float = 0.0
    position: Point | None = None
    events: tuple[str, ...] = ()
    won: bool | None = None
    terminated: bool = False
    truncated: bool = False
    observation: Any = None  # with `info`, as the game gave them, for the player
    info: dict[str, Any] = field(default_factory=dict)

    @property
    def is_last(self) -> bool:
        return self.terminated or self.truncated

    @property
    def nan_in(self) -> str | None:
        """Where this step holds NaN, in words."""
        if channel := first_nan(self.values):
            return f'the channel "{channel}"'
        if not np.isfinite(self.reward):
            return "the reward"
        if self.position is not None and not np.isfinite(self.position).all():
            return 'info["position"]'
        return None


class Game:
    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        self.env = env
        self.spec = spec_of(env)

    @property
    def scripted_players(self) -> Mapping[str, Player]:
        players: Mapping[str, Player] = getattr(self.env.unwrapped, "scripted_players", {})
        return players

    def reset(self, seed: int) -> Step:
        return read_reset(self.spec, self.env.reset(seed=seed))

    def step(self, action: Any) -> Step:
        return read_step(self.spec, self.env.step(action))

    def close(self) -> None:
        self.env.close()


def read_reset(spec: Spec, result: Any) -> Step:
    if not (isinstance(result, tuple) and len(result) == 2):
        raise BrokenStepError("The game's reset() must return (observation, info).")
    return read_step(spec, (result[0], 0.0, False, False, result[1]))


def read_step(spec: Spec, result: Any) -> Step:
    if not (isinstance(result, tuple) and len(result) == 5 and isinstance(result[4], dict)):
        raise BrokenStepError(
            "The game's step() must return (observation, reward, terminated, truncated, info), "
            "with info a dict."
        )
    observation, reward, terminated, truncated, info = result
    try:
        values = split(spec.observation, observation)
    except BrokenStepError as error:
        raise BrokenStepError(f"In the game's observation, {error}.") from error
    won = info.get("won")
    return Step(
        values=values,
        reward=_reward(reward),
        position=_position(info.get("position")),
        events=_events(info.get("events")),
        won=None if won is None else bool(won),
        terminated=bool(terminated),
        truncated=bool(truncated),
        observation=observation,
        info=info,
    )


def _reward(given: Any) -> float:
    try:
        return float(np.asarray(given).item())
    except (TypeError, ValueError) as error:
        raise BrokenStepError(f"The game's reward is {given!r:.40}, not a number.") from error


def _position(given: Any) -> Point | None:
    if given is None:
        return None
    try:
        x, y = given
        return float(x), float(y)
    except (TypeError, ValueError) as error:
        raise BrokenStepError(
            f'The game\'s info["position"] is {given!r:.40}, but must be (x, y) on the map.'
        ) from error


def _events(given: Any) -> tuple[str, ...]:
    if given is None:
        return ()
    try:
        return (given,) if isinstance(given, str) else tuple(map(str, given))
    except TypeError as error:
        raise BrokenStepError(
            f'The game\'s info["events"] is {given!r:.40}, but must be a list of names.'
        ) from error
