"""From a bot's decisions to controls that move as its players' did.

Fresh random draws at every decision would shake the stick and flutter the buttons. The likeliest
action would not, but never takes the rarer route. So a draw is kept for a while, and the action
follows the game under it, as a player's does who has made up their mind.
"""

from statistics import fmean

import numpy as np

from playmimic.agents.bots.decision import Noise, noise_shapes
from playmimic.agents.bots.features import FULL_TURNS
from playmimic.agents.bots.manifest import Coding, Style
from playmimic.core.arrays import Floats, Ints, clamp
from playmimic.core.controls import Controls
from playmimic.core.spec import DEFAULT_RATE

TRAVEL_TOLERANCE = (
    1.1  # A stick may travel this many times as far as the players' before it is steadied.
)
_LONGEST_RESOLVE_SECONDS = 0.5
_COOLEST = 0.5  # Any cooler, and it would never take the rarer route.
_LAG_SHARE = 0.3  # of the time for which a draw is kept
_SECONDS_TO_ADAPT, _FEWEST_DECISIONS_TO_ADAPT = 5.0, 50
_QUICKEST_FINGER_SECONDS = 0.1
_SNAP = 0.06  # of an axis's range


class Dice:
    """Random numbers that are thrown again only now and then."""

    def __init__(self, shape: tuple[int, ...], rng: np.random.Generator) -> None:
        self._shape, self._rng = shape, rng
        self._decisions_left = 0.0

    def drop(self) -> None:
        self._decisions_left = 0.0

    def read(self, keep_for: float) -> Floats:
        if self._decisions_left <= 0:
            self._decisions_left += keep_for
            self._faces = self._rng.random(self._shape, np.float32)
        self._decisions_left -= 1
        return self._faces


