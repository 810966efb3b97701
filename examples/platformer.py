"""A side-scroller with three levels: run to the right, jump the gaps and slay the slimes.

Places are in tiles, and the player is one tile tall. Try `--set jump=0.8` or `--set wall=[2,30]`.
"""

import math
import random

import gymnasium
import numpy as np
from gymnasium import spaces

# The lowest rows of each level: # is ground, o may hold a coin, and s is a slime's post.
PLANS = {
    1: """\
............o...................................
..........................o..s..................
.....o................###########.......s...o...
###########..###################################
###########..###################################""",
    2: """\
..........................o....s................
......................#############.............
......o...s...o.......#############.......s..o..
####################..##########################
####################..##########################""",
    3: """\
....................................o...........
..................o...s..o......................
......s..o......###########................s..o.
###################################..###########
###################################..###########""",
}
SKIES = {1: (130, 190, 235), 2: (235, 170, 120), 3: (70, 80, 125)}
WIDTH, HEIGHT, VIEW, PIXELS = 48, 12, 16, 4
SPEED, GRAVITY, JUMP_HEIGHT, SWORD = 0.5, 0.08, 2.4, 2.0


def runner(seed):
    """Runs at a wavering pace, and now and then stops to taunt."""
    dice = random.Random(f"runner {seed}")
    pause = 0

    def act(observation, info):
        nonlocal pause
        ledge, slime, is_standing, _ = observation["state"]
        if not pause and is_standing and min(ledge, slime) > 3 and dice.random() < 0.02:
            pause = dice.randint(2, 8)
        is_pausing, pause = pause > 0, max(pause - 1, 0)
        return {
            "run": [0.0 if is_pausing else dice.uniform(0.9, 1.0)],
            "jump": [is_standing and ledge < dice.uniform(0.6, 1.4)],
            "attack": [slime < SWORD + 1 and dice.random() < 0.7],
            "taunt": [is_pausing],
        }

    return act


def paint(picture, x, y, width, height, colour):
    """A rectangle, by the middle of its lower edge."""
    left, bottom = round((x - width / 2) * PIXELS), round((HEIGHT - y) * PIXELS)
    top, right = bottom - round(height * PIXELS), left + round(width * PIXELS)
    picture[max(top, 0) : bottom, max(left, 0) : right] = colour


