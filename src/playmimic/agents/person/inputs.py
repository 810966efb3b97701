"""From the state of a person's devices to an action. Each input has a level, from 0 to 1."""

from collections import Counter, defaultdict, deque
from typing import NamedTuple, TypeAlias

import numpy as np

from playmimic.agents.person.bindings import Binding, Bindings, Chord
from playmimic.core.arrays import Array, Values
from playmimic.core.controls import Controls
from playmimic.core.input_names import MOTIONS, PAD_AXES
from playmimic.core.spec import Point, Spec

Levels: TypeAlias = dict[str, float]
"""The inputs that are not at 0, the latest to be pressed last."""

_PRESS_LEVEL = 0.5  # From this level a stick or a trigger counts as a pressed button.
_RELEASE_LEVEL = 0.35  # Hysteresis, so that a stick's jitter is no new press.
_MIN_DRIFT, _MAX_DRIFT = 0.02, 0.35
_SHARE_AT_REST = 0.2


class InputEvent(NamedTuple):
    """A press or a release."""

    name: str
    is_press: bool
    held: Levels  # with this input itself
    pointer: Point


class InputState:
    def __init__(self, dead_zone: float) -> None:
        self.pointer: Point = (0.5, 0.5)  # as shares of the picture's width and height
        self.events: deque[InputEvent] = deque()
        self._dead_zone = dead_zone
        self._levels: Levels = {}
        self._down: Levels = {}
        self._fresh: Levels = {}  # pressed since the last step
        self._pixels = dict.fromkeys(MOTIONS, 0.0)
        self._tilts: defaultdict[str, Counter[float]] = defaultdict(Counter)

    def set(self, name: str, level: float) -> bool:
        """Returns whether this is a new press."""
        is_press = level >= _PRESS_LEVEL and name not in self._down
        if is_press:
            self._down[name] = 1.0
            self._fresh[name] = level
            self._levels.pop(name, None)
            self.events.append(InputEvent(name, True, dict(self._down), self.pointer))
        elif level <= _RELEASE_LEVEL and name in self._down:
            self.events.append(InputEvent(name, False, dict(self._down), self.pointer))
            del self._down[name]
        if level:
            self._levels[name] = level
        else:
            self._levels.pop(name, None)
        return is_press

    def tilt(self, axis: str, value: float) -> None:
        """A stick or a trigger is at `value`, from -1 to 1."""
        self._tilts[axis][round(value, 2)] += 1
        # Stretched, so that small values can still be reached just outside the dead zone.
        level = max(0.0, min(abs(value), 1.0) - self._dead_zone) / (1 - self._dead_zone)
        for half, sign in zip(PAD_AXES[axis], (-1, 1), strict=True):
            if half:
                self.set(half, level if sign * value > 0 else 0.0)

    def move_mouse(self, right: float, down: float) -> None:
        """The mouse has moved by so many pixels."""
        for name, pixels in zip(MOTIONS, (-right, right, -down, down), strict=True):
            self._pixels[name] += pixels

    def take(self, full_pixels: float) -> Levels:
        """The levels for one step. An input that came and went since the last is in them too."""
        taps = {name: level for name, level in self._fresh.items() if name not in self._down}
        motions = {name: min(far / full_pixels, 1) for name, far in self._pixels.items() if far > 0}
        self.flush()
        return motions | self._levels | taps

    def flush(self) -> None:
        """Keep only what is still held."""
        self._fresh.clear()
        self.events.clear()
        self._pixels = dict.fromkeys(MOTIONS, 0.0)

    def drift(self) -> dict[str, float]:
        """Where each stick or trigger rests, if not at 0: its commonest small value."""
        drifts = {}
        for axis, tilts in self._tilts.items():
            small = Counter({tilt: n for tilt, n in tilts.items() if abs(tilt) <= _MAX_DRIFT})
            for rest, _ in small.most_common(1):
                near = sum(n for tilt, n in small.items() if abs(tilt - rest) < _MIN_DRIFT)
                if abs(rest) >= _MIN_DRIFT and near >= _SHARE_AT_REST * tilts.total():
                    drifts[axis] = rest
        return drifts


