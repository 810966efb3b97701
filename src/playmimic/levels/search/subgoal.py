"""What counts as progress, in a game that rewards only the win.

The last move of a solution completes it. A feature that this move always has, and others seldom,
marks a step toward the win: pushing a box onto a goal, say.
"""

from collections.abc import Sequence

import numpy as np

from playmimic.core.arrays import Floats
from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat
from playmimic.core.moves import FEATURES
from playmimic.levels.search.identity import backward_moves, identities
from playmimic.levels.search.simulator import Method, Simulator, Subgoal
from playmimic.levels.search.solve import solve

_LEVELS, _WINS, _STEPS = 6, 2, 10_000
_MAX_SHARE = 0.1  # of all moves


def find_subgoal(
    levels: Sequence[str], seed: int, method: Method, game: Game, heartbeat: Heartbeat
) -> Subgoal | None:
    """By a short search of the smallest levels."""
    if all(channel.name != FEATURES for channel in game.spec.observation):
        return None
    winning: list[Floats] = []
    others: list[Floats] = []
    for level in sorted(levels, key=lambda text: (len(text.strip()), text))[:_LEVELS]:
        simulator = Simulator(game, heartbeat, level, seed, method)
        if len(winning) == _WINS or not simulator.replay(()):
            break
        simulator.ignored = backward_moves(simulator)
        graph = solve(simulator, identities(simulator), _STEPS).graph
        is_move, after = graph.is_move[graph.expanded], graph.successors[graph.expanded]
        goes_on = is_move & ~(graph.won | graph.lost)[after]
        if graph.features is None or graph.gains[graph.expanded][goes_on].any():
            return None
        if graph.won.any() and goes_on.any():
            winning.append(graph.features[is_move & graph.won[after]])
            others.append(graph.features[goes_on])
    if not winning:
        return None
    last_moves = np.vstack(winning)
    shares = (np.vstack(others) == last_moves[0]).mean(axis=0)
    shares[(last_moves != last_moves[0]).any(axis=0) | (shares == 0)] = 1
    column = int(shares.argmin())
    return Subgoal(column, float(last_moves[0, column])) if shares[column] < _MAX_SHARE else None
