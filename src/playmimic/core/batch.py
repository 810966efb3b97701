"""Many matches of one level, moved all at once. docs/levels.md says how a game offers this."""

from collections.abc import Collection
from typing import Protocol, Self

from playmimic.core.arrays import Array, Bools, Floats, Ints


class Batch(Protocol):
    """Each array has a row for each match. Moves count from 0."""

    def look(self, columns: Collection[int]) -> tuple[Floats, Array]:
        """Action features and masks. Only these `columns` of the features will be read."""

    def step(self, actions: Ints) -> tuple[Floats, Bools, Bools]:
        """The rewards, whether each level is over, and whether it was won."""

    def positions(self) -> Floats:
        """The players' (x, y), or NaN."""

    def take(self, rows: Ints) -> Self:
        """Copies of these matches. A row may be named more than once."""
