"""Default bindings for any game: its own keys where it gives them, and else a guess."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from string import ascii_lowercase
from typing import Any, NamedTuple, TypeAlias

from playmimic.agents.person.bindings import Binding, Bindings, Chord
from playmimic.core.controls import Controls
from playmimic.core.errors import InputError, describe
from playmimic.core.game import Game
from playmimic.core.input_names import MOTIONS, RESERVED, device_of, is_input
from playmimic.core.spec import Channel, Spec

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
TURN: Pair = (
    ("mouse left", "right stick left", *LEFT),
    ("mouse right", "right stick right", *RIGHT),
)

# By the words in a control's name. Where two controls want one input, the earlier row gets it.
PAIRS: dict[str, Pair] = {
    "strafe sidestep": (("a", "left stick left"), ("d", "left stick right")),
    "steer steering wheel rudder horizontal x": ACROSS,
    "turn yaw look": TURN,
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
BUTTONS = (FIRE, OTHER_FIRE, ("q", "middle click", "pad x"), ("f", "pad y"), ("r",), ("c",))
SPARES: dict[str, tuple[Group, ...]] = {"axis": (GAS, BRAKE), "button": BUTTONS}
SPARE_PAD = (
    *("pad a", "pad b", "pad x", "pad y", "left shoulder", "right shoulder"),
    *("dpad left", "dpad right", "dpad up", "dpad down", "left trigger", "right trigger"),
)
PLAIN_KEYS = "1234567890" + ascii_lowercase
SPARE_KEYS = (
    *((key,) for key in PLAIN_KEYS),
    *((shift, key) for shift in ("left shift", "left ctrl") for key in PLAIN_KEYS),
)
PAD_EQUIVALENTS = {
    key: tuple(name for name in group if name.startswith(("pad ", "dpad ", "left stick ")))
    for group in (LEFT, RIGHT, UP, DOWN, FIRE)
    for key in group[:2]
}
"""What stands for a key on a gamepad."""
_MIN_PIXELS = 32  # Two axes that run from 0 to this or more are taken for a place.
_KEY_CODES = (
    {32: "space", 13: "return", 9: "tab", 127: "delete"}
    | dict(enumerate(("right", "left", "down", "up"), 2**30 + 79))
    | dict(enumerate(("left ctrl", "left shift", "left alt"), 2**30 + 224))
    | dict(enumerate(("right ctrl", "right shift", "right alt"), 2**30 + 228))
    | dict(enumerate(("up", "down", "right", "left"), 273))  # SDL 1's, which MountainCar gives
)


class KeyHints(NamedTuple):
    """What a game says about how a person should play it, by Gymnasium's conventions."""

    keys: dict[Chord, list[float]]  # a value for each control
    meanings: list[str]  # of the options, where the action is one choice


def read_key_hints(game: Game) -> KeyHints:
    def call(method: str) -> Any:
        # A wrapper may define these, so the unwrapped game's capabilities will not do.
        return game.env.get_wrapper_attr(method)() if game.env.has_wrapper_attr(method) else ()

    controls, keys = Controls(game.spec), {}
    try:
        for given, action in dict(call("get_keys_to_action")).items():
            codes = given if isinstance(given, tuple) else (given,)
            chord = tuple(_key_name(code) for code in codes if code is not None)
            axes, switches = controls.flatten_one(action)
            keys[chord] = [*axes.tolist(), *(switches + controls.first_options).tolist()]
        return KeyHints(keys, list(map(str, call("get_action_meanings"))))
    except Exception as error:
        raise InputError(
            "The game's get_keys_to_action() or get_action_meanings() cannot be used: "
            f"{describe(error)}"
        ) from error


def _key_name(given: int | str) -> str:
    code = ord(given) if isinstance(given, str) and len(given) == 1 else given
    if isinstance(code, str):
        name = code.lower()
    else:
        name = _KEY_CODES.get(code) or (chr(code).lower() if 0 < code < 256 else "")
    if not is_input(name):
        raise InputError(f"the key {given!r} is not known. Give its name, such as 'f1'.")
    return name


def default_bindings(spec: Spec, hints: KeyHints) -> Bindings:
    channels = sorted(spec.action, key=lambda channel: channel.kind != "box")
    controls = [control for channel in channels for control in _unbound(channel)]
    if len(controls) == 1 and len(hints.meanings) == len(controls[0].slots):
        meanings = dict(zip(controls[0].slots, hints.meanings, strict=True))
        controls = [replace(controls[0], meanings=meanings)]
    if resting := hints.keys.get(()):
        controls = [replace(each, rest=rest) for each, rest in zip(controls, resting, strict=True)]
    allocator = _Allocator(controls, spec.turn_based)
    allocator.assign_hinted(hints)
    allocator.assign_by_name([each for each in channels if each.kind == "box" and each.size == 2])
    allocator.assign_spares()
    return Bindings(tuple(controls))


def _unbound(channel: Channel) -> Iterator[Binding]:
    lows, highs = (limit.tolist() for limit in channel.limits)
    for place, (name, low, high) in enumerate(zip(channel.labels, lows, highs, strict=True)):
        if channel.kind == "multi_binary":
            yield Binding(name, "button", 0, 1, 0, {"press": ()})
        elif channel.kind != "box":
            options = range(int(low), int(high) + 1)
            steers = len(options) == 3 and _mentions(name, SIDEWAYS)
            rest = options[1] if steers else 0 if 0 in options else options[0]
            yield Binding(name, "choice", low, high, rest, dict.fromkeys(map(str, options), ()))
        else:
            yield _axis(name, low, high, f"mouse {'xy'[place]}" if _is_place(channel) else None)


