"""Which inputs work which of a game's controls."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from playmimic.core.input_names import MOTIONS

Chord: TypeAlias = tuple[str, ...]
"""Inputs that must be down together. Most chords are one key."""
Slots: TypeAlias = dict[str, tuple[Chord, ...]]
"""An axis has the slots "low" and "high", a button "press", and a choice one for each option."""


@dataclass(frozen=True)
class Binding:
    """For one axis, button or choice."""

    name: str
    kind: Literal["axis", "button", "choice"]
    low: float
    high: float
    rest: float  # its value while nothing is pressed
    slots: Slots
    follow: str | None = None  # for an axis that is a place on the picture, such as "mouse x"
    meanings: Mapping[str, str] = field(default_factory=dict)  # of a choice's slots

    def value_of(self, slot: str) -> float:
        if self.kind == "choice":
            return int(slot)
        return self.low if slot == "low" else self.high

    def title_of(self, slot: str) -> str:
        if self.kind == "button":
            return self.name
        if self.kind == "axis":
            return f"{self.name} {self.value_of(slot):+g}"
        return self.meanings.get(slot) or f"{self.name} {slot}"

    def chords(self) -> Iterator[tuple[str, Chord]]:
        return ((slot, chord) for slot, chords in self.slots.items() for chord in chords)


@dataclass(frozen=True)
class Bindings:
    controls: tuple[Binding, ...]  # axes and then switches, in the order of `core.Controls`
    dead_zone: float = 0.15  # the share of a stick's or a trigger's travel that counts as none
    mouse_speed: float = 1000.0  # pixels a second that take an axis to its end

    @property
    def inputs(self) -> set[str]:
        return {name for each in self.controls for _, chord in each.chords() for name in chord}

    @property
    def follows_pointer(self) -> bool:
        return any(control.follow for control in self.controls)

    @property
    def takes_mouse(self) -> bool:
        """Whether the pointer must be held in the window, so that the mouse can move for ever."""
        return not self.follows_pointer and not self.inputs.isdisjoint(MOTIONS)


def spell(chord: Chord) -> str:
    return " + ".join(chord)
