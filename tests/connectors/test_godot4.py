import json
import math
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import playmimic
from playmimic.recordings.schema import UNSEALED
from tests.command import REPOSITORY, refusal, run, start, wait_for
from tests.connectors.configs import (  # noqa: F401
    without_the_users_display,
    write_config,
    write_player,
)
from tests.connectors.godot import EXAMPLE, export, extend
from tests.display import need, xvfb

pytestmark = pytest.mark.slow

GATE = 200, 150
WAYS_OF_A_JUMP = "physics", "process", "action event", "key event", "released"
AT_REST = (
    "{'walk': [0], 'jump': [0], 'fire': [0], 'key E': [0], 'mouse x': [0], 'mouse y': [0]} | %s"
)


def played(project, action, *options, game="headless.toml", matches=2):
    call = "--player", write_player(project, action), "--matches", matches, "--workers", 1
    run("record", game, *call, "--out", "demos", *options, cwd=project)
    return playmimic.load(project / "demos")


def events_of(match):
    return Counter(name for _, name in match.read_track().events)


def report_of(project, *call, status):
    run(*call, "--workers", 1, "--out", "run", cwd=project, status=status)
    return json.loads((project / "run/report.json").read_text())


def test_the_manuals_commands_find_the_invisible_gate(yard):
    page = (REPOSITORY / "docs/guides/godot.md").read_text()
    commands = page.partition("cd engines/godot4\n")[2].partition("```")[0].splitlines()
    for command in commands:
        words = command.partition("#")[0].replace("--minutes 1", "--updates 600").split()[1:]
        run(*words, cwd=yard, status=int(command is commands[-1]))
    findings = json.loads((yard / "build-2/report.json").read_text())["findings"]
    (fault,) = (finding for finding in findings if finding["blame"] == "game")
    assert (fault["kind"], fault["status"]) == ("stuck", "new")
    assert math.dist(fault["position"], GATE) < 45  # It reaches 30 either way, and the walker 8.
    assert fault["replays"]["reproduced"] == fault["replays"]["tried"]


def test_each_press_of_a_bot_arrives_once_and_within_its_step_however_it_is_read(hall):
    presses = "{'jump': [step in (2, 4, 5)], 'fire': [step == 7], 'key E': [step >= 9]}"
    for match in played(hall, AT_REST % presses, "--set", 'settings={"frames_per_step": 1}'):
        assert events_of(match) == {
            **dict.fromkeys(WAYS_OF_A_JUMP, 2),
            "click event": 1,
            "polled E": 1,
        }
        assert {name for step, name in match.read_track().events if step == 3} == {
            *WAYS_OF_A_JUMP[:-1]
        }
        assert match.observation(5)["device"] == -1  # A game may save its bindings.


def test_a_person_plays_what_is_recorded_and_each_press_counts_once(hall, monkeypatch):
    done = 'func _input(event):\n\tif event.is_action("fire"):\n\t\tplaymimic.finish(true)'
    extend(hall / "hero.gd", done)
    taps = (
        "keydown space keydown e sleep 0.15 keyup space keyup e mousemove_relative 7 0 sleep 0.25 "
    )
    with xvfb() as display:
        monkeypatch.setenv("DISPLAY", display)
        call = "record", "window.toml", "--set", "match_seconds=120", "--matches", 1
        with start(*call, "--out", "demos", cwd=hall) as recorder:
            wait_for(lambda: any(hall.glob(f"demos/*{UNSEALED}")))
            keys = f"search --name Hall windowfocus sleep 2 {taps * 20} click 1"
            subprocess.run([need("xdotool"), *keys.split()], check=True)
            assert recorder.wait() == 0, recorder.stderr.read()
    monkeypatch.delenv("DISPLAY")
    (match,) = playmimic.load(hall / "demos")
    actions, events = match.read_track().actions, events_of(match)
    # On a busy machine, two taps may fall into steps that follow each other.
    jumps, keys = (np.sum(np.diff(np.r_[0, actions[n].ravel()]) == 1) for n in ("jump", "key E"))
    assert 10 < jumps <= 20
    assert [events[way] for way in (*WAYS_OF_A_JUMP[:-1], "polled E")] == [*[jumps] * 4, keys]
    assert actions["mouse x"].sum() > 70
    assert match.observation(len(match))["turned"] == pytest.approx(actions["mouse x"][:-1].sum())
    assert "repeated the match exactly" in run("replay", match.path, cwd=hall)


def test_a_bot_looks_around_and_has_a_height(hall):
    action = AT_REST % "{'mouse x': [12.0], 'walk': [0.5]}"
    (match,) = played(hall, action, "--max-steps", 10, game="window.toml", matches=1)
    assert match.observation(10)["turned"] == pytest.approx(120)
    assert match.read_track().positions[10] == pytest.approx([1.5, 3])
    assert [*match.read_signals().numbers("height").values()][-1] == 2


