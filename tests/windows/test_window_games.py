import ctypes
import re
import subprocess
import sys

import numpy as np
import psutil
import pytest
import win32api
import win32con

import playmimic
from playmimic.connectors.window import windows_keys, windows_mouse
from playmimic.connectors.window.desktop import MouseMotion
from tests.command import run, wait_for
from tests.connectors.configs import write_config, write_player
from tests.windows.runs import FOLDER, log_of, playtest, running, tap

PANE = [sys.executable, str(FOLDER / "pane.py")]
LOG = "[window.log]\nposition = 'at (\\d+),(\\d+)'"
SPACE = "{'keys': [step > 2]}"
# By their X names, and by SDL's names for the scan codes of a US keyboard.
KEYS = {
    **{name: name.upper() for name in ("semicolon", "apostrophe", "backslash", "Return", "Up")},
    "bracketleft": "LEFTBRACKET",
    "bracketright": "RIGHTBRACKET",
    ",": "COMMA",
    "w": "W",
    "KP_Enter": "KP_ENTER",
    "KP_Add": "KP_PLUS",
    "KP_Subtract": "KP_MINUS",
    "KP_8": "KP_8",
    "KP_Multiply": "KP_MULTIPLY",
    "KP_Divide": "KP_DIVIDE",
    "KP_Decimal": "KP_PERIOD",
    "KP_Home": "KP_7",
    "slash": "SLASH",
    "Control_R": "RCTRL",
    "Delete": "DELETE",
}
# Wine 8 takes the pointer's speed from the wrong argument, so there it stays at the default.
ACCELERATED = 6, 10, 1, 10 if hasattr(ctypes.windll.ntdll, "wine_get_version") else 14


def write_pane(folder, quirk="none", more=LOG, **keys):
    usual = {"command": [*PANE, quirk], "keys": ["space"], "menus": ["until ^at "]}
    usual |= {"match_seconds": 3, "start_seconds": 60}
    return write_config(folder, "window", more, **usual | keys)


def recorded(folder, game, action, *call, status=0):
    player = "--player", write_player(folder, action)
    run("record", game, *player, "--matches", 1, *call, "--out", folder, status=status)
    return playmimic.load(folder)[0]


@pytest.fixture
def acceleration():
    users = windows_mouse.acceleration()
    windows_mouse.set_acceleration(ACCELERATED)
    yield
    windows_mouse.set_acceleration(users)


def is_accelerated():
    """By a new process, since under Wine each keeps the settings that it first read."""
    asking = "from playmimic.connectors.window.windows_mouse import *; print(acceleration())"
    return subprocess.check_output([sys.executable, "-c", asking], text=True) == f"{ACCELERATED}\n"


def is_down(virtual):
    return win32api.GetAsyncKeyState(virtual) < 0


def test_two_workers_take_turns_at_the_one_desktop(tmp_path):
    call = "--player", write_player(tmp_path, SPACE), "--matches", 2, "--workers", 2
    game = write_pane(tmp_path, more="", menus=["click 0.25 0.5"])
    report, matches = playtest(game, tmp_path / "run", *call, status=0)
    assert [match["ending"] for match in report["matches"]] == ["finished"] * 2
    assert all("ready →" in log_of(match) for match in matches)
    assert "button 1 160 240" in log_of(matches[0])


def test_each_key_arrives_as_itself_and_the_picture_is_the_windows_inside(tmp_path):
    action = f"{{'keys': [step == 2 * place for place in range({len(KEYS)})]}}"
    game = write_pane(tmp_path, keys=[*KEYS], match_seconds=200)
    match = recorded(tmp_path, game, action, "--max-steps", 2 * len(KEYS) + 10)
    assert re.findall(r"key (\w+)", log_of(match)) == [*KEYS.values()]
    corners = match.observation(len(match))["rgb"][[1, -2], [1, -2]]
    assert (corners > 128).tolist() == [[True, False, False], [False, False, True]]
    # A clock that ticks 64 times a second gives only whole milliseconds.
    milliseconds = 1000 * match.read_track().clock[1:].astype(float)
    assert np.abs(milliseconds - milliseconds.round()).mean() > 0.05


def test_a_bots_motion_arrives_unaccelerated_and_the_settings_stay(tmp_path, acceleration):
    game = write_pane(tmp_path, keys=[], mouse=["x", "y"], match_seconds=200)
    action = "{'mouse': [40.0, -25.0] if step < 3 else [0.0, 0.0]}"
    match = recorded(tmp_path, game, action, "--max-steps", 20)
    assert match.read_track().positions[-1].tolist() == [320 + 120, 240 - 75]
    assert is_accelerated()
    win32api.SetCursorPos((100, 100))
    win32api.mouse_event(win32con.MOUSEEVENTF_MOVE, 40, 0)
    wait_for(lambda: win32api.GetCursorPos()[0] > 140)  # So they would have changed the motion.


