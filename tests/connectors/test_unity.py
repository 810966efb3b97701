"""The Unity package, under Mono and against a stand-in for Unity. None of this runs Unity."""

import json
import re
import subprocess
from contextlib import closing
from functools import cache

import numpy as np
import pytest

import playmimic
from playmimic.connectors.engine.game import EngineConfig, EngineGame
from playmimic.connectors.programs.game import SharedWith
from playmimic.core.errors import WontStartError
from playmimic.core.logs import errors_in
from tests.command import REPOSITORY, run
from tests.connectors.configs import write_config, write_player
from tests.display import display, need  # noqa: F401

pytestmark = pytest.mark.slow

PACKAGE = REPOSITORY / "engines/unity"
STAND_IN = REPOSITORY / "tests/connectors/unity"
OLD, NEW = "ENABLE_LEGACY_INPUT_MANAGER", "ENABLE_INPUT_SYSTEM;PLAYMIMIC_INPUT_SYSTEM"
PROJECTS = {
    "input manager": OLD,
    "input system": f"{NEW};UNITY_2022_3_OR_NEWER",
    "both": f"{OLD};{NEW}",
    "installed but off": f"{OLD};PLAYMIMIC_INPUT_SYSTEM",
    "on but not installed": "ENABLE_INPUT_SYSTEM",
}
KEYS = {"keys": ["d", "space"]}


def compile_csharp(target, sources, *options):
    kind = "library" if target.suffix == ".dll" else "exe"
    usual = "-warnaserror", "-debug", f"-target:{kind}", f"-out:{target}"
    subprocess.run([need("mcs"), *usual, *options, *sources], check=True)
    return target


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Gives the command of a project's game. Unity, the package and the game are compiled apart."""

    @cache
    def command(project):
        folder, defines = tmp_path_factory.mktemp("unity"), f"-define:{PROJECTS[project]}"
        engine = [STAND_IN / name for name in ("Engine.cs", "InputSystem.cs", "Player.cs")]
        unity = f"-r:{compile_csharp(folder / 'Unity.dll', engine, defines)}"
        package = compile_csharp(folder / "Playmimic.dll", PACKAGE.rglob("*.cs"), defines, unity)
        yard = [STAND_IN / "Yard.cs"]
        game = compile_csharp(folder / "yard.exe", yard, defines, unity, f"-r:{package}")
        return ["mono", "--debug", str(game)]

    return command


@pytest.fixture
def launch(build, tmp_path):
    def game(*options, project="input system", **settings):
        table = {"command": [*build(project), *options], "display": False, "settings": settings}
        config = EngineConfig.model_validate(table | {"restart": False, "start_seconds": 60})
        return closing(EngineGame(config, tmp_path, SharedWith.NONE))

    return game


def step(game, held):
    """Its reward and its info, with the other controls at rest."""
    assert set(held) <= set(game.action_space)
    _, reward, _, _, info = game.step(dict.fromkeys(game.action_space, 0) | held)
    return reward, info


def test_every_file_of_the_package_has_a_meta_file_with_its_own_guid():
    metas = set(PACKAGE.rglob("*.meta"))
    assert metas == {p.with_name(f"{p.name}.meta") for p in set(PACKAGE.rglob("*")) - metas}
    guids = {re.findall(r"(?m)^guid: ([0-9a-f]{32})$", meta.read_text())[0] for meta in metas}
    assert len(guids) == len(metas)
    assert json.loads((PACKAGE / "package.json").read_text())["name"] == "org.playmimic.bridge"
    (define,) = json.loads((PACKAGE / "Runtime/Playmimic.asmdef").read_text())["versionDefines"]
    assert define["define"] in NEW.split(";")


@pytest.mark.parametrize("project", PROJECTS)
def test_an_ordinary_run_is_left_alone_with_any_input_back_end(build, project):
    command = [*build(project), "-ordinary", "-person", "-component", "-saves"]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    jumps = 0 if project == "on but not installed" else 3
    assert printed == f"{jumps} jumps, capture 0, vSync 1\n"


def test_a_game_is_recorded_through_virtual_devices_with_no_component(build, tmp_path):
    more = "[engine.settings]\nkeys = ['d', 'space']\nbounds = [[0, -1], [50, 1]]"
    command = [*build("input system"), "-batchmode", "-nographics"]
    game = write_config(tmp_path, "engine", more, command=command, display=False)
    player = write_player(tmp_path, "{'d': [1], 'space': [step in (1, 2, 4)]}")
    run("record", game, "--player", player, "--matches", 1, "--out", tmp_path)
    (match,) = playmimic.load(tmp_path)
    track = match.read_track()
    assert (len(match), match.outcome.won, track.rewards.sum()) == (21, True, 1)
    assert track.events == [(2, "jump"), (5, "jump")]


def test_a_frame_is_one_step_of_the_games_own_physics(launch):
    with launch("-unfocused", frames_per_step=5, **KEYS) as game:
        game.reset(seed=0)
        places = [step(game, {"d": 1})[1]["position"][0] for _ in range(6)]
        assert (game.metadata["render_fps"], np.diff(places).tolist()) == (10, [5] * 5)


