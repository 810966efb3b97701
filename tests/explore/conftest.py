import pytest

from playmimic.runner.record import record
from tests.explore.runs import dungeon, explored


@pytest.fixture(scope="session")
def demos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demos")
    record(dungeon(), folder, player="hero", matches=3)
    return folder


@pytest.fixture(scope="session")
def healthy(tmp_path_factory, demos):
    run = tmp_path_factory.mktemp("healthy")
    explored(run, steps=30_000, reference=demos)
    return run
