import random
import sys

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from playmimic.connectors.catalog import open_game
from playmimic.core.errors import InputError
from playmimic.runner.check import check_game
from playmimic.samples.rogue import features as column
from playmimic.samples.rogue.game import Rogue
from playmimic.samples.rogue.levels import day_level, free_level, read_level, varied
from tests.command import REPOSITORY

UP, RIGHT, DOWN, LEFT = range(4)
OPEN = "........\n" * 5


def begun(bottom, food=100):
    """A level with the exit at the top right, and these rows at the bottom."""
    rows = bottom.split()
    text = "\n".join([".......E", *["........"] * (7 - len(rows)), *rows])
    env = Rogue()
    return env, *env.reset(options={"level": f"food {food}\n{text}"})


def play(env, *moves):
    steps = [env.step(move) for move in moves]
    return [step[1] for step in steps], steps[-1][0], steps[-1][4]


@pytest.mark.filterwarnings("ignore:.*maximum value is infinity")
def test_it_passes_both_checkers():
    check_env(Rogue(days=2), skip_render_check=True)
    checkup = check_game(open_game("rogue", {}), seconds=1)
    assert (checkup.faults, checkup.warnings) == ([], [])
    # A run's days all differ, so no one picture shows them.
    assert [lack.partition(",")[0] for lack in checkup.lacks] == ["A picture of the level"]


def test_the_rewards_are_those_of_table_1():
    rewards, seen, info = play(begun("@as.....")[0], RIGHT, RIGHT, RIGHT)
    assert (rewards, seen["food"][0]) == ([9, 19, -1], 127)
    rewards, seen, info = play(begun("@.......")[0], *[RIGHT] * 7, *[UP] * 7)
    assert (rewards[-1], info["won"], info["events"]) == (299, True, ["exit"])
    rewards, seen, info = play(begun("@.......", food=2)[0], UP, UP)
    assert (rewards, info["won"]) == ([-1, -101], False)


@pytest.mark.parametrize(("zombie", "bite"), [("z", 10), ("Z", 20)])
def test_zombies_bite_after_every_other_move(zombie, bite):
    rewards, _, _ = play(begun(f"@{zombie}......")[0], DOWN, DOWN, DOWN)
    assert rewards == [-1 - bite, -1, -1 - bite]


def test_zombies_go_sideways_first_and_never_round_anything():
    _, _, info = play(begun("..z..... ........ @...#z..")[0], *[DOWN] * 5)
    assert [cell for cell, tile in enumerate(info["tiles"]) if tile == "z"] == [5, 8]


def test_sticks_take_three_chops_and_rocks_never_give_way():
    env, seen, _ = begun("#....... @=......")
    assert seen["action_mask"].tolist() == [0, 1, 0, 0]
    assert [env.step(RIGHT)[4]["position"][0] for _ in range(3)] == [0.5, 0.5, 1.5]
    assert play(env, LEFT, UP)[2]["position"] == (0.5, 0.5)


def test_food_is_carried_through_fifteen_days_with_ever_more_zombies():
    env, zombies = Rogue(food=999), []
    seen, info = env.reset(seed=0)
    act = env.scripted_players["runner"](0)
    while "won" not in info:
        food = seen["food"][0]
        seen, reward, _, _, info = env.step(act(seen, info))
        if "next-level" in info["events"]:
            assert seen["food"][0] == food + reward - 300
            zombies.append(info["tiles"].lower().count("z"))
    assert info["won"]
    assert zombies == [1] * 2 + [2] * 4 + [3] * 8


def test_the_papers_features_are_those_of_an_a_star_search(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, str(REPOSITORY / "benchmarks")])
    from rogue_plain import PlainDay

    env, rng, chooser = Rogue(), np.random.default_rng(0), random.Random(0)
    for _ in range(40):
        level = free_level(rng)
        plain, (seen, info) = PlainDay(*level), env.reset(options={"level": level.text})
        while "won" not in info:
            legal = list(plain.legal_moves())
            assert np.flatnonzero(seen["action_mask"]).tolist() == legal
            np.testing.assert_allclose(
                seen["action_features"][legal, :5], [*map(plain.features, legal)], rtol=1e-6
            )
            plain.step(move := chooser.choice(legal))
            seen, _, _, _, info = env.step(move)
            assert seen["food"][0] == max(plain.food, 0)


@pytest.mark.slow
def test_the_richer_features_tell_the_moves_apart():
    features = begun(".Z...... @..a....")[1]["action_features"]
    assert features[[UP, RIGHT], column.BITTEN].tolist() == [2, 2]
    assert features[[UP, RIGHT], column.TO_FOOD].tolist() == [0, 1]
    features = begun("=....... @.......")[1]["action_features"]
    assert features[[UP, RIGHT], column.SHORTEST].tolist() == [0, 1]
    assert features[[UP, RIGHT], column.STARTS_CHOP].tolist() == [1, 0]


def test_the_styles_differ_as_their_names_say():
    env, totals = Rogue(days=1, first_day=8), {}
    for name, style in env.scripted_players.items():
        events, seconds = [], []
        for seed in range(25):
            (seen, info), act = env.reset(seed=seed), style(seed)
            while "won" not in info:
                seen, _, _, _, info = env.step(act(seen, info))
                events += info["events"]
                seconds.append(act.seconds)
        meals = events.count("apple") + events.count("soda")
        totals[name] = len(seconds), meals, events.count("bite"), np.median(seconds)
    steps, meals, bites, seconds = (sorted(totals, key=lambda n: totals[n][at]) for at in range(4))
    assert (steps[0], meals[-1], bites[0], seconds[-1]) == (
        "runner",
        "collector",
        "cautious",
        "novice",
    )
    assert bites.index("reckless") > bites.index("runner")


def test_generated_and_varied_levels_can_be_read_back():
    rng = np.random.default_rng(0)
    level = day_level(15, 50, rng)
    for _ in range(500):
        level = varied(level, rng)
        assert read_level(level.text, "it") == level


def test_a_level_may_be_typed_with_blanks_remarks_and_windows_line_ends():
    clean = f"food 30\n.......E\n{OPEN}..z.=.a.\n@.....#Z\n"
    spaced = "\r\n".join("  " + " ".join(row) + " ; a row" for row in clean.split("\n")[1:-1])
    assert read_level(f"\ufeff; mine\r\n\r\n{spaced}\r\nFood: 30", "it") == read_level(clean, "it")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f".......E\n{OPEN}..x.....\n@.......", "line 7, column 3: 'x' is none of the tiles"),
        (f".......E\n{OPEN}.......\n@.......", "line 7, column 7: a row has 8 tiles"),
        (f".......E\n{OPEN}@.......", "line 7, column 1: a level has 8 rows, and this one has 7"),
        (f"@......E\n{OPEN}........\n.@......", r"line 8, column 2: a level has at most 1 start"),
        (f"........\n{OPEN}........\n@.......", "ends without its exit"),
        (f"z......E\n{OPEN}zzzzzzzZ\n@.......", "line 7, column 8: a level has at most 8 zombies"),
        ("food lots\n", "line 1, column 6: the food must be a whole number"),
        ("; nothing yet", "holds no level"),
    ],
)
def test_a_wrong_level_gets_its_line_and_column(text, message):
    with pytest.raises(InputError, match=message):
        read_level(text, "mine.txt")
