"""Clicks and drags, mostly on what is marked as clickable or looks it, and taps between."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from playmimic.core.pointer import Target
from playmimic.core.spec import Point
from playmimic.explore.routes import Actions, Hold, Row

Targets: TypeAlias = Callable[[], Sequence[Target]]

_SHARES = {"click": 0.58, "drag": 0.12, "key": 0.25, "wait": 0.05}
_ON_MARKED, _ON_ANY, _AGAIN = 0.55, 0.85, 0.1  # of the places, where there are such targets
_PARTS_ACROSS = 12  # of the picture, that tell targets with no label apart


class Gestures:
    def __init__(
        self,
        actions: Actions,
        dice: random.Random,
        targets: Targets | None,
        clicks: Counter[object],
    ) -> None:
        self._actions, self._dice, self._targets, self._clicks = actions, dice, targets, clicks
        self._click = actions.click

    def pointing_anywhere(self, row: Row) -> Row:
        anywhere = Target(0, 0, 1, 1).place(self._dice.random(), self._dice.random())
        return self._actions.pointing(row, anywhere)

    def forever(self, last: Row | None, weights: Sequence[float], hold: float) -> Iterator[Hold]:
        """Each place is chosen just before it is needed, since a click changes what there is."""
        dice, rest, (x, y) = self._dice, self._actions.rest, self._actions.controls.pointer
        place, pointing = ((last or rest)[x], (last or rest)[y]), self._actions.pointing
        buttons = enumerate(weights, self._actions.axes)
        keys = {at: weight for at, weight in buttons if weight and at != self._click}
        yield Hold(pointing(rest, place), 1)
        while True:
            (gesture,) = dice.choices([*_SHARES], [*_SHARES.values()])
            if gesture == "key" and keys:
                (key,) = dice.choices([*keys], [*keys.values()])
                yield Hold(pointing(rest, place, key), dice.choice([1, 1, round(hold)]))
            elif gesture in ("click", "drag"):
                place = place if dice.random() < _AGAIN else self._place()
                yield Hold(pointing(rest, place, self._click), 1)
            if gesture == "drag":
                start, place = place, self._place()
                halfway = round((start[0] + place[0]) / 2, 3), round((start[1] + place[1]) / 2, 3)
                yield from (Hold(pointing(rest, at, self._click), 1) for at in (halfway, place))
            yield Hold(pointing(rest, place), round(3 * hold) if gesture == "wait" else 1)

    def _place(self) -> Point:
        dice, target = self._dice, Target(0, 0, 1, 1)
        if (luck := dice.random()) < _ON_ANY and self._targets and (seen := self._targets()):
            marked = [each for each in seen if each.label is not None]
            target = self._seldom_clicked(marked if marked and luck < _ON_MARKED else seen)
        # The middle of a small thing is surest to hit. A large one, such as a board, has parts.
        spread = 1 if max(target.width, target.height) > 0.2 else 0.3
        return target.place(*(0.5 + spread * (dice.random() - 0.5) for _ in "xy"))

    def _seldom_clicked(self, targets: Sequence[Target]) -> Target:
        """So the buttons of a dialog that has just opened come before the usual ones."""
        names = [_name_of(target) for target in targets]
        weights = [(1 + self._clicks[name]) ** -2 for name in names]
        (chosen,) = self._dice.choices(range(len(targets)), weights)
        self._clicks[names[chosen]] += 1
        return targets[chosen]


def _name_of(target: Target) -> object:
    words = re.sub(r"\d+", "#", target.label or "").strip()
    return words or tuple(int(_PARTS_ACROSS * along) for along in target.place())
