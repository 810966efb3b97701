"""From the state of the devices to an action."""

import numpy as np

from playmimic.agents.person.bindings import Binding, Bindings, Chord
from playmimic.agents.person.inputs import DOWN, InputState, Levels
from playmimic.core.arrays import Array, Values
from playmimic.core.controls import Controls
from playmimic.core.spec import Point, Spec


class InputMapper:
    def __init__(self, spec: Spec, bindings: Bindings, inputs: InputState) -> None:
        self.refusal: str | None = None  # the last move that the game's mask did not allow
        self._controls = Controls(spec)
        self._bindings = bindings
        self._inputs = inputs
        self._moves = bindings.inputs | set(plain_moves(bindings))
        # A move that sets several controls needs time for all of its keys to come down.
        self._on_release = sum(not control.follow for control in bindings.controls) > 1
        self._armed = self.is_touched = False
        self._pointer = inputs.pointer

    def held(self, seconds: float, mask: Array | None) -> Values:
        """The action of a step in real time, which lasts `seconds`."""
        levels = self._inputs.take(self._bindings.mouse_speed * seconds)
        values = self._values(levels, self._inputs.pointer)
        has_pointed = self._bindings.follows_pointer and self._pointer != self._inputs.pointer
        self.is_touched = has_pointed or not self._bindings.inputs.isdisjoint(levels)
        self._pointer = self._inputs.pointer
        if mask is not None and not self._allows(mask, values[-1]):
            choice = self._bindings.controls[-1]
            at_rest = self._allows(mask, choice.rest)
            values[-1] = choice.rest if at_rest else choice.low + int(np.flatnonzero(mask)[0])
        return self._assemble(values)

    def move(self, mask: Array | None) -> Values | None:
        """The next move of a turn-based game, if one has been made. A held key makes one."""
        while self._inputs.strokes:
            stroke = self._inputs.strokes.popleft()
            if stroke.name not in self._moves:
                continue
            self._armed |= stroke.is_press
            if not self._armed or stroke.is_press == self._on_release:
                continue
            self._armed = False
            levels = stroke.held
            if not self._on_release:
                # A quick typist's last key is still down, and must not count again.
                levels = dict.fromkeys(self._chord_ended_by(stroke.name, stroke.held), 1.0)
                if not levels:
                    continue
            values = self._values(levels, stroke.pointer)
            if mask is None or self._allows(mask, values[-1]):
                self.refusal = None
                return self._assemble(values)
            self.refusal = self._bindings.controls[-1].title_of(str(int(values[-1])))
        return None

    def forget(self) -> None:
        """What was pressed while the game stood still is no part of the match."""
        self._inputs.forget()
        self._armed, self.refusal = False, None

    def _chord_ended_by(self, name: str, held: Levels) -> Chord:
        chords = [chord for each in self._bindings.controls for _, chord in each.chords()]
        chords += [(plain,) for plain in plain_moves(self._bindings)]
        whole = (chord for chord in chords if name in chord and held.keys() >= set(chord))
        return max(whole, key=len, default=())

    def _allows(self, mask: Array, option: float) -> bool:
        # Where a mask allows nothing, something must still be played.
        return bool(mask.flat[int(option - self._bindings.controls[-1].low)] or not mask.any())

    def _values(self, levels: Levels, pointer: Point) -> list[float]:
        return [
            _axis(control, levels, pointer) if control.kind == "axis" else _switch(control, levels)
            for control in self._bindings.controls
        ]

    def _assemble(self, values: list[float]) -> Values:
        axes, switches = np.split(np.array(values, float), [len(self._controls.axis_labels)])
        return self._controls.assemble(axes, switches.astype(int) - self._controls.first_options)


def plain_moves(bindings: Bindings) -> tuple[str, ...]:
    """What makes a turn-based move with no control pressed, where no key stands for that."""
    if bindings.follows_pointer:
        return ("return", "left click")
    return () if [control.kind for control in bindings.controls] == ["choice"] else ("return",)


def _axis(control: Binding, levels: Levels, pointer: Point) -> float:
    if control.follow:
        share = pointer[control.follow.endswith("y")]
        return _between(control.low, control.high, 1 - share if control.follow[0] == "-" else share)
    low, high = (
        max((_level(chord, levels) for chord in control.slots[slot]), default=0.0)
        for slot in ("low", "high")
    )
    return _between(control.rest, control.high if high > low else control.low, abs(high - low))


def _switch(control: Binding, levels: Levels) -> float:
    """The fullest chord wins, and of equals the latest."""
    order = list(levels)
    pressed = [
        (len(chord), max(map(order.index, chord)), slot)
        for slot, chord in control.chords()
        if _level(chord, levels) >= DOWN
    ]
    return control.value_of(max(pressed)[-1]) if pressed else control.rest


def _level(chord: Chord, levels: Levels) -> float:
    return min(levels.get(name, 0.0) for name in chord)


def _between(start: float, end: float, share: float) -> float:
    # In this form, a key's share of 0 or 1 gives exactly the start or the end.
    return (1 - share) * start + share * end
