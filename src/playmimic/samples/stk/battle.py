"""The inside of the engine's process, which plays one battle: pystk2 holds a single race.

`Race.step` draws after every call, so it cannot afford a look at each of the 120 ticks a second in
which the AI acts, and pystk2's `Action` cannot fire backward as the AI and a real player do. So
this calls the engine's exported C++ symbols, whose names and layouts are those of one release.
"""

import ctypes
import faulthandler
import math
import os
import select
import sys
import threading
from ctypes import POINTER, c_bool, c_float, c_int, c_int16, c_uint, c_uint16, c_void_p
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
import pystk2

from playmimic.core.arrays import Array, Values
from playmimic.samples.realtime import HEIGHT, WIDTH, forward_and_right, telemetry
from playmimic.samples.stk import engine
from playmimic.samples.stk.engine import STEPS_PER_SECOND, BattleSetup, BattleState, KartControls

_TICKS_PER_SECOND = 120
_TICKS_PER_STEP = _TICKS_PER_SECOND // STEPS_PER_SECOND
_RESCUE_METRES = 2.0  # Only the rescue bird moves a kart this far in one tick.
_FARTHEST_METRES = 256.0
_FULL_STEER, _FULL_ACCELERATION = 32767, 65535
_NO_SKID, _SKID_LEFT, _SKID_RIGHT = 0, 2, 3
_GL_UNSIGNED_BYTE, _GL_FLOAT, _GL_DEPTH_COMPONENT, _GL_RGB = 0x1401, 0x1406, 0x1902, 0x1907
_LIBRARY, _OPENGL = ctypes.CDLL(pystk2.__file__), ctypes.CDLL("libGL.so.1")


class _KartControl(ctypes.Structure):
    _fields_ = (
        ("steer", c_int16),
        ("acceleration", c_uint16),
        ("brake", c_bool),
        ("nitro", c_bool),
        ("skid", c_int),
        ("rescue", c_bool),
        ("fire", c_bool),
        ("look_back", c_bool),
    )

    def read(self) -> KartControls:
        """Those that the last tick ran with."""
        axes = self.steer / _FULL_STEER, self.acceleration / _FULL_ACCELERATION
        fire, back = self.fire and not self.look_back, self.fire and self.look_back
        return KartControls(*axes, self.brake, self.skid != _NO_SKID, self.nitro, fire, back)

    def write(self, wanted: KartControls) -> None:
        self.steer = round(wanted.steer * _FULL_STEER)
        self.acceleration = round(wanted.acceleration * _FULL_ACCELERATION)
        self.brake, self.nitro = wanted.brake, wanted.nitro
        self.skid = (_SKID_RIGHT if wanted.steer > 0 else _SKID_LEFT) if wanted.drift else _NO_SKID
        self.fire = wanted.fire or wanted.fire_back
        self.look_back = wanted.fire_back and not wanted.fire


class _Controller(ctypes.Structure):
    _fields_ = (("vtable", c_void_p), ("kart", c_void_p), ("controls", POINTER(_KartControl)))


def _method(symbol: str, result: Any, *arguments: Any) -> Any:
    """A C++ method, which takes its object as the first argument."""
    return ctypes.CFUNCTYPE(result, c_void_p, *arguments)((symbol, _LIBRARY))


_world = c_void_p.in_dll(_LIBRARY, "_ZN5World7m_worldE")
_renderer = c_void_p.in_dll(_LIBRARY, "irr_driver")
_update_world = _method("_ZN5World11updateWorldEi", None, c_int)
_update_time = _method("_ZN11WorldStatus10updateTimeEi", None, c_int)
_animate = _method("_ZN5World14updateGraphicsEf", None, c_float)  # the camera and the models
_draw = _method("_ZN9IrrDriver6updateEfb", None, c_float, c_bool)
_player_kart = _method("_ZNK5World13getPlayerKartEj", c_void_p, c_uint)
_controller = _method("_ZN4Kart13getControllerEv", POINTER(_Controller))
_is_squashed = _method("_ZNK4Kart10isSquashedEv", c_bool)
_is_dazed = _method("_ZNK4Kart14isInvulnerableEv", c_bool)  # while stars circle its head


