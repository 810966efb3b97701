"""Rating puzzles, whose players plan."""

import csv
import json

import numpy as np
import pytest
from scipy.stats import spearmanr

import playmimic
from tests.command import REPOSITORY, refusal, run
from tests.levels.test_search import HOPELESS, TEMPTING, TWO_BOXES

pytestmark = pytest.mark.slow

EXAMPLE, HALF = REPOSITORY / "examples/sokoban", 24
CRATES = f"{REPOSITORY}/tests/levels/puzzles.py:Crates"
# The box on the goal must first make way for the other.
AGAINST_INSTINCT = "########\n#   ####\n# # ####\n#@$ * .#\n########"
QUICKLY = "--search-steps", 8000, "--matches", 100


def rate(folder, *arguments, out="rating"):
    run("levels", "rate", *arguments, *QUICKLY, "--out", out, cwd=folder)
    return json.loads((folder / out / "levels.json").read_text())


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """Half of the example's collection, with every third level's results kept back."""
    folder = tmp_path_factory.mktemp("example")
    header, *rows = (EXAMPLE / "results.csv").read_text().splitlines()[: 1 + HALF]
    (folder / "warehouse.txt").write_text(
        (EXAMPLE / "warehouse.txt").read_text().split(f"; {HALF + 1}")[0]
    )
    (folder / "known.csv").write_text("\n".join([header, *rows[1::3], *rows[2::3]]))
    (folder / "extra.txt").write_text(f"{TEMPTING}\n\n{HOPELESS}")
    levels = "warehouse.txt", "extra.txt"
    return folder, rate(folder, "sokoban", *levels, "--results", "known.csv")


def test_results_alone_predict_the_levels_that_have_none(example):
    with (EXAMPLE / "results.csv").open() as file:
        kept_back = [*csv.DictReader(file)][:HALF:3]
    levels = {level["name"]: level for level in example[1]["levels"]}
    real = np.array([int(row["wins"]) / int(row["plays"]) for row in kept_back])
    ours = [levels[row["level"]]["calibrated_win_rate"] for row in kept_back]
    low, high = np.transpose(
        [levels[row["level"]]["calibrated_win_rate_interval"] for row in kept_back]
    )
    assert spearmanr(ours, real).statistic > 0.5
    assert np.mean((low <= real) & (real <= high)) >= 0.75
    assert example[1]["calibration"]["error"] < 0.9 * example[1]["calibration"]["error_of_mean"]


def test_a_solution_is_a_recording_that_replays_and_a_proof_gives_a_rate_of_0(example):
    folder, rating = example
    *_, tempting, hopeless = rating["levels"]
    assert (hopeless["name"], hopeless["winnable"], hopeless["calibrated_win_rate"]) == (
        "extra-2",
        False,
        0,
    )
    file = folder / "rating" / tempting["solution"]["file"]
    assert playmimic.load(file)[0].outcome.won
    assert "repeated the match exactly" in run("replay", file)


def test_the_page_says_why_a_level_is_hard_and_plays_its_solution(example, browser):
    page, problems = browser.new_page(), []
    page.on("pageerror", problems.append)
    page.goto((example[0] / "rating/report.html").as_uri())

    def opened(card):
        card.locator("summary").click()
        return card

    tempting, hopeless = (
        opened(page.locator(".rated", has_text=name)) for name in ("extra-1", "extra-2")
    )
    assert "Yes, in 7 moves" in tempting.inner_text()
    assert 'play "right". That loses for good; "down" leads on' in tempting.inner_text()
    assert tempting.locator(".wrong-move img").count() == 2
    assert "No. The search tried every move" in hopeless.inner_text()
    played = opened(page.locator(".rated", has=page.locator(".winning canvas")).first)
    played.get_by_text("Step 0: start").wait_for()
    played.locator("input").press("End")
    assert "push" in played.locator("output").inner_text()
    assert problems == []


def test_a_generated_level_has_the_calibrated_rate_that_was_wanted(example):
    folder, rating = example
    wishes = "--win-rate", 0.85, "--count", 1, "--rating", "rating", "--out", "new"
    run("levels", "generate", "sokoban", *wishes, cwd=folder)
    levels = "warehouse.txt", "new"
    *_, new = rate(folder, "sokoban", *levels, "--results", "known.csv", out="again")["levels"]
    assert (new["winnable"], rating["personas"]) == (True, ["planner"])
    assert new["calibrated_win_rate"] == pytest.approx(0.85, abs=0.08)


def test_a_bot_plans_where_its_instinct_gets_stuck(tmp_path):
    easy = "--set", "boxes=1", "--player", "puzzler", "--matches", 40
    run("record", "sokoban", *easy, "--out", "demos", cwd=tmp_path)
    assert "likes pushing a box onto a goal" in run(
        "train", "demos", "--out", "a.bot", "--minutes", 0.3, cwd=tmp_path
    )
    (tmp_path / "level.txt").write_text(AGAINST_INSTINCT)
    call = "sokoban", "level.txt", "--bot", "a.bot", "--max-steps", 100
    ((planning,), (by_instinct,)) = (
        rate(tmp_path, *call, *more)["levels"] for more in ((), ("--patience", 0))
    )
    assert (planning["planned"] > 0, by_instinct["planned"]) == (True, 0)
    assert planning["win_rate"] > by_instinct["win_rate"] + 0.05


def test_the_workers_make_no_difference_in_a_studios_own_game(tmp_path):
    for name, text in {"a": TEMPTING, "b": TWO_BOXES}.items():
        (tmp_path / f"{name}.txt").write_text(text)
    one, two = (rate(tmp_path, CRATES, "a.txt", "b.txt", "--workers", n)["levels"] for n in (1, 2))
    assert [(x["win_rate"], x["difficulty"]) for x in one] == [
        (x["win_rate"], x["difficulty"]) for x in two
    ]
    assert [level["winnable"] for level in one] == [True, True]
    assert len([*(tmp_path / "rating/solutions").iterdir()]) == 2


def test_what_cannot_be_done_is_refused_with_its_cause(example, tmp_path):
    (tmp_path / "set.txt").write_text(f"{TEMPTING}\n\n{TEMPTING.replace('$', '?')}")
    call = "levels", "rate", "sokoban", "--out", "rating"
    assert "set.txt, line 11, column 3" in refusal(*call, "set.txt", cwd=tmp_path)
    no_search = example[0] / "extra.txt", "--search-steps", 0
    assert "Say who plays" in refusal(*call, *no_search, cwd=tmp_path)
    wishes = "--win-rate", 0.5, "--count", 1, "--rating", example[0] / "rating", "--out", "new"
    said = refusal("levels", "generate", "rogue", "--bot", "table-2", *wishes, cwd=tmp_path)
    assert 'is calibrated for the personas "planner"' in said


def test_a_game_that_never_says_won_is_not_called_unwinnable(tmp_path):
    (tmp_path / "hall.txt").write_text("######\n#@  E#\n######")
    (level,) = rate(tmp_path, CRATES.replace("Crates", "Silent"), "hall.txt")["levels"]
    assert (level["win_rate"], level["winnable"]) == (None, None)
