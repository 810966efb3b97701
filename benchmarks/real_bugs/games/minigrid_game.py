"""Minigrid's obstructed maze with two locked doors, in the newest version that a build has."""

import gymnasium
from gymnasium import spaces
from gymnasium.envs.registration import find_highest_version
from minigrid import register_minigrid_envs

MAZE = "MiniGrid-ObstructedMaze-2Dlhb"

if find_highest_version(None, MAZE) is None:
    register_minigrid_envs()


class Game(gymnasium.Env):
    def __init__(self, render_mode=None):
        name = f"{MAZE}-v{find_highest_version(None, MAZE)}"
        self.maze = gymnasium.make(name, disable_env_checker=True).unwrapped
        self.render_mode = render_mode
        self.metadata = {
            "render_modes": ["rgb_array"],
            "render_fps": 10,
            "turn_based": True,
            "max_steps": self.maze.max_steps,
            "bounds": [[0, 0], [self.maze.width - 1, self.maze.height - 1]],
        }
        self.action_space = spaces.Discrete(len(self.maze.actions))
        self.observation_space = spaces.Dict(
            view=self.maze.observation_space["image"], direction=spaces.Discrete(4)
        )

    def get_action_meanings(self):
        return [action.name for action in self.maze.actions]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        seen, _ = self.maze.reset(seed=seed)
        return self._observe(seen)

    def step(self, action):
        maze = self.maze
        ahead, carried = maze.grid.get(*maze.front_pos), maze.carrying
        was_open = getattr(ahead, "is_open", False)
        seen, reward, is_over, is_out_of_time, _ = maze.step(int(action))
        observation, info = self._observe(seen)
        events = info["events"] = []
        if maze.carrying and not carried:
            events.append(f"took {maze.carrying.color} {maze.carrying.type}")
        if ahead and action == maze.actions.toggle:
            is_open = ahead.type == "box" or getattr(ahead, "is_open", False)
            if is_open and not was_open:
                events.append(f"opened {ahead.color} {ahead.type}")
        if is_over or is_out_of_time:
            info["won"] = bool(reward > 0)
        return observation, float(reward), is_over, is_out_of_time, info

    def render(self):
        return self.maze.get_frame(tile_size=8)

    def _observe(self, seen):
        observation = {"view": seen["image"], "direction": int(seen["direction"])}
        return observation, {"position": tuple(map(int, self.maze.agent_pos))}
