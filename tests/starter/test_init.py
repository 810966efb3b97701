import json
import os
import re
import shutil
import tomllib

import pytest

from tests.command import REPOSITORY, refusal, run
from tests.connectors.configs import without_the_users_display  # noqa: F401
from tests.connectors.godot import extend
from tests.suite.studio import stories

pytestmark = pytest.mark.slow


def table_in(folder):
    (table,) = tomllib.loads((folder / "game.toml").read_text("utf-8")).values()
    return table


def contents_of(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture
def project(yard):
    """The yard as a studio would have it, with no trace of playmimic."""
    shutil.rmtree(yard / "addons")
    for file in *yard.glob("*.toml"), yard / "collector.py", yard / "yard/faulty.tscn":
        file.unlink()
    for file in yard / "project.godot", yard / "yard/yard.gd", yard / "yard/yard.tscn":
        text = re.sub(r'(?s)\[node name="Playmimic".*?\n\n', "", file.read_text())
        file.write_text(re.sub(r"(?m)^.*(addons/playmimic|\$Playmimic).*\n", "", text))
    return yard


def test_a_godot_project_goes_from_init_to_a_fault_in_its_fifth_build_and_its_fix(project):
    before = contents_of(project)
    assert 'the node "Walker"' in run("init", cwd=project)
    assert before.items() <= contents_of(project).items()
    assert "It repeats" in run("check", "--set", "match_seconds=2", cwd=project)
    game, jobs = project / "game.toml", project / "playmimic.toml"
    quick = game.read_text().replace('"godot",', '"godot", "--headless",')
    game.write_text(quick.replace("# match_seconds = 60", "match_seconds = 3\ndisplay = false"))
    quick = jobs.read_text().replace("minutes = 1 ", "steps = 1500 ")
    jobs.write_text("workers = 1\n" + quick.replace("matches = 10", "matches = 2"))
    walker, told = project / "yard/walker.gd", []
    sound = walker.read_text()
    for build in range(1, 8):
        walker.write_text(sound)
        if is_broken := build in (5, 6):
            extend(walker, "func _process(_delta):\n\tif position.x > 90:\n\t\t$Sprite.hide()")
        run("suite", "--build", build, cwd=project, status=is_broken)
        told.append(stories(json.loads((project / f"playtests/{build}/report.json").read_text())))
    assert told[:4] == [[]] * 4
    assert {one[1:] for one in told[4]} == {("new", "5", "5")}
    assert {one[1:] for one in told[6]} == {("fixed", "5", "6")}
    assert "last in 6, fixed in 7" in run("trend", "playtests", cwd=project)


def test_a_godot_projects_menu_instances_and_controls_are_read(project, monkeypatch):
    settings = project / "project.godot"
    actions = "".join(f'{name}={{\n"events": []\n}}\n' for name in ("dash", "pause_game"))
    text = settings.read_text().replace("res://yard/yard.tscn", "uid://menu")
    settings.write_text(
        f"{text}\n[input]\n\n{actions}\n[physics]\ncommon/physics_ticks_per_second=30"
    )
    (project / "yard").rename(project / "z")
    write(
        project,
        {
            "menu.tscn": '[gd_scene format=3 uid="uid://menu"]\n[node name="Menu" type="Control"]',
            "level 1.tscn": '[gd_scene format=3]\n[ext_resource path="res://hero.tscn" id="1_a"]\n'
            '[node name="Level" type="Node2D"]\n[node name="Crowd" type="Node2D" parent="."]\n'
            '[node name="Foe" type="CharacterBody2D" parent="Crowd"]\n'
            '[node name="Me" parent="Crowd" instance=ExtResource("1_a")]',
            "hero.tscn": '[gd_scene format=3]\n[ext_resource path="res://z/walker.gd" id="2"]\n'
            '[node name="Body" type="CharacterBody2D"]\nscript = ExtResource("2")',
        },
    )
    extend(project / "z/walker.gd", "func run():\n\treturn Input.is_key_pressed(KEY_SHIFT)")
    monkeypatch.setenv("PATH", os.defpath)
    assert "Where is Godot 4?" in refusal("init", project)
    table = table_in(project)
    assert (table["scene"], table["command"][2]) == ("res://level 1.tscn", "30")
    assert table["settings"] == {
        "player_path": "Crowd/Me",
        "buttons": ["dash", "key Shift"],
        "mouse_look": False,
        "picture_size": [200, 150],
        "frames_per_step": 1,
        "axes": {
            "ui_left/ui_right": ["ui_left", "ui_right"],
            "ui_up/ui_down": ["ui_up", "ui_down"],
        },
    }


@pytest.mark.parametrize(
    ("source", "name"),
    [("examples/courier.py", "src/my game.py"), ("examples/web/orchard.html", "dist/index.html")],
)
def test_check_accepts_what_is_written_for_an_environment_and_a_page(tmp_path, source, name):
    write(tmp_path, {name: (REPOSITORY / source).read_text(), "setup.py": "print("})
    run("init", tmp_path)
    quick = ("--set", 'keys=["Left"]', "--set", "menus=Return") * name.endswith("html")
    assert "No fault was found" in run("check", *quick, cwd=tmp_path)
    assert "is there already" in refusal("init", tmp_path)


def test_check_accepts_what_is_written_for_a_pygame_script(tmp_path):
    script = (
        "import pygame\npygame.init()\nscreen = pygame.display.set_mode((200, 200))\n"
        "while True:\n    pygame.event.pump()\n    keys = pygame.key.get_pressed()\n"
        "    screen.fill((99 * keys[pygame.K_LEFT], 99 * keys[pygame.K_z], 0))\n"
        "    pygame.display.flip()\n    pygame.time.wait(30)\n"
    )
    write(tmp_path, {"dodge.py": script})
    run("init", tmp_path / "dodge.py")
    assert table_in(tmp_path)["keys"] == ["Left", "z"]
    assert "No fault was found" in run("check", "--set", "match_seconds=1", cwd=tmp_path)


def test_of_several_programs_the_user_is_asked_for_the_game(tmp_path):
    assert "Which file starts the game?" in refusal("init", tmp_path)
    for name in "racer", "editor", "CrashHandler":
        shutil.copy(shutil.which("true"), tmp_path / name)
    assert 'Which of "editor", "racer" starts' in refusal("init", tmp_path)
    assert not [*tmp_path.glob("*.toml")]
    run("init", tmp_path / "racer")
    assert table_in(tmp_path)["command"] == ["./racer"]


def test_a_unity_project_gets_the_package_and_is_asked_for_a_build(tmp_path):
    bindings = '{"path": "<Keyboard>/w"} {"path": "<Mouse>/leftButton"} {"path": "<Pointer>/delta"}'
    write(tmp_path, {"ProjectSettings/ProjectVersion.txt": "", "Assets/a.inputactions": bindings})
    assert "Where is the build?" in refusal("init", tmp_path)
    assert (tmp_path / "Packages/org.playmimic.bridge/package.json").exists()
    assert table_in(tmp_path)["settings"] == {"keys": ["w", "left click"], "mouse_look": True}