class Platformer(gymnasium.Env):
    metadata = {"render_fps": 20, "max_steps": 600, "bounds": [[0, 0], [WIDTH, HEIGHT]]}
    scripted_players = {"runner": runner}
    observation_space = spaces.Dict(
        rgb=spaces.Box(0, 255, (HEIGHT * PIXELS, VIEW * PIXELS, 3), np.uint8),
        state=spaces.Box(0, 100, (4,)),  # tiles to a ledge, tiles to a slime, standing, health
    )
    action_space = spaces.Dict(
        run=spaces.Box(-1, 1, (1,)),
        jump=spaces.MultiBinary(1),
        attack=spaces.MultiBinary(1),
        taunt=spaces.MultiBinary(1),  # does nothing
    )

    def __init__(self, jump=1.0, wall=None, stream=0):
        self.takeoff = math.sqrt(2 * GRAVITY * JUMP_HEIGHT * jump)
        self.wall, self.stream = wall, stream

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.dice = random.Random(f"{self.stream} {self.np_random.integers(2**62)}")
        self.steps, self.health, self.is_swinging = 0, 100, False
        self.enter(1)
        return self.look(), self.describe([])

    def step(self, action):
        self.steps += 1
        self.move(float(action["run"][0]), action["jump"][0])
        self.is_swinging = bool(action["attack"][0])
        events = [*self.collect(), *self.fight()]
        is_dead = self.y == 0 or self.health == 0
        is_through = not is_dead and self.x >= WIDTH - 1
        has_won = is_through and self.level == len(PLANS)
        events += ["death"] * is_dead + ["exit"] * is_through
        if is_through and not has_won:
            self.enter(self.level + 1)
        reward = events.count("coin") + 2.0 * events.count("kill") + 5.0 * is_through
        is_late = self.steps >= self.metadata["max_steps"]
        info = self.describe(events)
        if is_dead or has_won or is_late:
            info["won"] = has_won
        return self.look(), reward, is_dead or has_won, is_late, info

    def level_picture(self):
        picture = np.full((HEIGHT * PIXELS, WIDTH * PIXELS, 3), SKIES[self.level], np.uint8)
        for x in range(self.level, WIDTH, 7):
            paint(picture, x, 8 + x % 3, 3, 0.75, (235, 235, 240))
        for x, height in enumerate(self.ground):
            paint(picture, x + 0.5, 0, 1, height, (70, 150, 70))
            paint(picture, x + 0.5, 0, 1, max(height - 0.5, 0), (120 + x % 2 * 12, 85, 55))
        return picture

    def enter(self, level):
        tiles = np.array([list(row) for row in reversed(PLANS[level].splitlines())]).T
        coins, posts = ((np.argwhere(tiles == sign) + np.array([0.5, 0])).tolist() for sign in "os")
        self.level, self.ground = level, (tiles == "#").sum(axis=1).tolist()
        if self.wall and self.wall[0] == level:
            self.ground[int(self.wall[1])] = HEIGHT
        self.coins = [coin for coin in coins if self.dice.random() < 0.8]
        self.slimes = [(x + self.dice.uniform(-1, 1), y) for x, y in posts]
        self.x, self.y, self.rise = 1.5, float(self.ground[1]), 0.0
        self.scenery = self.level_picture()

    def move(self, run, jumps):
        if jumps and self.is_standing():
            self.rise = self.takeoff
        x = min(max(self.x + SPEED * run, 0.5), WIDTH - 0.5)
        if self.ground[int(x)] <= self.y:
            self.x = x
        self.y = max(self.y + self.rise - GRAVITY / 2, float(self.ground[int(self.x)]))
        self.rise = 0.0 if self.is_standing() else self.rise - GRAVITY

    def collect(self):
        for coin in [coin for coin in self.coins if math.dist(coin, (self.x, self.y)) < 1]:
            self.coins.remove(coin)
            yield "coin"

    def fight(self):
        for slime in self.slimes.copy():
            distance = math.dist(slime, (self.x, self.y))
            if self.is_swinging and distance < SWORD:
                self.slimes.remove(slime)
                yield "kill"
            elif distance < 0.6:  # It bursts on the player.
                self.slimes.remove(slime)
                self.health = max(self.health - 15, 0)
                yield "hurt"

    def is_standing(self):
        return self.y == self.ground[int(self.x)]

    def describe(self, events):
        place = self.x, self.y
        return {"position": place, "level": self.level, "events": events, "health": self.health}

    def look(self):
        picture = self.scenery.copy()
        for x, y in self.coins:
            paint(picture, x, y + 0.25, 0.5, 0.5, (250, 215, 50))
        for x, y in self.slimes:
            paint(picture, x, y, 1, 0.75, (30, 90, 60))
        paint(picture, self.x, self.y, 0.75, 1, (205, 40, 45))
        if self.is_swinging:
            paint(picture, self.x + SWORD / 2, self.y + 0.5, SWORD / 2, 0.25, (255, 255, 255))
        left = round(min(max(self.x - VIEW / 2, 0), WIDTH - VIEW) * PIXELS)
        ahead = range(int(self.x) + 1, WIDTH)
        ledges = (x - self.x for x in ahead if not 0 < self.ground[x] <= self.ground[x - 1])
        slimes = (x - self.x for x, _ in self.slimes if x > self.x)
        state = min([*ledges, VIEW]), min([*slimes, VIEW]), self.is_standing(), self.health
        view = picture[:, left : left + VIEW * PIXELS].copy()
        return {"rgb": view, "state": np.array(state, np.float32)}