def test_pictures_are_upright_and_show_the_step_that_they_come_with(yard):
    for match in played(yard, "{'across': [0], 'down': [-1]}", "--max-steps", 10, game="yard.toml"):
        for seen in map(match.observation, (0, 5, 10)):
            walker = np.argwhere((seen["rgb"] > 220).all(axis=2)).mean(axis=0)[::-1]
            assert 2 * walker + 1 == pytest.approx(seen["position"], abs=2)
        assert seen["position"][1] < 90


def test_an_exported_build_plays_any_scene_and_names_the_line_of_an_error(yard, tmp_path):
    (yard / "menu.tscn").write_text('[gd_scene format=3]\n[node name="Menu" type="Control"]\n')
    settings = yard / "project.godot"
    settings.write_text(settings.read_text().replace("yard/yard.tscn", "menu.tscn"))
    script = yard / "yard/walker.gd"
    extend(script, "func _process(_delta):\n\tif position.x > 50:\n\t\tprint({}[str('ammo')])")
    export(yard, tmp_path / "build/yard")
    command = ["./yard", "--headless", "--fixed-fps", "60"]
    write_config(tmp_path / "build", "engine", command=command, display=False)
    player = write_player(tmp_path, "{'across': [1.0], 'down': [0.0]}")
    call = "playtest", "game.toml", "--player", player, "--matches", 1, "--max-steps", 9
    report = report_of(tmp_path / "build", *call, "--set", "scene=yard/faulty.tscn", status=1)
    (error,) = report["findings"]
    assert (error["kind"], error["level"]) == ("error", "yard")
    assert f"res://yard/walker.gd:{len(script.read_text().splitlines())}" in error["cause"]


def test_errors_that_read_alike_are_told_apart_by_their_script(yard):
    for script in "walker", "yard":
        extend(yard / f"yard/{script}.gd", "func _process(_delta):\n\tpush_error('no map')")
    call = "playtest", "headless.toml", "--player", "random", "--matches", 1, "--max-steps", 3
    causes = sorted(one["cause"] for one in report_of(yard, *call, status=1)["findings"])
    assert [cause.rpartition(":")[0] for cause in causes] == [
        f"no map (in res://yard/{script}.gd" for script in ("walker", "yard")
    ]


@pytest.mark.parametrize(("forgets", "way_back"), [("", "own"), ("velocity = saved", "replay")])
def test_the_explorer_uses_the_games_saved_states_if_they_are_faithful(yard, forgets, way_back):
    script = yard / "yard/yard.gd"
    lines = [line for line in script.read_text().split("\n") if not (forgets and forgets in line)]
    script.write_text("\n".join(lines))
    coverage = report_of(yard, "explore", "headless.toml", "--steps", 4000, status=0)["coverage"]
    assert (coverage["way_back"], coverage["told_apart_by"]) == (way_back, "position")
    assert coverage["places"] > 30


def test_a_leak_and_a_slow_place_are_found(yard):
    extend(
        yard / "yard/walker.gd",
        "func _process(_delta):\n\tNode.new().set_meta('lost', range(400))\n"
        "\tif position.x > 180 and position.x < 220:\n\t\tOS.delay_msec(40)",
    )
    player = write_player(yard, "{'across': [1.0], 'down': [0.0]}")
    call = "playtest", "headless.toml", "--player", player, "--matches", 8, "--max-steps", 36
    kinds = {one["kind"]: one for one in report_of(yard, *call, status=1)["findings"]}
    assert kinds.keys() == {"leak", "slow"}
    assert 170 < kinds["slow"]["position"][0] < 230


@pytest.mark.parametrize("purse", ["autoload", "static"])
def test_nothing_is_carried_into_the_next_match(hall, purse):
    if purse == "autoload":
        (hall / "purse.gd").write_text("extends Node\nvar coins = 0\n")
        extend(hall / "project.godot", '[autoload]\nPurse="*res://purse.gd"')
    else:
        extend(hall / "hero.gd", "static var Purse = {'coins': 0}")
    earn = "func _enter_tree():\n\tPurse.coins += 1\n"
    extend(hall / "hero.gd", earn + "func _input(_event):\n\tplaymimic.add_score(Purse.coins)")
    matches = played(hall, AT_REST % "{'jump': [1]}", "--max-steps", 3)
    first, second = (match.read_track().rewards.sum() for match in matches)
    assert first == second > 0


def test_a_game_that_acts_on_what_is_on_screen_plays_the_same_without_pictures(hall):
    extend(
        hall / "hero.gd",
        "func _enter_tree():\n\tvar notifier = VisibleOnScreenNotifier3D.new()\n"
        "\tnotifier.screen_exited.connect(func(): playmimic.note('out of sight'))\n"
        "\t$'../Crate'.add_child(notifier)",
    )
    blind = "--set", 'settings={"picture_size": [0, 0], "match_seconds": 3}'
    (match,) = played(hall, AT_REST % "{'walk': [1]}", *blind, game="window.toml", matches=1)
    assert events_of(match)["out of sight"] == 1