def test_a_kill_in_the_middle_of_a_motion_leaves_no_key_down_and_no_setting(tmp_path, acceleration):
    (player := tmp_path / "stalling.py").write_text(
        "import time\n"
        "from playmimic.connectors.window import windows_mouse\n"
        "windows_mouse.move = lambda *_: time.sleep(1000)\n"
        "make = lambda seed: lambda *_: {'keys': [1], 'mouse': [9.0]}\n"
    )
    game = write_pane(tmp_path, mouse=["x"], match_seconds=200)
    call = "--player", f"{player}:make", "--workers", 1, "--hang-seconds", 200
    with running("record", game, *call, "--out", tmp_path) as process:
        wait_for(lambda: is_down(win32con.VK_SPACE))
        wait_for(lambda: not is_accelerated())
        family = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    wait_for(is_accelerated)
    wait_for(lambda: not is_down(win32con.VK_SPACE))
    wait_for(lambda: not {member.pid for member in family} & {*psutil.pids()})


def test_a_persons_keys_clicks_and_motion_are_recorded(tmp_path):
    keys = ["Return", "KP_Enter", "Up", "KP_8", "semicolon", "left click", "right click"]
    game = write_pane(tmp_path, keys=keys, mouse=["x"], match_seconds=200)
    with running("record", game, "--out", tmp_path) as process:

        def let_steps_pass():
            wait_for(lambda: list(tmp_path.glob("*.recording-wal")))
            (journal,) = tmp_path.glob("*.recording-wal")
            for _ in range(8):
                before = journal.stat().st_size
                wait_for(lambda before=before: journal.stat().st_size != before)

        let_steps_pass()
        tap(win32con.VK_RETURN, 0x1C, win32con.KEYEVENTF_EXTENDEDKEY)
        tap(win32con.VK_UP, 0x48)  # the keypad's, with Num Lock off
        tap(win32api.VkKeyScan(";") & 0xFF, 0x27)
        for flag in (win32con.MOUSEEVENTF_RIGHTDOWN, win32con.MOUSEEVENTF_RIGHTUP):
            win32api.mouse_event(flag, 0, 0)
        # Wine accelerates even raw input. It differs from the pointer at the screen's edge too.
        let_steps_pass()
        win32api.SetCursorPos((win32api.GetSystemMetrics(0) - 1, 0))
        users = windows_mouse.acceleration()
        windows_mouse.set_acceleration(())
        for _ in range(7):
            win32api.mouse_event(win32con.MOUSEEVENTF_MOVE, 100, 0)
        windows_mouse.move(50, 0)  # as a bot would
        windows_mouse.set_acceleration(users)
        let_steps_pass()
        tap(win32con.VK_F12, 0x58)
        assert "Late steps" in process.communicate(timeout=120)[0]
    actions = playmimic.load(tmp_path)[0].read_track().actions
    pressed = [key for key, was in zip(keys, actions["keys"].any(axis=0), strict=True) if was]
    assert pressed == ["KP_Enter", "KP_8", "semicolon", "right click"]
    assert actions["mouse"].sum() == 700


def test_a_remote_desktops_places_are_recorded_as_motion():
    listener, width = windows_mouse.MouseListener(print), win32api.GetSystemMetrics(0)
    listener.stop()
    places = [windows_mouse.RawInput(flags=1, x=x * 65535 // width, y=900) for x in (100, 130)]
    assert [[*listener.events_in(place)] for place in places] == [[], [MouseMotion(30, 0)]]


@pytest.mark.parametrize("name", ["Spcae", "", "→", "\N{GRINNING FACE}"])
def test_what_no_key_types_is_refused(name):
    assert windows_keys.code_of(name) is None


def test_a_crash_behind_a_launcher_is_named(tmp_path):
    launcher = [sys.executable, "-c", "import subprocess, sys; subprocess.Popen(sys.argv[1:])"]
    game = write_pane(tmp_path, command=[*launcher, *PANE, "crashes"], menus=[], match_seconds=60)
    outcome = recorded(tmp_path, game, SPACE, status=2).outcome
    assert outcome.cause == "The game was ended by an access violation (0xC0000005)."


@pytest.mark.parametrize(
    ("quirk", "keys"),
    [
        ("hangs", {"match_seconds": 60, "title": "Pane"}),
        ("hangs", {"match_seconds": 6}),  # It ends before a still picture would be probed.
        ("hangs and keeps the focus", {"match_seconds": 30}),
        ("is closed as hung", {"match_seconds": 60}),
    ],
)
def test_a_window_that_gives_way_to_a_ghost_has_hung(tmp_path, quirk, keys):
    game = write_pane(tmp_path, quirk, **keys)
    match = recorded(tmp_path, game, SPACE, "--hang-seconds", 3, status=2)
    assert match.outcome.ending == "hang"


def test_a_ghost_is_the_games_hang_when_a_person_plays_too(tmp_path):
    game = write_pane(tmp_path, "hangs", menus=["until ^at ", "space"], match_seconds=60)
    with running("record", game, "--matches", 1, "--hang-seconds", 3, "--out", tmp_path) as process:
        process.communicate(timeout=200)
    assert [match.outcome.ending for match in playmimic.load(tmp_path)] == ["hang"]


@pytest.mark.parametrize(
    ("quirk", "seconds", "ending"), [("stalls", 12, "finished"), ("is minimised", 4, "interrupted")]
)
def test_a_window_that_answers_has_not_hung(tmp_path, quirk, seconds, ending):
    game = write_pane(tmp_path, quirk, match_seconds=seconds)
    player = "--player", write_player(tmp_path, SPACE), "--hang-seconds", 20
    with running("record", game, *player, "--matches", 1, "--out", tmp_path) as process:
        process.communicate(timeout=200)
    assert [match.outcome.ending for match in playmimic.load(tmp_path)] == [ending]
