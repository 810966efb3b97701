"""A ViZDoom deathmatch as a Gymnasium environment."""

import math
import os
import shutil
import subprocess
import tempfile
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import gymnasium
import numpy as np
import psutil
import vizdoom
from gymnasium import spaces
from numpy.typing import NDArray
from vizdoom import Button, GameVariable

from playmimic.samples.doom.teacher import (
    FOCAL_PIXELS,
    FULL_TURN_DEGREES_PER_SECOND,
    HEIGHT,
    HIGHEST_STEP,
    WIDTH,
    Action,
    Info,
    Observation,
    Sighting,
    Teacher,
)
from playmimic.samples.given import check_common_options, check_whole_number, read_axis

TICS_PER_SECOND = 35
MAX_BOTS = 7
FULL_MOVE = 50.0  # What the engine sends for a running player.
MAX_SPEED = 30.0  # The engine's limit on each axis, in map units a tic.

SETTINGS_FILE = "engine.ini"


class Doom(gymnasium.Env[Any, Any]):
    """One player against ViZDoom's bots. The reward is the change in the player's frags."""

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"]}  # noqa: RUF012
    scripted_players: ClassVar[
        Mapping[str, Callable[[int], Callable[[Observation, Info], Action]]]
    ] = {"teacher": Teacher}

    def __init__(
        self,
        *,
        bots: int = MAX_BOTS,
        match_seconds: float = 120,
        tics_per_step: int = 3,
        render_mode: str | None = None,
    ) -> None:
        check_whole_number("bots", bots, 0, MAX_BOTS)
        check_whole_number("tics_per_step", tics_per_step, 1, 7)
        check_common_options(match_seconds, render_mode)

        self.render_mode = render_mode
        self._bots = bots
        self._tics_per_step = tics_per_step
        steps_per_second = TICS_PER_SECOND / tics_per_step
        self._max_steps = max(1, round(match_seconds * steps_per_second))
        corners = _walls().reshape(-1, 2)
        low, high = corners.min(axis=0), corners.max(axis=0)
        self.metadata = {
            **self.metadata,
            "render_fps": steps_per_second,
            "max_steps": self._max_steps,
            "bounds": [low.tolist(), high.tolist()],
        }
        self.observation_space = spaces.Dict(
            rgb=spaces.Box(0, 255, (HEIGHT, WIDTH, 3), np.uint8),
            depth=spaces.Box(0, 255, (HEIGHT, WIDTH), np.uint8),
            position=spaces.Box(low, high),
            direction=spaces.Box(-1, 1, (2,)),
            velocity=spaces.Box(-MAX_SPEED, MAX_SPEED, (2,)),
            health=spaces.Box(0, 200, (1,)),
            armor=spaces.Box(0, 200, (1,)),
            ammunition=spaces.Box(0, 600, (1,)),
            weapon=spaces.Box(0, 1, (7,)),
        )
        self.action_space = spaces.Dict(
            turn=spaces.Box(-1, 1, (1,)),
            move=spaces.Box(-1, 1, (1,)),
            fire=spaces.MultiBinary(1),
        )
        self._engine: vizdoom.DoomGame | None = None
        self._cleanup = ExitStack()
        weakref.finalize(self, self._cleanup.close)
        self._steps = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        # The bots carry state from one match into the next, so only a new engine repeats.
        self.close()
        engine_seed = int(self.np_random.integers(2**31))
        self._engine = engine = self._cleanup.enter_context(
            _running(engine_seed, self._tics_per_step)
        )
        for _ in range(self._bots):
            engine.send_game_command("addbot")
        # Let the bots join and the weapon come up.
        engine.advance_action(TICS_PER_SECOND // 2)
        # A bot that joins on the player's spot kills the player.
        while engine.is_player_dead():
            engine.advance_action()
        self._steps = 0
        return self._look(events=[])

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, Info]:
        engine = self._running_engine()
        frags_before = engine.get_game_variable(GameVariable.FRAGCOUNT)
        was_dead = engine.is_player_dead()
        engine.make_action(
            [
                read_axis(action, "turn") * FULL_TURN_DEGREES_PER_SECOND / TICS_PER_SECOND,
                read_axis(action, "move") * FULL_MOVE,
                float(bool(action["fire"][0])),
            ],
            self._tics_per_step,
        )
        self._steps += 1
        frags = engine.get_game_variable(GameVariable.FRAGCOUNT) - frags_before
        events = ["kill"] * int(frags)
        if engine.is_player_dead() and not was_dead:
            # Killing itself costs the player a frag, which may hide one that the same rocket won.
            obituaries = _state(engine).notifications_buffer.splitlines()
            kills = max(int(frags), sum(" Player" in line for line in obituaries))
            events = ["kill"] * kills + ["death"]
        observation, info = self._look(events)
        return observation, frags, False, self._steps >= self._max_steps, info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return np.array(_state(self._running_engine()).screen_buffer)

    def close(self) -> None:
        self._engine = None
        self._cleanup.close()

    def _look(self, events: list[str]) -> tuple[Observation, Info]:
        engine = self._running_engine()
        state = _state(engine)
        read = engine.get_game_variable
        position = read(GameVariable.POSITION_X), read(GameVariable.POSITION_Y)
        observation: Observation = {
            "rgb": np.array(state.screen_buffer),
            "depth": np.array(state.depth_buffer),
            **_telemetry(engine),
        }
        return observation, {
            "position": position,
            "events": events,
            "sightings": _sightings(state, position),
            "walls": _walls().copy(),
            "step_seconds": self._tics_per_step / TICS_PER_SECOND,
        }

    def _running_engine(self) -> vizdoom.DoomGame:
        if self._engine is None:
            raise gymnasium.error.ResetNeeded("No match is running. Call reset() first.")
        return self._engine