def _axis(name: str, low: float, high: float, follow: str | None) -> Binding:
    rest = min(max(0.0, low), high)
    if _mentions(name, SIDEWAYS) and not low < 0 < high and math.isfinite(high - low):
        rest = (low + high) / 2
    # An axis without an end is moved by 1.
    low, high = (low if math.isfinite(low) else rest - 1, high if math.isfinite(high) else rest + 1)
    return Binding(name, "axis", low, high, rest, {"low": (), "high": ()}, follow)


def _is_place(channel: Channel) -> bool:
    low, high = channel.limits
    if channel.size != 2 or not math.isfinite((high - low).sum()):
        return False
    in_pixels = channel.name == "action" and not low.any() and high.min() >= _MIN_PIXELS
    return bool(in_pixels) or _mentions(channel.name, PLACES)


class _Allocator:
    """Fills the controls' slots, and gives no input out twice."""

    def __init__(self, controls: list[Binding], turn_based: bool) -> None:
        self._controls, self._turn_based = controls, turn_based
        self._taken: set[Chord] = {(name,) for name in RESERVED}
        if turn_based or any(control.follow for control in controls):
            self._taken |= {(name,) for name in MOTIONS}

    def assign_hinted(self, hints: KeyHints) -> None:
        for chord in sorted(filter(None, hints.keys), key=len):
            if not set(chord).isdisjoint(RESERVED):
                continue
            on_pad = PAD_EQUIVALENTS.get(chord[0], ()) if len(chord) == 1 else ()
            chords = (chord, *self._free(on_pad))
            for control, value in zip(self._controls, hints.keys[chord], strict=True):
                slot = self._slot_for(control, value)
                # A game lists "up + fire" beside "up", which tells a throttle nothing new.
                if slot and not any(set(known) <= set(chord) for known in control.slots[slot]):
                    self._assign(control, slot, chords)

    def assign_by_name(self, vectors: list[Channel]) -> None:
        by_name = {control.name: control for control in self._controls}
        for vector in vectors:
            aims = _mentions(vector.name, AIMING)
            if aims or _mentions(vector.name, MOVING):
                pairs = SPARE_PAIRS[2:] if aims else SPARE_PAIRS[:2]
                for label, pair in zip(vector.labels, pairs, strict=True):
                    self._assign_pair(by_name[label], [pair])
        for words, pair in PAIRS.items():
            for control in self._controls:
                if _mentions(control.name, words):
                    self._assign_pair(control, [pair])
        for words, group in GROUPS.items():
            # "fire" has a better claim than "fire_back".
            for control, slot in sorted(self._empty_slots(), key=lambda each: len(each[0].name)):
                # The name of a two-way control says nothing of one of its ways.
                name = control.name if len(self._wanted(control)) == 1 else ""
                if _mentions(control.meanings.get(slot, name), words):
                    self._assign(control, slot, self._free(group))

    def assign_spares(self) -> None:
        for control in self._controls:
            self._assign_pair(control, SPARE_PAIRS)
        for control, slot in self._empty_slots():
            if control.kind == "choice":
                self._assign(control, slot, self._free([slot] if len(slot) == 1 else []))
            elif len(self._wanted(control)) == 1:
                spares = SPARES[control.kind]
                self._assign(control, slot, next(filter(_has_key, map(self._free, spares)), ()))
        for control in self._controls:
            for slot in self._wanted(control):
                if not _has_key(control.slots[slot]):
                    keys = [each for each in SPARE_KEYS if each not in self._taken]
                    self._assign(control, slot, keys[:1])
                if not any(device_of(chord[0]) == "gamepad" for chord in control.slots[slot]):
                    self._assign(control, slot, self._free(SPARE_PAD)[:1])

    def _wanted(self, control: Binding) -> list[str]:
        """The slots that need an input. Resting needs none, unless it is a move."""
        if control.follow:
            return []
        every = control.kind == "choice" and self._turn_based
        return [slot for slot in control.slots if every or control.value_of(slot) != control.rest]

    def _empty_slots(self) -> list[tuple[Binding, str]]:
        return [(c, slot) for c in self._controls for slot in self._wanted(c) if not c.slots[slot]]

    def _slot_for(self, control: Binding, value: float) -> str | None:
        if control.kind == "choice":
            is_move = self._turn_based and len(self._controls) == 1
            return str(int(value)) if is_move or value != control.rest else None
        if value == control.rest or control.follow:
            return None
        return "press" if control.kind == "button" else "low" if value < control.rest else "high"

    def _assign_pair(self, control: Binding, pairs: Iterable[Pair]) -> None:
        """To a control that goes two ways, the first pair that has a key left for each."""
        slots = list(control.slots)
        centred = control.low < control.rest < control.high
        two_way = len(slots) <= 3 if centred else control.kind == "choice" and len(slots) == 2
        if not two_way or control.follow or control.meanings or any(control.slots.values()):
            return
        for low, high in (map(self._free, pair) for pair in pairs):
            if _has_key(low) and _has_key(high):
                self._assign(control, slots[0], low)
                self._assign(control, slots[-1], high)
                return

    def _free(self, group: Iterable[str]) -> tuple[Chord, ...]:
        return tuple((name,) for name in group if (name,) not in self._taken)

    def _assign(self, control: Binding, slot: str, chords: Iterable[Chord]) -> None:
        control.slots[slot] += tuple(chords)
        self._taken.update(control.slots[slot])


def _mentions(name: str, words: str) -> bool:
    """Whether a name such as "car.steerAngle" holds one of the words."""
    parts = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    return not {part.lower() for part in parts}.isdisjoint(words.split())


def _has_key(chords: Iterable[Chord]) -> bool:
    return any(device_of(chord[0]) == "keyboard" for chord in chords)
