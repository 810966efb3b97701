import json
import time
import zipfile

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from scipy.optimize import approx_fprime
from scipy.special import softmax

import playmimic
from playmimic.agents.bots.file import MoveFile, read_bot
from playmimic.agents.bots.moves.words import describe_move_bot
from playmimic.core.errors import InputError
from playmimic.training.moves import q_mimic
from playmimic.training.moves.decisions import read_decisions
from playmimic.training.moves.logit import Logit, Priors
from playmimic.training.moves.train import MoveSettings, fit_move_bot, new_q_bot, update_q_bot


class Market(gymnasium.Env):
    """Offers with random features. The reward is the first feature of the one that is taken."""

    metadata = {"turn_based": True, "feature_names": ["cheese", "mould", "paper"]}

    def __init__(self, offers=4, steps=60, scale=1.0, first=0):
        self.offers, self.steps, self.scale, self.first = offers, steps, scale, first
        self.observation_space = spaces.Dict(
            action_features=spaces.Box(-np.inf, np.inf, (offers, 3)),
            action_mask=spaces.MultiBinary(offers),
        )
        self.action_space = spaces.Discrete(offers, start=first)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left = self.steps
        return self.look(), {}

    def step(self, action):
        self.left -= 1
        reward = self.features[action - self.first, 0]
        return self.look(), reward, not self.left, False, {}

    def look(self):
        self.features = self.np_random.normal(size=(self.offers, 3))
        mask = np.arange(self.offers) != self.np_random.integers(self.offers)
        features = (self.features * self.scale).astype(np.float32)
        return {"action_features": features, "action_mask": mask.astype(np.int8)}


def shop(folder, appeal, slip=0.0, matches=24, **options):
    rng = np.random.default_rng(0)
    with playmimic.Recorder(Market(**options), folder) as env:
        for seed in range(matches):
            seen, is_over = env.reset(seed=seed)[0], False
            while not is_over:
                legal = np.flatnonzero(seen["action_mask"])
                chances = softmax(appeal(env.unwrapped.features[legal]))
                move = rng.choice(legal, p=None if rng.random() < slip else chances)
                seen, _, is_over, _, _ = env.step(move + env.unwrapped.first)
    return playmimic.load(folder)


def trained(matches, **settings):
    return fit_move_bot(matches, MoveSettings(**settings), deadline=np.inf)[0]


def test_the_gradient_is_that_of_the_likelihood(tmp_path):
    decisions = read_decisions(shop(tmp_path, lambda f: f[:, 0], matches=1), [0, 1, 2])
    logit, weights = Logit(decisions, 0), np.linspace(0, 1, len(decisions))
    guess = logit._initial(Priors(1, 1), []) + 0.2

    def log_likelihood(at):
        return logit._log_likelihood(at, decisions, logit._standardized(decisions), weights)

    slope = approx_fprime(guess, lambda at: log_likelihood(at)[0], 1e-7)
    np.testing.assert_allclose(log_likelihood(guess)[1], slope, atol=1e-4)


@pytest.mark.parametrize("scale", [1, 1000])
@pytest.mark.slow
def test_choice_finds_the_weights_and_the_slips_in_any_unit(tmp_path, scale):
    bot = trained(shop(tmp_path, lambda f: f @ [4, -2, 0], slip=0.15, matches=40, scale=scale))
    (style,) = bot.styles
    np.testing.assert_allclose(np.multiply(style.weights, scale), [4, -2, 0], atol=0.6)
    assert (style.slip, style.hidden) == (pytest.approx(0.15, abs=0.05), None)
    words = describe_move_bot(bot)
    assert "likes cheese" in words
    assert "avoids mould" in words
    assert "paper" not in words


@pytest.mark.slow
def test_what_a_bot_likes_is_true_of_its_play_whatever_the_weight(tmp_path, monkeypatch):
    def look(market):
        seen = plain_look(market)
        market.features[:, 1] = market.features[:, 0] + 0.3 * market.features[:, 1]
        return seen | {"action_features": market.features.astype(np.float32)}

    plain_look = Market.look
    monkeypatch.setattr(Market, "look", look)
    bot = trained(shop(tmp_path, lambda f: f @ [4, -1.5, 0]))
    assert bot.styles[0].weights[1] < 0
    assert "likes mould" in describe_move_bot(bot)


@pytest.mark.slow
def test_a_hidden_layer_is_learned_where_no_sum_of_features_will_do(tmp_path):
    bot = trained(shop(tmp_path / "demos", lambda f: -8 * np.abs(f[:, 0])))
    MoveFile(bot).save(tmp_path / "it.bot")
    played = playmimic.load_bot(tmp_path / "it.bot")
    played.reset(seed=0)
    seen = {"action_features": np.outer([-1.5, 0, 1.5, 0], [1, 0, 0]), "action_mask": [1, 1, 1, 0]}
    assert np.mean([played.act(seen) == 1 for _ in range(100)]) > 0.9


