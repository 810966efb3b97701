"""The kinds of array that cross between modules."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Values: TypeAlias = dict[str, Array]
"""An observation or an action, or a run of them, by channel name."""


def clamp(values: Floats, low: Floats | float, high: Floats | float) -> Floats:
    """As `np.clip`, whose checks take longer than the work on the few values of one step."""
    clamped: Floats = np.minimum(np.maximum(values, low), high)
    return clamped