def test_the_old_scene_leaves_nothing_in_the_next_match(launch):
    with launch(**KEYS) as game:
        starts = []
        for seed in (7, 7, 8):
            starts.append(game.reset(seed=seed)[1])
            assert step(game, {"d": 1, "space": 1})[0] == 0.5
    first, again, other = (each["position"] for each in starts)
    assert first == again != other
    assert (first[:2], starts[1]["level"]) == ((0, 0), "Yard")


def test_the_mouse_and_the_gamepad_are_played(launch):
    pad = ["leftStick", "dpad", "rightTrigger", "buttonSouth"]
    with launch(keys=["left click", "Digit1"], mouse_look=True, gamepad=pad) as game:
        controls = game.action_space
        ranges = {n: (s.low[0], s.high[0]) for n, s in controls.items() if hasattr(s, "low")}
        assert ranges == {
            **dict.fromkeys(["mouse x", "mouse y"], (-500, 500)),
            **dict.fromkeys(["leftStick x", "leftStick y"], (-1, 1)),
            "rightTrigger": (0, 1),
        }
        assert len(controls) == len(ranges) + 7 and "dpad up" in controls.spaces
        game.reset(seed=0)
        step(game, {"mouse x": 30})
        reward, info = step(game, {"mouse x": 30, "leftStick x": -0.5, "left click": 1})
        assert (reward, info["position"][:2]) == (0.5, (-0.5, 60))


@pytest.mark.parametrize(
    ("project", "settings", "walk", "jump"),
    [
        ("input system", KEYS | {"mouse_look": True, "gamepad": ["leftStick"]}, "d", "space"),
        ("both", KEYS | {"axes": ["Vertical"]}, "d", "space"),
        ("input manager", {"axes": ["Horizontal"], "buttons": ["Fire1"]}, "Horizontal", "Fire1"),
    ],
)
def test_a_persons_input_reaches_the_game_only_as_the_steps_action(
    launch, project, settings, walk, jump
):
    with launch("-person", project=project, **settings) as game:
        game.reset(seed=0)
        ignored = [step(game, {})[1] for _ in range(10)]
        assert [(each["position"][:2], each["events"]) for each in ignored] == [((0, 0), [])] * 10
        game.step(game.persons_action())  # with what has added up meanwhile
        actions, events = [], []
        for _ in range(16):
            actions.append(game.persons_action())
            events.append(game.step(actions[-1])[-1]["events"])
    assert events == [["jump"] * int(each[jump][0]) for each in actions]
    assert sum(map(len, events)) == 3 and all(each[walk] == 1 for each in actions)
    if "mouse_look" in settings:
        assert (actions[-1]["mouse x"], actions[-1]["leftStick y"]) == (6, 0)


def test_the_component_holds_settings_and_the_game_file_overrides_them(launch):
    with launch("-component", project="input manager", is_2d=True, axes=["Horizontal"]) as game:
        bounds = (-50, -50), (50, 150)
        assert game.metadata == {"render_fps": 10, "max_steps": 20, "bounds": bounds}
        assert set(game.action_space) == {"Horizontal", "Fire1"}
        game.reset(seed=0)
        reward, info = step(game, {"Horizontal": 0.5, "Fire1": 1})
        assert (reward, info["position"][0], len(info["position"])) == (0.5, 2, 2)


@pytest.mark.parametrize(
    ("options", "settings", "red", "green"),
    [
        ((), {}, 255, 255),
        (("-batchmode",), {}, 255, 0),
        (("-batchmode", "-pipeline"), {}, 255, 0),
        (("-batchmode",), {"scene": "Cellar"}, 0, 0),
    ],
    ids=["screen", "camera", "render pipeline", "no camera"],
)
def test_a_picture_is_upright_and_leaves_the_camera_as_it_was(
    launch, capsys, options, settings, red, green
):
    expected = np.zeros((8, 12, 3), np.uint8)
    expected[:4, :, 0], expected[:, :6, 1] = red, green
    with launch(*options, picture_size=[12, 8], **KEYS, **settings) as game:
        assert np.array_equal(game.reset(seed=0)[0]["rgb"], expected)
        is_over = False
        while not is_over:  # The last step ends before its last frame.
            seen, _, is_over, _, _ = game.step({"d": 1, "space": 0})
            assert np.array_equal(seen["rgb"], expected)
    assert "ERROR" not in capsys.readouterr().err


def test_a_state_has_the_level_the_cost_and_the_errors_of_any_thread(launch, capsys):
    with launch(keys=["e", "t", "n"], scene="Scenes/Cellar.unity") as game:
        assert game.reset(seed=0, options={"level": 'é "1"\n'})[1]["level"] == "Cellar"
        _, info = step(game, {"e": 1, "t": 1, "n": 1})
        assert (info["level"], np.isnan(info["position"][0])) == ('é "1"\n', True)
        assert 0 < info["busy_seconds"] < 10 and 500 < game.allocated_memory() < 600
    (error,) = errors_in([(1, capsys.readouterr().err)])
    assert error.message == "FormatException: A bad chunk."
    assert re.search(r"Walker.Load \(\) \(at Assets/Yard.cs:[1-9]\d+\)$", error.text)