def test_a_bots_file_has_the_documented_field_names(tmp_path):
    bot = trained(shop(tmp_path, lambda f: f[:, 0], matches=1))
    MoveFile(bot).save(tmp_path / "it.bot")
    with zipfile.ZipFile(tmp_path / "it.bot") as archive:
        stored = json.loads(archive.read("manifest.json"))
    assert stored.keys() >= {"tastes", "doubts", "thinking", "familiar"}
    assert " ".join(stored["tastes"][0]) == "share weights leanings hunches slip care likings"
    assert read_bot(tmp_path / "it.bot").manifest == bot


@pytest.mark.slow
def test_unlabelled_matches_fall_into_their_styles(tmp_path):
    ones = shop(tmp_path / "a", lambda f: 3 * f[:, 0], matches=12)
    others = shop(tmp_path / "b", lambda f: 3 * f[:, 1], matches=8)
    bot, styles = fit_move_bot(ones + others, MoveSettings(), np.inf)
    assert [round(style.share, 1) for style in bot.styles] == [0.6, 0.4]
    assert [styles[match] for match in ones + others] == [0] * 12 + [1] * 8


def test_a_bot_takes_only_legal_moves_in_the_games_own_numbering(tmp_path):
    MoveFile(trained(shop(tmp_path, lambda f: f[:, 0], 0.5, 2, first=5))).save(tmp_path / "it.bot")
    bot = playmimic.load_bot(tmp_path / "it.bot")
    features = np.array([[0, 0, 0], [np.nan] * 3, [0, 0, 0], [9, 9, 9]])
    seen = {"action_features": features, "action_mask": [1, 0, 1, 0]}
    assert {int(bot.act(seen)) for _ in range(100)} == {5, 7}
    with pytest.raises(InputError, match="NaN or infinity for a legal move"):
        bot.act(seen | {"action_mask": [1, 1, 1, 1]})


def test_features_so_many_that_they_are_stored_as_frames_are_learned_from(tmp_path):
    bot = trained(shop(tmp_path, lambda f: 5 * f[:, 0], matches=1, steps=7, offers=1400))
    assert bot.styles[0].weights[0] > 1


def test_with_no_time_left_there_is_still_a_bot(tmp_path):
    matches = shop(tmp_path, lambda f: 3 * f[:, 0], matches=4)
    assert fit_move_bot(matches, MoveSettings(), time.monotonic())[0].styles[0].weights[0] > 0


def test_one_update_of_q_mimic_is_the_papers(tmp_path):
    (match,) = shop(tmp_path, lambda f: f[:, 0], matches=1, steps=2)
    seen = [match.observation(t) for t in range(2)]
    rows = [np.column_stack([np.ones(4), each["action_features"]]) / 10 for each in seen]
    first, second = (rows[t][match.action(t)] for t in range(2))
    weights = 0.02 * (10 * first[1]) * first  # Nothing is known yet of what follows.
    weights += 0.02 * (10 * second[1] - second @ weights) * second
    values = trained([match], method="q-mimic").values
    np.testing.assert_allclose([values.bias, *values.weights], weights, rtol=1e-5)


def test_learning_match_by_match_is_the_same_as_all_at_once(tmp_path):
    matches = shop(tmp_path, lambda f: f[:, 1], matches=3)
    bot = new_q_bot(matches[0].spec)
    for match in matches:
        bot = update_q_bot(bot, match)
    np.testing.assert_allclose(
        bot.values.weights, trained(matches, method="q-mimic").values.weights
    )


@pytest.mark.parametrize("learn", [q_mimic.learn, q_mimic.converge])
def test_q_mimic_learns_the_reward_whoever_played_and_at_any_scale(tmp_path, learn):
    decisions = read_decisions(shop(tmp_path, lambda f: 2 * f[:, 1], scale=500), [0, 1, 2])
    weights = learn(q_mimic.initial(decisions), decisions).weights
    assert weights[0] > 2 * np.abs(weights[1:]).max()


def test_bad_input_is_named(tmp_path):
    matches = shop(tmp_path, lambda f: f[:, 0], matches=1)
    with pytest.raises(InputError, match='Did you mean "cheese"'):
        trained(matches, without=("chese",))
    with pytest.raises(InputError, match="not all of one game"):
        trained(matches + shop(tmp_path / "other", lambda f: f[:, 0], matches=1, offers=5))
    assert trained(matches, without=("paper",)).names == ["cheese", "mould"]
