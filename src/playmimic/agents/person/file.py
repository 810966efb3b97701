"""Bindings as a TOML file. A file need only hold what it changes."""

import json
import math
import re
import textwrap
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from playmimic.agents.person.bindings import Binding, Bindings, Chord, spell
from playmimic.core.errors import InputError
from playmimic.core.input_names import MOUSE, NAMED, PAD, PLACES, RESERVED, is_input
from playmimic.core.text import read_toml
from playmimic.core.words import did_you_mean, quoted

_MOST_LISTED = 12
_GLOSSARY = (
    "A key is its character, or a name such as up, space, return, tab, left ctrl, f1 or keypad 1. "
    f"Other inputs: {', '.join(name for name in (*MOUSE, *PAD) if name not in RESERVED)}."
)
_SYNONYMS = {"enter": "return", "esc": "escape"} | {
    key: f"left {key}" for key in ("shift", "ctrl", "alt")
}


def as_toml(bindings: Bindings) -> str:
    lines = [
        '# Any one input of a list will do. "left shift + a" needs both.',
        *textwrap.wrap(_GLOSSARY, 100, initial_indent="# ", subsequent_indent="# "),
        "",
        f"dead_zone = {bindings.dead_zone:g}  # the share of a stick's travel that counts as none",
        f"mouse_speed = {bindings.mouse_speed:g}  # pixels a second that take an axis to its end",
    ]
    for control in bindings.controls:
        plain = re.fullmatch(r"[A-Za-z0-9_-]+", control.name)
        lines += ["", f"[controls.{control.name if plain else _text(control.name)}]"]
        lines += _lines(control)
    return "\n".join(lines)


def _lines(control: Binding) -> Iterator[str]:
    if control.follow:
        yield f"follow = {_text(control.follow)}"
        return
    for slot, chords in control.slots.items():
        meaning = f"  # {control.meanings[slot]}" if control.meanings else ""
        yield f"{slot} = {_text(list(map(spell, chords)))}{meaning}"
    if control.kind != "button":
        yield f"rest = {control.rest!r}"


def _text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def read_bindings(path: Path, defaults: Bindings) -> Bindings:
    given = read_toml(path)
    try:
        return _changed(defaults, given)
    except InputError as error:
        raise InputError(f"In {path}, {error}") from error


def _changed(defaults: Bindings, given: dict[str, Any]) -> Bindings:
    _refuse_unknown(given, ("dead_zone", "mouse_speed", "controls"), "there is no setting")
    names = [control.name for control in defaults.controls]
    tables = dict(_tables(given.get("controls", {}), ()))
    _refuse_unknown(tables, names, "the game has no control")
    # An input that the file gives to one control leaves any other that had it by default.
    used = {
        chord
        for control in defaults.controls
        for slot, value in tables.get(control.name, {}).items()
        if slot in control.slots
        for chord in _chords(value, f"{control.name}.{slot}")
    }
    return Bindings(
        tuple(_rebound(each, tables.get(each.name, {}), used) for each in defaults.controls),
        _number(given.get("dead_zone", defaults.dead_zone), "dead_zone", 0, 0.9),
        _number(given.get("mouse_speed", defaults.mouse_speed), "mouse_speed", 1, 100_000),
    )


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


def _rebound(control: Binding, table: Mapping[str, Any], used: set[Chord]) -> Binding:
    name = control.name
    extras = {"axis": ("rest", "follow"), "choice": ("rest",), "button": ()}[control.kind]
    _refuse_unknown(table, (*control.slots, *extras), f'"{name}" has no')
    slots = {
        slot: _chords(table[slot], f"{name}.{slot}")
        if slot in table
        else tuple(chord for chord in chords if chord not in used)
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
    if type(given) not in (int, float) or math.isnan(given) or not low <= given <= high:
        raise InputError(f"{where} is {given!r}, but must be a number from {low:g} to {high:g}.")
    return float(given)


def _refuse_unknown(given: Collection[str], known: Collection[str], lack: str) -> None:
    for key in given:
        if key not in known:
            listed = f" (only {quoted(known)})" if len(known) <= _MOST_LISTED else ""
            raise InputError(f'{lack} "{key}"{listed}.{did_you_mean(key, known)}')
