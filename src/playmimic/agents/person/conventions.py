"""The conventional inputs for a control, by the words in its name."""

import re
from string import ascii_lowercase
from typing import TypeAlias

Group: TypeAlias = tuple[str, ...]
"""Inputs that do the same thing."""
Pair: TypeAlias = tuple[Group, Group]
"""For the low and the high end of an axis."""

LEFT = ("left", "a", "left stick left", "dpad left")
RIGHT = ("right", "d", "left stick right", "dpad right")
UP = ("up", "w", "left stick up", "dpad up")
DOWN = ("down", "s", "left stick down", "dpad down")
GAS = ("up", "w", "right trigger", "left stick up", "dpad up")
BRAKE = ("down", "s", "left trigger", "left stick down", "dpad down")
FIRE = ("space", "left click", "pad a")
OTHER_FIRE = ("e", "right click", "pad b")

ACROSS: Pair = (LEFT, RIGHT)
ALONG: Pair = (DOWN, UP)
AIM_ACROSS: Pair = (("j", "right stick left"), ("l", "right stick right"))
AIM_ALONG: Pair = (("k", "right stick down"), ("i", "right stick up"))
_TURN: Pair = (
    ("mouse left", "right stick left", *LEFT),
    ("mouse right", "right stick right", *RIGHT),
)

# Where two controls want one input, the earlier row gets it.
PAIRS: dict[str, Pair] = {
    "strafe sidestep": (("a", "left stick left"), ("d", "left stick right")),
    "steer steering wheel rudder horizontal x": ACROSS,
    "turn yaw look": _TURN,
    "throttle accel accelerate acceleration gas pedal thrust drive": (BRAKE, GAS),
    "move forward walk speed vertical y": ALONG,
    "pitch": (("mouse down", *AIM_ALONG[0]), ("mouse up", *AIM_ALONG[1])),
}
GROUPS: dict[str, Group] = {
    "throttle accel accelerate acceleration gas thrust": GAS,
    "brake reverse": BRAKE,
    "jump": ("space", "pad a"),
    "secondary alt altattack": OTHER_FIRE,
    "primary fire shoot attack": (*FIRE, "right shoulder"),
    "left west": LEFT,
    "right east": RIGHT,
    "up north forward forwards": UP,
    "down south back backward backwards": DOWN,
    "wait pass noop stay": (".", "pad y"),
}
AIMING = "aim look camera turret"
MOVING = "move walk direction"
SIDEWAYS = "steer steering turn yaw"
PLACES = "cursor pointer target position click"

SPARE_PAIRS = (ACROSS, ALONG, AIM_ACROSS, AIM_ALONG)
_BUTTONS = (FIRE, OTHER_FIRE, ("q", "middle click", "pad x"), ("f", "pad y"), ("r",), ("c",))
SPARES: dict[str, tuple[Group, ...]] = {"axis": (GAS, BRAKE), "button": _BUTTONS}
SPARE_PAD = (
    *("pad a", "pad b", "pad x", "pad y", "left shoulder", "right shoulder"),
    *("dpad left", "dpad right", "dpad up", "dpad down", "left trigger", "right trigger"),
)
_PLAIN_KEYS = "1234567890" + ascii_lowercase
SPARE_KEYS = (
    *((key,) for key in _PLAIN_KEYS),
    *((shift, key) for shift in ("left shift", "left ctrl") for key in _PLAIN_KEYS),
)
PAD_TWINS = {
    key: tuple(name for name in group if name.startswith(("pad ", "dpad ", "left stick ")))
    for group in (LEFT, RIGHT, UP, DOWN, FIRE)
    for key in group[:2]
}
"""What stands for a key on a gamepad."""


def mentions(name: str, words: str) -> bool:
    """Whether a name such as "car.steerAngle" holds one of the words."""
    parts = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    return not {part.lower() for part in parts}.isdisjoint(words.split())
