"""The arena as a Gymnasium environment."""

import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces

from playmimic.core.errors import InputError
from playmimic.core.game import Player
from playmimic.core.text import read_text
from playmimic.samples.arena.camera import Camera
from playmimic.samples.arena.drivers import DRIVERS, Action, Info, Observation, Sighting
from playmimic.samples.arena.driving import SPEED_LIMIT
from playmimic.samples.arena.faults import Faults
from playmimic.samples.arena.hud import SCREEN, plan_of, with_hud
from playmimic.samples.arena.maps import TILE, read_map, size_of
from playmimic.samples.arena.routes import routes_of
from playmimic.samples.arena.rules import MOST_ROCKETS, advance
from playmimic.samples.arena.scenery import PAINTS, scenery_of
from playmimic.samples.arena.state import EVENTS, FRAMES_PER_SECOND, PLAYER, new_state
from playmimic.samples.arena.terrain import OUTSKIRTS, clamp, terrain_of
from playmimic.samples.given import check_common_options, check_whole_number, read_axis

HEIGHT, WIDTH = 150, 200
DEFAULT_MAP = Path(__file__).with_name("junction.txt")
MOST_OPPONENTS = len(PAINTS) - 1
MOST_FRAMES_PER_STEP = 6  # At fewer than ten steps a second the car is hard to steer.
_LEVEL_PICTURE_SIZE = 960
_HANDS_OFF = (0.0, 0.0, False, False)


