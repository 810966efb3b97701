import pytest

import playmimic
from playmimic.agents.bots.file import read_bot
from playmimic.runner.worker import GameConfig
from playmimic.training.settings import Settings
from playmimic.training.train import train
from tests.command import REPOSITORY, run
from tests.training.beam import Beam

pytestmark = pytest.mark.slow

GAME = f"{REPOSITORY}/tests/training/beam.py:Beam"


def mean_score(bot_file):
    bot, game, total = playmimic.load_bot(bot_file), Beam(), 0
    for seed in range(100):
        bot.reset(seed)
        observation, is_over = game.reset(seed=seed)[0], False
        while not is_over:
            observation, reward, _, is_over, _ = game.step(bot.act(observation))
            total += reward
    return total / 100


def practised(folder, player, *options):
    run("record", GAME, "--player", player, "--matches", 12, *options, "--out", folder / "demos")
    settings = Settings(updates=200, temperature=1, history=False, lead=False)
    for name, game in (("cloned", None), ("practised", GameConfig(GAME))):
        train([folder / "demos"], folder / f"{name}.bot", settings, minutes=600, game=game)
    return mean_score(folder / "cloned.bot"), mean_score(folder / "practised.bot")


def test_a_bot_learns_in_the_game_what_its_recordings_did_not_show(tmp_path):
    cloned, after = practised(tmp_path, "steady", "--set", "is_calm=true")
    assert cloned < 16
    assert after > 18
    assert read_bot(tmp_path / "practised.bot").manifest.quality.practised_matches


def test_a_bot_does_not_practise_to_outdo_its_players(tmp_path):
    cloned, after = practised(tmp_path, "clumsy")
    assert cloned == pytest.approx(14, abs=1.5)
    assert after == pytest.approx(14, abs=1.5)