@cache
def _walls() -> NDArray[np.float32]:
    """The lines that a player cannot walk over both ways, as rows of x1, y1, x2, y2."""
    floors_beside = defaultdict(list)
    blocking = set()
    with _running(seed=0, with_map=True) as engine:
        for sector in _state(engine).sectors or []:
            for line in sector.lines:
                ends = (line.x1, line.y1, line.x2, line.y2)
                floors_beside[ends].append(sector.floor_height)
                if line.is_blocking:
                    blocking.add(ends)
    ledges = {ends for ends, floors in floors_beside.items() if np.ptp(floors) > HIGHEST_STEP}
    return np.array(sorted(blocking | ledges), np.float32)


@contextmanager
def _running(seed: int, tics: int = 1, *, with_map: bool = False) -> Iterator[vizdoom.DoomGame]:
    # A TemporaryDirectory would go at exit before the engine, which saves its settings there.
    folder = tempfile.mkdtemp(prefix="playmimic-doom-")
    try:
        with closing(_start_engine(seed, tics, folder, with_map)) as engine, _watchdog(folder):
            yield engine
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _watchdog(folder: str) -> Iterator[None]:
    """End the engine if this process is killed: alone it would wait for its next step for ever."""
    engine = _engine_process(folder) if os.name == "posix" else None
    if engine is None:
        yield
        return
    # Both sides have mapped these 10 MB by now; without a name they go when the processes do.
    arguments = engine.cmdline()
    instance = arguments[arguments.index("+viz_instance_id") + 1]
    for shared_memory in Path("/dev/shm").glob(f"ViZDoom*{instance}"):
        shared_memory.unlink()
    # `read` returns when the pipe closes, which it does however this process ends.
    script = 'read _; kill -9 "$1"; rm -r "$2"'
    with subprocess.Popen(
        ["/bin/sh", "-c", script, "playmimic-doom-watchdog", str(engine.pid), folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as watchdog:
        try:
            yield
        finally:
            watchdog.kill()


def _engine_process(folder: str) -> psutil.Process | None:
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if str(Path(folder, SETTINGS_FILE)) in child.cmdline():
                return child
    return None


def _start_engine(seed: int, tics: int, folder: str, with_map: bool) -> vizdoom.DoomGame:
    engine = vizdoom.DoomGame()
    engine.set_doom_scenario_path(str(Path(vizdoom.scenarios_path, "cig.wad")))
    engine.set_doom_map("map02")
    engine.set_mode(vizdoom.Mode.PLAYER)
    engine.set_seed(seed)
    engine.set_window_visible(False)
    engine.set_screen_resolution(vizdoom.ScreenResolution.RES_200X150)
    engine.set_screen_format(vizdoom.ScreenFormat.RGB24)
    engine.set_depth_buffer_enabled(True)
    engine.set_labels_buffer_enabled(True)
    engine.set_notifications_buffer_enabled(True)
    engine.set_notifications_buffer_size(tics)
    engine.set_sectors_info_enabled(with_map)
    engine.set_available_buttons(
        [Button.TURN_LEFT_RIGHT_DELTA, Button.MOVE_FORWARD_BACKWARD_DELTA, Button.ATTACK]
    )
    # With more than one host the engine would listen on every network interface.
    engine.add_game_args("-host 1 -deathmatch +sv_forcerespawn 1 +sv_spawnfarthest 1")
    engine.set_doom_config_path(str(_write_settings(folder)))
    engine.init()
    return engine


def _write_settings(folder: str) -> Path:
    # A script, because ViZDoom splits its command line at spaces, and a path may hold some.
    script = Path(folder, "start.cfg")
    bots = Path(vizdoom.__file__).with_name("bots.cfg")
    script.write_text(f'viz_bots_path "{bots.as_posix()}"\n', encoding="utf-8")
    # The engine creates ./_vizdoom whenever it has to fill in one of these sections itself.
    sections = [f"[{title}.AutoExec]" for title in ("Heretic", "Hexen", "Strife", "Chex", "Doom")]
    settings = Path(folder, SETTINGS_FILE)
    settings.write_text("\n".join([*sections, f"Path={script.as_posix()}\n"]), encoding="utf-8")
    return settings


def _state(engine: vizdoom.DoomGame) -> vizdoom.GameState:
    state = engine.get_state()
    if state is None:
        raise RuntimeError("The Doom engine left the map before the match was over.")
    return state


def _telemetry(engine: vizdoom.DoomGame) -> Observation:
    read = engine.get_game_variable
    angle = math.radians(read(GameVariable.ANGLE))
    cos, sin = math.cos(angle), math.sin(angle)
    east, north = read(GameVariable.VELOCITY_X), read(GameVariable.VELOCITY_Y)
    forward, right = east * cos + north * sin, east * sin - north * cos
    weapon_slot = read(GameVariable.SELECTED_WEAPON)
    telemetry = {
        "position": [read(GameVariable.POSITION_X), read(GameVariable.POSITION_Y)],
        "direction": [cos, sin],
        # A blast can throw the player faster than the engine then lets it travel.
        "velocity": [min(max(speed, -MAX_SPEED), MAX_SPEED) for speed in (forward, right)],
        "health": [max(read(GameVariable.HEALTH), 0)],
        "armor": [read(GameVariable.ARMOR)],
        "ammunition": [max(read(GameVariable.SELECTED_WEAPON_AMMO), 0)],
        "weapon": [float(slot == weapon_slot) for slot in range(1, 8)],
    }
    return {name: np.array(values, np.float32) for name, values in telemetry.items()}


def _sightings(state: vizdoom.GameState, position: tuple[float, float]) -> list[Sighting]:
    # The engine labels only what it drew, so nothing behind a wall is here.
    return [
        Sighting(
            kind=label.object_category,
            bearing=math.atan((label.x + label.width / 2 - WIDTH / 2) / FOCAL_PIXELS),
            distance=math.dist(position, (label.object_position_x, label.object_position_y)),
        )
        for label in state.labels or []
        if label.object_category in ("Player", "Weapon", "Ammo", "Health", "Armor")
    ]
