"""A small game with an axis and a button that is pressed in about 2% of steps.

A runner must be in the gate's lane and in the air at each hurdle.
"""

import gymnasium
import numpy as np
from gymnasium import spaces

JUMP_STEPS, RECOVERY_STEPS = 7, 10
GATE_WIDTH = 0.25


def sprinter(seed):
    """Taps once for each hurdle, with unsteady timing and an unsteady hand."""
    rng = np.random.default_rng([seed, 1])
    margin, tremor, has_jumped, last_distance = 4.0, 0.0, False, 0.0

    def act(observation, info):
        nonlocal margin, tremor, has_jumped, last_distance
        distance, speed, lane, gate, _ = observation
        if distance > last_distance:
            margin, has_jumped = rng.normal(4, 2), False
        last_distance = distance
        jump = not has_jumped and distance < margin * speed
        has_jumped |= jump
        tremor = 0.8 * tremor + rng.normal(0, 0.08)
        steer = np.clip(3 * (gate - lane) + tremor, -1, 1) if abs(gate - lane) > 0.08 else 0
        return {"steer": [steer], "jump": [jump]}

    return act


class Hurdles(gymnasium.Env):
    metadata = {"render_fps": 30, "max_steps": 900}
    scripted_players = {"sprinter": sprinter}
    # Distance to the hurdle, speed, own lane, the gate's lane, and steps until the next jump.
    observation_space = spaces.Box(
        np.float32([0, 0, -1, -1, 0]), np.float32([100, 2, 1, 1, JUMP_STEPS + RECOVERY_STEPS])
    )
    action_space = spaces.Dict(steer=spaces.Box(-1, 1, (1,)), jump=spaces.MultiBinary(1))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.lane, self.busy = 0, 0.0, 0
        self.new_hurdle()
        return self.look(), {}

    def step(self, action):
        self.steps += 1
        self.lane = np.clip(self.lane + 0.06 * np.clip(action["steer"][0], -1, 1), -1, 1)
        self.busy = max(self.busy - 1, 0)
        if action["jump"][0] and not self.busy:
            self.busy = JUMP_STEPS + RECOVERY_STEPS
        self.distance -= self.speed
        events = []
        if self.distance <= 0:
            cleared = self.busy > RECOVERY_STEPS and abs(self.lane - self.gate) < GATE_WIDTH
            events = ["cleared" if cleared else "tripped"]
            self.new_hurdle()
        out_of_time = self.steps >= self.metadata["max_steps"]
        return self.look(), float("cleared" in events), False, out_of_time, {"events": events}

    def new_hurdle(self):
        self.distance = self.np_random.uniform(35, 60)
        self.speed = self.np_random.uniform(0.7, 1.3)
        self.gate = self.np_random.uniform(-0.8, 0.8)

    def look(self):
        return np.float32([self.distance, self.speed, self.lane, self.gate, self.busy])
