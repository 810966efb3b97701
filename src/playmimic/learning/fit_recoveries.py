"""Finding where the players tried to move, could not, and then got free."""

import numpy as np

from playmimic.bots.recoveries import Recoveries
from playmimic.core.arrays import Floats
from playmimic.learning.fit_controls import runs
from playmimic.learning.recorded import Recorded
from playmimic.learning.rows import spread_rows

_CRAWL, _LEAP = 0.1, 10.0  # times the players' usual pace
_SHORTEST_SPELL_SECONDS = 0.4
_LEAST_PATIENCE_SECONDS = 0.8
_SECONDS_BEFORE, _SECONDS_AFTER = 0.2, 1.3  # of a recovery, from the moment that it works
_FEWEST, _MOST = 5, 24


def fit_recoveries(
    recorded: Recorded, levels: Floats, place: tuple[int, ...], rests: Floats, stride: int
) -> Recoveries | None:
    rate = recorded.spec.rate
    if not (place and rate):
        return None
    places = levels[:, list(place)]
    moved = np.linalg.norm(places[recorded.shifted(stride)] - places, axis=1)
    if not moved.any():
        return None
    pace = float(np.median(moved[moved > 0]))
    actions = np.concatenate([recorded.axes, recorded.switches], axis=1)
    in_vain = (moved < _CRAWL * pace) & (actions != rests).any(axis=1) & (recorded.steps_left > 0)
    starts, lengths = runs(in_vain)
    is_spell = in_vain[starts] & (lengths >= _SHORTEST_SPELL_SECONDS * rate)
    ends, lengths = (starts + lengths)[is_spell], lengths[is_spell]

    moments = np.arange(-round(_SECONDS_BEFORE * rate), round(_SECONDS_AFTER * rate), stride)
    is_whole = recorded.steps_left[ends] > _SECONDS_AFTER * rate
    rows, lengths = ends[is_whole, None] + moments, lengths[is_whole]
    got_free = (moved[rows].max(axis=1) < _LEAP * pace) & (moved[rows].mean(axis=1) > _CRAWL * pace)
    if got_free.sum() < _FEWEST:
        return None
    patience = max(np.quantile(lengths[got_free], 0.9), _LEAST_PATIENCE_SECONDS * rate)
    return Recoveries(
        place=place,
        crawl=_CRAWL * pace,
        leap=_LEAP * pace,
        patience=int(np.ceil(patience / stride)),
        moves=actions[rows[spread_rows(np.flatnonzero(got_free), _MOST)]].tolist(),
    )
