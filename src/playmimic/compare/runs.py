"""The stretches of a match in which something holds."""

from collections.abc import Iterator

import numpy as np

from playmimic.core.arrays import Bools


def runs_of(flags: Bools) -> Iterator[range]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return map(range, edges[::2], edges[1::2])
