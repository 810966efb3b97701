import re

import pytest
from gymnasium import spaces

from playmimic.core.errors import InputError
from playmimic.core.spaces import channels_of
from playmimic.core.spec import Spec
from playmimic.levels.preview import Preview
from playmimic.levels.rating import Rating, rate_level
from playmimic.levels.report import read_rating, write_rating
from playmimic.runner.rollouts import Rollouts


@pytest.mark.parametrize("far_end", [(0, 10), (10, 0)], ids=["a ladder", "a track"])
def test_a_level_that_is_a_line_gets_a_board(tmp_path, far_end):
    plays = Rollouts(range(2))
    plays.won[:], plays.ends[:] = [False, True], [(0, 0), far_end]
    level = rate_level("line", {"bot": plays}, {})
    rating = Rating(game="line", options={}, personas=["bot"], matches=2, seed=0, levels=[level])
    channels = channels_of(spaces.Discrete(2), "action")
    spec = Spec(observation=channels, action=channels, bounds=((0, 0), far_end))
    write_rating(tmp_path, rating, spec, {"line": Preview("")}, None)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert float(re.search(r'class="board" viewBox="0 0 100 (.+?)"', page)[1]) > 0


def test_an_infinite_version_is_damage(tmp_path):
    (tmp_path / "levels.json").write_text('{"version": 1e999}')
    with pytest.raises(InputError, match="is damaged"):
        read_rating(tmp_path)
