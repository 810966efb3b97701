import gymnasium
import pytest
from gymnasium import spaces

from playmimic.core.capabilities import Capability
from playmimic.core.game import Game, read_reset


class Unplayable(gymnasium.Env):
    observation_space = action_space = spaces.Discrete(1)

    def reset(self, **_):
        raise AssertionError("it was reset")


class Puzzle(Unplayable):
    metadata = {"bounds": [[0, 0], [4, 4]]}

    def random_level(self, rng):
        return "#.#"


def test_capabilities_are_found_through_wrappers_and_without_play():
    capabilities = Game(gymnasium.Wrapper(Puzzle())).capabilities
    assert capabilities.flags == Capability.BOUNDS | Capability.LEVELS
    assert Capability.BOUNDS in capabilities
    assert Capability.BOUNDS | Capability.RENDER not in capabilities
    assert capabilities.random_level(None) == "#.#"


def test_a_plain_game_has_no_hooks():
    capabilities = Game(Unplayable()).capabilities
    assert not (capabilities.flags or capabilities.scripted_players or capabilities.copy_match)


@pytest.mark.parametrize(("level", "signals"), [(0, {"level": "0"}), (None, {})])
def test_the_level_is_a_signal_as_text_and_no_part_of_the_digest(level, signals):
    spec = Game(Unplayable()).spec
    step = read_reset(spec, (0, {"level": level}))
    assert step.signals == signals
    assert step.digest == read_reset(spec, (0, {})).digest
