"""What bindings call each key, each part of the mouse, and each part of a gamepad."""

from typing import Literal

DIRECTIONS = ("left", "right", "up", "down")

KEYS = (
    *DIRECTIONS,
    *("space", "return", "tab", "escape", "backspace", "insert", "delete"),
    *("home", "end", "pageup", "pagedown"),
    *(f"{side} {key}" for side in ("left", "right") for key in ("shift", "ctrl", "alt")),
    *(f"f{number}" for number in range(1, 13)),
    *(f"keypad {key}" for key in (*"0123456789.-*/+", "enter")),
)
"""As SDL names them. Any other key goes by the character that it types."""

CLICKS = ("left click", "middle click", "right click", "back click", "forward click")
WHEEL = ("wheel up", "wheel down")
MOTIONS = tuple(f"mouse {direction}" for direction in DIRECTIONS)
MOUSE = (*CLICKS, *WHEEL, *MOTIONS)
PLACES = ("mouse x", "mouse y", "-mouse x", "-mouse y")

# Both are in the order in which SDL numbers them.
PAD_BUTTONS = (
    *("pad a", "pad b", "pad x", "pad y", "pad back", "pad guide", "pad start"),
    *("left stick click", "right stick click", "left shoulder", "right shoulder"),
    *("dpad up", "dpad down", "dpad left", "dpad right"),
)
PAD_AXES = {
    "left stick x": ("left stick left", "left stick right"),
    "left stick y": ("left stick up", "left stick down"),
    "right stick x": ("right stick left", "right stick right"),
    "right stick y": ("right stick up", "right stick down"),
    "left trigger": (None, "left trigger"),
    "right trigger": (None, "right trigger"),
}
FULL_TILT = 32767  # of an axis, as SDL counts
PAD = (*PAD_BUTTONS, *(half for halves in PAD_AXES.values() for half in halves if half))

NAMED = (*KEYS, *MOUSE, *PAD)

PAUSE = ("escape", "pad start")
GO_ON = ("return", "keypad enter", "pad start")
DISCARD = ("backspace", "pad back")
RESERVED = (*PAUSE, *DISCARD)


def is_input(name: str) -> bool:
    return name in NAMED or (len(name) == 1 and name.isprintable())


def device_of(name: str) -> Literal["keyboard", "mouse", "gamepad"]:
    return "gamepad" if name in PAD else "mouse" if name in MOUSE else "keyboard"