def test_each_scene_is_a_level_and_a_lost_position_is_named(hall):
    (hall / "cellar.tscn").write_text(
        '[gd_scene format=3]\n[ext_resource type="Script" path="res://lost.gd" id="1"]\n'
        '[node name="Level" type="Node2D"]\n'
        '[node name="Anyone" type="Node2D" parent="." groups=["player"]]\n'
        'script = ExtResource("1")\n'
    )
    (hall / "lost.gd").write_text(
        "extends Node2D\nfunc _process(_delta):\n"
        "\tposition.x = NAN if position.x > 9 else position.x + 1\n"
    )
    leave = "func _input(_event):\n\tget_tree().change_scene_to_file('res://cellar.tscn')"
    extend(hall / "hero.gd", leave)
    player = write_player(hall, AT_REST % "{'jump': [step >= 2]}")
    call = "playtest", "headless.toml", "--player", player, "--matches", 1
    report = report_of(hall, *call, status=1)
    assert [level["name"] for level in report["levels"]] == ["hall", "cellar"]
    assert "NaN" in report["findings"][0]["cause"]


def test_a_game_leaves_the_users_saves_alone(hall, tmp_path):
    extend(hall / "hero.gd", 'func _enter_tree():\n\tFileAccess.open("user://best.sav", 2)')
    played(hall, AT_REST % "{}", "--max-steps", 1, matches=1)
    assert not [*tmp_path.rglob("best.sav")]
    played(hall, AT_REST % "{}", "--max-steps", 1, "--set", "fresh_user_data=false", matches=1)
    assert [*tmp_path.rglob("best.sav")]


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ('command=["godot", "--headless"]', 'Add "--fixed-fps", "60" to the command'),
        ("scene=attic.tscn", 'There is no scene "attic.tscn"'),
        ('settings={"butons": []}', 'There is no setting "butons"'),
        ('settings={"bounds": 3}', 'The setting "bounds" cannot be 3'),
        ('settings={"buttons": ["duck"]}', 'The input map has no action "duck"'),
        ('settings={"player_path": "Nobody"}', "player_path names no Node2D or Node3D"),
    ],
)
def test_a_mistake_is_named(hall, option, words):
    assert words in refusal("check", "headless.toml", "--set", option, cwd=hall)


def test_the_addon_does_nothing_in_an_ordinary_run(yard):
    done = subprocess.run(
        ["godot", "--headless", "--quit-after", "5"], cwd=yard, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_the_scripts_pass_gdlint():
    linter = Path(sys.executable).with_name("gdlint")
    done = subprocess.run([linter, EXAMPLE], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_rigid_bodies_fall_alike_in_every_match_of_one_process(yard):
    extend(
        yard / "yard/yard.gd",
        "func _enter_tree():\n\tfor number in 30:\n\t\tvar ball = RigidBody2D.new()\n"
        "\t\tvar shape = CollisionShape2D.new()\n\t\tshape.shape = CircleShape2D.new()\n"
        "\t\tball.position = Vector2(30 + number % 5 * 9, 20 + number * 8)\n"
        "\t\tball.add_child(shape)\n\t\tadd_child(ball)\n"
        "func _process(_delta):\n\t$Playmimic.add_score(get_child(-1).position.x)",
    )
    matches = played(yard, "{'across': [0], 'down': [0]}", "--max-steps", 40, matches=4)
    assert len({match.read_track().rewards.sum() for match in matches}) == 1


def test_autoloads_meet_the_scene_as_in_an_ordinary_run_and_its_errors_are_kept(hall):
    (hall / ".godot").mkdir()
    (hall / "switcher.gd").write_text(
        "extends Node\nvar scene\nvar hud = Label.new()\nfunc _ready():\n\trandomize()\n"
        "\tscene = get_tree().root.get_child(-1)\n\tget_tree().root.add_child.call_deferred(hud)\n"
        "func _process(_delta):\n\thud.text = scene.get_node('Hero').name\n"
    )
    extend(hall / "project.godot", '[autoload]\nSwitcher="*res://switcher.gd"')
    (hall / "dice.gd").write_text(
        "extends Node\nfunc _ready():\n\tvar drawn = randi() % 1000\n"
        "\t$'../Playmimic'.note(str(drawn))\n"
        "\tpush_error('no floor')\n"
    )
    scene = (hall / "hall.tscn").read_text()
    scene = scene.replace(
        "[sub_", '[ext_resource type="Script" path="res://dice.gd" id="d"]\n[sub_'
    )
    dice = '[node name="Dice" type="Node" parent="."]\nscript = ExtResource("d")\n'
    (hall / "hall.tscn").write_text(scene + dice)
    launch = ["godot", "--headless", "--fixed-fps", "60", "-s", "addons/playmimic/launch.gd"]
    call = "playtest", "headless.toml", "--set", f"command={json.dumps(launch)}", "--matches", 2
    report = report_of(hall, *call, "--player", "random", "--max-steps", 5, status=1)
    (error,) = report["findings"]
    assert error["cause"].startswith("no floor") and error["replays"]["divergence"] is None
    assert len({str(match["events"]) for match in report["matches"]}) == 2
    assert "scenario" not in "".join(log.read_text() for log in hall.glob("run/logs/*"))
