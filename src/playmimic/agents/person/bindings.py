"""Which inputs work which of a game's controls, and that as a TOML file."""

import json
import re
import textwrap
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeAlias

from playmimic.core.errors import InputError
from playmimic.core.input_names import (
    MOTIONS,
    MOUSE,
    NAMED,
    PAD,
    PLACES,
    RESERVED,
    device_of,
    is_input,
)
from playmimic.core.text import read_toml
from playmimic.core.words import did_you_mean, quoted

Chord: TypeAlias = tuple[str, ...]
"""Inputs that must be down together. Most chords are one key."""

_MAX_LISTED = 12
_DEVICES = ("keyboard", "mouse", "gamepad")
_GLOSSARY = (
    "A key is its character, or a name such as up, space, return, tab, left ctrl, f1 or keypad 1. "
    f"Other inputs: {', '.join(name for name in (*MOUSE, *PAD) if name not in RESERVED)}."
)
_SYNONYMS = {"enter": "return", "esc": "escape"}
_SYNONYMS |= {key: f"left {key}" for key in ("shift", "ctrl", "alt")}


@dataclass(frozen=True)
class Binding:
    """An axis has the slots "low" and "high", a button "press", a choice one for each option."""

    name: str
    kind: Literal["axis", "button", "choice"]
    low: float
    high: float
    rest: float  # its value while nothing is pressed
    slots: dict[str, tuple[Chord, ...]]
    follow: str | None = None  # for an axis that is a place on the picture, such as "mouse x"
    meanings: Mapping[str, str] = field(default_factory=dict)  # of a choice's slots

    def value_of(self, slot: str) -> float:
        if self.kind == "choice":
            return int(slot)
        return self.low if slot == "low" else self.high

    def title_of(self, slot: str) -> str:
        if self.kind == "choice":
            return self.meanings.get(slot) or f"{self.name} {slot}"
        return f"{self.name} {self.value_of(slot):+g}" if self.kind == "axis" else self.name

    def chords(self) -> Iterator[tuple[str, Chord]]:
        return ((slot, chord) for slot, chords in self.slots.items() for chord in chords)


@dataclass(frozen=True)
class Bindings:
    controls: tuple[Binding, ...]  # axes and then switches, in the order of `core.Controls`
    dead_zone: float = 0.15  # the share of a stick's or a trigger's travel that counts as none
    mouse_speed: float = 1000.0  # pixels a second that take an axis to its end

    @cached_property
    def inputs(self) -> set[str]:
        return {name for each in self.controls for _, chord in each.chords() for name in chord}

    @property
    def follows_pointer(self) -> bool:
        return any(control.follow for control in self.controls)

    @property
    def takes_mouse(self) -> bool:
        """Whether the pointer must be held in the window, so that the mouse can move for ever."""
        return not self.follows_pointer and not self.inputs.isdisjoint(MOTIONS)

    @property
    def plain_moves(self) -> tuple[Chord, ...]:
        """What makes a turn-based move with no control pressed, where no key stands for that."""
        if self.follows_pointer:
            return ("return",), ("left click",)
        return () if [control.kind for control in self.controls] == ["choice"] else (("return",),)

    def unbound(self) -> list[str]:
        """What the game allows, and no input does."""
        return [
            control.title_of(slot)
            for control in self.controls
            for slot, chords in control.slots.items()
            if not (chords or control.follow or control.value_of(slot) == control.rest)
        ]

    def table(self, turn_based: bool) -> list[tuple[str, ...]]:
        """For a help screen, with a column for each device in use. The first row names them."""
        rows = [row for control in self.controls for row in _rows(control, turn_based)]
        if turn_based and self.plain_moves:
            rows.append(_row("play with nothing pressed", self.plain_moves))
        columns = zip(("", *map(str.capitalize, _DEVICES)), *rows, strict=True)
        return list(zip(*(column for column in columns if any(column[1:])), strict=True))


def _rows(control: Binding, turn_based: bool) -> Iterator[tuple[str, ...]]:
    if control.follow:
        way = "left and right" if control.follow.endswith("x") else "up and down"
        yield control.name, "", f"the pointer, {way}", ""
        return
    for slot, chords in control.slots.items():
        if chords:
            yield _row(control.title_of(slot), chords)
        elif control.kind == "choice" and control.value_of(slot) == control.rest and not turn_based:
            yield control.title_of(slot), "(nothing pressed)", "", ""


def _row(title: str, chords: tuple[Chord, ...]) -> tuple[str, ...]:
    cells: dict[str, list[str]] = {device: [] for device in _DEVICES}
    for chord in chords:
        cells[device_of(chord[0])].append(" + ".join(map(_label, chord)))
    return (title, *map(", ".join, cells.values()))


def _label(name: str) -> str:
    return name.title().replace("Return", "Enter") if device_of(name) == "keyboard" else name


