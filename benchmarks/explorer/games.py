"""Other people's games, each with the few lines that a studio would add to its own."""

import runpy
import time
from pathlib import Path

import gymnasium
import numpy as np

ROOM, X, Y = 3, 42, 43  # bytes of Montezuma's Revenge's memory


class Maze(gymnasium.Wrapper):
    """MiniGrid's, with a position, a win, and an event for each thing that is taken or opened."""

    def __init__(self, version: int) -> None:
        super().__init__(gymnasium.make(f"minigrid:MiniGrid-ObstructedMaze-2Dlhb-v{version}"))
        self.metadata = {"turn_based": True}

    def reset(self, **given):
        observation, _ = self.env.reset(**given)
        return observation, self.describe([])

    def step(self, action):
        game = self.unwrapped
        held, ahead = game.carrying, game.grid.get(*game.front_pos)
        was_locked = getattr(ahead, "is_locked", False)
        observation, reward, terminated, truncated, _ = self.env.step(action)
        events = []
        if game.carrying and not held and ahead.type == "key":
            events.append(f"{ahead.color} key")
        if was_locked and not ahead.is_locked:
            events.append(f"{ahead.color} door")
        info = self.describe(events) | {"won": reward > 0}
        return observation, reward, terminated, truncated, info

    def describe(self, events):
        game = self.unwrapped
        things = [each for each in game.grid.grid if each and each.type in ("box", "door")]
        doors = (each.cur_pos for each in things if each.type == "door")
        return {
            "position": tuple(game.agent_pos),
            "events": events,
            "carrying": f"{game.carrying.color} {game.carrying.type}" if game.carrying else "",
            "boxes": sum(each.type == "box" for each in things),
            "blocked": sum(self.is_blocked(*place) for place in doors if place is not None),
        }

    def is_blocked(self, x, y):
        beside = (self.unwrapped.grid.get(x + dx, y + dy) for dx, dy in np.eye(2, dtype=int) * -1)
        return any(each and each.type == "ball" for each in beside)


class Rooms(gymnasium.Wrapper):
    """Montezuma's Revenge as it comes. A file named for each room is left where it was entered."""

    def __init__(self, tally: str, obs_type: str = "rgb") -> None:
        name = "ale_py:ALE/MontezumaRevenge-v5"
        super().__init__(gymnasium.make(name, repeat_action_probability=0, obs_type=obs_type))
        self.metadata = {"render_fps": 15, "max_steps": 27_000}
        self.tally, self.room = tally, None

    def step(self, action):
        result = self.env.step(action)
        if (room := self.unwrapped.ale.getRAM()[ROOM]) != self.room:
            self.room = room
            (Path(self.tally) / str(room)).touch()
        return result


class Montezuma(Rooms):
    """With its room, a position and an event for each thing that scores. A death ends a match."""

    def __init__(self, tally: str) -> None:
        super().__init__(tally, obs_type="ram")
        self.observation_space = gymnasium.spaces.Box(0, 255, (3,))

    def reset(self, **given):
        memory, info = self.env.reset(**given)
        self.lives = info["lives"]
        return memory[[ROOM, X, Y]], self.describe(memory, 0)

    def step(self, action):
        memory, reward, terminated, truncated, info = super().step(action)
        is_over, self.lives = terminated or info["lives"] < self.lives, info["lives"]
        return memory[[ROOM, X, Y]], reward, is_over, truncated, self.describe(memory, reward)

    def describe(self, memory, reward):
        room, x, y = memory[[ROOM, X, Y]].tolist()
        events = [f"{reward:.0f} points in room {room}"] * (reward > 0)
        return {"level": room, "position": (x, y), "events": events}


class Paced(gymnasium.Wrapper):
    """The castle, with each step drawn out to this length."""

    def __init__(self, microseconds: float) -> None:
        castle = runpy.run_path(str(Path(__file__).parents[2] / "examples/castle.py"))["Castle"]
        super().__init__(castle())
        self.seconds = microseconds / 1e6

    def step(self, action):
        end = time.perf_counter() + self.seconds
        result = self.env.step(action)
        while time.perf_counter() < end:
            pass
        return result
