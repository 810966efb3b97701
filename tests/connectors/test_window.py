import json
import re
import shlex
import signal
import subprocess
import sys
from contextlib import closing

import numpy as np
import psutil
import pytest
from Xlib import X
from Xlib.display import Display

import playmimic
from playmimic.connectors.catalog import open_game
from playmimic.core.errors import WontStartError
from tests.command import has_ended, refusal, run, start, wait_for
from tests.connectors.configs import (
    BOX,
    without_the_users_display,  # noqa: F401
    write_box,
    write_config,
    write_player,
)
from tests.display import need, xvfb

pytestmark = pytest.mark.slow

RIGHT = "{'keys': [0, 1]}"
LOG = "[window.log]\nposition = 'at (-?\\d+),(\\d+)'\nwon = 'You win'\nevents.key = '^down'"


@pytest.fixture
def desktop(monkeypatch):
    """A display that stands for the user's own."""
    with xvfb() as name, closing(Display(name)) as connection:
        monkeypatch.setenv("DISPLAY", name)
        yield connection


def keys_down(desktop):
    return sum(map(int.bit_count, desktop.query_keymap()))


def press(*words):
    subprocess.run([need("xdotool"), *words], check=True)


def recorded(folder, game, action):
    run("record", game, "--player", write_player(folder, action), "--matches", 1, "--out", folder)
    return playmimic.load(folder)[0]


def test_all_four_corners_of_a_window_away_from_the_origin_are_in_the_picture(tmp_path):
    match = recorded(tmp_path, write_box(tmp_path), RIGHT)
    corners = match.observation(len(match))["rgb"][[1, 1, -2, -2], [1, -2, 1, -2]]
    assert (corners > 128).astype(int).tolist() == [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0]]
    clock = match.read_track().clock
    assert (np.diff(clock) > 0).all()
    assert clock[-1] >= 1.99


def test_menus_lead_into_a_match_whose_log_gives_places_events_and_the_win(tmp_path):
    menus = ["until ready", "Return", "click 0.9 0.5"]
    game = write_box(tmp_path, "menu", "wins", more=LOG, menus=menus, match_seconds=60)
    match = recorded(tmp_path, game, RIGHT)
    track = match.read_track()
    assert (match.outcome.won, [name for _, name in track.events]) == (True, ["key"])
    assert track.positions[0].tolist() == [0, 5]
    assert track.positions[-1, 0] > 60


@pytest.mark.parametrize(("log", "basis"), [(LOG, "position"), ("", "picture")])
def test_a_window_is_explored_by_whole_matches(tmp_path, log, basis):
    game = write_box(tmp_path, "wall", more=log, match_seconds=3)
    run("explore", game, "--steps", 150, "--out", tmp_path / "run")
    coverage = json.loads((tmp_path / "run/report.json").read_text())["coverage"]
    assert (coverage["way_back"], coverage["told_apart_by"]) == ("none", basis)
    assert coverage["places"] > 1
    assert coverage["steps"] <= 150


def test_a_wall_is_found_from_the_picture_and_an_idle_game_has_not_frozen(tmp_path):
    game = write_box(tmp_path, "wall", "{quirk}", match_seconds=14)

    def played(action, quirk):
        call = "--set", f"quirk={quirk}", "--player", write_player(tmp_path, action)
        run("playtest", game, *call, "--matches", 1, "--hang-seconds", 5, "--out", tmp_path / quirk)
        return json.loads((tmp_path / quirk / "report.json").read_text())

    stuck, idle = played(RIGHT, "busy"), played("{'keys': [0, 0]}", "idle")
    assert [(each["kind"], each["position"]) for each in stuck["findings"]] == [("stuck", None)]
    assert stuck["matches"][0]["time_alive"] < 0.6
    assert (idle["findings"], idle["matches"][0]["ending"]) == ([], "finished")


