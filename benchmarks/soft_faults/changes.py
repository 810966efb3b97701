"""A wrapper that makes a new build of any Gymnasium game, from a list of changes in JSON.

For example: [{"do": "cost", "ms": 80, "when": {"place": [20, 2], "radius": 4, "level": 2}}]
"""

import logging
import math
import random
import subprocess
import sys
import time
from dataclasses import dataclass, field, replace
from typing import Any

import gymnasium
import messages
import numpy as np
from pictures import FILTERS, tinted

MEGABYTE = 2**20
HOARDER = "import sys\nheld = [b'x' * int(line) for line in sys.stdin]"


@dataclass
class Step:
    seed: int
    number: int
    rate: float
    reward: float
    info: dict[str, Any]
    dice: random.Random


@dataclass
class When:
    """All that is given must hold, so with nothing given it is always."""

    place: list[float] | None = None
    radius: float = 0
    level: int | None = None
    event: str | None = None  # "start" is the reset
    seconds: float = 0  # that it lasts after the event
    seed: int | None = None
    once: str | None = None  # in each "visit" or "match"
    since_event: float = field(default=math.inf, init=False)
    was_inside: bool = field(default=False, init=False)
    visits: int = field(default=0, init=False)

    def holds(self, step):
        """To be asked once at each step."""
        if step.number == 0:
            self.since_event, self.was_inside, self.visits = math.inf, False, 0
        events = step.info.get("events", ()) if step.number else ["start"]
        self.since_event = 0 if self.event in events else self.since_event + 1 / step.rate
        is_inside = (
            (self.place is None or math.dist(self.place, step.info["position"]) <= self.radius)
            and self.level in (None, step.info.get("level"))
            and (self.event is None or self.since_event <= self.seconds)
            and self.seed in (None, step.seed)
        )
        has_entered, self.was_inside = is_inside and not self.was_inside, is_inside
        self.visits += has_entered
        if self.once:
            return has_entered and (self.once == "visit" or self.visits == 1)
        return is_inside


@dataclass(kw_only=True)
class Change:
    when: When
    is_on: bool = False

    def steer(self, action):
        return action

    def update(self, step, look):
        self.is_on = self.when.holds(step)
        if self.is_on:
            self.apply(step)

    def apply(self, step):
        pass

    def draw(self, picture, step):
        return picture

    def close(self):
        pass


@dataclass
class Error(Change):
    form: str
    to: str

    def apply(self, step):
        messages.survive(self.form, self.to, step)


@dataclass
class Chatter(Change):
    warns: bool
    to: str
    per_second: float

    def apply(self, step):
        if step.dice.random() < self.per_second / step.rate:
            text = step.dice.choice(messages.WARNINGS if self.warns else messages.CHATTER)
            level = logging.WARNING if self.warns else logging.INFO
            messages.write(messages.filled(text, step), self.to, level)


@dataclass
class Cost(Change):
    ms: float
    sleeps: bool = False

    def apply(self, step):
        if self.sleeps:
            time.sleep(self.ms / 1000)
            return
        # By the processor's clock, so that it takes longer on a busy machine, as real work does.
        end = time.thread_time() + self.ms / 1000
        while time.thread_time() < end:
            sum(range(200))


@dataclass
class Hold(Change):
    megabytes: float  # each time
    limit: float = math.inf
    empties: bool = False  # at the limit, as garbage does
    in_child: bool = False

    def __post_init__(self):
        self.held, self.count, self.child = [], 0, None
        if self.in_child:
            command = [sys.executable, "-S", "-c", HOARDER]
            self.child = subprocess.Popen(command, stdin=subprocess.PIPE, text=True)

    def apply(self, step):
        if self.count * self.megabytes >= self.limit:
            if self.empties:
                self.held, self.count = [], 0
            return
        self.count += 1
        size = round(self.megabytes * MEGABYTE)
        if self.child:
            print(size, file=self.child.stdin, flush=True)
        else:
            self.held.append(b"x" * size)

    def close(self):
        if self.child:
            self.child.communicate()


@dataclass
class Filter(Change):
    name: str
    settings: dict[str, Any]

    def draw(self, picture, step):
        return FILTERS[self.name](picture, step, **self.settings) if self.is_on else picture


@dataclass
class Freeze(Change):
    still: Any = None

    def update(self, step, look):
        if not self.when.holds(step):
            self.still = None
        elif self.still is None:
            self.still = look()

    def draw(self, picture, step):
        return picture if self.still is None else self.still.copy()


@dataclass
class Fade(Change):
    """To black and back, or from black at the start of a match."""

    seconds: float  # each way
    pause: float = 0
    began: float = -math.inf

    def update(self, step, look):
        now = step.number / step.rate
        if self.when.holds(step):
            self.began = now if step.number else -self.seconds
        elif step.number == 0:
            self.began = -math.inf

    def draw(self, picture, step):
        passed = step.number / step.rate - self.began
        light = max(self.seconds - passed, passed - self.seconds - self.pause, 0) / self.seconds
        return tinted(picture, step, light) if light < 1 else picture


@dataclass
class Dead(Change):
    control: str | int  # a key of the action, or one of its choices

    def steer(self, action):
        if isinstance(self.control, int):
            return 0 if action == self.control else action
        return {**action, self.control: np.zeros_like(action[self.control])}


@dataclass
class Pay(Change):
    points: float

    def apply(self, step):
        step.reward += self.points


@dataclass
class Health(Change):
    value: float

    def apply(self, step):
        step.info["health"] = self.value


@dataclass
class Mute(Change):
    event: str

    def apply(self, step):
        step.info["events"] = [name for name in step.info.get("events", ()) if name != self.event]


CHANGES = {each.__name__.lower(): each for each in Change.__subclasses__()}


def make_change(do, when=None, **settings):
    return CHANGES[do](when=When(**when or {}), **settings)


class Changed(gymnasium.Wrapper):
    def __init__(self, env, changes):
        super().__init__(env)
        self.changes = [make_change(**change) for change in changes]
        self.scripted_players = getattr(env, "scripted_players", None)
        self.level_picture = getattr(env, "level_picture", None)

    def reset(self, *, seed=None, options=None):
        observation, info = self.env.reset(seed=seed, options=options)
        self.now = Step(seed, 0, self.metadata["render_fps"], 0.0, info, random.Random(seed))
        return self.changed(observation), info

    def step(self, action):
        for change in self.changes:
            action = change.steer(action)
        observation, self.now.reward, is_over, is_late, self.now.info = self.env.step(action)
        self.now.number += 1
        return self.changed(observation), self.now.reward, is_over, is_late, self.now.info

    def render(self):
        return self.drawn(self.env.render())

    def close(self):
        for change in self.changes:
            change.close()
        super().close()

    def changed(self, observation):
        picture = observation.get("rgb")
        for change in self.changes:
            change.update(self.now, self.env.render if picture is None else picture.copy)
        return observation if picture is None else observation | {"rgb": self.drawn(picture)}

    def drawn(self, picture):
        # With dice of its own, a picture is the same however many were asked for before it.
        step = replace(self.now, dice=random.Random(f"{self.now.seed} {self.now.number}"))
        for change in self.changes:
            picture = change.draw(picture, step)
        return picture
