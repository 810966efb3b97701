"""Action smoothing: from a bot's decisions to controls that move as its players' did.

Fresh noise at every decision would shake the stick and flutter the buttons. The likeliest action
would not, but never takes the rarer route. So the noise is held for a while, and the action
follows the game under it, as a player's does who has made up their mind.
"""

import math

import numpy as np

from playmimic.agents.bots.encoding import FULL_TURNS, Axis
from playmimic.agents.bots.manifest import Coding, PlayStyle
from playmimic.agents.bots.sampling import Noise, noise_shapes
from playmimic.core.arrays import Floats
from playmimic.core.controls import Controls
from playmimic.core.spec import DEFAULT_RATE

TRAVEL_TOLERANCE = 1.1  # A control is smoothed if it travels this many times as far as players'.
_MAX_HOLD_SECONDS = 0.5
_LOWEST_TEMPERATURE = 0.5  # Any lower, and it would never take the rarer route.
_LAG_SHARE = 0.3  # of the time for which noise is held
_SECONDS_TO_ADAPT, _MIN_DECISIONS_TO_ADAPT = 5.0, 50
_DEBOUNCE_SECONDS = 0.1
_MAX_BURST_SECONDS, _BURST_GAIN = 1.0, 0.25
_SNAP = 0.06  # of an axis's range


class ActionSmoother:
    """For one match. At each decision call `noise`, then `set_target`; at each step, `step`."""

    def __init__(
        self,
        coding: Coding,
        style: PlayStyle,
        noise_shape: tuple[int, ...],
        rng: np.random.Generator,
    ) -> None:
        rate = (coding.spec.rate or DEFAULT_RATE) / coding.stride  # decisions a second
        longest = max(1.0, _MAX_HOLD_SECONDS * rate) if style.steady_hands else 1.0
        # The share by which a hold changes in a decision, at most downward.
        gain = 1 / max(_SECONDS_TO_ADAPT * rate, _MIN_DECISIONS_TO_ADAPT)
        controls, holds = Controls(coding.spec), style.shakiness or [1.0] * len(coding.axes.each)
        self._pointer, self._click = controls.pointer, controls.click
        self._axes = [  # Half way to where the pointer is going is a miss.
            _AxisSmoother(axis, coding.stride, hold, longest, gain, leaps=column in self._pointer)
            for column, (axis, hold) in enumerate(zip(coding.axes.each, holds, strict=True))
        ]
        self._switches = _SwitchSmoother(coding, style, rate, longest, gain)
        candidates, axes, switches = noise_shapes(coding, noise_shape)
        self._noise = [np.empty(shape, np.float32) for shape in (candidates, axes, *switches)]
        self._decisions_left = [0.0] * len(self._noise)
        self._rng, self._rests = rng, coding.rests.tolist()
        self._only_clicks = coding.only_clicks
        self._pressed_at: dict[int, float] = {}
        self._usual_wait = coding.usual_wait / coding.stride
        self._waited = math.inf  # decisions with every control at rest

    def noise(self) -> Noise[Floats]:
        """Each part is drawn again only when its hold has run out."""
        for place, hold in enumerate([self._hold] * 2 + self._switches.holds):
            if self._decisions_left[place] <= 0:
                self._decisions_left[place] += hold
                self._rng.random(dtype=np.float32, out=self._noise[place])
            self._decisions_left[place] -= 1
        return Noise(self._noise[0], self._noise[1], list(self._noise[2:]))

    @property
    def _hold(self) -> float:
        """Decisions for which the axes' noise is held. 1 is no smoothing at all."""
        return sum(axis.hold for axis in self._axes) / len(self._axes) if self._axes else 1.0

    @property
    def temperature_cap(self) -> float | None:
        """Much of what shakes a stick is the network's doubt, and not the players' variety."""
        return None if self._waited else max(1 / self._hold, _LOWEST_TEMPERATURE)

    def set_target(self, axes: list[float], switches: list[int]) -> None:
        is_pressing = self._switches.set_target(switches)
        for smoother, target in zip(self._axes, axes, strict=True):
            smoother.set_target(target, releases=is_pressing)
        self._waited = self._waited + 1 if axes + switches == self._rests else 0
        # With noise that is held, a chance to move off of 1 in 60 steps is one of 1 in 60 draws.
        if self._waited > self._usual_wait:
            self._decisions_left = [0.0] * len(self._noise)

    def step(self) -> tuple[list[float], list[int]]:
        axes, switches = [axis.step() for axis in self._axes], self._switches.step()
        if self._only_clicks:  # A button that comes up elsewhere has clicked nothing.
            for column, value in self._pressed_at.items():
                axes[column] = value
            is_down = self._click is not None and switches[self._click]
            self._pressed_at = {column: axes[column] for column in self._pointer if is_down}
        return axes, switches