@pytest.mark.parametrize(
    ("line", "kind"),
    [("BOX aborts &", "crash"), ("exec BOX frozen", "hang"), ("kill -SEGV $$", "crash")],
)
def test_a_fault_is_found_behind_a_launcher_and_at_the_very_start(tmp_path, line, kind):
    command = ["sh", "-c", line.replace("BOX", shlex.join(BOX))]
    seconds = 60 if "aborts" in line else 2
    usual = {"keys": ["Left", "Right"], "start_seconds": 60, "match_seconds": seconds}
    game = write_config(tmp_path, "window", command=command, **usual)
    call = "--player", write_player(tmp_path, RIGHT), "--matches", 1, "--hang-seconds", 3
    run("playtest", game, *call, "--out", tmp_path / "run", status=1)
    (finding,) = json.loads((tmp_path / "run/report.json").read_text())["findings"]
    assert finding["kind"] == kind


LOG_FILE = "[window.log]\nfile = 'game.log'\nposition = 'at (-?\\d+),(\\d+)'"


@pytest.mark.parametrize(
    ("quirks", "ending"),
    [(["aborts"], "crash"), (["logs", "aborts"], "crash"), (["logs", "freezes"], "hang")],
)
def test_a_fault_comes_with_the_last_lines_of_its_match(tmp_path, quirks, ending):
    (tmp_path / "game.log").write_text("of an earlier match\n")
    more = LOG_FILE * ("logs" in quirks)
    game = write_box(tmp_path, "complains", *quirks, more=more, match_seconds=60)
    call = "--player", write_player(tmp_path, RIGHT), "--matches", 1, "--hang-seconds", 3
    run("record", game, *call, "--out", tmp_path, status=2)
    (match,) = playmimic.load(tmp_path)
    assert match.outcome.ending == ending
    assert "at 63,5\nFATAL: the save file is corrupt" in match.outcome.log
    assert "earlier" not in match.outcome.log


def test_a_fatal_line_counts_in_a_log_file_too(tmp_path):
    game = write_box(tmp_path, "logs", "complains", more=LOG_FILE, fatal="^FATAL", match_seconds=9)
    call = "--player", write_player(tmp_path, RIGHT), "--matches", 1
    run("record", game, *call, "--out", tmp_path, status=2)
    (match,) = playmimic.load(tmp_path)
    assert match.outcome.cause == "The game printed: FATAL: the save file is corrupt"


def findings_in(folder, game):
    call = "--player", write_player(folder, RIGHT), "--matches", 2, "--out", folder / "run"
    run("playtest", game, *call, "--hang-seconds", 2, status=1)
    return {
        one["kind"]: one for one in json.loads((folder / "run/report.json").read_text())["findings"]
    }


def test_a_windows_errors_slow_frames_and_levels_are_told_from_outside(tmp_path):
    more = "[window.log]\nfile = 'game.log'\nposition = 'at (\\d+),(\\d+)'\n"
    more += "level = 'Entering the (\\w+)'"
    found = findings_in(
        tmp_path, write_box(tmp_path, "logs", "labours", more=more, match_seconds=6)
    )
    assert (found["error"]["cause"], found["error"]["level"]) == ("no lamp", "mine")
    assert found["slow"]["details"]["seconds"] > 0.1
    assert found["slow"]["position"][0] > 55


def test_a_picture_that_freezes_while_the_player_moves_on_is_no_hang(tmp_path):
    found = findings_in(tmp_path, write_box(tmp_path, "stalls", more=LOG, match_seconds=10))
    assert found.keys() == {"picture"}
    assert found["picture"]["details"]["symptom"] == "frozen"


@pytest.mark.parametrize("shared", [{"more": LOG_FILE}, {"gamepad": ["pad a"]}])
def test_two_games_never_share_a_log_file_or_the_gamepad(tmp_path, shared):
    game = str(write_box(tmp_path, "logs", **shared))
    with closing(open_game(game, {})), pytest.raises(WontStartError, match="Another game"):
        open_game(game, {}).close()
    open_game(game, {}).close()


def test_each_match_has_the_places_of_its_own_log_whatever_the_workers(tmp_path):
    game = write_box(tmp_path, "logs", more=LOG_FILE)
    (player := tmp_path / "apart.py").write_text(
        "def make(seed):\n    return lambda *_: {'keys': [seed, 1 - seed]}"
    )
    call = "--player", f"{player}:make", "--matches", 2, "--workers", 2
    run("record", game, *call, "--out", tmp_path)
    right, left = (match.read_track().positions[:, 0] for match in playmimic.load(tmp_path))
    assert np.nanmin(right) >= 0 >= np.nanmax(left)
    assert right[-1] > 0 > left[-1]


