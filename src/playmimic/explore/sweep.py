"""Every control by itself, and a click on everything: what a player tries when nothing moves."""

import random
from collections.abc import Iterator

from playmimic.core.pointer import Target
from playmimic.explore.cursor import Cursor
from playmimic.explore.routes import Row

_MAX_TARGETS, _PARTS_ACROSS = 60, 6
_STEPS_OF_A_PRESS, _SECONDS_TO_SHOW = 2, 1


def sweep(cursor: Cursor, dice: random.Random) -> Iterator[Row]:
    actions, rest = cursor.actions, cursor.actions.rest
    pointer = actions.controls.pointer
    presses = [
        row for row in actions.single_controls() if all(row[at] == rest[at] for at in pointer)
    ]
    dice.shuffle(presses)
    yield rest
    for row in (*_clicks(cursor, dice), *presses):
        released = tuple((row if at in pointer else rest)[at] for at in range(len(row)))
        yield from (*[row] * _STEPS_OF_A_PRESS, released)
    yield from [rest] * round(_SECONDS_TO_SHOW * cursor.game.spec.nominal_rate)


def _clicks(cursor: Cursor, dice: random.Random) -> Iterator[Row]:
    """On what is marked as clickable, on what looks it, and then all over."""
    actions, find = cursor.actions, cursor.game.capabilities.click_targets
    if actions.click is None:
        return
    targets = sorted(find() if find else (), key=lambda one: (one.label is None, dice.random()))
    middles = [(part + 0.5) / _PARTS_ACROSS for part in range(_PARTS_ACROSS)]
    all_over = (Target(0, 0, 1, 1).place(x, y) for x in middles for y in middles)
    for place in (*(one.place() for one in targets[:_MAX_TARGETS]), *all_over):
        yield actions.pointing(actions.rest, place, actions.click)