class Battle:
    def __init__(self, setup: BattleSetup) -> None:
        graphics = pystk2.GraphicsConfig.ld()
        graphics.screen_width, graphics.screen_height = WIDTH, HEIGHT
        pystk2.init(graphics)
        # The engine deals out the starting places with C's rand(), which pystk2 never seeds.
        ctypes.CDLL(None).srand(setup.seed)
        self._race = pystk2.Race(_race_config(setup))
        self._race.start()
        self._kart = _player_kart(_world, 0)
        if (controller := _controller(self._kart).contents).kart != self._kart:
            raise RuntimeError(f"This pystk2 is not laid out as {engine.PYSTK_VERSION} is.")
        self._controls = controller.controls.contents
        self._state = pystk2.WorldState()
        self._state.update()
        while self._state.phase != pystk2.WorldState.Phase.GO_PHASE:
            _tick_world()
            _animate(_world, 1 / _TICKS_PER_SECOND)  # The camera flies in during the countdown.
            self._state.update()
        self._position, self._velocity = self._ground_position(), (0.0, 0.0)
        self._score, self._hurts = 0, (False, False)

    def step(self, controls: KartControls | None, draw: bool) -> BattleState:
        """None leaves the controls to the AI, in a battle that was set up for it to drive."""
        ticks, events = [], []
        for tick in range(_TICKS_PER_STEP):
            if controls is not None:
                # The engine fires once for each press, so the button comes up before the next step.
                self._controls.write(controls)
                self._controls.fire &= tick < _TICKS_PER_STEP - 1
                self._controls.look_back &= self._controls.fire
            was_firing = self._controls.fire
            events += self._tick()
            used = self._controls.read()
            # The AI forgets to let go while its kart is in the air, but that fires nothing more.
            ticks.append(used._replace(fire=False, fire_back=False) if was_firing else used)
        return self.observe(controls or KartControls.held_for(ticks), events, draw)

    def observe(self, controls: KartControls, events: list[str], draw: bool) -> BattleState:
        kart = self._state.karts[0]
        nose_x, _, nose_y = kart.front - kart.location
        heading = math.atan2(nose_y, nose_x)
        has_swatter = kart.attachment.type == pystk2.Attachment.Type.SWATTER
        observation = telemetry(
            self._position,
            heading,
            velocity=forward_and_right(*self._velocity, heading, engine.MAX_SPEED),
            power_up=[kart.powerup.type.name == name for name in engine.POWER_UPS],
            nitro_left=[kart.energy],
            condition=(kart.shield_time > 0, has_swatter, *self._hurts),
        )
        # Even with no picture to draw, so that drawing can have no bearing on the match.
        _animate(_world, 1 / STEPS_PER_SECOND)
        observation |= _pictures() if draw else {}
        return BattleState(controls, observation, self._position, self._state.ffa.scores, events)

    def _tick(self) -> list[str]:
        """Run the engine for one tick, and name what happened to the player in it."""
        _tick_world()
        self._state.update()
        position, score = self._ground_position(), self._state.ffa.scores[0]
        hurts = _is_squashed(self._kart), _is_dazed(self._kart)
        is_hurt = any(now and not before for now, before in zip(hurts, self._hurts, strict=True))
        is_rescued = math.dist(position, self._position) > _RESCUE_METRES
        events = ["hit"] * (score - self._score) + ["penalty"] * (self._score - score)
        # The engine's own velocity keeps its last value while a kart is blown up or carried.
        scale = 0 if is_rescued else _TICKS_PER_SECOND
        (x, y), (last_x, last_y) = position, self._position
        self._velocity = (x - last_x) * scale, (y - last_y) * scale
        self._position, self._score, self._hurts = position, score, hurts
        return events + ["hurt"] * is_hurt + ["rescue"] * is_rescued

    def _ground_position(self) -> tuple[float, float]:
        x, _, z = self._state.karts[0].location.tolist()
        return x, z


def _tick_world() -> None:
    _update_world(_world, 1)
    _update_time(_world, 1)


def _race_config(setup: BattleSetup) -> Any:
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
    config.players.clear()
    for seat in [(own_driver, camera.ON)] + [(driver.AI_CONTROL, camera.OFF)] * setup.opponents:
        config.players.append(pystk2.PlayerConfig(engine.KART, "", *seat))
    return config


def _pictures() -> Values:
    """Read back from OpenGL, since this pystk2 leaves `render_data` empty."""
    _draw(_renderer, 1 / STEPS_PER_SECOND, False)
    rgb = _read_pixels(np.empty((HEIGHT, WIDTH, 3), np.uint8), _GL_RGB, _GL_UNSIGNED_BYTE)
    buffer = _read_pixels(np.empty((HEIGHT, WIDTH), np.float32), _GL_DEPTH_COMPONENT, _GL_FLOAT)
    # The camera's planes are at 1 and about 1,000 metres, and fill the buffer's upper half.
    metres = np.clip(1 / (2 * (1 - buffer) + 1 / 1000), 1, _FARTHEST_METRES)
    # On a logarithmic scale a kart stands out from the ground both near and far.
    share = np.log2(metres) / np.log2(_FARTHEST_METRES)
    return {"rgb": rgb, "depth": np.rint(255 * share).astype(np.uint8)}


def _read_pixels(pixels: Array, content: int, kind: int) -> Array:
    _OPENGL.glReadPixels(0, 0, WIDTH, HEIGHT, content, kind, c_void_p(pixels.ctypes.data))
    return pixels[::-1].copy()  # OpenGL's first row is the bottom one.


def _exit_with_parent(connection: Connection) -> None:
    """The other end closes however the parent ends, even while the engine hangs."""
    if sys.platform == "win32":  # It has no poll(), and no build of the engine.
        return
    watch = select.poll()
    watch.register(connection, select.POLLHUP)
    watch.poll()
    os._exit(0)


def _serve(connection: Connection) -> None:
    faulthandler.enable()
    threading.Thread(target=_exit_with_parent, args=(connection,), daemon=True).start()
    setup, draw = connection.recv()
    battle = Battle(setup)
    connection.send(battle.observe(KartControls(), [], draw))
    while True:
        connection.send(battle.step(*connection.recv()))


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
