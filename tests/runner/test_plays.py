import numpy as np
import pytest
from gymnasium.utils import EzPickle

import playmimic
from playmimic.agents.look_ahead import LookAhead
from playmimic.agents.players import UnsavedBot, choose_player
from playmimic.connectors.catalog import open_game
from playmimic.core.errors import InputError
from playmimic.core.heartbeat import Heartbeat
from playmimic.runner.record import record
from playmimic.runner.rollouts import PlayLevel
from playmimic.runner.worker import GameConfig
from playmimic.samples.rogue.levels import free_level
from playmimic.training.moves.train import MoveSettings, fit_move_bot
from tests.command import THIN_ICE

TABLE_2 = choose_player("table-2")


@pytest.fixture
def heartbeat(tmp_path):
    return Heartbeat(tmp_path / "heartbeat")


@pytest.fixture(scope="module")
def rogue():
    return open_game("rogue", {})


@pytest.fixture(scope="module")
def two_styles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("days")
    for style in ("collector", "novice"):
        game = GameConfig("rogue", {"days": 2, "first_day": 6})
        record(game, folder, player=style, matches=3, workers=1)
    return fit_move_bot(playmimic.load(folder), MoveSettings(styles=2), np.inf)[0]


def moves_made(game, task, heartbeat, monkeypatch):
    """Of each play, as the game got them, beside the results."""
    from playmimic.samples.rogue.game import DayBatch

    given, step = [], DayBatch.step
    with monkeypatch.context() as patch:
        patch.setattr(
            DayBatch, "step", lambda days, moves: given.append(moves) or step(days, moves)
        )
        plays = task(game, heartbeat)
    if not task.in_batches:
        return plays, [each.tolist() for each in np.split(np.hstack(given), plays.steps.cumsum())][
            :-1
        ]
    moves = [[] for _ in plays.seeds]
    for number, row in enumerate(given):
        for play, move in zip(np.flatnonzero(plays.steps > number), row, strict=True):
            moves[play].append(move)
    return plays, moves


@pytest.mark.parametrize("method", ["choice", "q-mimic"])
@pytest.mark.slow
def test_the_fast_path_and_the_game_agree_move_for_move(
    rogue, two_styles, heartbeat, monkeypatch, method
):
    player, rng = (
        UnsavedBot(two_styles) if method == "choice" else TABLE_2,
        np.random.default_rng(0),
    )
    for level in (free_level(rng).text for _ in range(8)):
        (fast, ours), (slow, theirs) = (
            moves_made(
                rogue, PlayLevel(player, level, range(7, 19), 60, way), heartbeat, monkeypatch
            )
            for way in (True, False)
        )
        assert ours == theirs
        for name in ("scores", "wins", "ends"):
            np.testing.assert_array_equal(getattr(fast, name), getattr(slow, name))
        assert fast.sampled_steps == slow.sampled_steps
        gaps = (fast.feature_sums - slow.feature_sums) / fast.sampled_steps
        np.testing.assert_allclose(gaps, 0, atol=1e-6)


@pytest.mark.slow
def test_a_bot_thinks_about_as_long_as_its_players(two_styles, rogue):
    act = UnsavedBot(two_styles)(rogue)(0)
    step, seconds = rogue.reset(0), []
    while not step.is_last:
        step = rogue.step(act(step.observation, step.info))
        seconds.append(act.seconds)
    assert 0.5 < np.median(seconds) < 2.5


def test_look_ahead_fetches_the_food_without_which_the_exit_is_too_far(rogue, heartbeat):
    level = "food 7\n.......E\n" + "........\n" * 6 + "s...@...\n"
    assert PlayLevel(LookAhead(TABLE_2, 5), level, range(1))(rogue, heartbeat).wins.all()


@pytest.mark.slow
def test_look_ahead_wins_whole_runs_that_its_bot_alone_loses(rogue, heartbeat):
    alone, ahead = (
        PlayLevel(player, None, range(6))(rogue, heartbeat).wins.sum()
        for player in (TABLE_2, LookAhead(TABLE_2, 5))
    )
    assert alone <= 2 < 4 <= ahead


@pytest.mark.slow
def test_a_game_of_chance_is_searched_through_copies(tmp_path, heartbeat):
    record(GameConfig(THIN_ICE), tmp_path / "demos", player="skater", matches=40, workers=1)
    settings = MoveSettings("q-mimic", converge=True)
    bot = UnsavedBot(fit_move_bot(playmimic.load(tmp_path / "demos"), settings, np.inf)[0])
    game = open_game(THIN_ICE, {})
    # The short way is over thin ice, which a search that foresaw the game's luck would never break.
    plays = PlayLevel(LookAhead(bot, 2), "S~G", range(60))(game, heartbeat)
    assert 0.5 < plays.wins.mean() < 0.9

    game.env.unwrapped.__class__ = type("Pickled", (type(game.env.unwrapped), EzPickle), {})
    with pytest.raises(InputError, match="EzPickle starts afresh"):
        LookAhead(bot, 2)(game)


def test_look_ahead_needs_learned_values(rogue, two_styles):
    with pytest.raises(InputError, match="--method q-mimic"):
        LookAhead(UnsavedBot(two_styles))(rogue)
