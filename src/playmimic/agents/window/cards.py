"""The words that the window lays over the picture."""

from collections.abc import Iterator
from dataclasses import dataclass

from playmimic.agents.person.bindings import Binding, Bindings, spell
from playmimic.agents.person.hands import plain_moves
from playmimic.core.input_names import device_of

_DEVICES = ("keyboard", "mouse", "gamepad")


@dataclass(frozen=True)
class Card:
    heading: str
    commands: tuple[tuple[str, str], ...] = ()  # what to press, and what it does
    table: tuple[tuple[str, ...], ...] = ()  # its first row names the columns
    notes: tuple[str, ...] = ()


def bindings_table(bindings: Bindings, turn_based: bool) -> tuple[tuple[str, ...], ...]:
    rows = [row for control in bindings.controls for row in _rows(control, turn_based)]
    if turn_based and (plain := plain_moves(bindings)):
        rows.append(_row("play with nothing pressed", [(name,) for name in plain]))
    heads = ("", *(device.capitalize() for device in _DEVICES))
    used = [place for place in range(len(heads)) if any(row[place] for row in rows)]
    return tuple(tuple(row[place] for place in used) for row in (heads, *rows))


def _rows(control: Binding, turn_based: bool) -> Iterator[tuple[str, ...]]:
    if control.follow:
        way = "left and right" if control.follow.endswith("x") else "up and down"
        yield control.name, "", f"the pointer, {way}", ""
        return
    for slot, chords in control.slots.items():
        if chords:
            yield _row(control.title_of(slot), list(chords))
        elif control.kind == "choice" and control.value_of(slot) == control.rest and not turn_based:
            yield control.title_of(slot), "(nothing pressed)", "", ""


def _row(title: str, chords: list[tuple[str, ...]]) -> tuple[str, ...]:
    cells = (
        ", ".join(spell(tuple(map(_shown, chord))) for chord in chords if device_of(chord[0]) == d)
        for d in _DEVICES
    )
    return (title, *cells)


def _shown(name: str) -> str:
    if name == "return":
        return "Enter"
    return name.title() if device_of(name) == "keyboard" else name


def unbound(bindings: Bindings) -> list[str]:
    """What the game allows, and no input does."""
    return [
        control.title_of(slot)
        for control in bindings.controls
        for slot, chords in control.slots.items()
        if not (chords or control.follow or control.value_of(slot) == control.rest)
    ]
