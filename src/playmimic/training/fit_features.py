"""Working out from the recordings how to present their numbers to a network."""

from collections.abc import Iterator

import numpy as np

from playmimic.agents.bots.encoding import FULL_TURNS, Columns, Features, Scaler
from playmimic.core.arrays import Bools, Floats, Ints
from playmimic.core.spec import Channels
from playmimic.training.rows import spread_rows

_MOST_CATEGORIES = 1024
_MOST_CELLS = 10_000_000  # of a table that anything is fitted on
_MOST_FITTED_COLUMNS = 512
_OUTLIER_SHARE = 0.005
_MARGIN = 0.25  # beyond the recorded range, as a share of it, that a value may go in play


def fit_features(channels: Channels, now: Floats, before: Floats) -> Features:
    columns = _fit_columns(channels, now, before)
    rows = _some_rows(len(now), columns(now[:1]).size)
    levels = columns(now[rows])
    changes = levels - columns(before[rows])
    return Features(columns=columns, levels=_fit_scaler(levels), changes=_fit_scaler(changes))


def apply_features(features: Features, now: Floats, before: Floats) -> tuple[Floats, Floats]:
    """A part at a time, since the steps in between take many times the memory of the result."""
    levels, changes = np.empty((2, len(now), features.size), np.float32)
    for rows in np.array_split(np.arange(len(now)), 1 + 10 * levels.size // _MOST_CELLS):
        levels[rows], changes[rows] = features(now[rows], before[rows])
    return levels, changes


def _some_rows(rows: int, columns: int) -> Ints:
    return spread_rows(np.arange(rows), _MOST_CELLS // max(columns, 1))


def linear_fit(levels: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Ridge weights, and the share of each target's variance that they explain."""
    if not targets.size or levels.shape[1] > _MOST_FITTED_COLUMNS:
        return np.zeros((levels.shape[1], targets.shape[1])), np.zeros(targets.shape[1])
    some = _some_rows(*levels.shape)
    levels, targets = levels[some], targets[some]
    inputs = levels - levels.mean(axis=0, dtype=np.float64)
    centred = targets - targets.mean(axis=0, dtype=np.float64)
    rows, size = inputs.shape
    weights = np.linalg.solve(inputs.T @ inputs + 1e-4 * rows * np.eye(size), inputs.T @ centred)
    # With about as many columns as rows, anything can be "explained".
    left = (centred - inputs @ weights).var(axis=0) * rows / max(rows - 10 * size, 1)
    total = centred.var(axis=0)
    return weights, 1 - np.divide(left, total, out=np.ones_like(left), where=total > 0)


def shows_motion(levels: Floats, changes: Floats) -> bool:
    """Whether the observation already holds a speed: a column that tells how another changes."""
    if len(levels) < 2 or levels.shape[1] > _MOST_FITTED_COLUMNS:
        return False
    moving = (changes != np.median(changes, axis=0)).mean(axis=0) > 0.5
    # A value that flips at every step also gives away its own change, and is no speed.
    smooth = (np.diff(levels, axis=0) ** 2).mean(axis=0) < levels.var(axis=0)
    explained = linear_fit(levels, np.clip(changes[:, moving & smooth], -4, 4))[1]
    return bool((explained > 0.8).any())


def place_columns(levels: Floats, positions: Floats) -> tuple[int, ...]:
    """The two columns that are the player's place on the map, if the observation has them."""
    known = np.flatnonzero(np.isfinite(positions).all(axis=1))
    rows = known[_some_rows(len(known), levels.shape[1])]
    if not (len(rows) and levels.size):
        return ()
    seen, true = (table[rows] - table[rows].mean(axis=0) for table in (levels, positions))
    lengths = np.outer(np.linalg.norm(true, axis=0), np.linalg.norm(seen, axis=0))
    correlations = np.abs(true.T @ seen) / (lengths + 1e-30)
    is_there = (correlations.max(axis=1) > 0.995).all()
    return tuple(correlations.argmax(axis=1).tolist()) if is_there else ()


def _fit_columns(channels: Channels, now: Floats, before: Floats) -> Columns:
    plain, angles, categories = [], [], []
    largest = 2 * float(np.abs(now[np.isfinite(now)]).max(initial=0.5))
    for column, is_choice in enumerate(_choice_columns(channels)):
        values, earlier = (np.clip(table[:, column], -largest, largest) for table in (now, before))
        if is_choice and len(seen := np.unique(values)) <= _MOST_CATEGORIES:
            categories += [(column, float(value)) for value in seen]
        elif full_turn := _full_turn(values, values - earlier):
            angles.append((column, full_turn))
        else:
            plain.append(column)
    return Columns(
        plain=tuple(plain), angles=tuple(angles), categories=tuple(categories), largest=largest
    )


def _choice_columns(channels: Channels) -> Iterator[bool]:
    for channel in channels:
        yield from [channel.kind in ("discrete", "multi_discrete")] * channel.size


def _full_turn(values: Floats, changes: Floats) -> float | None:
    """An angle spans a full turn, and wraps round it."""
    for turn in FULL_TURNS:
        spans_it = 0.97 * turn <= np.ptp(values) <= 1.001 * turn
        ways = (changes > 0.8 * turn).any(), (changes < -0.8 * turn).any()
        # A scrolling distance may well span 360 too, but it wraps one way only.
        wraps = all(ways) if turn == 360 else any(ways)
        leaps = ((np.abs(changes) > 0.25 * turn) & (np.abs(changes) < 0.75 * turn)).mean()
        if spans_it and wraps and leaps < 0.02:
            return turn
    return None


def _fit_scaler(table: Floats) -> Scaler:
    low, high = table.min(axis=0), table.max(axis=0)
    # A respawn's leap must not set the scale, unless rare values are all that varies.
    usual = np.clip(table, *np.quantile(table, [_OUTLIER_SHARE, 1 - _OUTLIER_SHARE], axis=0))
    usual = np.where(_varies(usual), usual, table)
    varies = _varies(table)
    return Scaler(
        centre=usual.mean(axis=0).tolist(),
        gain=np.divide(1, usual.std(axis=0), out=np.zeros(len(low)), where=varies).tolist(),
        low=(low - _MARGIN * (high - low)).tolist(),
        high=(high + _MARGIN * (high - low)).tolist(),
    )


def _varies(table: Floats) -> Bools:
    """By more than rounding."""
    return np.asarray(np.ptp(table, axis=0) > 1e-9 * np.abs(table).max(axis=0))
