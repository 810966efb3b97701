"""A small game that takes memory: a sign names one of two doors, which are ten seconds away.

With `--set pictures=true` the player sees only a picture.
"""

import random

import gymnasium
import numpy as np
from gymnasium import spaces

WAIT, FORWARD, LEFT, RIGHT = range(4)
RATE, SPEED = 15, 0.2  # steps a second, and metres a step
SIGN_ENDS, LENGTH, DOOR = 3.0, 33.0, 2.0
PIXELS = 4  # a metre


def reader(seed):
    """Reads the sign, and on the way stops now and then, and strays a little."""
    dice = random.Random(f"reader {seed}")
    pause = 0

    def act(observation, info):
        nonlocal pause
        x, y = info["position"]
        if not pause and dice.random() < 0.01:
            pause = dice.randint(3, 12)
        if pause:
            pause -= 1
            return WAIT
        if x >= LENGTH:
            return LEFT if info["door"] > 0 else RIGHT
        if dice.random() < 0.05:
            return RIGHT if y > dice.uniform(-0.5, 0.5) else LEFT
        return FORWARD

    return act


class Signposts(gymnasium.Env):
    metadata = {"render_fps": RATE, "max_steps": 400, "bounds": [[0, -3], [LENGTH, 3]]}
    scripted_players = {"reader": reader}
    action_space = spaces.Discrete(4)

    def __init__(self, pictures=False):
        self.pictures = pictures
        self.observation_space = spaces.Dict(
            place=spaces.Box(-3, LENGTH, (2,)),
            sign=spaces.Box(-1, 1, (1,)),  # 1 for left, -1 for right, and 0 out of its sight
            wind=spaces.Box(-np.inf, np.inf, (3,)),  # means nothing
        )
        if pictures:
            self.observation_space = spaces.Box(0, 255, (12 * PIXELS, 16 * PIXELS, 3), np.uint8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.x, self.y = 0, 0.0, 0.0
        self.door, self.wind = self.np_random.choice([-1, 1]), self.np_random.normal(size=3)
        return self.look(), {"position": (0.0, 0.0), "door": self.door}

    def step(self, action):
        self.steps += 1
        self.x = min(round(self.x + SPEED * (action == FORWARD), 1), LENGTH)
        reach = DOOR if self.x >= LENGTH else DOOR / 2
        aside = SPEED * (int(action == LEFT) - int(action == RIGHT))
        self.y = min(max(round(self.y + aside, 1), -reach), reach)
        self.wind = 0.95 * self.wind + 0.3 * self.np_random.normal(size=3)
        is_through, is_late = abs(self.y) >= DOOR, self.steps >= self.metadata["max_steps"]
        has_won = bool(is_through and self.y * self.door > 0)
        info = {"position": (self.x, self.y), "door": self.door}
        if is_through or is_late:
            info["won"] = has_won
        return self.look(), float(has_won), is_through, is_late, info

    def look(self):
        sign = self.door * (self.x < SIGN_ENDS)
        if not self.pictures:
            seen = {"place": [self.x, self.y], "sign": [sign], "wind": self.wind}
            return {name: np.float32(values) for name, values in seen.items()}
        picture = np.full(self.observation_space.shape, 40, np.uint8)
        for x in range(0, int(LENGTH), 3):
            self.paint(picture, x + 1.5, 0, 3, 3, (90 + 20 * (x % 2), 85, 70))
        self.paint(picture, LENGTH, 0, 1, 2 * DOOR + 1, (60, 110, 160))
        for x, y in zip((-4, 0, 4), self.wind, strict=True):  # leaves
            self.paint(picture, self.x + x, 2 * y, 0.5, 0.5, (90, 170, 60))
        if sign:
            self.paint(picture, self.x + 2, 3 * sign, 1, 1, (240, 220, 60))
        self.paint(picture, self.x, self.y, 0.75, 0.75, (220, 50, 50))
        return picture

    def paint(self, picture, x, y, width, height, colour):
        """A rectangle, by its middle. The camera follows the player."""
        left, top = PIXELS * (8 + x - self.x - width / 2), PIXELS * (6 - y - height / 2)
        edges = np.round([top, top + PIXELS * height, left, left + PIXELS * width]).clip(0)
        top, bottom, left, right = edges.astype(int)
        picture[top:bottom, left:right] = colour
