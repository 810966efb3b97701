"""The arena as a Gymnasium environment."""

import os
from pathlib import Path

import numpy as np
from gymnasium import spaces

from playmimic.core.arrays import Array, Values
from playmimic.core.errors import InputError
from playmimic.core.text import read_text
from playmimic.samples.arena import simulation
from playmimic.samples.arena.art import PAINTS
from playmimic.samples.arena.camera import Camera
from playmimic.samples.arena.drivers import CONTROLS, DRIVERS, Sighting
from playmimic.samples.arena.faults import PlantedFaults
from playmimic.samples.arena.hud import SCREEN, plan_of, with_hud
from playmimic.samples.arena.maps import OUTSKIRTS, TILE, read_map, routes_of, size_of
from playmimic.samples.arena.simulation import EVENTS, PLAYER, SPEED_LIMIT, advance, clip
from playmimic.samples.options import as_path, check_whole_number
from playmimic.samples.realtime import HEIGHT, WIDTH, Info, RealTimeGame, Transition, telemetry

DEFAULT_MAP = Path(__file__).with_name("junction.txt")
_MAX_FRAMES_PER_STEP = 6  # At fewer than ten steps a second the car is hard to steer.
_LEVEL_PICTURE_SIZE = 960


class Arena(RealTimeGame):
    """One car against the others. The reward is 1 for each kill.

    While `draws_pictures` is False, observations hold the last pictures that were drawn.
    """

    scripted_players = DRIVERS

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
        check_whole_number("opponents", opponents, 0, len(PAINTS) - 1)
        check_whole_number("frames_per_step", frames_per_step, 1, _MAX_FRAMES_PER_STEP)
        check_whole_number("stream", stream, 0, 2**32)
        if isinstance(engine, bool) or not (isinstance(engine, int | float) and 0 <= engine <= 1):
            raise InputError(f"engine must be a share of full power, from 0 to 1, not {engine!r}.")
        self._own_map = read_map(read_text(as_path("map", map)), str(map))
        bounds = np.array([(0, 0), size_of(self._own_map)], np.float32)
        super().__init__(
            CONTROLS,
            simulation.FRAMES_PER_SECOND / frames_per_step,
            match_seconds,
            bounds,
            render_mode,
            position=spaces.Box(-OUTSKIRTS, bounds[1] + OUTSKIRTS),
            direction=spaces.Box(-1, 1, (2,)),
            speed=spaces.Box(-SPEED_LIMIT, SPEED_LIMIT, (1,)),
            ammunition=spaces.Box(0, simulation.MAX_ROCKETS, (1,)),
        )
        self.draws_pictures = True
        self._faults = PlantedFaults(
            self._own_map, snag=snag, hole=hole, crash=crash, hang=hang, closed=closed
        )
        self._cars, self._frames_per_step = 1 + opponents, frames_per_step
        self._stream, self._power = stream, engine
        self._camera, self._screen_camera = Camera(WIDTH, HEIGHT), Camera(*SCREEN)
        # A first frame and picture compile everything now, so that no step is taken for a hang.
        self._load(self._own_map, np.random.default_rng(0))
        self._pictures = self._camera.render(self._state, self._map)

    def step(self, action: Values) -> Transition:
        self._check_running()
        steering, throttle, primary, secondary = CONTROLS.decode(action)
        controls = steering, throttle * (self._power if throttle > 0 else 1), primary, secondary
        car = self._state.cars[PLAYER]
        before = (car["x"], car["y"]) if car["health"] > 0 else None
        advance(self._state, self._routes, self._frames_per_step, controls)
        self._faults.strike(car, before)
        counts = self._state.events.tolist()
        events = [name for name, count in zip(EVENTS, counts, strict=True) for _ in range(count)]
        self._kills += events.count("kill")
        self._deaths += events.count("death")
        return self._end_step(events.count("kill"), events)

    def level_picture(self) -> Array:
        return np.array(plan_of(self._faults.built_into(self._own_map), _LEVEL_PICTURE_SIZE))

    def _start(self, options: Info) -> None:
        rng, level = self.np_random, options.get("level")
        if self._stream:
            rng = np.random.default_rng([self._stream, int(rng.integers(2**62))])
        rows = self._own_map if level is None else read_map(level, "The level")
        # Bounds and spaces are read once, so a player on a larger map would seem to have left it.
        size, most = np.divide([size_of(rows), size_of(self._own_map)], TILE)
        if (size > most).any():
            raise InputError(
                f"The level has {size[0]:g} x {size[1]:g} tiles, and this game's bounds hold "
                f"{most[0]:g} x {most[1]:g}: open the game with --set map=FILE, for a map as large."
            )
        self._load(rows, rng)

    def _load(self, rows: str, rng: np.random.Generator) -> None:
        self._map = rows = self._faults.built_into(rows)
        self._state, self._routes = simulation.new_state(rows, self._cars, rng), routes_of(rows)
        self._kills = self._deaths = 0
        # Every car begins as a wreck that is due to respawn.
        advance(self._state, self._routes, 1, (0.0, 0.0, False, False))

    def _observe(self, events: list[str]) -> tuple[Values, Info]:
        if self.draws_pictures:
            self._pictures = self._camera.render(self._state, self._map)
        x, y, _, _, heading, speed, health, *_ = (player := self._state.cars[PLAYER]).item()
        dials = {"speed": [clip(speed, SPEED_LIMIT)], "ammunition": [player["ammunition"]]}
        return self._pictures | telemetry((x, y), heading, **dials), {
            "position": (x, y),
            "events": events,
            "health": health,
            "sightings": [*map(self._sighting, self._state.in_view.nonzero()[0].tolist())],
            "map": self._map,
            "step_seconds": 1 / self._rate,
        }

    def _sighting(self, number: int) -> Sighting:
        if number < self._cars:
            return Sighting("opponent", *self._state.cars[number].item()[:4])
        return Sighting("crate", *self._state.crates[number - self._cars].item()[:2])

    def _screen(self) -> Array:
        view = self._screen_camera.render(self._state, self._map)["rgb"]
        seconds_left = max(self._max_steps - self._steps, 0) / self._rate
        return with_hud(view, self._state, self._map, self._kills, self._deaths, seconds_left)
