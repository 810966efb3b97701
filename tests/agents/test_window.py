"""The real command, in a real window, with input that comes through the X server."""

import json
import signal
import time
from itertools import groupby

import numpy as np
import pytest

import playmimic
from tests.agents.slates import COLOUR
from tests.command import REPOSITORY, TRACK, refusal, run, wait_for
from tests.desk import Desk
from tests.display import display  # noqa: F401

pytestmark = pytest.mark.slow

SLATES = REPOSITORY / "tests/agents/slates.py"
AT_REST = {"steer": 0, "fire": 0}


class Sitting(Desk):
    """At `record`, with a game that notes each action as it gets it."""

    def __init__(self, screen, folder, game, *more, **how):
        self.out, self._log = folder / "demos", folder / "log"
        self._log.touch()
        call = "record", f"{SLATES}:{game}", "--out", self.out, "--set", f"log={self._log}"
        super().__init__(screen, *call, *more, **how)

    def actions(self):
        return list(map(json.loads, self._log.read_text().split("\n")[:-1]))

    def until_it_gets(self, action):
        so_far = len(self.actions())
        wait_for(lambda: action in self.actions()[so_far:])

    def work_the_pad(self, command):
        print(command, file=self.process.stdin, flush=True)


@pytest.fixture
def sit(display, tmp_path):  # noqa: F811
    return lambda *call, **how: Sitting(display, tmp_path, *call, **how)


def seeds_and_endings(folder):
    return [(match.seed, match.outcome.ending) for match in playmimic.load(folder)]


def test_keys_give_the_ends_of_an_axis_a_tap_survives_and_closing_keeps_the_match(sit):
    with sit("Slate", "--set", "stall_at=3") as desk:
        desk.start()
        desk.until_it_gets(AT_REST)
        for key, steer in (("Left", -1), ("d", 1)):
            desk.do("keydown", key)
            desk.until_it_gets({"steer": steer, "fire": 0})
            desk.do("keyup", key)
            desk.until_it_gets(AT_REST)
        desk.press("--delay", 0, "space")
        wait_for(lambda: {"steer": 0, "fire": 1} in desk.actions())
        desk.close_window()
        said, _ = desk.end()
    (match,) = playmimic.load(desk.out)
    steering = match.read_track().actions["steer"].ravel().tolist()
    assert steering == [action["steer"] for action in desk.actions()]
    assert [steer for steer, _ in groupby(steering)] == [0, -1, 0, 1, 0]
    assert (match.header.player, match.header.options.get("render_mode")) == ("person", None)
    assert match.outcome.ending == "interrupted"
    # The game stalled for 12 beats.
    assert (dropped := match.outcome.handling.dropped_steps) >= 10
    assert said.startswith("Recorded 1 match of person")
    assert f"Dropped steps: {dropped:,} (" in said
    assert f"Dropped steps: {dropped:,} (" in run("inspect", desk.out)


def test_a_person_who_pauses_then_holds_a_key_in_a_turn_based_game_makes_one_move(sit):
    with sit("Board", "--hang-seconds", 1, "--set", "steps=3", "--matches", 1) as desk:
        desk.start()
        desk.see("move 1")
        time.sleep(1.3)  # Thinking for longer than a game may hang.
        desk.press("Escape", "2", "Escape")
        desk.do("keydown", "1")
        desk.see("move 2")
        time.sleep(1)  # The X server starts to repeat a key after 0.66 seconds.
        desk.do("keyup", "1")
        desk.press("3")
        desk.see("move 2 .action 3 is not allowed")
        desk.press("--delay", 0, "0", "2")
        desk.see("over")
        desk.press("Return")
        desk.end()
    assert desk.actions() == [1, 0, 2]
    assert seeds_and_endings(desk.out) == [(0, "finished")]


def test_discarding_in_a_pause_or_at_the_end_leaves_no_file_and_plays_that_seed_again(sit):
    with sit("Board", "--set", "steps=2", "--seed", 5) as desk:
        desk.start()
        desk.press("0")
        desk.see("move 2")
        desk.press("Escape", "BackSpace")
        desk.start()
        desk.press("1", "1")
        desk.see("seed 5: over")
        assert seeds_and_endings(desk.out) == [(5, "finished")]
        desk.press("BackSpace")
        desk.see("seed 5: ready")
        assert seeds_and_endings(desk.out) == []
        desk.start()
        desk.press("2", "2")
        desk.see("over")
        desk.press("Return")
        desk.see("seed 6: move 1")
        desk.close_window()
        desk.end()
    (match,) = playmimic.load(desk.out)
    assert (match.seed, match.action(0), match.action(1)) == (5, 2, 2)
    assert list(desk.out.iterdir()) == [match.path]


