import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from playmimic.connectors.catalog import open_game
from playmimic.core.errors import InputError
from playmimic.runner.check import check_game
from playmimic.samples.sokoban.game import FEATURES, RESTART, Sokoban
from playmimic.samples.sokoban.levels import read_level, split_collection
from playmimic.samples.sokoban.players import puzzler

UP, RIGHT, DOWN, LEFT = range(4)
ROOM = "  ####\n###  #\n#@$ .#\n# *  #\n######\n"


def begun(level=ROOM):
    env = Sokoban()
    return env, *env.reset(options={"level": level})


def test_it_passes_both_checkers():
    check_env(Sokoban(), skip_render_check=True)
    assert check_game(open_game("sokoban", {}), seconds=1).faults == []


def test_a_level_is_won_when_every_box_is_on_a_goal():
    env, *_ = begun()
    steps = [env.step(move) for move in (UP, RIGHT, RIGHT)]
    assert [(reward, is_over) for _, reward, is_over, *_ in steps] == [
        (0, False),
        (0, False),
        (1, True),
    ]
    assert (steps[-1][4]["won"], steps[-1][4]["position"]) == (True, (3, 2))


def test_a_box_stops_at_a_wall_and_at_another_box():
    _, seen, _ = begun("#######\n#@$$..#\n#*    #\n#######")
    assert seen["action_mask"].tolist() == [0, 0, 0, 0, 1]


def test_a_restart_puts_the_level_and_the_score_back():
    env, start, _ = begun()
    env.step(DOWN)
    assert env.step(RIGHT)[1] == -1
    seen, reward, *_ = env.step(RESTART)
    assert (reward, seen["board"].tolist()) == (1, start["board"].tolist())


def test_the_features_say_what_a_move_does():
    env, *_ = begun()
    rows = env.step(DOWN)[0]["action_features"]
    named = [{name for name, value in zip(FEATURES, row, strict=True) if value} for row in rows]
    assert named[RIGHT] == {"pushing a box", "pushing a box off a goal"}
    assert named[UP] == {"walking toward a loose box", "turning back"}


@pytest.mark.parametrize(
    "text",
    [
        ROOM.replace(" ", "-"),
        ROOM.replace(" ", "\u00a0").replace("\n", "  \r\n"),
        ROOM.replace("$", "b").replace("*", "B").replace("@", "p"),
        "2-4#|3#2-#|#@$-.#|#-*2-#|3(2#)",
        "".join(f"\t{row}\n" for row in ROOM.splitlines()),
        f"\ufeff; 1\n#1 of the set\n\n{ROOM}Title: The #1 room\nAuthor: us\n\n#########\n",
        ROOM.replace(".#", ".#  ; the goal"),
        f"*****\n* ours *\n*****\n\n# Level 1 #\n{ROOM}Big B\nComment:\n* one *\n* two *\n",
    ],
    ids=["dashes", "pasted", "letters", "run lengths", "indented", "notes", "a comment", "banners"],
)
def test_a_level_is_read_as_people_write_it(text):
    assert read_level(text).text == ROOM


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ROOM.replace("$", "?"), r"line 3, column 3: '\?' is none of the tiles"),
        (ROOM.replace("@", " "), "has 0 players"),
        (ROOM.replace(".", " "), "unequal numbers: 2, 1"),
        (ROOM.replace("######", "### ##"), "a gap in its outer wall"),
        (ROOM.replace("$", " ").replace(".", "*"), "no box left"),
        ("#####\n#@$.# easy\n#####", "line 2, column 7"),
        ("5#|#@$.#|5#\n5#|#.$@#|5#", "holds 2 levels"),
        ("just words", "no rows of walls"),
        (f"{ROOM}\n{ROOM}", "holds 2 levels"),
        ("99#|#@$.#|5#", "more than 50 rows or columns"),
    ],
)
def test_a_mistake_in_a_level_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read_level(text)


def test_a_collection_is_split_and_its_errors_name_its_lines(tmp_path):
    text = f"Our set\n\n; 1\n{ROOM}\n; 2\n{ROOM.replace('$', '?')}"
    assert read_level(split_collection(text)[0]).text == ROOM
    (path := tmp_path / "set.xsb").write_text(text)
    with pytest.raises(InputError, match=r"set\.xsb, line 13, column 3"):
        Sokoban(levels=path)


def test_the_scripted_player_solves_most_new_levels():
    env, wins = Sokoban(), 0
    for seed in range(20):
        act, seen = puzzler(seed), env.reset(seed=seed)
        for _ in range(100):
            observation, _, has_won, _, info = env.step(act(*seen))
            if has_won:
                break
            seen = observation, info
        wins += has_won
    assert wins >= 14


def test_a_varied_level_is_another_that_can_be_read():
    env, rng = Sokoban(), np.random.default_rng(0)
    level = env.random_level(rng)
    assert len({read_level(env.vary_level(level, rng)) for _ in range(20)}) > 10
