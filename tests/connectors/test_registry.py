from contextlib import closing

import pytest
from gymnasium import spaces

from playmimic.connectors.catalog import open_game
from playmimic.connectors.programs.game import ConnectorConfig, ProgramGame
from playmimic.connectors.registry import CONNECTORS
from playmimic.core.errors import InputError
from tests.connectors.configs import write_config


class DiceConfig(ConnectorConfig, frozen=True):
    sides: int = 6


class DiceGame(ProgramGame):
    def _open(self, shared_with, stack):
        stack.callback((self.folder / "closed").touch)
        if self.config.sides < 2:
            raise InputError("A die needs two sides.")
        self.observation_space = self.action_space = spaces.Discrete(self.config.sides)


@pytest.fixture(autouse=True)
def dice(monkeypatch):
    monkeypatch.setitem(CONNECTORS, "dice", (DiceConfig, DiceGame))


def test_a_listed_connector_gets_its_table_with_the_options_and_is_closed(tmp_path):
    with closing(open_game(str(write_config(tmp_path, "dice", sides=4)), {"sides": 20})) as game:
        assert game.env.action_space == spaces.Discrete(20)
        assert not (tmp_path / "closed").exists()
    assert (tmp_path / "closed").exists()


def test_a_connector_that_fails_to_open_leaves_nothing_open(tmp_path):
    with pytest.raises(InputError, match="two sides"):
        open_game(str(write_config(tmp_path, "dice", sides=1)), {})
    assert (tmp_path / "closed").exists()


def test_a_misspelt_key_of_any_table_is_named(tmp_path):
    with pytest.raises(InputError, match=r'no key of \[dice\]. Did you mean "sides"'):
        open_game(str(write_config(tmp_path, "dice", sids=4)), {})
