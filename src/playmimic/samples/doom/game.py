"""A ViZDoom deathmatch as a Gymnasium environment."""

import math
import os
import shutil
import subprocess
import tempfile
from collections import defaultdict
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

import numpy as np
import psutil
import vizdoom
from gymnasium import spaces
from vizdoom import Button, GameVariable

from playmimic.core.arrays import Array, Values
from playmimic.samples.doom import teacher
from playmimic.samples.doom.teacher import CONTROLS, FOCAL_PIXELS, TURN_RATE, ScreenObject
from playmimic.samples.options import check_whole_number
from playmimic.samples.realtime import Info, RealTimeGame, Transition, forward_and_right, telemetry

_TICS_PER_SECOND = 35
_MAX_BOTS = 7
_FULL_MOVE = 50.0  # What the engine sends for a running player.
_MAX_SPEED = 30.0  # The engine's limit on each axis, in map units a tic.


class Doom(RealTimeGame):
    """One player against ViZDoom's bots. The reward is the change in the player's frags."""

    scripted_players = {"teacher": teacher.Teacher}  # noqa: RUF012

    def __init__(
        self,
        *,
        bots: int = _MAX_BOTS,
        match_seconds: float = 120,
        tics_per_step: int = 3,
        render_mode: str | None = None,
    ) -> None:
        check_whole_number("bots", bots, 0, _MAX_BOTS)
        check_whole_number("tics_per_step", tics_per_step, 1, 7)
        self._bots, self._tics_per_step = bots, tics_per_step
        corners = _walls().reshape(-1, 2)
        bounds = np.array([corners.min(axis=0), corners.max(axis=0)])
        super().__init__(
            CONTROLS,
            _TICS_PER_SECOND / tics_per_step,
            match_seconds,
            bounds,
            render_mode,
            position=spaces.Box(*bounds),
            direction=spaces.Box(-1, 1, (2,)),
            velocity=spaces.Box(-_MAX_SPEED, _MAX_SPEED, (2,)),
            health=spaces.Box(0, 200, (1,)),
            armor=spaces.Box(0, 200, (1,)),
            ammunition=spaces.Box(0, 600, (1,)),
            weapon=spaces.Box(0, 1, (7,)),
        )

    def step(self, action: Values) -> Transition:
        self._check_running()
        engine, (turn, move, fire) = self._engine, CONTROLS.decode(action)
        before, was_dead = engine.get_game_variable(GameVariable.FRAGCOUNT), engine.is_player_dead()
        buttons = [turn * TURN_RATE / _TICS_PER_SECOND, move * _FULL_MOVE, float(fire)]
        engine.make_action(buttons, self._tics_per_step)
        frags = int(engine.get_game_variable(GameVariable.FRAGCOUNT) - before)
        if was_dead or not engine.is_player_dead():
            return self._end_step(frags, ["kill"] * frags)
        # Killing itself costs the player a frag, which may hide one that the same rocket won.
        obituaries = _state(engine).notifications_buffer.splitlines()
        kills = max(frags, sum(" Player" in line for line in obituaries))
        return self._end_step(frags, ["kill"] * kills + ["death"])

    def _start(self, options: Info) -> None:
        # The bots carry state from one match into the next, so only a new engine repeats.
        seed = int(self.np_random.integers(2**31))
        self._engine = engine = _start_engine(self._resources, seed, self._tics_per_step)
        for _ in range(self._bots):
            engine.send_game_command("addbot")
        engine.advance_action(_TICS_PER_SECOND // 2)  # for the bots to join and the weapon to rise
        while engine.is_player_dead():  # A bot that joins on the player's spot kills the player.
            engine.advance_action()

    def _observe(self, events: list[str]) -> tuple[Values, Info]:
        state, read = _state(self._engine), self._engine.get_game_variable
        position = read(GameVariable.POSITION_X), read(GameVariable.POSITION_Y)
        velocity = read(GameVariable.VELOCITY_X), read(GameVariable.VELOCITY_Y)
        heading = math.radians(read(GameVariable.ANGLE))
        pictures = {"rgb": np.array(state.screen_buffer), "depth": np.array(state.depth_buffer)}
        observation = pictures | telemetry(
            position,
            heading,
            velocity=forward_and_right(*velocity, heading, _MAX_SPEED),
            health=[max(read(GameVariable.HEALTH), 0)],
            armor=[read(GameVariable.ARMOR)],
            ammunition=[max(read(GameVariable.SELECTED_WEAPON_AMMO), 0)],
            weapon=np.arange(1, 8) == read(GameVariable.SELECTED_WEAPON),
        )
        # The engine labels only what it drew, so nothing behind a wall is here.
        sightings = [
            ScreenObject(
                kind=label.object_category,
                bearing=math.atan((label.x + label.width / 2 - FOCAL_PIXELS) / FOCAL_PIXELS),
                distance=math.dist(position, (label.object_position_x, label.object_position_y)),
            )
            for label in state.labels or []
            if label.object_category in ("Player", "Weapon", "Ammo", "Health", "Armor")
        ]
        return observation, {
            "position": position,
            "events": events,
            "sightings": sightings,
            "walls": _walls().copy(),
            "step_seconds": self._tics_per_step / _TICS_PER_SECOND,
        }

    def _screen(self) -> Array:
        return np.array(_state(self._engine).screen_buffer)


def _state(engine: vizdoom.DoomGame) -> vizdoom.GameState:
    if (state := engine.get_state()) is None:
        raise RuntimeError("The Doom engine left the map before the match was over.")
    return state


@cache
def _walls() -> Array:
    """The lines that a player cannot walk over both ways, as rows of x1, y1, x2, y2."""
    floors, blocking = defaultdict(list), set()
    with ExitStack() as resources:
        for sector in _state(_start_engine(resources, 0, 1, with_map=True)).sectors or []:
            for line in sector.lines:
                ends = (line.x1, line.y1, line.x2, line.y2)
                floors[ends].append(sector.floor_height)
                if line.is_blocking:
                    blocking.add(ends)
    ledges = {ends for ends, beside in floors.items() if np.ptp(beside) > teacher.HIGHEST_STEP}
    return np.array(sorted(blocking | ledges), np.float32)


def _start_engine(
    resources: ExitStack, seed: int, tics: int, *, with_map: bool = False
) -> vizdoom.DoomGame:
    # A TemporaryDirectory would go at exit before the engine, which saves its settings there.
    folder = Path(tempfile.mkdtemp(prefix="playmimic-doom-"))
    resources.callback(shutil.rmtree, folder, ignore_errors=True)
    # A script, because ViZDoom splits its command line at spaces, and a path may hold some.
    script, settings = folder / "start.cfg", folder / "engine.ini"
    bots = Path(vizdoom.__file__).with_name("bots.cfg")
    script.write_text(f'viz_bots_path "{bots.as_posix()}"\n', encoding="utf-8")
    # The engine creates ./_vizdoom whenever it has to fill in one of these sections itself.
    sections = [f"[{title}.AutoExec]" for title in ("Heretic", "Hexen", "Strife", "Chex", "Doom")]
    settings.write_text("\n".join([*sections, f"Path={script.as_posix()}\n"]), encoding="utf-8")

    engine = vizdoom.DoomGame()
    engine.set_doom_config_path(str(settings))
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
    engine.init()
    resources.callback(engine.close)
    for child in psutil.Process().children() if os.name == "posix" else []:
        with suppress(psutil.Error):
            if str(settings) in child.cmdline():
                _start_watchdog(resources, child, folder)
    return engine


def _start_watchdog(resources: ExitStack, engine: psutil.Process, folder: Path) -> None:
    """End the engine if this process is killed: alone it would wait for its next step for ever."""
    # Both sides have mapped these 10 MB by now; without a name they go when the processes do.
    arguments = engine.cmdline()
    instance = arguments[arguments.index("+viz_instance_id") + 1]
    for shared_memory in Path("/dev/shm").glob(f"ViZDoom*{instance}"):
        shared_memory.unlink()
    # `read` returns when the pipe closes, which it does however this process ends.
    script = 'read _; kill -9 "$1"; rm -r "$2"'
    watchdog = subprocess.Popen(
        ["/bin/sh", "-c", script, "playmimic-doom-watchdog", str(engine.pid), folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    resources.callback(resources.enter_context(watchdog).kill)