def test_a_pop_up_over_the_game_is_not_in_its_pictures(tmp_path, desktop):
    call = "--player", write_player(tmp_path, RIGHT), "--matches", 1, "--out", tmp_path
    with start("record", write_box(tmp_path, match_seconds=3), *call) as process:
        wait_for(lambda: keys_down(desktop))
        root = desktop.screen().root
        root.create_window(300, 180, 90, 70, 0, X.CopyFromParent, background_pixel=0xFF00FF).map()
        desktop.sync()
        process.communicate(timeout=120)
    (match,) = playmimic.load(tmp_path)
    middles = np.array([match.observation(step)["rgb"][75, 100] for step in range(len(match))], int)
    assert (middles[:, 0] - middles[:, 1] < 128).all()
    assert np.ptp(middles[len(match) // 2 :, 1]) > 50  # The stripes go by under it.


def test_a_match_that_the_bot_was_kept_out_of_does_not_count_as_played(tmp_path, desktop):
    call = "--player", write_player(tmp_path, RIGHT), "--matches", 1, "--out", tmp_path
    with start("record", write_box(tmp_path, match_seconds=4), *call) as process:
        wait_for(lambda: keys_down(desktop))
        cover(desktop)
        process.communicate(timeout=120)
    assert [match.outcome.ending for match in playmimic.load(tmp_path)] == ["interrupted"]


def test_a_game_that_hangs_without_the_focus_has_hung_all_the_same(tmp_path, desktop):
    call = "--player", write_player(tmp_path, "{'keys': [1, 0]}"), "--matches", 1
    game = write_box(tmp_path, match_seconds=200)
    with start("record", game, *call, "--hang-seconds", 3, "--out", tmp_path) as process:
        wait_for(lambda: keys_down(desktop))
        cover(desktop)
        wait_for(lambda: not keys_down(desktop))
        family = psutil.Process(process.pid).children(recursive=True)
        next(member for member in family if member.cmdline() == BOX).suspend()
        process.communicate(timeout=120)
    assert [match.outcome.ending for match in playmimic.load(tmp_path)] == ["hang"]


def test_no_click_lands_outside_the_games_window(tmp_path, desktop):
    behind = cover(desktop)
    behind.change_attributes(event_mask=X.ButtonPressMask)
    desktop.sync()
    game = write_box(tmp_path, keys=["left click"], mouse=["x"])
    recorded(tmp_path, game, "{'keys': [step % 2], 'mouse': [60.0]}")
    desktop.sync()
    assert not desktop.pending_events()
    assert desktop.screen().root.query_pointer().root_x == 173 + 320 - 1


def test_a_pointer_clicks_and_drags_at_shares_of_the_window(tmp_path):
    game = write_box(tmp_path, "idle", keys=[], pointer=True)
    drag = "{'keys': [3 <= step < 6], 'pointer': [0.25, 0.5] if step < 5 else [1, 0]}"
    log = recorded(tmp_path, game, drag).read_signals().texts("log").values()
    assert re.findall(r"button (.*)", "\n".join(log)) == ["80 120", "319 0"]


def test_a_persons_click_is_recorded_where_it_was(tmp_path, desktop):
    game = write_box(tmp_path, keys=[], pointer=True, rate=2, match_seconds=200)
    with start("record", game, "--matches", 1, "--out", tmp_path) as call:
        wait_for(lambda: desktop.screen().root.query_pointer().root_x == 173 + 160)
        press("sleep", "2", "mousemove", "253", "211", "click", "1", "sleep", "0.2")
        press("mousemove", "400", "100", "sleep", "2", "key", "F12")
        call.communicate(timeout=120)
    actions = playmimic.load(tmp_path)[0].read_track().actions
    (pressed,) = np.flatnonzero(actions["keys"])
    assert np.allclose(actions["pointer"][pressed : pressed + 2], [0.25, 0.5], atol=0.01)


@pytest.mark.parametrize("way_out", ["error", "ctrl-c", "stop key", "kill"])
def test_a_held_key_is_released_and_the_game_ended_on_every_way_out(tmp_path, desktop, way_out):
    (flag := tmp_path / "go on").touch()
    player = write_player(tmp_path, f"open({str(flag)!r}).close() or {RIGHT}")
    game = write_box(tmp_path, match_seconds=200)
    with start("record", game, "--player", player, "--workers", 1, "--out", tmp_path) as call:
        wait_for(lambda: keys_down(desktop))
        family = psutil.Process(call.pid).children(recursive=True)
        {
            "error": flag.unlink,
            "ctrl-c": lambda: call.send_signal(signal.SIGINT),
            "stop key": lambda: press("key", "F12"),
            "kill": call.kill,
        }[way_out]()
        call.communicate(timeout=120)
    wait_for(lambda: not keys_down(desktop))
    wait_for(lambda: all(map(has_ended, family)))
    assert len(playmimic.load(tmp_path)) == 1


def cover(desktop):
    window = desktop.screen().root.create_window(0, 0, 900, 700, 0, X.CopyFromParent)
    window.change_attributes(background_pixel=0xFF00FF)
    desktop.grab_server()  # so that it shows and takes the focus in one moment
    window.map()
    window.set_input_focus(X.RevertToPointerRoot, X.CurrentTime)
    desktop.ungrab_server()
    desktop.sync()
    return window


def test_nothing_is_sent_while_another_window_has_the_focus(tmp_path, desktop):
    call = "--player", write_player(tmp_path, RIGHT), "--matches", 1, "--out", tmp_path
    with start("record", write_box(tmp_path, match_seconds=200), *call) as process:
        wait_for(lambda: keys_down(desktop))
        other = cover(desktop)
        wait_for(lambda: not keys_down(desktop))
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(1)
        assert not keys_down(desktop)
        other.destroy()
        press("mousemove", "300", "200")
        wait_for(lambda: keys_down(desktop))
        press("key", "F12")
        process.communicate(timeout=120)


def test_a_persons_keys_and_mouse_are_recorded_only_in_the_games_window(tmp_path, desktop):
    game = write_box(tmp_path, more=LOG, match_seconds=200, mouse=["x"])
    with start("record", game, "--out", tmp_path) as process:

        def let_steps_pass():
            wait_for(lambda: list(tmp_path.glob("*.recording-wal")))
            (journal,) = tmp_path.glob("*.recording-wal")
            for _ in range(12):
                before = journal.stat().st_mtime_ns
                wait_for(lambda before=before: journal.stat().st_mtime_ns != before)

        let_steps_pass()
        press("key", "Right", "mousemove_relative", "700", "0")  # far past the window's edge
        let_steps_pass()
        other = cover(desktop)
        press("sleep", "1", "key", "Left", "mousemove_relative", "--", "-700", "0", "sleep", "1")
        other.destroy()
        desktop.sync()
        let_steps_pass()
        press("key", "F12")
        assert "Late steps" in process.communicate(timeout=120)[0]
    (match,) = playmimic.load(tmp_path)
    actions = match.read_track().actions
    assert actions["keys"].any(axis=0).tolist() == [False, True]
    assert actions["mouse"].sum() == 700
    pictures = (match.observation(step)["rgb"] for step in range(len(match)))
    assert all(picture[75, 100, 0] - int(picture[75, 100, 1]) < 128 for picture in pictures)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"command": ["no-such-game"]}, 'The program "no-such-game" is not in'),
        ({"command": ["sleep", "100"], "start_seconds": 1}, "sleep showed no window in 1 sec"),
        ({"command": [sys.executable, "-c", "exit('no GPU')"]}, "status 1.*last printed: no GPU"),
        ({"command": ["sleep"], "keys": ["Spcae"]}, 'no key "Spcae".*Did you mean "space"'),
        ({"command": ["sleep"], "ratte": 30}, 'Did you mean "rate"'),
        ({"command": ["sleep"], "rate": 0}, '"rate" is 0, but it should be greater than 0'),
    ],
)
def test_a_game_that_cannot_be_played_is_refused_with_the_cause(tmp_path, keys, message):
    game = write_config(tmp_path, "window", **{"keys": ["Up"], "start_seconds": 60} | keys)
    said = refusal(
        "playtest", game, "--player", "random", "--matches", 1, "--out", tmp_path / "run"
    )
    assert re.search(message, said), said


def test_wayland_gets_a_clear_message(tmp_path, monkeypatch):
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-none")
    assert "log in with an X11 session" in refusal("record", write_box(tmp_path), "--out", tmp_path)
