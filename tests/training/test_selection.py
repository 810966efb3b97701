import math

import numpy as np
import pytest

import playmimic
from playmimic.agents.bots.file import read_bot
from playmimic.runner.executor import Pool
from playmimic.runner.worker import GameConfig
from playmimic.training.selection import energy_distances, select_by_play
from tests.command import TRACK, run
from tests.runner.track import Track
from tests.training.teaching import learn, show


@pytest.mark.slow
def test_a_checkpoint_that_plays_like_the_recordings_replaces_the_default(tmp_path):
    run("record", TRACK, "--player", "steady", "--matches", 5, "--out", tmp_path / "steady")
    backwards = [({"place": [0, 0]}, {"push": [-1], "gear": 1})] * 5
    show(tmp_path / "wrong", Track.observation_space, Track.action_space, [backwards])
    right, wrong = (learn(tmp_path / name, 30) for name in ("steady", "wrong"))
    style = read_bot(right).manifest.style
    with Pool(GameConfig(TRACK)) as pool:
        for default, other in ((right, wrong), (wrong, right)):
            recordings = playmimic.load(tmp_path / "steady")
            bots = [default, other]
            winner, _ = select_by_play(pool, pool.spec(), recordings, bots, style, [], math.inf)
            assert winner.path == right


def test_the_nearest_player_is_spread_like_the_recordings_and_is_not_the_best():
    rng = np.random.default_rng(0)

    def scoring(mean, spread):
        return [{("score", "total"): score} for score in rng.normal(mean, spread, 100)]

    players = [scoring(20, 3), scoring(10, 0.01), scoring(10, 3), scoring(5, 3)]
    assert energy_distances(scoring(10, 3), players).mean(axis=1).argmin() == 2
