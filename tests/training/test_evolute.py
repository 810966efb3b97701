"""Problems with a known answer."""

import numpy as np
import pytest
from gymnasium import spaces

from tests.training.teaching import NUMBER, STICK, answers, learned, show_pairs

pytestmark = pytest.mark.slow

NARROW = {"width": 32, "energy_width": 32, "negatives": 16, "learning_rate": 1e-2}  # for speed
TRIGGER = spaces.Box(0, 1, (1,))


@pytest.mark.parametrize(("log_q", "is_right"), [(True, True), (False, False)])
def test_shaped_negatives_bias_the_action_unless_log_q_corrects_them(tmp_path, log_q, is_right):
    show_pairs(tmp_path, NUMBER, STICK, lambda rng: ([0], rng.normal(0.3, 0.2, 1).clip(-1, 1)))
    # The printed method's negatives alone, where nothing but log q can put the bias right.
    bot = learned(tmp_path, 400, "paper", log_q=log_q, inference="sample", temperature=1, **NARROW)
    # These negatives crowd round 0, so p / q leans away from it. 2,000 draws are good to 0.005.
    assert (abs(answers(bot, [0], 2000).mean() - 0.3) < 0.03) == is_right


def test_the_default_method_gives_back_the_players_spread(tmp_path):
    show_pairs(tmp_path, NUMBER, STICK, lambda rng: ([0], rng.normal(0.3, 0.2, 1).clip(-1, 1)))
    drawn = answers(learned(tmp_path, 600, temperature=1), [0], 2000)
    assert drawn.mean() == pytest.approx(0.3, abs=0.025)
    assert drawn.std() == pytest.approx(0.2, abs=0.025)


def either_side(rng):
    return [0], rng.normal(rng.choice([-0.7, 0.7]), 0.05, 1)


def test_evolute_passes_an_obstacle_on_either_side(tmp_path):
    show_pairs(tmp_path, NUMBER, STICK, either_side)
    steering = answers(learned(tmp_path), [0], 300)
    assert (abs(abs(steering) - 0.7) < 0.2).mean() > 0.95
    assert 0.3 < (steering > 0).mean() < 0.7


def test_ff_bc_averages_the_two_sides_and_drives_into_it(tmp_path):
    show_pairs(tmp_path, NUMBER, STICK, either_side)
    assert abs(answers(learned(tmp_path, method="ff-bc"), [0])).max() < 0.15


@pytest.mark.parametrize("inference", ["grid", "no-grad"])
def test_the_papers_searches_find_the_lowest_energy(tmp_path, inference):
    def pair(rng):
        x = rng.uniform(-1, 1)
        return [x], {"sticks": rng.normal([0.6 * x, -0.4], 0.03), "fire": [x > 0]}

    controls = spaces.Dict(sticks=spaces.Box(-1, 1, (2,)), fire=spaces.MultiBinary(1))
    show_pairs(tmp_path, NUMBER, controls, pair)
    bot = learned(tmp_path, 250, "paper", inference=inference, **NARROW)
    for x in (-0.5, 0.5):
        action = bot.act([x])
        assert action["sticks"] == pytest.approx([0.6 * x, -0.4], abs=0.1)
        assert action["fire"] == [x > 0]


def test_keys_and_a_triggers_ends_are_given_exactly(tmp_path):
    def pair(rng):
        x = rng.uniform(-1, 1)
        return [x], ([np.round(x)], [np.clip(2 * x + rng.normal(0, 0.05), 0, 1)])

    show_pairs(tmp_path, NUMBER, spaces.Tuple([STICK, TRIGGER]), pair)
    bot = learned(tmp_path, history=False)
    assert set(answers(bot, [0.5])[:, 0]) <= {-1, 0, 1}
    assert np.median(answers(bot, [-0.8]), axis=0).tolist() == [-1, 0]
    assert np.median(answers(bot, [0.8]), axis=0).tolist() == [1, 1]
    assert np.median(answers(bot, [0.25])[:, 1]) == pytest.approx(0.5, abs=0.1)


def test_a_rare_button_is_pressed_as_often_as_the_player_pressed_it(tmp_path):
    button = spaces.MultiBinary(1)
    show_pairs(tmp_path, NUMBER, button, lambda rng: ([0], [rng.random() < 0.03]), steps=1000)
    assert answers(learned(tmp_path), [0], 5000).mean() == pytest.approx(0.03, abs=0.012)


def test_an_illegal_move_is_never_taken(tmp_path):
    seen = spaces.Dict(action_mask=spaces.MultiBinary(3))
    show_pairs(tmp_path, seen, spaces.Discrete(3), lambda rng: ({"action_mask": [1, 1, 1]}, 0))
    assert 0 not in answers(learned(tmp_path, 30), {"action_mask": np.array([0, 1, 1])})


def test_switches_that_the_player_used_one_at_a_time_are_never_used_together(tmp_path):
    def pair(rng):
        way = rng.integers(3)
        return [0], [way == 1, way == 2, rng.random() < 0.5]

    show_pairs(tmp_path, NUMBER, spaces.MultiBinary(3), pair)
    left, right, fire = answers(learned(tmp_path, 100), [0], 1000).T
    assert not (left & right).any()
    assert (left | right).mean() == pytest.approx(2 / 3, abs=0.06)
    assert (left & fire).mean() == pytest.approx(1 / 6, abs=0.06)
