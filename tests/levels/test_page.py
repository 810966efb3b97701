import re

import pytest
from gymnasium import spaces

from playmimic.core.errors import InputError
from playmimic.core.spaces import channels_of
from playmimic.core.spec import Spec
from playmimic.levels.page import render_rating
from playmimic.levels.rating import Rating, rate_level
from playmimic.levels.write import read_rating
from playmimic.runner.play_results import Plays


@pytest.mark.parametrize("far_end", [(0, 10), (10, 0)], ids=["a ladder", "a track"])
def test_a_level_that_is_a_line_gets_a_board(tmp_path, far_end):
    plays = Plays.unplayed(range(2))
    plays.note(0, 0, 1, False, (0, 0))
    plays.note(1, 1, 9, True, far_end)
    level = rate_level("line", {"bot": plays}, {"bot": None}, has_wins=True)
    rating = Rating(game="line", options={}, personas=["bot"], matches=2, seed=0, levels=[level])
    channels = channels_of(spaces.Discrete(2), "action")
    spec = Spec(observation=channels, action=channels, bounds=((0, 0), far_end))
    page = render_rating(rating, spec, {}, {"line": ""}, None, tmp_path)
    assert float(re.search(r'class="board" viewBox="0 0 100 (.+?)"', page)[1]) > 0


def test_an_infinite_version_is_damage(tmp_path):
    (tmp_path / "levels.json").write_text('{"version": 1e999}')
    with pytest.raises(InputError, match="is damaged"):
        read_rating(tmp_path)
