"""What to press next: random controls, held or tapped, clicks, or a bot's moves with noise."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import repeat
from typing import Any, Literal, TypeAlias, get_args

from playmimic.core.spec import Spec
from playmimic.explore.gestures import Gestures, Targets
from playmimic.explore.routes import Actions, Hold, Row

Source: TypeAlias = Literal["held", "tapped", "varied", "clicked", "people", "bot"]
SOURCES: tuple[Source, ...] = get_args(Source)

_HELD_SECONDS, _TAPPED_STEPS = 0.5, 1.3  # on average
_AT_A_STOP = 0.8  # of the values of an axis: at an end, or at rest
_BOTS_SECONDS = 1.5  # between two random holds, on average
_MAX_CHORD = 10  # keys, of which every combination may mean something
_MAX_ALWAYS_USED, _SHARES_USED = 5, (0.3, 0.6, 1)  # of the buttons
_MEMORY, _MIN_SHARE = 0.998, 0.08


class Moves:
    def __init__(
        self,
        spec: Spec,
        actions: Actions,
        dice: random.Random,
        weights: Sequence[float] = (),  # of the buttons
        targets: Targets | None = None,
        clicks: Counter[object] | None = None,  # so far, by target. It is added to.
    ) -> None:
        self._actions, self._dice, self._rate = actions, dice, spec.nominal_rate
        controls = actions.controls
        self._ranges = [*zip(*(end.tolist() for end in controls.finite_ranges), strict=True)]
        self._options = controls.option_counts.tolist()
        self.weights = [*weights] or controls.is_button.astype(float).tolist()  # 0 for a choice
        self._is_keyboard = min(weights, default=1) < 1 or len(weights) > _MAX_CHORD
        self.swarms = sum(map(bool, self.weights)) > _MAX_ALWAYS_USED
        self._hold = max(_HELD_SECONDS * self._rate, 2)
        self._gestures = None
        if controls.pointer:
            self._gestures = Gestures(
                actions, dice, targets, Counter() if clicks is None else clicks
            )

    @property
    def may_leave_some_out(self) -> bool:
        """Of the controls, for a whole rollout."""
        return self.swarms or self._gestures is not None

    def used_in(self, holds: Sequence[Hold]) -> Sequence[float]:
        """The weights of only those buttons."""
        columns = enumerate(self.weights, self._actions.axes)
        return [weight * any(hold.row[at] for hold in holds) for at, weight in columns]

    def of(self, source: Source, last: Row | None, weights: Sequence[float] = ()) -> Iterator[Hold]:
        """For ever. `last` is what was pressed on the way here."""
        dice = self._dice
        if not any(weights):
            weights = self._swarm() if self.swarms else self.weights
        if source == "clicked" and self._gestures:
            yield from self._gestures.forever(last, weights, self._hold)
        buttons = max(sum(weights), 1)
        # Half of all buttons gives every combination. Of many, a game seldom wants more than two.
        density = min(0.5, dice.choice([3 / buttons if self._is_keyboard else 0.5, 1.5 / buttons]))
        mean = _TAPPED_STEPS if source == "tapped" else self._hold * dice.choice([0.5, 1, 2])
        chances = [density * weight for weight in weights]
        row = last if last and source == "varied" else self._row(chances)
        while True:
            yield Hold(row, 1 + int(dice.expovariate(1 / (mean - 0.5))))
            fresh = self._row(chances)
            if source == "varied":  # One control at a time, as in a jump during a run.
                changed = self._column_to_vary(row, weights)
                fresh = (*row[:changed], fresh[changed], *row[changed + 1 :])
            row = fresh

    def _swarm(self) -> Sequence[float]:
        """The weights, with some buttons left out: one that restarts or pauses hides all else."""
        share = self._dice.choice(_SHARES_USED)
        some = [weight * (self._dice.random() < share) for weight in self.weights]
        return some if any(some) else self.weights

    def _column_to_vary(self, row: Row, weights: Sequence[float]) -> int:
        if not self._is_keyboard:
            return self._dice.randrange(len(row))
        axes = self._actions.axes
        chances = [1] * axes + [*map(max, weights, row[axes:])]
        return self._dice.choices(range(len(row)), chances)[0]

    def of_bot(self, act: Callable[[], Any]) -> Iterator[Hold]:
        noise = self.of("held", None)
        while True:
            steps = round(self._dice.expovariate(1 / (_BOTS_SECONDS * self._rate)))
            yield from (Hold(self._actions.row(act()), 1) for _ in repeat(None, steps))
            yield next(noise)

    def _row(self, chances: Sequence[float]) -> Row:
        dice = self._dice
        axes = [
            dice.choice([low, rest, high])
            if dice.random() < _AT_A_STOP
            else dice.uniform(low, high)
            for (low, high), rest in zip(self._ranges, self._actions.rest, strict=False)
        ]
        switches = [
            float(dice.random() < chance if weight else dice.randrange(options))
            for options, weight, chance in zip(self._options, self.weights, chances, strict=True)
        ]
        row = (*axes, *switches)
        return self._gestures.pointing_anywhere(row) if self._gestures else row


class Bandit:
    """Gives each source a share of the rollouts by how much it has lately found."""

    def __init__(self, sources: list[Source]) -> None:
        self._yields = dict.fromkeys(sources, 1.0)
        self._tries = dict.fromkeys(sources, 1.0)
        self.found = dict.fromkeys(sources, 0)

    def note(self, source: Source, situations: int) -> None:
        self.found[source] += situations
        self._yields[source] = _MEMORY * self._yields[source] + (situations > 0)
        self._tries[source] = _MEMORY * self._tries[source] + 1

    @property
    def shares(self) -> dict[Source, float]:
        rates = {name: (each + 1) / (self._tries[name] + 10) for name, each in self._yields.items()}
        return {name: _MIN_SHARE + rate / sum(rates.values()) for name, rate in rates.items()}