def as_toml(bindings: Bindings) -> str:
    lines = [
        '# Any one input of a list will do. "left shift + a" needs both.',
        *textwrap.wrap(_GLOSSARY, 100, initial_indent="# ", subsequent_indent="# "),
        "",
        f"dead_zone = {bindings.dead_zone:g}  # the share of a stick's travel that counts as none",
        f"mouse_speed = {bindings.mouse_speed:g}  # pixels a second that take an axis to its end",
    ]
    for control in bindings.controls:
        is_bare = re.fullmatch(r"[A-Za-z0-9_-]+", control.name)
        lines += ["", f"[controls.{control.name if is_bare else _literal(control.name)}]"]
        if control.follow:
            lines.append(f"follow = {_literal(control.follow)}")
            continue
        for slot, chords in control.slots.items():
            meaning = f"  # {control.meanings[slot]}" if control.meanings else ""
            lines.append(f"{slot} = {_literal([' + '.join(chord) for chord in chords])}{meaning}")
        if control.kind != "button":
            lines.append(f"rest = {control.rest!r}")
    return "\n".join(lines)


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def read_bindings(path: Path, defaults: Bindings) -> Bindings:
    """A file need only hold what it changes."""
    given, controls = read_toml(path), defaults.controls
    try:
        _refuse_unknown(given, ("dead_zone", "mouse_speed", "controls"), "there is no setting")
        tables = dict(_tables(given.get("controls", {}), ()))
        _refuse_unknown(tables, [control.name for control in controls], "the game has no control")
        # An input that the file gives to one control leaves any other that had it by default.
        taken = {
            chord
            for control in controls
            for slot, value in tables.get(control.name, {}).items()
            if slot in control.slots
            for chord in _chords(value, f"{control.name}.{slot}")
        }
        return Bindings(
            tuple(_rebound(each, tables.get(each.name, {}), taken) for each in controls),
            _number(given.get("dead_zone", defaults.dead_zone), "dead_zone", 0, 0.9),
            _number(given.get("mouse_speed", defaults.mouse_speed), "mouse_speed", 1, 100_000),
        )
    except InputError as error:
        raise InputError(f"In {path}, {error}") from error


def _tables(given: Any, path: tuple[str, ...]) -> Iterator[tuple[str, dict[str, Any]]]:
    """By control. TOML reads [controls.car.steer] as one table inside another."""
    if not isinstance(given, dict):
        name = ".".join(("controls", *(path or ["NAME"])))
        raise InputError(f"{name} must be a table, [{name}]. --print-bindings shows the form.")
    if path and not any(isinstance(value, dict) for value in given.values()):
        yield ".".join(path), given
    else:
        for key, value in given.items():
            yield from _tables(value, (*path, key))


def _rebound(control: Binding, table: Mapping[str, Any], taken: set[Chord]) -> Binding:
    name = control.name
    extras = {"axis": ("rest", "follow"), "choice": ("rest",), "button": ()}[control.kind]
    _refuse_unknown(table, (*control.slots, *extras), f'"{name}" has no')
    slots = {
        slot: _chords(table[slot], f"{name}.{slot}")
        if slot in table
        else tuple(chord for chord in chords if chord not in taken)
        for slot, chords in control.slots.items()
    }
    rest = _number(table.get("rest", control.rest), f"{name}.rest", control.low, control.high)
    if control.kind == "choice" and rest % 1:
        raise InputError(f"{name}.rest is {rest}, but must be a whole number.")
    follow = table.get("follow", None if any(slots.values()) else control.follow)
    if follow is not None and follow not in PLACES:
        raise InputError(f"{name}.follow is {follow!r}, but must be one of {quoted(PLACES)}.")
    if follow:
        slots = dict.fromkeys(slots, ())
    return replace(control, slots=slots, rest=rest, follow=follow)


def _chords(given: Any, where: str) -> tuple[Chord, ...]:
    chords = []
    for each in given if isinstance(given, list) else [given]:
        if type(each) not in (str, int):
            raise InputError(f'{where} holds {each!r}, but must list inputs, such as ["space"].')
        # A + that ends the text is the key of that name.
        chords.append(tuple(_input(part, where) for part in re.split(r"(?<=.)\+(?=.)", str(each))))
    return tuple(chords)


def _input(typed: str, where: str) -> str:
    name = typed.lower() if len(typed) == 1 else " ".join(typed.lower().replace("_", " ").split())
    name = "space" if typed == " " else _SYNONYMS.get(name, name)
    if not is_input(name):
        raise InputError(
            f'{where} has "{typed}", which is no key, and no part of a mouse or a gamepad.'
            + did_you_mean(name, NAMED)
        )
    if name in RESERVED:
        raise InputError(f'{where} has "{typed}", which is kept for pausing and discarding.')
    return name


def _number(given: Any, where: str, low: float, high: float) -> float:
    if type(given) not in (int, float) or not low <= given <= high:
        raise InputError(f"{where} is {given!r}, but must be a number from {low:g} to {high:g}.")
    return float(given)


def _refuse_unknown(given: Collection[str], known: Collection[str], lack: str) -> None:
    for key in given:
        if key not in known:
            listed = f" (only {quoted(known)})" if len(known) <= _MAX_LISTED else ""
            raise InputError(f'{lack} "{key}"{listed}.{did_you_mean(key, known)}')
