"""Kinds of recording on which cloned bots are known to fail."""

import numpy as np
import pytest
from gymnasium import spaces

import playmimic
from playmimic.training.dataset import Dataset
from playmimic.training.examples import Examples
from playmimic.training.settings import Settings
from tests.recordings.toys import record
from tests.training.teaching import NUMBER, STICK, answers, learned, show, show_pairs

pytestmark = pytest.mark.slow

PAIR = spaces.Box(-np.inf, np.inf, (2,), np.float64)


def test_no_history_and_no_lead_crosses_from_one_match_to_the_next(tmp_path):
    examples = Examples(Dataset(record(tmp_path, 1, 2, 5)), Settings())
    changes = examples.changes[:, 0]
    assert (changes == changes[0]).tolist() == [True, True, False, True, False, False, False, False]
    assert examples.next_decision.tolist() == [0, 2, 2, 4, 5, 6, 7, 7]


def test_a_tap_of_one_tick_at_60_hz_survives_learning_at_10_hz(tmp_path):
    steps = [([tick % 30 / 30], [tick % 30 == 14]) for tick in range(300)]
    show(tmp_path, NUMBER, spaces.MultiBinary(1), [steps] * 6, rate=60)
    bot = learned(tmp_path, decision_rate=10)
    pressed = [tick for tick, (seen, _) in enumerate(steps[:90]) if bot.act(seen)[0]]
    assert pressed == [12, 42, 72]


def test_ammunition_that_never_varied_in_the_recordings_changes_nothing(tmp_path):
    show_pairs(tmp_path, PAIR, STICK, lambda rng: ([x := rng.uniform(-1, 1), 5], [x / 2]))
    bot = learned(tmp_path, 150)
    with_five = answers(bot, [0.6, 5])
    bot.reset(seed=0)
    assert answers(bot, [0.6, 4]).tolist() == with_five.tolist()
    assert with_five.mean() == pytest.approx(0.3, abs=0.05)


def test_values_near_10000_and_axes_in_hundreds_are_learned_like_any_others(tmp_path):
    def pair(rng):
        x = rng.uniform(-1, 1)
        return [10_000 + x, rng.normal(0, 1e-6)], [300 + 200 * abs(x) + rng.normal(0, 3)]

    show_pairs(tmp_path, PAIR, spaces.Box(0, 600, (1,)), pair)
    bot = learned(tmp_path)
    for x in (-0.8, 0.3):
        assert np.median(answers(bot, [10_000 + x, 0])) == pytest.approx(300 + 200 * abs(x), abs=15)


def test_a_bot_that_saw_95_percent_straight_ahead_turns_on_the_cue(tmp_path):
    def pair(rng):
        cue = rng.random() < 0.05
        return [cue, rng.normal()], [rng.normal(0.8, 0.05) if cue else 0]

    show_pairs(tmp_path, PAIR, STICK, pair)
    bot = learned(tmp_path)
    assert (answers(bot, [1, 0]) > 0.5).mean() > 0.9
    assert (answers(bot, [0, 0]) == 0).mean() > 0.95


def test_the_bot_starts_though_every_match_opens_with_seconds_of_nothing(tmp_path):
    steps = [([0, 0], [0])] * 300 + [([tick / 100, tick > 0], [1]) for tick in range(100)]
    show(tmp_path, PAIR, STICK, [steps] * 6, rate=60)
    bot = learned(tmp_path)
    for seed in range(10):
        bot.reset(seed)
        assert answers(bot, [0, 0], times=60).any()


def test_the_bot_switches_on_the_cue_though_it_sees_its_last_action(tmp_path):
    rng = np.random.default_rng(0)
    matches = []
    for _ in range(8):
        cues = np.repeat(rng.integers(2, size=12), 30)
        lasts = np.r_[0, cues[:-1]]
        matches.append([([cue, last], cue) for cue, last in zip(cues, lasts, strict=True)])
    show(tmp_path, PAIR, spaces.Discrete(2), matches)
    bot, action, cues = learned(tmp_path), 0, np.repeat([0, 1] * 5, 30)
    taken = [action := bot.act([cue, action]) for cue in cues]
    assert (taken == cues).mean() > 0.98


def test_an_angle_that_wraps_round_is_seen_as_a_direction(tmp_path):
    rng = np.random.default_rng(0)
    headings = np.cumsum(rng.normal(0, 0.3, 2000)) % (2 * np.pi)
    show(tmp_path, PAIR, STICK, [[([heading, 1], [0]) for heading in headings]])
    examples = Examples(Dataset(playmimic.load(tmp_path)), Settings())
    assert examples.coding.features.columns.angles == ((0, 2 * np.pi),)


def test_an_axis_that_names_a_place_is_learned_as_a_step_from_where_things_are(tmp_path):
    def pair(rng):
        place, side = rng.uniform(50, 450), rng.choice([-1, 1])
        return [place, side * rng.uniform(1, 2)], [place + 5 * side + rng.normal(0, 0.5)]

    show_pairs(tmp_path, PAIR, spaces.Box(0, 512, (1,)), pair)
    bot = learned(tmp_path, history=False)
    assert np.median(answers(bot, [400, -1.1])) == pytest.approx(395, abs=1.5)


def test_a_log_with_a_step_every_five_seconds_can_be_learned_from(tmp_path):
    slow = Dataset(record(tmp_path, 30))
    slow.spec = slow.spec.model_copy(update={"rate": 0.2})
    examples = Examples(slow, Settings())
    assert examples.position_columns
    assert examples.coding.recoveries is None
