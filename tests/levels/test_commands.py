import csv
import json
import os
import pty
import select
import subprocess
import sys

import numpy as np
import pytest

import playmimic
from tests.command import REPOSITORY, THIN_ICE, refusal, run, start

pytestmark = pytest.mark.slow

LAKES = REPOSITORY / "examples/lakes"
HOSTILE = "=<img src=x onerror=alert(1)>"
EASY = ".......E\n" + "........\n" * 6 + "@.......\n"
WALLED = EASY.replace(".......E\n........", "......#E\n......##")
AMBUSH = "food 22\n" + EASY.replace(".......E\n........", ".....Z.E\n......Z.")


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lake")
    for player in ("skater", "worrier"):
        run("record", THIN_ICE, "--player", player, "--matches", 200, "--out", folder / player)
    assert "avoids open water" in run("train", "skater", "--out", "skater.bot", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def rogue(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rogue")
    run("record", "rogue", "--player", "runner", "--matches", 3, "--out", "demos", cwd=folder)
    run("train", "demos", "--out", "runner.bot", cwd=folder)
    (folder / "levels").mkdir()
    for name, text in {"1": EASY, f"2 {HOSTILE}": AMBUSH, HOSTILE: WALLED}.items():
        (folder / "levels" / f"{name}.txt").write_text(text, "utf-16", newline="\r\n")
    rate(folder, "rogue", "levels", "--bot", "runner.bot", "--solver", "table-2")
    return folder


def rate(folder, *arguments, out="rating", status=0):
    run("levels", "rate", *arguments, "--out", out, cwd=folder, status=status)
    return json.loads((folder / out / "levels.json").read_text())["levels"]


def test_a_bots_win_rates_are_its_players_on_a_game_with_no_fast_path(lake):
    levels = rate(lake, THIN_ICE, LAKES, "--bot", "skater.bot", "--player", "skater")
    assert [level["name"] for level in levels] == ["1-pond", "2-narrows", "3-bay"]
    assert [level["is_spike"] for level in levels] == [False, True, False]
    for bot, player in (level["personas"] for level in levels):
        assert bot["win_rate"] == pytest.approx(player["win_rate"], abs=0.07)
        assert bot["win_rate_interval"][0] < bot["win_rate"] < bot["win_rate_interval"][1]


def test_personas_go_by_folder_or_else_by_style(lake):
    run("personas", "skater", "worrier", "--out", "by-folder", cwd=lake)
    assert sorted(bot.name for bot in lake.glob("by-folder/*.bot")) == ["skater.bot", "worrier.bot"]
    run("personas", "skater", "worrier", "--styles", 2, "--out", "by-style", cwd=lake)
    with (lake / "by-style/personas.csv").open(encoding="utf-8-sig") as file:
        rows = [
            (row["persona"] == "style-1", "skater" in row["player"]) for row in csv.DictReader(file)
        ]
    assert abs(np.corrcoef(np.array(rows).T)[0, 1]) > 0.3
    (level,) = rate(lake, THIN_ICE, LAKES / "1-pond.txt", "--bot", "by-folder", "--matches", 5)
    assert [each["name"] for each in level["personas"]] == ["skater", "worrier"]


def test_personas_finish_a_folder_that_broke_off_and_keep_one_that_is_whole(lake):
    call = "personas", "skater", "worrier", "--out", "broken-off"
    (in_the_way := lake / "broken-off/personas.csv").mkdir(parents=True)
    assert "personas.csv" in refusal(*call, cwd=lake)
    assert (lake / "broken-off/skater.bot").exists()
    in_the_way.rmdir()
    (lake / "broken-off/skater.bot").write_text("put here since")
    assert "Wrote 2 bots" in run(*call, cwd=lake)
    assert (lake / "broken-off/skater.earlier-1.bot").read_text() == "put here since"
    assert "holds bots already" in refusal(*call, cwd=lake)


def test_a_rating_says_what_can_be_won_and_its_losing_play_replays(rogue):
    easy, ambush, walled = json.loads((rogue / "rating/levels.json").read_text())["levels"]
    assert (easy["win_rate"], easy["winnable"], easy["losing_play"]) == (1, True, None)
    assert (walled["win_rate"], walled["winnable"]) == (0, False)
    assert walled["personas"][0]["unlike_recordings"]
    assert ambush["deaths"][0]["position"][0] > 3
    file = rogue / "rating" / ambush["losing_play"]["file"]
    assert playmimic.load(file)[0].outcome.won is False
    assert "repeated the match exactly" in run("replay", file)
    assert f"\n'{HOSTILE}," in (rogue / "rating/levels.csv").read_text("utf-8")


def test_the_page_shows_a_losing_play_and_keeps_names_as_text(rogue, browser):
    page, problems = browser.new_page(), []
    page.on("pageerror", problems.append)
    page.on("console", problems.append)
    page.goto((rogue / "rating/report.html").as_uri())
    assert page.locator("#level-2 summary > b").inner_text() == HOSTILE
    page.locator(".point circle").nth(1).click()
    card = page.locator("#level-1 .losing")
    card.get_by_text("Step 0: start").wait_for()
    first = card.locator("canvas").evaluate("canvas => canvas.toDataURL()")
    card.locator("input").press("End")
    assert "death" in card.locator("output").inner_text()
    assert card.locator("canvas").evaluate("canvas => canvas.toDataURL()") != first
    assert page.locator("#level-1 .death").count() > 0
    assert problems == []


def test_an_edit_is_held_against_the_rating_before_it(rogue, tmp_path):
    (tmp_path / "1.txt").write_text(AMBUSH)
    (tmp_path / "playmimic.toml").write_text("player = 'novice'\n[levels.rate]\nmatches = 50\n")
    (level,) = rate(
        tmp_path, "rogue", "1.txt", "--bot", rogue / "runner.bot", "--against", rogue / "rating"
    )
    assert (level["plays"], level["change"]["verdict"], level["change"]["before"]) == (
        50,
        "harder",
        1,
    )


AWKWARD = """
import numpy as np
from examples.thin_ice import ThinIce

class Awkward(ThinIce):
    metadata = {"turn_based": True}

    def reset(self, *, seed=None, options=None):
        if seed == 3:
            raise KeyError("no spawn point")
        return super().reset(seed=seed, options=options)

    def step(self, action):
        observation, reward, over, _, info = super().step(action)
        self.tracks.clear()
        return observation, reward, over, False, info

    def look(self):
        observation, info = super().look()
        observation["action_features"][observation["action_mask"] == 0] = np.nan
        return observation, info

    def level_picture(self):
        raise OSError("no tiles")
"""


def test_a_rating_outlasts_crashes_endless_plays_and_nan_for_illegal_moves(lake, tmp_path):
    (tmp_path / "awkward.py").write_text(
        f"import sys\nsys.path.append({str(REPOSITORY)!r})\n{AWKWARD}"
    )
    (tmp_path / "island.txt").write_text("S..\n..G\n")
    (tmp_path / "stay.py").write_text("def make(seed):\n    return lambda seen, info: 0\n")
    personas = "--bot", lake / "skater.bot", "--player", "stay.py:make", "--matches", 5
    (level,) = rate(tmp_path, "awkward.py:Awkward", "island.txt", *personas, status=1)
    assert (level["crashes"], level["stopped"]) == (2, 4)
    assert [each["win_rate"] for each in level["personas"]] == [0.8, 0]
    assert level["losing_play"]["seed"] != 3


def test_generated_levels_differ_and_are_won_as_often_as_was_wanted(rogue):
    wishes = "--bot", "runner.bot", "--win-rate", "60%", "--count", 2, "--out", "new"
    run("levels", "generate", "rogue", *wishes, cwd=rogue)
    levels = rate(rogue, "rogue", "new", "--bot", "runner.bot", "--matches", 2000, out="of-new")
    assert [level["win_rate"] for level in levels] == pytest.approx([0.6, 0.6], abs=0.07)
    assert len({path.read_text() for path in rogue.glob("new/*.txt")}) == 2


def test_mistakes_are_named_before_anything_is_played(rogue, lake, tmp_path):
    def refused(*arguments):
        return refusal("levels", "rate", *arguments, "--out", tmp_path / "rating", cwd=tmp_path)

    (tmp_path / "bad.txt").write_text(EASY.replace("@.", "@?"))
    assert "bad.txt, line 8, column 2" in refused("rogue", "bad.txt", "--bot", rogue / "runner.bot")
    assert "bad.txt: ValueError: a lake needs" in refused(THIN_ICE, "bad.txt", "--player", "skater")
    (tmp_path / "empty.txt").write_text(" \r\n", "utf-8-sig")
    assert "empty.txt is empty" in refused(THIN_ICE, "empty.txt", "--player", "skater")
    assert "does not fit the game" in refused(
        "rogue", rogue / "levels", "--bot", lake / "skater.bot"
    )
    assert not (tmp_path / "rating").exists()
    wrong = "train", lake / "skater", "--out", tmp_path / "x.bot", "--encoder", "small"
    assert "--encoder is not for the method choice" in refusal(*wrong)


def test_a_bot_goes_on_learning_from_its_own_play(tmp_path):
    def learned():
        call = "rogue", "--player", "q.bot", "--learn", "q.bot", "--matches", 2, "--out", "own"
        run("record", *call, cwd=tmp_path)
        return json.loads(run("inspect", "q.bot", "--json", cwd=tmp_path))

    first, second = learned(), learned()
    (kept,) = tmp_path.glob("q.earlier-*.bot")
    assert json.loads(run("inspect", kept, "--json")) == first
    assert (first["trained_on"]["matches"], second["trained_on"]["matches"]) == (2, 4)
    assert first["values"]["weights"] != second["values"]["weights"]


def test_a_person_plays_in_a_terminal_and_each_move_keeps_its_time(tmp_path):
    (tmp_path / "short.txt").write_text(EASY.replace("E", ".").replace("@...", "@..E"))
    call = "record", "rogue", "--set", "level=short.txt", "--matches", "1", "--out", "demos"
    ours, theirs = pty.openpty()
    screen = b""

    def press(keys, after):
        nonlocal screen
        while after not in screen:
            assert select.select([ours], [], [], 120)[0], screen
            screen += os.read(ours, 4096)
        screen = b""
        select.select([], [], [], 0.5)
        os.write(ours, keys)

    command = [sys.executable, "-m", "playmimic", *call, "--terminal"]
    with subprocess.Popen(
        command, stdin=theirs, stdout=theirs, stderr=theirs, cwd=tmp_path
    ) as game:
        press(b"\x1b[B", after=b"Backspace")
        press(b"\x1b[C", after=b"is not allowed now")
        press(b"dd", after=b"Backspace")
        press(b"\r", after=b"keep it")
    (match,) = playmimic.load(tmp_path / "demos")
    assert (game.returncode, match.outcome.won, len(match)) == (0, True, 3)
    seconds = match.read_track().seconds
    assert seconds[0] > 0.9
    assert seconds[1] > 0.4


def remarks(*arguments, cwd):
    with start(*arguments, cwd=cwd) as process:
        errors = process.communicate()[1]
    assert process.returncode == 0, errors
    return errors


def game_file(folder, text):
    (folder / "game.py").write_text(f"import sys\nsys.path.append({str(REPOSITORY)!r})\n{text}")
    return "game.py:Game"


def test_training_keeps_each_earlier_bot_and_none_becomes_a_persona(lake, tmp_path):
    bot, earlier = tmp_path / "bots/my.bot", []
    for player in ("skater", "worrier", "skater"):
        said = remarks("train", lake / player, "--method", "q-mimic", "--out", bot, cwd=tmp_path)
        earlier.append(bot.read_bytes())
    kept = [bot.with_name(f"my.earlier-{number}.bot") for number in (1, 2)]
    assert [path.read_bytes() for path in kept] == earlier[:2]
    assert f"is kept as {kept[1]}" in said
    (level,) = rate(tmp_path, THIN_ICE, LAKES / "1-pond.txt", "--bot", "bots", "--matches", 2)
    assert [each["name"] for each in level["personas"]] == ["my"]


@pytest.mark.parametrize("name", ["notes.bot", "personas.csv", "report.html", "levels.csv"])
def test_no_command_replaces_a_file_that_it_did_not_write(lake, rogue, tmp_path, name):
    rating = "levels", "rate", THIN_ICE, LAKES, "--player", "skater", "--out", tmp_path
    call = {
        "notes.bot": ("train", "skater", "--out", tmp_path / name),
        "personas.csv": ("personas", "skater", "worrier", "--out", tmp_path),
    }.get(name, rating)
    (tmp_path / "levels.json").write_bytes((rogue / "rating/levels.json").read_bytes())
    (tmp_path / name).write_text("my notes")
    assert name in refusal(*call, cwd=lake)
    assert (tmp_path / name).read_text() == "my notes"


def test_a_second_rating_removes_only_the_losing_plays_of_the_first(tmp_path):
    call = THIN_ICE, LAKES / "2-narrows.txt", "--player", "random", "--matches", 5
    (first,) = rate(tmp_path, *call)
    mine = tmp_path / "rating/losing-plays/for the ticket.match"
    mine.write_bytes((tmp_path / "rating" / first["losing_play"]["file"]).read_bytes())
    (second,) = rate(tmp_path, *call)
    assert set(mine.parent.iterdir()) == {mine, tmp_path / "rating" / second["losing_play"]["file"]}


DEAF = """
from examples.thin_ice import ThinIce

class Game(ThinIce):
    def reset(self, *, seed=None, options=None):
        return super().reset(seed=seed)
"""


@pytest.mark.parametrize("reads_levels", [True, False])
def test_only_a_game_that_ignores_its_level_is_suspected_of_it(tmp_path, reads_levels):
    game = THIN_ICE if reads_levels else game_file(tmp_path, DEAF)
    call = "levels", "rate", game, LAKES, "--player", "skater", "--matches", 20, "--out", "rating"
    assert ('options["level"]' in remarks(*call, cwd=tmp_path)) != reads_levels


LATE = """
from playmimic.samples.rogue.game import Rogue

class Game(Rogue):
    def __init__(self, render_mode=None):
        super().__init__(render_mode=render_mode)
        self.is_set_up = False

    def reset(self, **given):
        self.is_set_up = True
        return super().reset(**given)

def after_reset(name):
    def method(self, *given):
        if not self.is_set_up:
            open("too-early", "a").write(name)
        return getattr(Rogue, name)(self, *given)
    return method

for name in ("random_level", "vary_level", "start_matches", "level_picture", "render"):
    setattr(Game, name, after_reset(name))
"""


def test_the_level_commands_ask_a_game_for_nothing_before_its_reset(rogue, tmp_path):
    given = game_file(tmp_path, LATE), "--bot", rogue / "runner.bot", "--workers", 2
    run("levels", "generate", *given, "--win-rate", 0.6, "--count", 1, "--out", "new", cwd=tmp_path)
    rate(tmp_path, *given, rogue / "levels", "--matches", 20)
    assert list(tmp_path.glob("too-early")) == []


@pytest.mark.parametrize("player", ["skater", "stay.py:make"])
def test_real_results_give_a_figure_and_an_interval_or_the_reason_for_none(tmp_path, player):
    (tmp_path / "stay.py").write_text("def make(seed):\n    return lambda seen, info: 0\n")
    (tmp_path / "lakes").mkdir()
    for ice in range(7):
        (tmp_path / f"lakes/{ice}.txt").write_text(f"S{'~' * ice}G")
    rows = (f"{ice},{0.9 * 0.7**ice:.2f}\n" for ice in range(6))
    (tmp_path / "real.csv").write_text("level,win_rate\n" + "".join(rows))
    call = THIN_ICE, "lakes", "--player", player, "--results", "real.csv", "--matches", 100
    call += "--search-steps", 0
    said = run("levels", "rate", *call, "--out", "rating", cwd=tmp_path)
    *_, unknown = json.loads((tmp_path / "rating/levels.json").read_text())["levels"]
    figure, ends = unknown["calibrated_win_rate"], unknown["calibrated_win_rate_interval"]
    page = (tmp_path / "rating/report.html").read_text()
    if player == "skater":
        assert ends[0] < figure < ends[1] < 0.5
        assert ends[0] < 0.9 * 0.7**6 < ends[1]
        assert "Calibrated to real players" in page
    else:
        assert (figure, ends) == (None, None)
        assert "The bots won each known level equally often (0%)" in said
        assert "equally often" in page
        assert "calibrated curve" not in page


LOCKED = """
import threading
from examples.thin_ice import ThinIce

class Game(ThinIce):
    def reset(self, **given):
        self.lock = threading.Lock()
        return super().reset(**given)
"""
FORGETFUL = """
from examples.thin_ice import ThinIce

class Game(ThinIce):
    def __getstate__(self):
        return {}
"""


@pytest.mark.parametrize("text", [LOCKED, FORGETFUL], ids=["no copy", "a broken copy"])
def test_a_game_that_cannot_be_copied_is_not_the_bots_error(lake, tmp_path, text):
    run("train", lake / "skater", "--method", "q-mimic", "--out", "q.bot", cwd=tmp_path)
    game = game_file(tmp_path, text)
    (tmp_path / "walled.txt").write_text("SOG")
    solver = "--bot", "q.bot", "--solver", "q.bot"
    for call in (
        ("playtest", game, "--bot", "q.bot", "--look-ahead", 2, "--out", "run"),
        ("levels", "rate", game, "walled.txt", *solver, "--search-steps", 0, "--out", "r"),
    ):
        assert "Look-ahead must copy the game" in refusal(*call, "--matches", 2, cwd=tmp_path)
    assert list(tmp_path.glob("run/matches/*.match")) == []


ONLINE = """
from examples.thin_ice import ThinIce

class Game(ThinIce):
    def __init__(self, api_token):
        self.token = api_token

    def reset(self, *, seed=None, options=None):
        if seed == 3:
            raise OSError(f"{self.token} was refused")
        return super().reset(seed=seed, options=options)
"""


@pytest.mark.parametrize("secret", ["SECRET", "a-much-longer-secret"])
def test_a_rating_holds_no_secret(tmp_path, secret):
    given = game_file(tmp_path, ONLINE), LAKES, "--set", f"api_token={secret}"
    rate(tmp_path, *given, "--player", "random", "--matches", 5, status=1)
    files = [path for path in (tmp_path / "rating").rglob("*") if path.is_file()]
    assert [path.name for path in files if secret.encode() in path.read_bytes()] == []
