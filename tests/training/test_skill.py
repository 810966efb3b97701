import json

import numpy as np
import pytest

import playmimic
from playmimic.training.moves.skill import means_differ, temperature_for
from tests.command import REPOSITORY, run
from tests.playtest.cliff import Cliff

CLIFF = f"{REPOSITORY}/tests/playtest/cliff.py:Cliff"


def mean_score(path):
    bot, env, steps = playmimic.load_bot(path), Cliff(), 0
    for seed in range(1000, 1100):
        bot.reset(seed)
        seen, _ = env.reset(seed=seed)
        for _ in range(150):
            seen, _, fell, _, _ = env.step(bot.act(seen))
            steps += 1
            if fell:
                break
    return steps / 100


@pytest.mark.parametrize("pay", [1, 0], ids=["by score", "by length"])
@pytest.mark.slow
def test_playing_makes_a_bot_as_good_as_its_player_and_no_better(tmp_path, pay):
    playing = "--set", f"pay={pay}", "--player", "climber", "--matches", 40
    run("record", CLIFF, *playing, "--out", "demos", cwd=tmp_path)
    run("train", "demos", "--out", "plain.bot", cwd=tmp_path)
    said = run("train", "demos", "--out", "tuned.bot", "--game", CLIFF, cwd=tmp_path)
    assert ("it scored" if pay else "it lasted") in said
    theirs = np.mean([len(match) for match in playmimic.load(tmp_path / "demos")])
    assert mean_score(tmp_path / "plain.bot") < 0.85 * theirs
    assert mean_score(tmp_path / "tuned.bot") == pytest.approx(theirs, rel=0.15)
    assert json.loads(run("inspect", "tuned.bot", "--json", cwd=tmp_path))["temperature"] < 1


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
