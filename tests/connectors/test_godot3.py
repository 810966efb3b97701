import json
import shutil
import subprocess

import numpy as np
import pytest

import playmimic
from tests.command import REPOSITORY, run, start
from tests.connectors.configs import without_the_users_display, write_player  # noqa: F401
from tests.display import need, xvfb

pytestmark = pytest.mark.slow


@pytest.fixture
def yard(tmp_path, monkeypatch):
    need("godot3")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    return shutil.copytree(REPOSITORY / "engines/godot3", tmp_path / "godot3")


def test_an_engine_is_explored_by_replays(yard):
    run("explore", "yard.toml", "--steps", 3000, "--workers", 1, "--out", "run", cwd=yard)
    coverage = json.loads((yard / "run/report.json").read_text())["coverage"]
    assert (coverage["way_back"], coverage["told_apart_by"]) == ("replay", "position")
    assert coverage["places"] > 30


def test_pictures_are_upright_and_show_the_step_that_they_come_with(yard):
    player = write_player(yard, "{'across': [0.0], 'down': [-1.0]}")
    call = "--player", player, "--max-steps", 10, "--matches", 2, "--workers", 1
    run("record", "yard.toml", *call, "--out", "demos", cwd=yard)
    for match in playmimic.load(yard / "demos"):
        for seen in map(match.observation, (0, 5, 10)):
            walker = np.argwhere((seen["rgb"] > 220).all(axis=2)).mean(axis=0)[::-1]
            assert 2 * walker + 1 == pytest.approx(seen["position"], abs=2)
        assert seen["position"][1] < 90


def test_a_person_plays_in_godots_own_window(yard, monkeypatch):
    with xvfb() as display:
        monkeypatch.setenv("DISPLAY", display)
        call = "record", "yard.toml", "--set", "match_seconds=3", "--matches", 1, "--out", "demos"
        with start(*call, cwd=yard) as recorder:
            keys = "search --name yard windowfocus keydown Right sleep 0.4 keyup Right sleep 0.2"
            while recorder.poll() is None:
                subprocess.run([need("xdotool"), *keys.split()], capture_output=True)
            assert recorder.returncode == 0, recorder.stderr.read()
    monkeypatch.delenv("DISPLAY")
    (match,) = playmimic.load(yard / "demos")
    assert set(match.read_track().actions["across"].ravel()) == {0, 1}
    assert "repeated the match exactly" in run(
        "replay", match.path, "--game", "yard.toml", cwd=yard
    )


def test_a_script_error_is_a_crash_where_it_is_fatal(yard):
    with (yard / "yard/walker.gd").open("a") as script:
        script.write("\n\nfunc _process(_delta):\n\tif position.x > 60:\n\t\tget_parent().boom()\n")
    player = write_player(yard, "{'across': [1.0], 'down': [0.0]}")
    call = "--player", player, "--matches", 1, "--out", "run", "--set", "fatal=SCRIPT ERROR"
    assert "crashes" in run("playtest", "headless.toml", *call, cwd=yard, status=1)
    assert "boom" in (yard / "run/report.json").read_text()


def extend(file, *lines):
    with file.open("a") as script:
        script.write("\n".join(["\n", *lines, ""]))


def played(yard, *options, across=1.0, status=0):
    player = write_player(yard, f"{{'across': [{across}], 'down': [0.0]}}")
    call = "--player", player, "--matches", 2, "--workers", 1, "--out", "demos", *options
    run("record", "headless.toml", *call, cwd=yard, status=status)
    return playmimic.load(yard / "demos")


def test_a_script_error_in_the_last_step_is_an_error_with_its_file_line_and_level(yard):
    script = yard / "yard/walker.gd"
    extend(script, "var frames = 0", "func _process(_delta):", "\tframes += 1")
    extend(script, "\t$'../Playmimic'.enter_level('cellar' if frames > 4 else 1)")
    extend(script, "\tif frames > 9:", "\t\tprint({}[str('am', 'mo')])")
    call = "--player", "random", "--max-steps", 2, "--matches", 2, "--out", "run"
    run("playtest", "headless.toml", *call, cwd=yard, status=1)
    (error,) = json.loads((yard / "run/report.json").read_text())["findings"]
    assert (error["kind"], error["level"], error["matches"]) == ("error", "cellar", 2)
    assert "Invalid get index 'ammo'" in error["cause"]
    assert f"res://yard/walker.gd:{len(script.read_text().splitlines())}" in error["log"]


def test_godots_own_backtrace_does_not_push_out_what_the_game_last_printed(yard):
    lines = "func dive(depth):", "\tif depth:", "\t\tdive(depth - 1)", "\tprint('opening door 7')"
    kill = "\tOS.execute('sh', ['-c', 'sleep 0.2; kill -SEGV %d' % OS.get_process_id()], false)"
    extend(yard / "yard/walker.gd", *lines, kill, "\tOS.delay_msec(20000)")
    lines = "func _process(_delta):", "\tif position.x > 60:", "\t\tdive(20)"
    extend(yard / "yard/walker.gd", *lines)
    assert "opening door 7\nhandle_crash" in played(yard, status=2)[0].outcome.log


def test_an_autoload_carries_nothing_into_the_next_match(yard):
    (yard / "purse.gd").write_text("extends Node\nvar coins = 0\n")
    extend(yard / "project.godot", "[autoload]", 'Purse="*res://purse.gd"')
    lines = "func _process(_delta):", "\tPurse.coins += 1", "\t$Playmimic.add_score(Purse.coins)"
    extend(yard / "yard/yard.gd", *lines)
    first, second = (m.read_track().rewards.sum() for m in played(yard, "--max-steps", 5))
    assert first == second > 0


def test_a_game_that_reads_events_gets_the_bots(yard):
    lines = "func _unhandled_input(event):", '\tif event.is_action_pressed("ui_right"):'
    extend(yard / "yard/yard.gd", *lines, '\t\t$Playmimic.note("right")')
    for match in played(yard, "--max-steps", 5):
        assert [name for _, name in match.read_track().events] == ["right"]


def test_a_player_that_is_gone_has_no_position_to_be_stuck_at(yard):
    lines = "func _process(_delta):", "\tif has_node('Walker') and $Walker.position.x > 60:"
    extend(yard / "yard/yard.gd", *lines, "\t\t$Walker.free()", "\t\tset_physics_process(false)")
    positions = played(yard, "--max-steps", 30)[0].read_track().positions
    assert np.isnan(positions[[0, -1], 0]).tolist() == [False, True]


def test_a_game_may_free_its_player_and_leave_its_scene_as_a_match_ends(yard):
    lines = "$Playmimic.add_score(9)", "$Playmimic.finish(false)", "$Walker.free()"
    death = "\n\t\t".join(
        [*lines, "set_physics_process(false)", "get_tree().reload_current_scene()"]
    )
    with (yard / "yard/yard.gd").open("a") as script:
        script.write(f"\n\nfunc _process(_delta):\n\tif $Walker.position.x < 30:\n\t\t{death}\n")
    player = write_player(yard, "{'across': [-1.0], 'down': [0.0]}")
    call = "--player", player, "--matches", 2, "--workers", 1, "--out", "demos"
    run("record", "headless.toml", *call, cwd=yard)
    results = [
        (m.outcome.won, m.read_track().rewards.sum()) for m in playmimic.load(yard / "demos")
    ]
    assert results == [(False, 9)] * 2