def test_losing_the_keyboard_pauses_and_the_match_is_kept_through_ctrl_c_and_resume(sit, tmp_path):
    keys = tmp_path / "keys.toml"
    keys.write_text('[controls.fire]\r\npress = ["D", "right click"]\r\n', "utf-16")
    with sit("Slate", "--bindings", keys) as desk:
        desk.start()
        desk.do("keydown", "d")
        desk.until_it_gets({"steer": 0, "fire": 1})
        desk.do("search", "--maxdepth", 0, "--class", "", "windowfocus")  # the root window
        desk.see("paused")
        desk.do("keyup", "d")
        desk.process.send_signal(signal.SIGINT)
        _, errors = desk.end(130)
    (match,) = playmimic.load(desk.out)
    assert len(match) == len(desk.actions())
    assert "Dropped steps" in errors
    with sit("Slate", "--resume") as desk:
        desk.see("seed 1: ready")
        desk.close_window()
        assert desk.end()[0] == "No match was kept.\n"
    assert list(desk.out.iterdir()) == [match.path]


def test_a_resized_window_keeps_the_aspect_and_a_place_follows_the_pointer(sit):
    def coloured_rows():
        picture = np.asarray(desk.screenshot())
        return np.flatnonzero((picture == COLOUR).all(axis=(1, 2))).tolist()

    with sit("Canvas") as desk:
        desk.start()
        desk.see("playing")
        desk.do("windowsize", "--sync", desk.window, 400, 400)
        wait_for(lambda: coloured_rows() == list(range(100, 300)))
        desk.do("mousemove", "--window", desk.window, 399, 100)
        desk.until_it_gets([512, 0])
        desk.do("mousemove", "--window", desk.window, 0, 350)
        desk.until_it_gets([0, 512])


def test_a_stick_that_rests_at_0_04_is_in_the_dead_zone_and_its_drift_is_reported(sit):
    with sit("Slate", program=("-m", "tests.agents.virtual_pad")) as desk:
        desk.start()
        desk.work_the_pad("plug")
        desk.work_the_pad("axis 0 0.04")
        desk.work_the_pad("button 0 1")
        desk.until_it_gets({"steer": 0, "fire": 1})
        desk.work_the_pad("axis 0 -1")
        desk.until_it_gets({"steer": -1, "fire": 1})
        desk.work_the_pad("axis 0 0.04")
        so_far = len(desk.actions())
        wait_for(lambda: len(desk.actions()) > 2 * so_far + 10)
        desk.work_the_pad("unplug")
        desk.see("paused")
        desk.press("Return")
        desk.until_it_gets(AT_REST)
        desk.close_window()
        said, _ = desk.end()
    assert {action["steer"] for action in desk.actions()} == {0, -1}
    assert "left stick x rests at 0.04, which the dead zone of 0.15 takes out" in said
    assert playmimic.load(desk.out)[0].outcome.handling.drift == {"left stick x": 0.04}


def test_the_window_outlives_a_crash_which_loses_at_most_a_second(sit):
    with sit("Slate", "--set", "exit_at=70") as desk:
        desk.start()
        desk.see("seed 0: over")
        desk.press("Return")
        desk.see("seed 1: over")
    assert seeds_and_endings(desk.out) == [(0, "crash"), (1, "crash")]
    assert all(10 <= len(match) <= 70 for match in playmimic.load(desk.out))


def test_watching_can_be_paused_and_closed_and_changes_no_match(display, tmp_path):  # noqa: F811
    def call(name):
        options = "--player", "random", "--matches", 2, "--set", "steps=40"
        return "playtest", f"{SLATES}:Slate", "--out", tmp_path / name, *options

    def played(name):
        tracks = [match.read_track() for match in playmimic.load(tmp_path / name / "matches")]
        return [(track.actions["steer"].tolist(), track.rewards.tolist()) for track in tracks]

    with Desk(display, *call("endless"), "--watch", "--set", "steps=null") as desk:
        desk.see("playing")
        desk.do("windowfocus", "--sync", desk.window)
        desk.press("space")
        desk.see("paused")
        desk.press("space")
        desk.see("playing")
        desk.close_window()
        assert "shows the matches that were played" in desk.end(130)[1]
    with Desk(display, *call("watched"), "--watch") as desk:
        assert "pygame" not in desk.end()[0]
    run(*call("unwatched"), "--workers", 1)
    assert len(played("watched")) == 2
    assert played("watched") == played("unwatched")


@pytest.mark.parametrize(
    ("game", "cause"),
    [("Smudged", "failed to draw its picture: RuntimeError: no"), ("Stillborn", "No match")],
)
def test_a_game_that_gives_no_first_picture_is_not_waited_for(sit, game, cause):
    with sit(game, "--matches", 1) as desk:
        assert cause in desk.end(2)[1].splitlines()[-1]
    assert list(desk.out.iterdir()) == []


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (("record", TRACK), ("nothing to show", "--player random, steady,")),
        (("record", f"{SLATES}:Slate"), ("no display", "--player random,")),
        (("playtest", "gym:CartPole-v1", "--player=random", "--watch"), ("no display", "--watch")),
    ],
)
def test_a_window_that_nobody_could_see_is_refused(tmp_path, monkeypatch, call, words):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    said = refusal(*call, "--out", tmp_path / "out")
    assert all(word in said for word in words)
    assert list(tmp_path.iterdir()) == []
