"""Action smoothing: from a bot's decisions to controls that move as its players' did.

Fresh noise at every decision would shake the stick and flutter the buttons. The likeliest action
would not, but never takes the rarer route. So the noise is held for a while, and the action
follows the game under it, as a player's does who has made up their mind.
"""

from statistics import fmean

import numpy as np

from playmimic.agents.bots.encoding import FULL_TURNS
from playmimic.agents.bots.manifest import Coding, PlayStyle
from playmimic.agents.bots.sampling import Noise, noise_shapes
from playmimic.core.arrays import Floats, Ints, clamp
from playmimic.core.controls import Controls
from playmimic.core.spec import DEFAULT_RATE

TRAVEL_TOLERANCE = 1.1  # A control is smoothed if it travels this many times as far as players'.
_MAX_HOLD_SECONDS = 0.5
_LOWEST_TEMPERATURE = 0.5  # Any lower, and it would never take the rarer route.
_LAG_SHARE = 0.3  # of the time for which noise is held
_SECONDS_TO_ADAPT, _MIN_DECISIONS_TO_ADAPT = 5.0, 50
_DEBOUNCE_SECONDS = 0.1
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
        self._axes = _AxisSmoother(coding, style, longest, gain)
        self._switches = _SwitchSmoother(coding, rate, longest, gain)
        candidates, axes, switches = noise_shapes(coding, noise_shape)
        self._noise = [np.empty(shape, np.float32) for shape in (candidates, axes, *switches)]
        self._decisions_left = [0.0] * len(self._noise)
        self._rng, self._rests = rng, coding.rests
        self._controls, self._only_clicks = Controls(coding.spec), coding.only_clicks
        self._pressed_at: Floats | None = None
        self._usual_wait = coding.usual_wait / coding.stride
        self._waited = np.inf  # decisions with every control at rest

    def noise(self) -> Noise[Floats]:
        """Each part is drawn again only when its hold has run out."""
        for place, hold in enumerate([self._axes.hold] * 2 + self._switches.holds):
            if self._decisions_left[place] <= 0:
                self._decisions_left[place] += hold
                self._rng.random(dtype=np.float32, out=self._noise[place])
            self._decisions_left[place] -= 1
        return Noise(self._noise[0], self._noise[1], list(self._noise[2:]))

    @property
    def temperature_cap(self) -> float | None:
        """Much of what shakes a stick is the network's doubt, and not the players' variety."""
        return None if self._waited else max(1 / self._axes.hold, _LOWEST_TEMPERATURE)

    def set_target(self, axes: Floats, switches: Ints) -> None:
        self._axes.set_target(axes, releases=self._switches.set_target(switches))
        is_waiting = (np.concatenate([axes, switches]) == self._rests).all()
        self._waited = self._waited + 1 if is_waiting else 0
        # With noise that is held, a chance to move off of 1 in 60 steps is one of 1 in 60 draws.
        if self._waited > self._usual_wait:
            self._decisions_left = [0.0] * len(self._noise)

    def step(self) -> tuple[Floats, Ints]:
        axes, switches = self._axes.step(), self._switches.step()
        if self._only_clicks:  # A button that comes up elsewhere has clicked nothing.
            pointer, axes = self._controls.pointer, axes.copy()
            if self._pressed_at is not None:
                axes[pointer] = self._pressed_at
            self._pressed_at = axes[pointer] if switches[self._controls.click] else None
        return axes, switches


