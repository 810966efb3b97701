"""A bot remembers what its players went by, and keeps to one of their routes."""

import json
from itertools import pairwise

import numpy as np
import pytest
from gymnasium import spaces

import playmimic
from playmimic.agents.bots.file import read_bot
from playmimic.agents.bots.memory import Recall
from playmimic.training.dataset import Dataset
from playmimic.training.examples import Examples
from playmimic.training.settings import Settings
from tests.command import COURIER, LOFT, SIGNPOSTS, run
from tests.training.teaching import NUMBER, STICK, learn, learned, show

pytestmark = pytest.mark.slow

SIGN_AND_DOOR = spaces.Box(-1, 1, (2,))


def examples_of(folder):
    return Examples(Dataset(playmimic.load(folder)), Settings())


def playtested(folder, game, teacher, updates, *options):
    run("record", game, "--player", teacher, "--matches", 40, *options, "--out", folder / "demos")
    said = run("train", "demos", "--updates", updates, "--out", "my.bot", cwd=folder)
    played = "--bot", "my.bot", "--matches", 20, "--seed", 1000, *options
    run("playtest", game, *played, "--out", "run", cwd=folder)
    return said, json.loads((folder / "run/report.json").read_text())["matches"]


def test_a_bot_goes_to_the_door_that_a_sign_named_ten_seconds_before(tmp_path):
    said, matches = playtested(tmp_path, SIGNPOSTS, "reader", 1000)
    assert 'It remembers what "sign" showed earlier' in said
    assert sum(match["won"] for match in matches) >= 16


def test_a_sign_is_also_found_in_pictures(tmp_path):
    options = "--player", "reader", "--matches", 24, "--set", "pictures=true"
    run("record", SIGNPOSTS, *options, "--out", tmp_path)
    examples = examples_of(tmp_path)
    assert examples.coding.memory.view == "rgb"
    at_doors = examples.dataset.steps_left == 0
    holds, went_left = examples.facts[at_doors, 0], examples.dataset.positions[at_doors, 1] > 0
    assert abs(np.corrcoef(holds, went_left)[0, 1]) == pytest.approx(1)


def test_a_quarter_of_the_matches_take_the_side_route_as_in_the_recordings(tmp_path):
    said, matches = playtested(tmp_path, LOFT, "wanderer", 2500)
    assert "one of 2 routes" in said
    assert 3 <= sum("loft" in match["events"] for match in matches) <= 7


def trials(rng, signs):
    """A sign, a wait of any length, and a door at which the stick gives what the sign said."""
    for sign in signs:
        yield from [([sign, 0], [0])] * 3 + [([0, 0], [0])] * rng.integers(20, 120)
        yield from [([0, 1], [sign])] * 2


def answers_at_doors(bot, signs):
    played = [(seen, bot.act(seen)[0]) for seen, _ in trials(np.random.default_rng(1), signs)]
    return [action for (before, _), (seen, action) in pairwise(played) if seen[1] > before[1]]


def test_each_new_sign_takes_the_place_of_the_last(tmp_path):
    rng = np.random.default_rng(0)
    show(tmp_path, SIGN_AND_DOOR, STICK, [[*trials(rng, rng.choice([-1, 1], 8))] for _ in range(8)])
    signs = [1, 1, -1, 1, -1, -1, 1]
    assert answers_at_doors(learned(tmp_path, steady_hands=False), signs) == signs


def test_a_value_is_remembered_and_not_only_its_side(tmp_path):
    rng = np.random.default_rng(0)
    matches = [[*trials(rng, rng.choice([-1, 1], 8) * rng.uniform(0.2, 1, 8))] for _ in range(12)]
    show(tmp_path, SIGN_AND_DOOR, STICK, matches)
    signs = [0.9, -0.4, 0.4, -0.8]
    bot = learned(tmp_path, 600, steady_hands=False, temperature=0)
    assert answers_at_doors(bot, signs) == pytest.approx(signs, abs=0.15)


def test_training_and_play_recall_the_same(tmp_path):
    rng = np.random.default_rng(0)
    show(tmp_path, SIGN_AND_DOOR, STICK, [[*trials(rng, rng.choice([-1, 1], 8))] for _ in range(8)])
    examples = examples_of(tmp_path)
    memory = examples.coding.memory
    assert any(fact.reset for fact in memory.facts)
    timed = memory.facts[0].model_copy(update={"reset": None, "lasts": 30})
    memory = memory.model_copy(update={"facts": (*memory.facts, timed)})
    examples.coding = examples.coding.model_copy(update={"memory": memory})
    own = examples.of_own_play(examples.dataset.matches, takes_route=False)
    for match in range(8):
        rows, recall = own.dataset.match_of == match, Recall(memory, takes_route=False, seed=0)
        assert np.allclose([recall.update(levels) for levels in own.levels[rows]], own.facts[rows])


def test_nothing_is_remembered_where_the_game_shows_all_that_matters(tmp_path):
    run("record", COURIER, "--player", "dawdler", "--matches", 20, "--out", tmp_path)
    manifest = read_bot(learn(tmp_path, 1)).manifest
    assert not manifest.coding.memory.facts
    assert not manifest.style.takes_route


def test_a_fork_is_found_in_matches_that_go_on_at_random_after_it(tmp_path):
    rng, matches = np.random.default_rng(0), []
    for sign in rng.choice([-1, 1], 24):
        steps = [([sign * (step < 5), step / 200], [sign * (step > 90)]) for step in range(100)]
        moves = np.repeat(rng.uniform(-1, 1, 30), 20)
        places = 0.8 + 0.2 * np.sin(np.cumsum(moves) / 20)
        matches.append(steps + [([0, x], [move]) for x, move in zip(places, moves, strict=True)])
    show(tmp_path, SIGN_AND_DOOR, STICK, matches)
    assert 0 in {fact.signal for fact in examples_of(tmp_path).coding.memory.facts}


def test_a_key_is_not_held_before_it_is_reached(tmp_path):
    rng, matches = np.random.default_rng(0), []
    for start in rng.integers(30, 70, 20):
        there, back = range(start, 10, -1), range(10, 100)
        matches.append([([x / 100], [-1]) for x in there] + [([x / 100], [1]) for x in back])
    show(tmp_path, NUMBER, STICK, matches)
    examples = Examples(Dataset(playmimic.load(tmp_path)), Settings(history=False))
    assert (examples.facts[:, 0] == examples.axes[:, 0]).all()
