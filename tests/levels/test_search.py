import numpy as np
import pytest

from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat
from playmimic.levels.inputs import choose_personas
from playmimic.levels.search.analysis import AnalyseLevel
from playmimic.levels.search.identity import backward_moves, identities
from playmimic.levels.search.simulator import Method, Simulator
from playmimic.levels.search.subgoal import find_subgoal
from playmimic.samples.sokoban.game import Sokoban
from tests.levels import puzzles

UP, RIGHT, DOWN, LEFT = range(4)
COPY = Method(300, "copy")
STRAIGHT = "#######\n#     #\n#@ $ .#\n#     #\n#######"
# The box must go round the long way, and a push to the right puts it in a corner.
TEMPTING = "#####\n#.  #\n#   #\n#@$ #\n#  ##\n#####"
TWO_BOXES = "#######\n#  #  #\n# $ $ #\n#.#@ .#\n#     #\n#######"
HOPELESS = "#######\n#@ $ $#\n#  .. #\n#######"
LONG_HALL = "#" * 45 + "\n#ED@" + " " * 39 + "L#\n" + "#" * 45


@pytest.fixture
def heartbeat(tmp_path):
    yield (own := Heartbeat(tmp_path / "heartbeat"))
    own.close()


@pytest.fixture
def analyse(heartbeat):
    def analyse(env, level, method=COPY, steps=20_000, patience=100):
        task = AnalyseLevel(level, choose_personas([], [], patience), range(100), method, steps)
        return task(Game(env), heartbeat)

    return analyse


def wins(env, level, solution):
    env.reset(seed=solution.seed, options={"level": level})
    return [env.step(move) for move in solution.moves][-1][4].get("won")


def test_counters_and_moves_that_go_back_are_no_part_of_a_state(heartbeat):
    simulator = Simulator(Game(puzzles.Crates()), heartbeat, TWO_BOXES, 0, COPY)
    simulator.ignored = backward_moves(simulator)
    assert simulator.ignored == {puzzles.RESTART, puzzles.UNDO}
    assert set(identities(simulator)[0].changing) == {("game", "now", "boxes"), ("position",)}


@pytest.mark.parametrize(
    ("game", "level", "way_back", "moves"),
    [
        (puzzles.Crates, TEMPTING, "copy", 7),
        (Sokoban, TEMPTING, "copy", 7),
        (Sokoban, TEMPTING, "replay", 7),
        (puzzles.Slider, "012453", "copy", 3),
        (puzzles.Lever, LONG_HALL, "copy", 82),
        (puzzles.Painter, "#####\n#@  #\n# # #\n#   #\n#####", "copy", 7),
        (puzzles.Quarry, "##########\n#@     DE#\n##########", "copy", 19),
        (puzzles.Homesick, LONG_HALL.replace(" L", ">L"), "copy", 43),
    ],
    ids=[
        "features",
        "copies",
        "replays",
        "no position",
        "a constant",
        "a record",
        "a counter",
        "a way home",
    ],
)
def test_the_shortest_solution_is_found_and_wins_in_the_game(analyse, game, level, way_back, moves):
    found = analyse(game(), level, Method(300, way_back)).solution
    assert (len(found.moves), wins(game(), level, found)) == (moves, True)


@pytest.mark.parametrize(
    ("game", "level"),
    [(Sokoban, HOPELESS), (puzzles.Slider, "213450"), (puzzles.Maze, "######\n#@ xE#\n######")],
    ids=["boxes", "an odd permutation", "a pit"],
)
def test_a_level_is_proved_unwinnable_by_exhaustion(analyse, game, level):
    found = analyse(game(), level)
    assert (found.solution, found.is_unwinnable) == (None, True)
    assert not found.plays["planner"].wins.any()


@pytest.mark.parametrize(
    ("game", "level", "method", "steps"),
    [
        (puzzles.LateDoor, "######\n#@ DE#\n######", COPY, 20_000),
        (puzzles.Slippery, "##########\n#@xxxxxxE#\n##########", COPY, 20_000),
        (puzzles.Maze, LONG_HALL.replace("L", "E"), Method(20, "copy"), 20_000),
        (Sokoban, TWO_BOXES, COPY, 20),
        (puzzles.Slippery, LONG_HALL.replace("  L", "xxE"), COPY, 20_000),
        (puzzles.Lever, LONG_HALL, Method(300, "replay"), 20_000),
    ],
    ids=["a clock", "luck", "a short match", "a short search", "distant luck", "a hidden state"],
)
def test_no_proof_is_given_for_a_level_that_might_be_won(analyse, game, level, method, steps):
    assert not analyse(game(), level, method, steps).is_unwinnable


def test_a_crash_that_the_search_meets_comes_with_its_moves(analyse):
    found = analyse(puzzles.Fragile(), LONG_HALL.replace("L", "x"))
    _, (moves, cause) = found.crash
    assert (moves.count(RIGHT) - moves.count(LEFT), found.is_unwinnable) == (40, False)
    assert "no such tile" in cause


def test_the_tempting_wrong_move_is_named_with_a_better_one(analyse):
    wrong = analyse(Sokoban(), TEMPTING).wrong_move
    assert (wrong.after, wrong.move, wrong.better, wrong.is_proved) == ((), RIGHT, DOWN, True)
    assert wrong.share > 0.2


def test_a_harder_level_measures_harder_and_fewer_planners_win_it(analyse):
    easy, hard = (analyse(Sokoban(), level, patience=30) for level in (STRAIGHT, TWO_BOXES))
    for measure in ("effort", "solution_length", "surprise", "dead_ends"):
        assert getattr(easy.difficulty, measure) < getattr(hard.difficulty, measure)
    assert 0 < hard.plays["planner"].wins.mean() < 0.8 < easy.plays["planner"].wins.mean()


def test_planners_are_not_drawn_to_death(analyse):
    ledge = "##########\n#xxxxxxxx#\n#@      E#\n##########"
    assert analyse(puzzles.Maze(), ledge).plays["planner"].wins.mean() > 0.9


def test_planners_feel_a_tight_limit_on_moves(analyse):
    room = "########\n#@     #\n#      #\n#     E#\n########"
    free, tight = (
        analyse(game(), room).plays["planner"] for game in (puzzles.Maze, puzzles.Budget)
    )
    assert tight.wins.mean() + 0.15 < free.wins.mean()
    assert tight.steps[tight.wins].max() <= 8


def test_more_patience_wins_more_and_the_same_seeds_give_the_same_plays(analyse):
    hasty, again, patient = (
        analyse(Sokoban(), TWO_BOXES, patience=p).plays["planner"] for p in (30, 30, 1000)
    )
    assert np.array_equal(hasty.steps, again.steps)
    assert hasty.wins.mean() + 0.2 < patient.wins.mean()


def test_without_rewards_the_last_move_of_a_solution_shows_what_progress_is(heartbeat):
    assert find_subgoal([TWO_BOXES], 0, COPY, Game(puzzles.Crates()), heartbeat) == (1, 1)
    assert find_subgoal([TWO_BOXES], 0, COPY, Game(Sokoban()), heartbeat) is None