class _AxisSmoother:
    """A low-pass filter, which grows stronger while an axis travels further than the players'."""

    def __init__(self, coding: Coding, style: PlayStyle, longest: float, gain: float) -> None:
        axes = coding.axes.each
        self._stride, self._longest, self._gain = coding.stride, longest, gain / coding.stride
        self._notches, self._rests = coding.axes.notch_values, coding.rests[: len(axes)]
        # From one end of a full turn to the other is no way at all, and gliding would go round.
        spans = np.array([axis.high - axis.low for axis in axes])
        self._leaps = np.asarray(np.isclose(spans[:, None], FULL_TURNS, rtol=0.03).any(axis=1))
        self._leaps[Controls(coding.spec).pointer] = True  # Half way to a target is a miss.
        self._is_key = np.array([axis.is_key for axis in axes], bool)
        self._snap = _SNAP * spans
        self._allowance = np.array([TRAVEL_TOLERANCE * axis.travel + 1e-12 for axis in axes])
        self._holds = np.clip(style.shakiness or np.ones(len(axes)), 1, longest)
        self._output: Floats = np.empty(0)

    @property
    def hold(self) -> float:
        """Decisions for which noise is held. 1 is no smoothing at all."""
        return fmean(self._holds.tolist() or [1])

    def set_target(self, target: Floats, *, releases: bool) -> None:
        """With `releases`, an axis that is to rest does so at once, as a foot goes to the brake."""
        self._target = target
        if not len(self._output):
            self._output = self._filtered = target
        jumps = self._leaps | (releases & (target == self._rests))
        self._filtered = np.where(jumps, target, self._filtered)
        self._snaps = (target[:, None] == self._notches).any(axis=1) & ~self._is_key

    def step(self) -> Floats:
        if self._longest == 1 or not len(self._target):
            return self._target
        lag = _LAG_SHARE * (self._holds - 1) * self._stride  # in steps
        gap = (self._target - self._filtered) * (lag / (1 + lag))
        gap[self._snaps & (np.abs(gap) < self._snap)] = 0
        self._filtered = self._target - gap
        # A key stays until the filter is nearer the new one, and takes no value on the way.
        is_nearer = np.abs(gap) <= np.abs(self._filtered - self._output)
        keys = np.where(is_nearer, self._target, self._output)
        before, self._output = self._output, np.where(self._is_key, keys, self._filtered)
        excess = np.abs(self._output - before) / self._allowance - 1
        self._holds = clamp(self._holds * (1 + self._gain * excess), 1, self._longest)
        return self._output


class _SwitchSmoother:
    """The hold of each exclusive group grows in the same way, up to half of the players' press."""

    def __init__(self, coding: Coding, rate: float, longest: float, gain: float) -> None:
        switches, stride = coding.switches, coding.stride
        self._rests = np.array([switch.rest for switch in switches], int)
        presses = np.array([switch.press for switch in switches], int)
        # A button that is only ever tapped comes up again between two decisions.
        is_held = np.array([switch.long_press >= stride for switch in switches], bool)
        self._steps_down = np.where(is_held, stride, np.minimum(presses, stride))
        self._groups = groups = [list(group) for group in coding.rivals]
        travels = np.array([switch.travel for switch in switches])
        self._allowances = [TRAVEL_TOLERANCE * stride * travels[g].sum() + 1e-12 for g in groups]
        self._longest = [float(np.clip(presses[g].min() / stride / 2, 1, longest)) for g in groups]
        # A move that is put off may not be legal by then.
        self._debounce = 0 if Controls(coding.spec).is_masked else _DEBOUNCE_SECONDS * rate
        self.holds, self._ages = [1.0] * len(groups), [np.inf] * len(groups)
        self._gain, self._down = gain, self._rests.copy()

    def set_target(self, target: Ints) -> bool:
        """Whether that presses anything."""
        before = self._down.copy()
        for number, group in enumerate(self._groups):
            hold, changes = self.holds[number], 0
            if self._ages[number] >= min(hold - 1, self._debounce):
                changes = int((target[group] != self._down[group]).sum())
                self._down[group] = target[group]
            self._ages[number] = 1 if changes else self._ages[number] + 1
            hold *= 1 + self._gain * (changes / self._allowances[number] - 1)
            self.holds[number] = min(max(hold, 1.0), self._longest[number])
        self._steps = 0
        return bool(((self._down != before) & (self._down != self._rests)).any())

    def step(self) -> Ints:
        self._steps += 1
        return np.where(self._steps <= self._steps_down, self._down, self._rests)
