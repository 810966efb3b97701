"""The checks that a run cannot make, and those of them that the earlier run could."""

from collections.abc import Mapping

import numpy as np

from playmimic.compare.grid import known_rows, usable_bounds
from playmimic.core.arrays import Floats
from playmimic.findings.findings import Kind
from playmimic.report.sides import Side

_POSITION = 'the player\'s place in info["position"]'
_NEARLY_ALL = 0.9
_NEED_POSITION: tuple[Kind, ...] = "stuck", "out-of-bounds", "unreached"


def unchecked(side: Side, has_others: bool) -> dict[Kind, str]:
    """With what each needs. `has_others` says that there are positions to compare with."""
    if not side.paths:
        watches_view = any(one.match.spec.watches_view for one in side.played)
        return dict.fromkeys(_NEED_POSITION[watches_view:], _POSITION)
    lacks: dict[Kind, str] = {}
    if usable_bounds(side.played[0].match.spec.bounds) is None:
        lacks["out-of-bounds"] = 'the map\'s corners in metadata["bounds"]'
    if not has_others:
        lacks["unreached"] = "positions to compare with, from --reference or --against"
    return lacks


def lost_checks(
    now: Side, before: Side, lacks: Mapping[Kind, str], had_others: bool
) -> dict[str, str]:
    """A game that stops telling something must not pass for one in which nothing is wrong."""
    if not any(result.steps for result in now.results):
        return {}  # Its crash is the finding.
    lacked = unchecked(before, had_others)
    lost: dict[str, str] = {kind: need for kind, need in lacks.items() if kind not in lacked}
    ours, theirs = _shares_placed(now), _shares_placed(before)
    share, usual = ours.mean(), theirs.mean() if len(theirs) else 0
    # Some games give none while the player is dead, and that share changes with the play.
    has_fallen = share < (_NEARLY_ALL if usual > 0.99 else usual / 2 if usual > 0.5 else 0)
    if has_fallen or (usual and theirs.all() and not ours.all()):
        need = f"{_POSITION}, which only {share:.0%} of the steps now give" if share else _POSITION
        lost |= {kind: need for kind in _NEED_POSITION if kind not in lacked or kind == "unreached"}
    # Many games say "won" only when it is true, and their silence is then a loss.
    told = [[one.won for one in side.results if not one.is_cut_short] for side in (now, before)]
    if set(told[0]) == {None} and False in told[1] and None not in told[1]:
        lost["wins"] = 'info["won"] on the last step'
    return lost


def _shares_placed(side: Side) -> Floats:
    shares = [
        len(known_rows(rows := one.motion().positions)) / len(rows) if one.motion else 0
        for one in side.played
        if len(one.match)
    ]
    return np.array(shares)
