"""Finding where the players tried to move, could not, and then got free."""

import numpy as np

from playmimic.agents.bots.manifest import Coding, Recoveries
from playmimic.agents.bots.policy import is_trying_to_move
from playmimic.compare.controls import DEAD_ZONE, MOST_SETTINGS, ControlSettings, fit_motion_model
from playmimic.core.arrays import Floats
from playmimic.core.controls import Controls
from playmimic.training.fit_controls import runs
from playmimic.training.recorded import Recorded
from playmimic.training.rows import spread_rows

_CRAWL, _LEAP = 0.1, 10.0  # times the players' usual pace
_SHORTEST_SPELL_SECONDS = 0.4
_LEAST_PATIENCE_SECONDS = 0.8
_SECONDS_BEFORE, _SECONDS_AFTER = 0.2, 1.3  # of a recovery, from the moment that it works
_FEWEST, _MOST = 5, 24


def fit_recoveries(
    recorded: Recorded, levels: Floats, place: tuple[int, ...], coding: Coding
) -> Recoveries | None:
    rate, stride = recorded.spec.rate, coding.stride
    # In a log with seconds between its steps, a whole recovery falls between two of them.
    if not (place and rate and round(_SECONDS_AFTER * rate)):
        return None
    places = levels[:, list(place)]
    moved = np.linalg.norm(places[recorded.shifted(stride)] - places, axis=1)
    if not moved.any():
        return None
    pace = float(np.median(moved[moved > 0]))
    actions = recorded.actions
    speeds = np.linalg.norm(places[recorded.shifted(1)] - places, axis=1)
    pushes = _pushes(recorded, np.where(speeds < _LEAP * pace, speeds, 0), coding)
    in_vain = (
        (moved < _CRAWL * pace) & is_trying_to_move(pushes, actions) & (recorded.steps_left > 0)
    )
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
        pushes=pushes,
        patience=int(np.ceil(patience / stride)),
        moves=actions[rows[spread_rows(np.flatnonzero(got_free), _MOST)]].tolist(),
    )


def _pushes(
    recorded: Recorded, speeds: Floats, coding: Coding
) -> tuple[tuple[int, float, float], ...]:
    """The positions of each control that move the player, as the report finds them."""
    axes, controls = coding.axes.each, Controls(coding.spec)
    slack = [DEAD_ZONE * max(axis.high - axis.rest, axis.rest - axis.low) for axis in axes]
    off_rest = np.abs(recorded.axes - coding.rests[: len(axes)]) > slack
    settings = np.hstack([off_rest, recorded.switches.clip(0, MOST_SETTINGS)])
    is_choice = (False,) * len(axes) + tuple((~controls.is_button).tolist())
    moves = fit_motion_model([(ControlSettings(settings, is_choice), speeds)]).moves
    pushes = []
    for place, (axis, dead) in enumerate(zip(axes, slack, strict=True)):
        if dead and moves[place, 1]:
            pushes += [(place, axis.low, axis.rest - dead), (place, axis.rest + dead, axis.high)]
    for place, options in enumerate(controls.option_counts, len(axes)):
        moving = np.flatnonzero(moves[place, :options]).tolist()
        pushes += [(place, option, option) for option in moving]
    return tuple(pushes)