def test_a_restored_match_goes_on_alike_even_from_another_scene(launch):
    def go_on(*last):
        moves = {"d": 1, "space": 1}, {}, {"space": 1}, *last
        infos = [step(game, held)[1] for held in moves]
        return [(each["position"], each["level"], each["events"]) for each in infos[:3]]

    with launch("-saves", keys=["d", "space", "l"], frames_per_step=1) as game:
        game.reset(seed=3)
        step(game, {"d": 1, "space": 1})
        saved, expected = game.clone_state(), go_on()
        assert [events for *_, events in expected] == [[], [], ["jump"]]
        # The second ends as the game asks for another scene, and the third in that scene.
        for last in ((), ({"l": 1},), ({"l": 1}, {}), (), ({"l": 1}, {})):
            game.restore_state(saved)
            assert go_on(*last) == expected
        assert game.clone_state() is None


def test_the_explorer_finds_an_exception(build, tmp_path):
    more = "[engine.settings]\ngamepad = ['leftStick']\nbounds = [[-99, -1], [99, 1]]"
    command = [*build("input system"), "-batchmode", "-nographics", "-saves", "-faulty"]
    keys = {"display": False, "restart": False, "match_seconds": 2}
    game = write_config(tmp_path, "engine", more, command=command, **keys)
    call = "--steps", 600, "--workers", 1, "--out", tmp_path / "run"
    assert "No floor here" in run("explore", game, *call, status=1)


@pytest.mark.parametrize(
    ("project", "settings", "words"),
    [
        ("input system", {}, "No controls are listed"),
        ("input system", {"key": ["d"]}, 'no setting "key". It has scene, keys,'),
        ("input system", {"keys": "d"}, '"keys" must be a list of names, not "d"'),
        ("input system", {"keys": ["57"]}, 'no key "57"'),
        ("input system", {"keys": ["1", "Digit1"]}, '"Digit1" is listed twice'),
        ("input system", {"gamepad": ["leftStick/up"]}, "It has leftStick, dpad"),
        ("input system", {"axes": ["Horizontal"]}, "need the Input Manager"),
        ("input system", KEYS | {"scene": "ard"}, 'no scene "ard". It has Yard, Cellar, Credits'),
        ("input system", KEYS | {"player": "Hero"}, 'no tag "Hero"'),
        ("input system", KEYS | {"frames_per_step": 1.5}, "a whole number from 1 to 60, not 1.5"),
        ("input system", KEYS | {"bounds": [[1, 1], [0, 0]]}, '"bounds" must be'),
        ("input system", KEYS | {"picture_size": [200]}, '"picture_size" must be'),
        ("input manager", KEYS, "need the Input System"),
        ("input manager", {"buttons": ["Fire9"]}, 'no "Fire9"'),
    ],
)
def test_a_wrong_setting_is_refused_in_a_sentence(launch, project, settings, words):
    with pytest.raises(WontStartError, match=re.escape(words)):
        launch(project=project, **settings)


@pytest.fixture(scope="module")
def corridor(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corridor")
    link = [PACKAGE / "Runtime" / name for name in ("Link.cs", "Messages.cs", "Json.cs")]
    compile_csharp(folder / "corridor.exe", [*link, STAND_IN / "Corridor.cs"])
    # A locale with a decimal comma must not get into the JSON.
    more = "environment.LC_ALL = 'de_DE.UTF-8'"
    return write_config(folder, "engine", more, command=["mono", "corridor.exe"], start_seconds=60)


def test_every_part_of_the_protocol_comes_through_the_csharp_link(corridor, tmp_path):
    player = write_player(tmp_path, "{'walk': [0.5], 'shout': [step == 1], 'gait': 2}")
    call = "--set", "display=false", "--player", player, "--seed", 7, "--matches", 1
    run("record", corridor, *call, "--out", tmp_path)
    (match,) = playmimic.load(tmp_path)
    track, seen = match.read_track(), match.observation(2)
    assert (len(match), match.outcome.won, track.rewards.sum()) == (6, True, 6)
    assert (track.events, track.positions[3].tolist()) == ([(2, 'hé "ho"')], [3, 0.5])
    assert (seen["seed"].tolist(), seen["rgb"].shape) == ([7], (8, 12, 3))
    assert np.array_equal(seen["depth"], np.arange(96).reshape(8, 12))


def test_a_persons_own_input_comes_from_the_engine(corridor, tmp_path, display, monkeypatch):  # noqa: F811
    monkeypatch.setenv("DISPLAY", display)
    run("record", corridor, "--matches", 1, "--out", tmp_path)
    (match,) = playmimic.load(tmp_path)
    assert (len(match), match.action(0)["walk"].tolist(), match.action(0)["gait"]) == (4, [0.75], 2)
