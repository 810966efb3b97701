"""One free-for-all battle. pystk2 holds a single race, so this lives in a process of its own."""

import ctypes
import math
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pystk2
from numpy.typing import NDArray

from playmimic.samples.stk.controls import Controls, summarise
from playmimic.samples.stk.data import KART
from playmimic.samples.stk.native import World
from playmimic.samples.stk.pictures import HEIGHT, WIDTH, read_pictures

Observation: TypeAlias = dict[str, NDArray[Any]]

STEPS_PER_SECOND = 10
TICKS_PER_SECOND = 120
TICKS_PER_STEP = TICKS_PER_SECOND // STEPS_PER_SECOND
POWER_UPS = ("BUBBLEGUM", "CAKE", "BOWLING", "SWITCH", "SWATTER")  # All that a battle hands out.
MAX_SPEED = 50.0
MAX_NITRO = 20.0

_RESCUE_METRES = 2.0  # Only the rescue bird moves a kart this far in one tick.


@dataclass(frozen=True)
class Setup:
    track: str
    opponents: int
    difficulty: int
    seed: int
    ai_drives: bool


@dataclass(frozen=True)
class Outcome:
    """How things stand after a step."""

    controls: Controls  # that the player's kart ran with
    observation: Observation  # without pictures, where none were drawn
    position: tuple[float, float]
    scores: list[int]  # the player's first
    events: list[str]


class Battle:
    def __init__(self, setup: Setup) -> None:
        pystk2.init(_graphics())
        # The engine deals out the starting places with C's rand(), which pystk2 never seeds.
        ctypes.CDLL(None).srand(setup.seed)
        self._race = pystk2.Race(_race_config(setup))
        self._race.start()
        self._world = World()
        self._kart = self._world.first_kart()
        self._state = pystk2.WorldState()
        self._skip_countdown()
        self._position = self._ground_position()
        self._velocity = (0.0, 0.0)
        self._score = 0
        self._hurts = (False, False)

    def look(self, draw: bool) -> Outcome:
        return self._outcome(Controls(), [], draw)

    def step(self, controls: Controls | None, draw: bool) -> Outcome:
        """None leaves the controls to the AI, in a battle that was set up for it to drive."""
        ticks, events = [], []
        for tick in range(TICKS_PER_STEP):
            if controls is not None:
                # The engine fires once for each press, so the button comes up before the next step.
                released = controls._replace(fire=False, fire_back=False)
                self._kart.controls = released if tick == TICKS_PER_STEP - 1 else controls
            was_firing = self._kart.controls.fire or self._kart.controls.fire_back
            events += self._tick()
            used = self._kart.controls
            # The AI forgets to let go while its kart is in the air, but that fires nothing more.
            ticks.append(used._replace(fire=False, fire_back=False) if was_firing else used)
        return self._outcome(controls or summarise(ticks), events, draw)

    def _skip_countdown(self) -> None:
        self._state.update()
        while self._state.phase != pystk2.WorldState.Phase.GO_PHASE:
            self._world.tick()
            self._world.animate(1 / TICKS_PER_SECOND)  # The camera flies in meanwhile.
            self._state.update()

    def _tick(self) -> list[str]:
        """Run the engine for one tick, and name what happened to the player in it."""
        self._world.tick()
        self._state.update()
        position, score = self._ground_position(), self._state.ffa.scores[0]
        hurts = self._kart.is_squashed, self._kart.is_dazed
        rescued = math.dist(position, self._position) > _RESCUE_METRES

        events = ["hit"] * (score - self._score) + ["penalty"] * (self._score - score)
        if any(now and not before for now, before in zip(hurts, self._hurts, strict=True)):
            events.append("hurt")
        if rescued:
            events.append("rescue")

        # The engine's own velocity keeps its last value while a kart is blown up or carried.
        scale = 0 if rescued else TICKS_PER_SECOND
        (x, y), (last_x, last_y) = position, self._position
        self._velocity = (x - last_x) * scale, (y - last_y) * scale
        self._position, self._score, self._hurts = position, score, hurts
        return events

    def _outcome(self, controls: Controls, events: list[str], draw: bool) -> Outcome:
        observation = self._telemetry()
        # Even with no picture to draw, so that drawing can have no bearing on the match.
        self._world.animate(1 / STEPS_PER_SECOND)
        if draw:
            self._world.draw(1 / STEPS_PER_SECOND)
            observation |= read_pictures()
        return Outcome(controls, observation, self._position, self._state.ffa.scores, events)

    def _telemetry(self) -> Observation:
        kart = self._state.karts[0]
        nose_x, _, nose_y = kart.front - kart.location
        heading = math.atan2(nose_y, nose_x)
        cos, sin = math.cos(heading), math.sin(heading)
        east, north = self._velocity
        forward, right = east * cos + north * sin, east * sin - north * cos
        has_swatter = kart.attachment.type == pystk2.Attachment.Type.SWATTER
        telemetry = {
            "position": self._position,
            "direction": (cos, sin),
            "velocity": np.clip((forward, right), -MAX_SPEED, MAX_SPEED),
            "power_up": [kart.powerup.type.name == name for name in POWER_UPS],
            "nitro_left": [kart.energy],
            "condition": (kart.shield_time > 0, has_swatter, *self._hurts),
        }
        return {name: np.array(values, np.float32) for name, values in telemetry.items()}

    def _ground_position(self) -> tuple[float, float]:
        x, _, z = self._state.karts[0].location.tolist()
        return x, z


def _graphics() -> Any:
    graphics = pystk2.GraphicsConfig.ld()
    graphics.screen_width, graphics.screen_height = WIDTH, HEIGHT
    return graphics


def _race_config(setup: Setup) -> Any:
    config = pystk2.RaceConfig(
        mode=pystk2.RaceConfig.RaceMode.FREE_FOR_ALL,
        track=setup.track,
        difficulty=setup.difficulty,
        seed=setup.seed,
        num_kart=1 + setup.opponents,
    )
    driver, camera = pystk2.PlayerConfig.Controller, pystk2.PlayerConfig.CameraMode
    own_driver = driver.AI_CONTROL if setup.ai_drives else driver.PLAYER_CONTROL
    # Every kart is listed, or the player's would not be the first.
    seats = [(own_driver, camera.ON)] + [(driver.AI_CONTROL, camera.OFF)] * setup.opponents
    config.players.clear()
    for controller, camera_mode in seats:
        config.players.append(pystk2.PlayerConfig(KART, "", controller, camera_mode))
    return config
