"""Cheapest routes over a grid of costs. A cell is known by its index in the flattened grid."""

import math
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from playmimic.core.arrays import Array

_CELLS_AHEAD = 6


def grid_graph(cost: Array, *, cuts_corners: bool) -> Any:
    """Joins each inner cell to its neighbours, the diagonal ones too, unless that costs inf."""
    stride = cost.shape[1]
    starts = np.arange(cost.size).reshape(cost.shape)[1:-1, 1:-1].ravel()
    dx, dy = np.array([[1, 0, 1, 1], [0, 1, 1, -1]])[..., None]
    ends = starts + dx * stride + dy
    weights = cost.flat[starts] + cost.flat[ends]
    if not cuts_corners:
        weights = weights + cost.flat[starts + dx * stride] + cost.flat[starts + dy]
    weights[2:] *= math.sqrt(2)
    is_open = np.isfinite(weights)
    edges = np.broadcast_to(starts, ends.shape)[is_open], ends[is_open]
    return sparse.csr_array((weights[is_open], edges), shape=(cost.size, cost.size))


def waypoints(graph: Any, goals: Any) -> Array:
    """[goal, cell]: the cell to steer for, some way along the route, or -1 for no route."""
    _, onward = dijkstra(graph, directed=False, indices=goals, return_predecessors=True)
    onward[np.arange(len(goals)), goals] = goals
    ahead = np.maximum(onward, 0)  # Cell 0 is a corner, which leads nowhere.
    for _ in range(_CELLS_AHEAD - 1):
        ahead = np.maximum(np.take_along_axis(onward, ahead, axis=1), 0)
    return np.where(onward < 0, -1, ahead).astype(np.int32)