class InputMapper:
    def __init__(self, spec: Spec, bindings: Bindings) -> None:
        self.inputs, self.bindings = InputState(bindings.dead_zone), bindings
        self.refusal: str | None = None  # says which move the game's mask last did not allow
        self.is_touched = False
        self._controls, self._last_pointer = Controls(spec), self.inputs.pointer
        self._chords = [chord for each in bindings.controls for _, chord in each.chords()]
        self._chords += bindings.plain_moves
        # A move that sets several controls needs time for all of its keys to come down.
        self._on_release = sum(not control.follow for control in bindings.controls) > 1
        self._is_armed = False

    def held(self, seconds: float, mask: Array | None) -> Values:
        """The action of a step in real time, which lasts `seconds`."""
        levels, pointer = self.inputs.take(self.bindings.mouse_speed * seconds), self.inputs.pointer
        has_pointed = self.bindings.follows_pointer and pointer != self._last_pointer
        self.is_touched = has_pointed or not self.bindings.inputs.isdisjoint(levels)
        self._last_pointer = pointer
        values = [_value(control, levels, pointer) for control in self.bindings.controls]
        if mask is not None and not self._is_legal(values[-1], mask):
            choice = self.bindings.controls[-1]
            first_legal = choice.low + int(np.flatnonzero(mask)[0])
            values[-1] = choice.rest if self._is_legal(choice.rest, mask) else first_legal
        return self._assemble(values)

    def move(self, mask: Array | None) -> Values | None:
        """The next move of a turn-based game, if one has been made. A held key makes one."""
        while self.inputs.events:
            name, is_press, levels, pointer = self.inputs.events.popleft()
            if not (chords := [chord for chord in self._chords if name in chord]):
                continue
            self._is_armed |= is_press
            if not self._is_armed or is_press == self._on_release:
                continue
            self._is_armed = False
            if not self._on_release:
                # A quick typist's last key is still down, and must not count again.
                if not (whole := [chord for chord in chords if _level(chord, levels)]):
                    continue
                longest = max(whole, key=len)
                levels = dict.fromkeys(longest, 1.0)
            values = [_value(control, levels, pointer) for control in self.bindings.controls]
            if mask is None or self._is_legal(values[-1], mask):
                self.refusal = None
                return self._assemble(values)
            title = self.bindings.controls[-1].title_of(str(int(values[-1])))
            self.refusal = f"{title} is not allowed now"
        return None

    def reset(self) -> None:
        """What was pressed while the game stood still is no part of the match."""
        self.inputs.flush()
        self._is_armed, self.refusal = False, None

    def _is_legal(self, option: float, mask: Array) -> bool:
        # Where a mask allows nothing, something must still be played.
        return bool(mask.flat[int(option - self.bindings.controls[-1].low)] or not mask.any())

    def _assemble(self, values: list[float]) -> Values:
        axes, switches = np.split(np.array(values, float), [len(self._controls.axis_labels)])
        return self._controls.assemble(axes, switches.astype(int) - self._controls.first_options)


def _value(control: Binding, levels: Levels, pointer: Point) -> float:
    if control.follow:
        share = pointer[control.follow.endswith("y")]
        return _lerp(control.low, control.high, 1 - share if control.follow[0] == "-" else share)
    if control.kind == "axis":
        low, high = (
            max((_level(chord, levels) for chord in control.slots[slot]), default=0.0)
            for slot in ("low", "high")
        )
        return _lerp(control.rest, control.high if high > low else control.low, abs(high - low))
    # The fullest chord wins, and of equals the latest.
    pressed = [
        (len(chord), max(map(list(levels).index, chord)), slot)
        for slot, chord in control.chords()
        if _level(chord, levels) >= _PRESS_LEVEL
    ]
    return control.value_of(max(pressed)[-1]) if pressed else control.rest


def _level(chord: Chord, levels: Levels) -> float:
    return min(levels.get(name, 0.0) for name in chord)


def _lerp(start: float, end: float, share: float) -> float:
    # In this form, a key's share of 0 or 1 gives exactly the start or the end.
    return (1 - share) * start + share * end
