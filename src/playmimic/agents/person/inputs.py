"""The state of a person's devices. Each input has a level, from 0 to 1."""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from typing import TypeAlias

from playmimic.core.input_names import MOTIONS, PAD_AXES
from playmimic.core.spec import Point

Levels: TypeAlias = dict[str, float]
"""The inputs that are not at 0, the latest to be pressed last."""

DOWN = 0.5  # From this level a stick or a trigger counts as a pressed button.
_UP = 0.35  # It must fall to this one before it can be pressed again, so that jitter is no press.
_LEAST_DRIFT, _MOST_DRIFT = 0.02, 0.35
_SHARE_AT_REST = 0.2


@dataclass(frozen=True)
class Stroke:
    """A press or a release."""

    name: str
    is_press: bool
    held: Levels  # with this input itself
    pointer: Point


class InputState:
    def __init__(self, dead_zone: float) -> None:
        self.pointer: Point = (0.5, 0.5)  # as shares of the picture's width and height
        self.strokes: deque[Stroke] = deque()
        self._dead_zone = dead_zone
        self._levels: Levels = {}
        self._down: Levels = {}
        self._fresh: Levels = {}  # pressed since the last step
        self._pixels = dict.fromkeys(MOTIONS, 0.0)
        self._tilts: defaultdict[str, Counter[float]] = defaultdict(Counter)

    def set(self, name: str, level: float) -> bool:
        """Returns whether this is a new press."""
        is_press = level >= DOWN and name not in self._down
        if is_press:
            self._down[name] = 1.0
            self._fresh[name] = level
            self._levels.pop(name, None)
            self.strokes.append(Stroke(name, True, dict(self._down), self.pointer))
        elif level <= _UP and name in self._down:
            self.strokes.append(Stroke(name, False, dict(self._down), self.pointer))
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

    def slide(self, right: float, down: float) -> None:
        """The mouse has moved by so many pixels."""
        for name, pixels in zip(MOTIONS, (-right, right, -down, down), strict=True):
            self._pixels[name] += pixels

    def take(self, full_pixels: float) -> Levels:
        """The levels for one step. An input that came and went since the last is in them too."""
        taps = {name: level for name, level in self._fresh.items() if name not in self._down}
        motions = {name: min(far / full_pixels, 1) for name, far in self._pixels.items() if far > 0}
        self.forget()
        return motions | self._levels | taps

    def forget(self) -> None:
        """Keep only what is still held."""
        self._fresh.clear()
        self.strokes.clear()
        self._pixels = dict.fromkeys(MOTIONS, 0.0)

    def drift(self) -> dict[str, float]:
        """Where each stick or trigger rests, if not at 0: its commonest small value."""
        drifts = {}
        for axis, tilts in self._tilts.items():
            small = Counter({tilt: n for tilt, n in tilts.items() if abs(tilt) <= _MOST_DRIFT})
            for rest, _ in small.most_common(1):
                near = sum(n for tilt, n in small.items() if abs(tilt - rest) < _LEAST_DRIFT)
                if abs(rest) >= _LEAST_DRIFT and near >= _SHARE_AT_REST * tilts.total():
                    drifts[axis] = rest
        return drifts
