"""Where a command's matches are played: here, or on a cluster."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from playmimic.core.errors import needs_extra
from playmimic.runner.crew import Hire
from playmimic.runner.pool import Pool


@contextmanager
def hiring(address: str | None) -> Iterator[Hire]:
    if address is None:
        yield Pool
        return
    with needs_extra("cluster", "--cluster"):
        from playmimic.runner.cluster.connection import Connection
        from playmimic.runner.cluster.crew import ClusterCrew
    with closing(Connection(address)) as connection:
        yield lambda game, workers: ClusterCrew(connection, game, workers)