class _AxisSmoother:
    """A low-pass filter, which grows stronger while its axis travels further than the players'."""

    def __init__(
        self, axis: Axis, stride: int, hold: float, longest: float, gain: float, *, leaps: bool
    ) -> None:
        self._axis, self._stride, self._longest, self._gain = axis, stride, longest, gain / stride
        # From one end of a full turn to the other is no way at all, and gliding would go round.
        self._leaps = leaps or np.isclose(axis.high - axis.low, FULL_TURNS, rtol=0.03).any()
        self._allowance = TRAVEL_TOLERANCE * axis.travel + 1e-12
        self.hold = min(max(hold, 1.0), longest)
        self._target = self._filtered = self._output = math.nan

    def set_target(self, target: float, *, releases: bool) -> None:
        """With `releases`, an axis that is to rest does so at once, as a foot goes to the brake."""
        axis, self._target = self._axis, target
        if math.isnan(self._output):
            self._output = self._filtered = target
        if self._leaps or (releases and target == axis.rest):
            self._filtered = target
        snaps = target in axis.notches and not axis.is_key
        self._snap = _SNAP * (axis.high - axis.low) * snaps

    def step(self) -> float:
        if self._longest == 1:
            return self._target
        lag = _LAG_SHARE * (self.hold - 1) * self._stride  # in steps
        gap = (self._target - self._filtered) * (lag / (1 + lag))
        gap *= abs(gap) >= self._snap
        before, self._filtered = self._output, self._target - gap
        if not self._axis.is_key:
            self._output = self._filtered
        elif abs(gap) <= abs(self._filtered - before):  # A key takes no value on the way.
            self._output = self._target
        excess = abs(self._output - before) / self._allowance - 1
        self.hold = min(max(self.hold * (1 + self._gain * excess), 1.0), self._longest)
        return self._output


class _SwitchSmoother:
    """The hold of each exclusive group grows in the same way, up to half of the players' press."""

    def __init__(
        self, coding: Coding, style: PlayStyle, rate: float, longest: float, gain: float
    ) -> None:
        switches, stride = coding.switches, coding.stride
        self._groups, self._rests = coding.rivals, [switch.rest for switch in switches]
        # A button that is only ever tapped comes up again between two decisions.
        self._steps_down = [
            stride if each.long_press >= stride else min(each.press, stride) for each in switches
        ]
        groups = [[switches[index] for index in group] for group in self._groups]
        travels = (sum(each.travel for each in group) for group in groups)
        self._allowances = [TRAVEL_TOLERANCE * stride * travel + 1e-12 for travel in travels]
        presses = (min(each.press for each in group) for group in groups)
        self._longest = [min(max(press / stride / 2, 1.0), longest) for press in presses]
        # A move that is put off may not be legal by then.
        self._debounce = 0 if Controls(coding.spec).is_masked else _DEBOUNCE_SECONDS * rate
        # The buttons with a pivot are triggers. One that moves the player must come up at once.
        self._triggers = {
            index: _Trigger(min(switches[index].mean_press / stride, _MAX_BURST_SECONDS * rate))
            for index, pivot in enumerate(style.press_pivots)
            if pivot is not None and style.steady_hands
        }
        self.holds, self._ages = [1.0] * len(groups), [math.inf] * len(groups)
        self._gain, self._down, self._steps = gain, self._rests.copy(), 0

    def set_target(self, target: list[int]) -> bool:
        """Whether that presses anything."""
        is_pressing, self._steps = False, 0
        is_held = [False] * len(target)
        for switch, trigger in self._triggers.items():
            is_held[switch] = trigger.stays_down(self._down[switch] > 0)
        for number, group in enumerate(self._groups):
            hold, changes = self.holds[number], 0
            is_free = self._ages[number] >= min(hold - 1, self._debounce)
            for switch in group if is_free and not any(is_held[s] for s in group) else ():
                if target[switch] != self._down[switch]:
                    self._down[switch], changes = target[switch], changes + 1
                    is_pressing |= target[switch] != self._rests[switch]
            self._ages[number] = 1 if changes else self._ages[number] + 1
            hold *= 1 + self._gain * (changes / self._allowances[number] - 1)
            self.holds[number] = min(max(hold, 1.0), self._longest[number])
        return is_pressing

    def step(self) -> list[int]:
        self._steps += 1
        each = zip(self._down, self._steps_down, self._rests, strict=True)
        return [down if self._steps <= steps else rest for down, steps, rest in each]


class _Trigger:
    """A network that sees one moment lets go too soon, so a press has a least length.

    That is adjusted after each press, until they last as long as the players' on average.
    """

    def __init__(self, mean_press: float) -> None:
        self._mean, self._least, self._down_for = mean_press, mean_press / 2, 0

    def stays_down(self, is_down: bool) -> bool:
        """Call it before each decision."""
        if self._down_for and not is_down:
            self._least += _BURST_GAIN * (self._mean - self._down_for)
            self._least = min(max(self._least, 0), self._mean)
        self._down_for = self._down_for + 1 if is_down else 0
        return 0 < self._down_for < round(self._least)
