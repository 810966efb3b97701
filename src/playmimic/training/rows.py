"""A fair sample of the recorded steps."""

import numpy as np

from playmimic.core.arrays import Ints


def spread_rows(rows: Ints, most: int) -> Ints:
    """At most `most` of them, the same ones every time."""
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])
