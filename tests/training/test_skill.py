import json

import numpy as np
import pytest

import playmimic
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
