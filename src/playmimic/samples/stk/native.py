"""The parts of the engine that pystk2 has no Python for, reached through its exported C++ symbols.

`Race.step` draws after every call, so it cannot afford a look at each of the 120 ticks a second in
which the AI acts, and pystk2's `Action` cannot fire backward as the AI and a real player do. The
names and layouts here are those of one release, which is why `PYSTK_VERSION` is exact.
"""

import ctypes
from collections.abc import Callable
from ctypes import POINTER, c_bool, c_float, c_int, c_int16, c_uint, c_uint16, c_void_p
from functools import cache
from typing import Any

import pystk2

from playmimic.samples.stk.controls import Controls

PYSTK_VERSION = "0.4.0"

_FULL_STEER, _FULL_ACCELERATION = 32767, 65535
_NO_SKID, _SKID_LEFT, _SKID_RIGHT = 0, 2, 3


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


class _Controller(ctypes.Structure):
    _fields_ = (("vtable", c_void_p), ("kart", c_void_p), ("controls", POINTER(_KartControl)))


class World:
    """The race that pystk2 has started."""

    def __init__(self) -> None:
        self._world = c_void_p.in_dll(_library(), "_ZN5World7m_worldE")
        self._renderer = c_void_p.in_dll(_library(), "irr_driver")

    def tick(self) -> None:
        _method("_ZN5World11updateWorldEi", None, c_int)(self._world, 1)
        _method("_ZN11WorldStatus10updateTimeEi", None, c_int)(self._world, 1)

    def animate(self, seconds: float) -> None:
        """Move the camera and the models to where the ticks have taken the karts."""
        _method("_ZN5World14updateGraphicsEf", None, c_float)(self._world, seconds)

    def draw(self, seconds: float) -> None:
        _method("_ZN9IrrDriver6updateEfb", None, c_float, c_bool)(self._renderer, seconds, False)

    def first_kart(self) -> "Kart":
        return Kart(_method("_ZNK5World13getPlayerKartEj", c_void_p, c_uint)(self._world, 0))


class Kart:
    def __init__(self, address: int) -> None:
        self._address = address
        controller = _method("_ZN4Kart13getControllerEv", POINTER(_Controller))(address).contents
        if controller.kart != address:
            raise RuntimeError(f"This build of pystk2 is not laid out as {PYSTK_VERSION} is.")
        self._controls = controller.controls.contents

    @property
    def controls(self) -> Controls:
        """Those that the last tick ran with."""
        held = self._controls
        return Controls(
            steer=held.steer / _FULL_STEER,
            acceleration=held.acceleration / _FULL_ACCELERATION,
            brake=held.brake,
            drift=held.skid != _NO_SKID,
            nitro=held.nitro,
            fire=held.fire and not held.look_back,
            fire_back=held.fire and held.look_back,
        )

    @controls.setter
    def controls(self, wanted: Controls) -> None:
        held = self._controls
        held.steer = round(wanted.steer * _FULL_STEER)
        held.acceleration = round(wanted.acceleration * _FULL_ACCELERATION)
        held.brake, held.nitro = wanted.brake, wanted.nitro
        held.skid = (_SKID_RIGHT if wanted.steer > 0 else _SKID_LEFT) if wanted.drift else _NO_SKID
        held.fire = wanted.fire or wanted.fire_back
        held.look_back = wanted.fire_back and not wanted.fire

    @property
    def is_squashed(self) -> bool:
        return bool(_method("_ZNK4Kart10isSquashedEv", c_bool)(self._address))

    @property
    def is_dazed(self) -> bool:
        """From an explosion until the stars round its head are gone."""
        return bool(_method("_ZNK4Kart14isInvulnerableEv", c_bool)(self._address))


@cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL(pystk2.__file__)


@cache
def _method(symbol: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    """A C++ method, which takes its object as the first argument."""
    return ctypes.CFUNCTYPE(result, c_void_p, *arguments)((symbol, _library()))
