"""Fitting the normalisation of an observation's numbers, and finding what they stand for."""

import numpy as np

from playmimic.agents.bots.encoding import FULL_TURNS, ColumnEncoder, Features, Scaler
from playmimic.core.arrays import Bools, Floats
from playmimic.core.spec import Channels
from playmimic.training.dataset import Dataset, subsample

_MAX_CATEGORIES = 1024
_MAX_CELLS = 10_000_000  # of a table that anything is fitted on
_MAX_FITTED_COLUMNS = 512
_OUTLIER_SHARE = 0.005
_MARGIN = 0.25  # beyond the recorded range, as a share of it, that a value may go in play


def fit_features(dataset: Dataset, stride: int) -> Features:
    now, before = dataset.numbers, dataset.numbers[dataset.shifted(-stride)]
    columns = _fit_columns(dataset.number_channels, now, before)
    some = subsample(np.arange(len(now)), _most_rows(columns(now[:1])))
    raw = columns(now[some])
    return Features(
        columns=columns, levels=_fit_scaler(raw), changes=_fit_scaler(raw - columns(before[some]))
    )


def levels_and_changes(dataset: Dataset, features: Features, stride: int) -> tuple[Floats, Floats]:
    numbers, before = dataset.numbers, dataset.shifted(-stride)
    levels, changes = np.empty((2, len(numbers), features.size), np.float32)
    # In chunks, since the intermediate results take many times the memory of the last.
    for rows in np.array_split(np.arange(len(numbers)), 1 + 10 * levels.size // _MAX_CELLS):
        levels[rows], changes[rows] = features(numbers[rows], numbers[before[rows]])
    return levels, changes


def _most_rows(table: Floats) -> int:
    return _MAX_CELLS // max(int(table.shape[1]), 1)


def _fit_columns(channels: Channels, now: Floats, before: Floats) -> ColumnEncoder:
    plain, angles, categories = [], [], []
    largest = 2 * float(np.abs(now[np.isfinite(now)]).max(initial=0.5))
    for column, kind in enumerate(
        channel.kind for channel in channels for _ in range(channel.size)
    ):
        values, earlier = (np.clip(table[:, column], -largest, largest) for table in (now, before))
        is_choice = kind in ("discrete", "multi_discrete")
        if is_choice and len(seen := np.unique(values)) <= _MAX_CATEGORIES:
            categories += [(column, float(value)) for value in seen]
        elif full_turn := _full_turn(values, values - earlier):
            angles.append((column, full_turn))
        else:
            plain.append(column)
    return ColumnEncoder(
        plain=tuple(plain), angles=tuple(angles), categories=tuple(categories), largest=largest
    )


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
    return Scaler(
        centre=usual.mean(axis=0).tolist(),
        gain=np.divide(1, usual.std(axis=0), out=np.zeros(len(low)), where=_varies(table)).tolist(),
        low=(low - _MARGIN * (high - low)).tolist(),
        high=(high + _MARGIN * (high - low)).tolist(),
    )


def _varies(table: Floats) -> Bools:
    """By more than rounding."""
    return np.asarray(np.ptp(table, axis=0) > 1e-9 * np.abs(table).max(axis=0))


def ridge(levels: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Ridge regression's weights, and the share of each target's variance that they explain."""
    if not targets.size or levels.shape[1] > _MAX_FITTED_COLUMNS:
        return np.zeros((levels.shape[1], targets.shape[1])), np.zeros(targets.shape[1])
    some = subsample(np.arange(len(levels)), _most_rows(levels))
    x, y = (each[some] - each[some].mean(axis=0, dtype=np.float64) for each in (levels, targets))
    rows, size = x.shape
    weights = np.linalg.solve(x.T @ x + 1e-4 * rows * np.eye(size), x.T @ y)
    # With about as many columns as rows, anything can be "explained".
    residual, total = (y - x @ weights).var(axis=0) * rows / max(rows - 10 * size, 1), y.var(axis=0)
    return weights, 1 - np.divide(residual, total, out=np.ones_like(total), where=total > 0)


def shows_motion(levels: Floats, changes: Floats) -> bool:
    """Whether the observation already holds a speed: a column that tells how another changes."""
    if len(levels) < 2 or levels.shape[1] > _MAX_FITTED_COLUMNS:
        return False
    moving = (changes != np.median(changes, axis=0)).mean(axis=0) > 0.5
    # A value that flips at every step also gives away its own change, and is no speed.
    smooth = (np.diff(levels, axis=0) ** 2).mean(axis=0) < levels.var(axis=0)
    _, explained = ridge(levels, np.clip(changes[:, moving & smooth], -4, 4))
    return bool((explained > 0.8).any())


def position_columns(levels: Floats, positions: Floats) -> tuple[int, ...]:
    """The two columns that are the player's position on the map, if the observation has them."""
    rows = subsample(np.flatnonzero(np.isfinite(positions).all(axis=1)), _most_rows(levels))
    if not (len(rows) and levels.size):
        return ()
    seen, true = (table[rows] - table[rows].mean(axis=0) for table in (levels, positions))
    lengths = np.outer(np.linalg.norm(true, axis=0), np.linalg.norm(seen, axis=0))
    correlations = np.abs(true.T @ seen) / (lengths + 1e-30)
    is_there = (correlations.max(axis=1) > 0.995).all()
    return tuple(correlations.argmax(axis=1).tolist()) if is_there else ()
