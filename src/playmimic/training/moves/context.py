"""What a bot keeps of its recordings beside its choices: their pace, and their range of levels."""

import numpy as np

from playmimic.agents.bots.moves.manifest import Familiar, MoveManifest, Thinking
from playmimic.agents.bots.moves.policy import Policy, cues
from playmimic.training.moves.decisions import Decisions

_FEWEST_TIMED, _MOST_TIMED = 20, 20_000
_QUICKEST_PERSON = 0.02  # seconds; a usual move that is quicker was made by a program
_LONGEST_THOUGHT = 30  # times the usual one; a longer one was a break


def fit_thinking(manifest: MoveManifest, decisions: Decisions) -> Thinking | None:
    timed = decisions.seconds > 0
    if timed.sum() < _FEWEST_TIMED:
        return None
    if (usual := np.median(decisions.seconds[timed])) < _QUICKEST_PERSON:
        return None
    timed &= decisions.seconds < _LONGEST_THOUGHT * usual
    steps = decisions.where(timed & (timed.cumsum() <= _MOST_TIMED))
    seen, is_first = steps.padded(), steps.last_move < 0
    chances = Policy(manifest).chances(seen, steps.legal, steps.match_of.astype(np.uint64))
    table = cues(seen, steps.legal, chances, is_first, ~is_first & (steps.taken != steps.last_move))

    centre, scale = table.mean(axis=0), np.where(np.ptp(table, axis=0) > 0, table.std(axis=0), 1)
    scaled, logs = (table - centre) / scale, np.log(steps.seconds)
    ridge = 10 * np.eye(len(centre))
    weights = np.linalg.solve(scaled.T @ scaled + ridge, scaled.T @ (logs - logs.mean())) / scale
    weights[0] = logs.mean() - centre[1:] @ weights[1:]
    return Thinking(weights=weights.tolist(), spread=(logs - table @ weights).std())


def familiar_with(decisions: Decisions, before: Familiar | None = None) -> Familiar:
    is_start = (decisions.last_move < 0) | np.append(False, decisions.ends_level[:-1])
    starts = np.flatnonzero(is_start)
    lengths = np.diff(starts, append=len(decisions))
    levels = np.add.reduceat(decisions.situations, starts) / lengths[:, None]
    if before:
        levels = np.vstack([levels, before.lows, before.highs])
    return Familiar(
        lows=levels.min(axis=0).tolist(),
        highs=levels.max(axis=0).tolist(),
        spreads=decisions.spreads.tolist(),
    )
