"""Levels beside each other, and beside their earlier selves."""

from collections.abc import Sequence

import numpy as np
import scipy

from playmimic.compare.estimates import CONFIDENCE, holm
from playmimic.core.words import natural_key
from playmimic.levels.rating import Change, Level

_DIP, _CLIFF = 0.15, 0.3  # in win rate
_NEIGHBOURS = 2


def in_playing_order(levels: Sequence[Level]) -> list[Level]:
    """As given, unless that is only a shell's order, which puts level-10 before level-2."""
    names = [level.name.casefold() for level in levels]
    if names not in (sorted(names), sorted(names, key=lambda name: f"{name}.")):
        return list(levels)
    return sorted(levels, key=lambda level: natural_key(level.name))


def spikes(levels: Sequence[Level]) -> set[str]:
    """Those that are surely harder than the levels on both sides, or far harder than the last."""
    rated = [level for level in in_playing_order(levels) if level.win_rate is not None]
    rates, found = [level.win_rate or 0.0 for level in rated], set()
    for place, level in enumerate(rated):
        assert level.win_rate_interval
        before, after = rates[max(place - _NEIGHBOURS, 0) : place], rates[place + 1 :][:_NEIGHBOURS]
        usual = [(before[-1], _CLIFF)] if before else []
        if after and len(rated) > 2:
            usual.append((min(max(side) for side in (before, after) if side), _DIP))
        for rate, gap in usual:
            if rate - rates[place] >= gap and level.win_rate_interval[1] < rate - gap / 2:
                found.add(level.name)
    return found


def changes(levels: Sequence[Level], earlier: Sequence[Level]) -> dict[str, Change]:
    """By Newcombe's interval for a difference, with Holm's correction."""
    before = {level.name: level for level in earlier if level.win_rate_interval}
    found = {
        now.name: _change(now, before[now.name])
        for now in levels
        if now.win_rate_interval and now.name in before
    }
    chances = holm([*map(_by_chance, found.values())], [1.0] * len(found))
    return {
        name: change if chance < 1 - CONFIDENCE else change.model_copy(update={"verdict": "same"})
        for (name, change), chance in zip(found.items(), chances, strict=True)
    }


def _by_chance(change: Change) -> float:
    toward_nothing = change.interval[change.difference < 0]
    error = abs(change.difference - toward_nothing) / scipy.stats.norm.ppf((1 + CONFIDENCE) / 2)
    return float(2 * scipy.stats.norm.sf(abs(change.difference) / error)) if error else 1.0


def _change(now: Level, then: Level) -> Change:
    new, old = now.win_rate or 0.0, then.win_rate or 0.0
    assert now.win_rate_interval and then.win_rate_interval
    (new_low, new_high), (old_low, old_high) = now.win_rate_interval, then.win_rate_interval
    return Change(
        before=old,
        difference=new - old,
        interval=(
            new - old - np.hypot(new - new_low, old_high - old),
            new - old + np.hypot(new_high - new, old - old_low),
        ),
        verdict="harder" if new < old else "easier",
    )
