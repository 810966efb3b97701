"""From a key's X name to what a page hears of it on a US keyboard."""

from string import ascii_lowercase, digits
from typing import NamedTuple

from playmimic.core.errors import InputError
from playmimic.core.pointer import CLICK
from playmimic.core.words import did_you_mean


class Key(NamedTuple):
    """With the names of a `KeyboardEvent`'s fields."""

    code: str
    keyCode: int  # noqa: N815
    key: str
    shifted: str


def _named(code: str, number: int, key: str | None = None) -> Key:
    return Key(code, number, key or code, key or code)


ARROWS = "Left", "Up", "Right", "Down"
_SIGNS = {
    "minus": Key("Minus", 189, "-", "_"),
    "equal": Key("Equal", 187, "=", "+"),
    "bracketleft": Key("BracketLeft", 219, "[", "{"),
    "bracketright": Key("BracketRight", 221, "]", "}"),
    "comma": Key("Comma", 188, ",", "<"),
    "period": Key("Period", 190, ".", ">"),
    "slash": Key("Slash", 191, "/", "?"),
    "semicolon": Key("Semicolon", 186, ";", ":"),
    "apostrophe": Key("Quote", 222, "'", '"'),
    "backslash": Key("Backslash", 220, "\\", "|"),
    "grave": Key("Backquote", 192, "`", "~"),
}
_KEYS = {
    **{name: _named(f"Arrow{name}", number) for number, name in enumerate(ARROWS, 37)},
    "space": _named("Space", 32, " "),
    "Return": _named("Enter", 13),
    "Escape": _named("Escape", 27),
    "Tab": _named("Tab", 9),
    "BackSpace": _named("Backspace", 8),
    "Delete": _named("Delete", 46),
    "Insert": _named("Insert", 45),
    "Page_Up": _named("PageUp", 33),
    "Page_Down": _named("PageDown", 34),
    "End": _named("End", 35),
    "Home": _named("Home", 36),
    **{
        f"{name}_{side[0]}": _named(name + side, number, name)
        for number, name in enumerate(("Shift", "Control", "Alt"), 16)
        for side in ("Left", "Right")
    },
    **{one: Key(f"Key{one.upper()}", ord(one) - 32, one, one.upper()) for one in ascii_lowercase},
    **{one: Key(f"Digit{one}", ord(one), one, ")!@#$%^&*("[int(one)]) for one in digits},
    **_SIGNS,
    **{f"F{number}": _named(f"F{number}", 111 + number) for number in range(1, 13)},
    **{f"KP_{one}": _named(f"Numpad{one}", 96 + int(one), one) for one in digits},
    "KP_Add": _named("NumpadAdd", 107, "+"),
    "KP_Subtract": _named("NumpadSubtract", 109, "-"),
    "KP_Enter": _named("NumpadEnter", 13, "Enter"),
}
_BUTTONS = {CLICK: 0, "middle click": 1, "right click": 2}
_BY_ANY_NAME: dict[str, Key | int] = {
    # The first of several wins, so that "shift" is the left one and "1" is not the keypad's.
    **{name.casefold(): key for key in reversed(_KEYS.values()) for name in (key.key, key.code)},
    **{name.casefold(): key for name, key in _KEYS.items()},
    "esc": _KEYS["Escape"],
    "ctrl": _KEYS["Control_L"],
    "prior": _KEYS["Page_Up"],
    "next": _KEYS["Page_Down"],
    **{f"button{number + 1}": number for number in _BUTTONS.values()},
    **_BUTTONS,
}

KEYBOARD = (
    *ARROWS,
    *("space", "Return", "Escape", "Tab", "BackSpace", "Shift_L", "Control_L"),
    *ascii_lowercase,
    *digits,
    *_SIGNS,
)
"""The keys of a game that lists none. They are the same for every build, so a bot still fits."""


def control_of(name: str) -> Key | int:
    """A key, or the number of a mouse button."""
    if (control := _BY_ANY_NAME.get(name.casefold())) is None:
        raise InputError(
            f'There is no key "{name}". Keys go by their X names, such as Up, space, a, F1 and '
            f"Control_L.{did_you_mean(name, [*_KEYS, *_BUTTONS])}"
        )
    return control