class ActionSmoother:
    """For one match. At each decision call `luck`, then `decided`; at each step, `move`."""

    def __init__(
        self, coding: Coding, style: Style, noise_shape: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        shapes = noise_shapes(coding, noise_shape)
        rate = (coding.spec.rate or DEFAULT_RATE) / coding.stride  # decisions a second
        longest = max(1.0, _LONGEST_RESOLVE_SECONDS * rate)
        self._dice = Noise(
            Dice(shapes.candidates, rng),
            Dice(shapes.axes, rng),
            [Dice(shape, rng) for shape in shapes.switches],
        )
        self._rests, self._usual_wait = coding.rests, coding.usual_wait / coding.stride
        self._waited = np.inf  # decisions with every control at rest
        self._sticks = _Sticks(coding, style, rate, longest)
        self._fingers = _Fingers(coding, style, rate, longest)

    def luck(self) -> Noise[Floats]:
        resolve = self._sticks.resolve
        return Noise(
            candidates=self._dice.candidates.read(resolve),
            axes=self._dice.axes.read(resolve),
            switches=list(map(Dice.read, self._dice.switches, self._fingers.resolves)),
        )

    @property
    def warmest(self) -> float | None:
        """Much of what shakes a stick is the network's doubt, and not the players' variety."""
        return None if self._waited else max(1 / self._sticks.resolve, _COOLEST)

    def decided(self, axes: Floats, switches: Ints) -> None:
        self._sticks.aim(axes, lets_go=self._fingers.aim(switches))
        is_waiting = (np.concatenate([axes, switches]) == self._rests).all()
        self._waited = self._waited + 1 if is_waiting else 0
        # With luck that is kept, a chance to move off of 1 in 60 steps is one of 1 in 60 draws.
        if self._waited > self._usual_wait:
            for dice in (self._dice.candidates, self._dice.axes, *self._dice.switches):
                dice.drop()

    def move(self) -> tuple[Floats, Ints]:
        return self._sticks.move(), self._fingers.move()


class _Sticks:
    """Each axis grows steadier while it travels further than the players' did, and no further."""

    def __init__(self, coding: Coding, style: Style, rate: float, longest: float) -> None:
        axes = coding.axes.each
        self._stride, self._longest = coding.stride, longest if style.steady_hands else 1.0
        self._gain = _gain(rate) / coding.stride
        self._notches, self._rests = coding.axes.notch_values, coding.rests[: len(axes)]
        # From one end of a full turn to the other is no way at all, and gliding would go round.
        spans = np.array([axis.high - axis.low for axis in axes])
        self._is_angle = np.isclose(spans[:, None], FULL_TURNS, rtol=0.03).any(axis=1)
        self._is_key = np.array([axis.is_key for axis in axes], bool)
        self._snap = _SNAP * spans
        self._allowance = np.array([TRAVEL_TOLERANCE * axis.travel + 1e-12 for axis in axes])
        # 1 is no steadying at all.
        self._steadiness = np.clip(style.shakiness or np.ones(len(axes)), 1, self._longest)
        self._given: Floats = np.empty(0)

    @property
    def resolve(self) -> float:
        """Decisions for which a draw is kept."""
        return fmean(self._steadiness.tolist() or [1])

    def aim(self, target: Floats, *, lets_go: bool) -> None:
        """With `lets_go`, an axis that is to rest does so at once, as a foot goes to the brake."""
        self._target = target
        if not len(self._given):
            self._given = self._thumb = target
        self._thumb = np.where(
            self._is_angle | (lets_go & (target == self._rests)), target, self._thumb
        )
        self._lands = (target[:, None] == self._notches).any(axis=1) & ~self._is_key

    def move(self) -> Floats:
        if self._longest == 1 or not len(self._target):
            return self._target
        lag = _LAG_SHARE * (self._steadiness - 1) * self._stride  # in steps
        gap = (self._target - self._thumb) * (lag / (1 + lag))
        gap[self._lands & (np.abs(gap) < self._snap)] = 0
        self._thumb = self._target - gap
        # A key stays until the thumb is nearer the new one, and takes no value on the way.
        is_nearer = np.abs(gap) <= np.abs(self._thumb - self._given)
        given = np.where(self._is_key, np.where(is_nearer, self._target, self._given), self._thumb)
        excess = np.abs(given - self._given) / self._allowance - 1
        grown = self._steadiness * (1 + self._gain * excess)
        self._steadiness, self._given = clamp(grown, 1, self._longest), given
        return given


class _Fingers:
    """Each group of rivals grows steadier in the same way, up to half of the players' press."""

    def __init__(self, coding: Coding, style: Style, rate: float, longest: float) -> None:
        switches, stride = coding.switches, coding.stride
        self._rests = np.array([switch.rest for switch in switches], int)
        presses = np.array([switch.press for switch in switches], int)
        # A button that is only ever tapped comes up again between two decisions.
        is_held = np.array([switch.long_press >= stride for switch in switches], bool)
        self._holds = np.where(is_held, stride, np.minimum(presses, stride))
        self._groups = [list(rivals) for rivals in coding.rivals]
        travels = np.array([switch.travel for switch in switches])
        self._allowances = [
            TRAVEL_TOLERANCE * stride * travels[each].sum() + 1e-12 for each in self._groups
        ]
        spans = np.clip(presses / stride / 2 * style.steady_hands, 1, longest)
        self._longest = [float(spans[each].min()) for each in self._groups]
        self._gain = _gain(rate)
        # A move that is put off may not be legal by then.
        self._quickest = 0 if Controls(coding.spec).is_masked else _QUICKEST_FINGER_SECONDS * rate
        self.resolves = [1.0] * len(self._groups)
        self._ages = [np.inf] * len(self._groups)
        self._down = self._rests.copy()

    def aim(self, wanted: Ints) -> bool:
        """Whether that presses anything."""
        before = self._down.copy()
        for number, group in enumerate(self._groups):
            resolve, changes = self.resolves[number], 0
            if self._ages[number] >= min(resolve - 1, self._quickest):
                changes = int((wanted[group] != self._down[group]).sum())
                self._down[group] = wanted[group]
            self._ages[number] = 1 if changes else self._ages[number] + 1
            resolve *= 1 + self._gain * (changes / self._allowances[number] - 1)
            self.resolves[number] = min(max(resolve, 1.0), self._longest[number])
        self._steps = 0
        return bool(((self._down != before) & (self._down != self._rests)).any())

    def move(self) -> Ints:
        self._steps += 1
        return np.where(self._steps <= self._holds, self._down, self._rests)


def _gain(rate: float) -> float:
    """By what share steadiness changes in a decision, at most downward."""
    return 1 / max(_SECONDS_TO_ADAPT * rate, _FEWEST_DECISIONS_TO_ADAPT)