class Arena(gymnasium.Env[Any, Any]):
    """One car against the others. The reward is 1 for each kill.

    While `draws_pictures` is False, observations hold the last pictures that were drawn.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"]}  # noqa: RUF012
    scripted_players: ClassVar[Mapping[str, Player]] = DRIVERS

    def __init__(
        self,
        *,
        map: str | os.PathLike[str] = DEFAULT_MAP,
        match_seconds: float = 120,
        opponents: int = 5,
        frames_per_step: int = 1,
        stream: int = 0,
        snag: object = None,
        hole: object = None,
        crash: object = None,
        hang: object = None,
        closed: object = None,
        engine: float = 1,
        render_mode: str | None = None,
    ) -> None:
        check_whole_number("opponents", opponents, 0, MOST_OPPONENTS)
        check_whole_number("frames_per_step", frames_per_step, 1, MOST_FRAMES_PER_STEP)
        check_whole_number("stream", stream, 0, 2**32)
        check_common_options(match_seconds, render_mode)
        if not isinstance(map, str | os.PathLike):
            raise InputError(f"map must be the path of a text file, not {map!r}.")

        self.render_mode = render_mode
        self.draws_pictures = True
        self._own_map = read_map(read_text(Path(map)), str(map))
        self._faults = Faults.read(
            self._own_map, engine, snag=snag, hole=hole, crash=crash, hang=hang, closed=closed
        )
        self._stream = stream
        self._cars = 1 + opponents
        self._frames_per_step = frames_per_step
        self._rate = FRAMES_PER_SECOND / frames_per_step
        self._max_steps = max(1, round(match_seconds * self._rate))
        size = size_of(self._own_map)
        self.metadata = {
            **self.metadata,
            "render_fps": self._rate,
            "max_steps": self._max_steps,
            "bounds": [[0.0, 0.0], list(size)],
        }
        self.observation_space = spaces.Dict(
            rgb=spaces.Box(0, 255, (HEIGHT, WIDTH, 3), np.uint8),
            depth=spaces.Box(0, 255, (HEIGHT, WIDTH), np.uint8),
            position=spaces.Box(-OUTSKIRTS, np.array(size, np.float32) + OUTSKIRTS),
            direction=spaces.Box(-1, 1, (2,)),
            speed=spaces.Box(-SPEED_LIMIT, SPEED_LIMIT, (1,)),
            ammunition=spaces.Box(0, MOST_ROCKETS, (1,)),
        )
        self.action_space = spaces.Dict(
            steering=spaces.Box(-1, 1, (1,)),
            throttle=spaces.Box(-1, 1, (1,)),
            primary=spaces.MultiBinary(1),
            secondary=spaces.MultiBinary(1),
        )
        self._camera, self._screen_camera = Camera(WIDTH, HEIGHT), Camera(*SCREEN)
        # A first frame and picture compile everything now, so that no step is taken for a hang.
        self._start(self._own_map, np.random.default_rng(0))
        self._pictures = self._camera.shoot(self._state, scenery_of(self._map))
        self._has_begun = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        level = (options or {}).get("level")
        random = self.np_random
        if self._stream:
            random = np.random.default_rng([self._stream, int(random.integers(2**62))])
        self._start(self._own_map if level is None else self._read_level(level), random)
        self._has_begun = True
        return self._look(events=[])

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, Info]:
        self._check_begun()
        controls = (
            read_axis(action, "steering"),
            self._faults.throttle(read_axis(action, "throttle")),
            bool(action["primary"][0]),
            bool(action["secondary"][0]),
        )
        car = self._state.cars[PLAYER]
        before = (car["x"], car["y"]) if car["health"] > 0 else None
        advance(self._state, self._routes, self._frames_per_step, controls, self._in_view)
        self._faults.strike(car, before)
        self._steps += 1
        counts = self._state.events.tolist()
        events = [name for name, count in zip(EVENTS, counts, strict=True) for _ in range(count)]
        kills = events.count("kill")
        self._kills += kills
        self._deaths += events.count("death")
        observation, info = self._look(events)
        return observation, float(kills), False, self._steps >= self._max_steps, info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        self._check_begun()
        view, _ = self._screen_camera.shoot(self._state, scenery_of(self._map))
        seconds_left = max(self._max_steps - self._steps, 0) / self._rate
        return with_hud(view, self._state, self._map, self._kills, self._deaths, seconds_left)

    def level_picture(self) -> Any:
        return np.array(plan_of(self._faults.built_into(self._own_map), _LEVEL_PICTURE_SIZE))

    def _start(self, rows: str, random: np.random.Generator) -> None:
        self._map = rows = self._faults.built_into(rows)
        self._routes = routes_of(rows)
        self._state = new_state(terrain_of(rows), self._cars, random)
        self._in_view = np.zeros(self._cars + len(self._state.crates), bool)
        self._steps = self._kills = self._deaths = 0
        # Every car begins as a wreck that is due to respawn.
        advance(self._state, self._routes, 1, _HANDS_OFF, self._in_view)

    def _read_level(self, text: object) -> str:
        if not isinstance(text, str):
            raise InputError(f"The level must be the text of a map, not {type(text).__name__}.")
        rows = read_map(text, "The level")
        # Bounds and spaces are read once, so a player on a larger map would seem to have left it.
        size, most = np.divide([size_of(rows), size_of(self._own_map)], TILE)
        if (size > most).any():
            raise InputError(
                f"The level has {size[0]:g} x {size[1]:g} tiles, and this game's bounds hold "
                f"{most[0]:g} x {most[1]:g}: open the game with --set map=FILE, for a map as large."
            )
        return rows

    def _look(self, events: list[str]) -> tuple[Observation, Info]:
        if self.draws_pictures:
            self._pictures = self._camera.shoot(self._state, scenery_of(self._map))
        player = self._state.cars[PLAYER]
        position, heading = (float(player["x"]), float(player["y"])), player["heading"]
        observation: Observation = {
            "rgb": self._pictures[0],
            "depth": self._pictures[1],
            "position": np.array(position, np.float32),
            "direction": np.array([math.cos(heading), math.sin(heading)], np.float32),
            "speed": np.array([clamp(player["speed"], -SPEED_LIMIT, SPEED_LIMIT)], np.float32),
            "ammunition": np.array([player["ammunition"]], np.float32),
        }
        return observation, {
            "position": position,
            "events": events,
            "health": float(player["health"]),
            "sightings": [self._sighting(number) for number in self._in_view.nonzero()[0].tolist()],
            "map": self._map,
            "step_seconds": 1 / self._rate,
        }

    def _sighting(self, number: int) -> Sighting:
        if number < self._cars:
            return Sighting("opponent", *self._state.cars[number].item()[:4])
        return Sighting("crate", *self._state.crates[number - self._cars].item()[:2])

    def _check_begun(self) -> None:
        if not self._has_begun:
            raise gymnasium.error.ResetNeeded("No match is running. Call reset() first.")
