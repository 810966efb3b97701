import numpy as np
import pytest

from playmimic.training.moves.skill import means_differ, temperature_for


def test_two_recordings_are_enough_where_the_bot_never_comes_near_them():
    ours = np.random.default_rng(0).exponential(30, 200)
    assert means_differ(ours, np.array([400.0, 2500.0]))
    assert not means_differ(ours, np.array([10.0, 70.0]))


def test_players_who_won_all_of_a_few_matches_may_have_been_lucky():
    ours = (np.arange(200) < 170).astype(float)
    assert not means_differ(ours, np.ones(8))
    assert means_differ(ours, np.ones(60))
    assert not means_differ(np.ones(50), (np.arange(200) < 198).astype(float))


def test_one_lucky_try_does_not_set_the_temperature():
    means = {0.2: 800, 0.4: 200, 0.45: 90, 0.5: 110, 0.8: 50, 1.0: 30}
    results = {temperature: np.full(10, mean) for temperature, mean in means.items()}
    assert temperature_for(100, results, rises=False) == pytest.approx(0.474, abs=0.001)
    assert temperature_for(400, results, rises=False) == pytest.approx(0.283, abs=0.001)
    assert temperature_for(5000, results, rises=False) == pytest.approx(0.2)
