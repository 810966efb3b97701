import json
import subprocess
import sys

import pytest

from playmimic.cli.main import playmimic
from tests.command import TRACK, TRACK_FILE, refusal, run

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("command", playmimic.commands)
def test_every_command_has_help_with_an_example(command):
    assert f"Example: playmimic {command}" in run(command, "--help")


def test_help_loads_no_heavy_library():
    code = "import sys, playmimic.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "torch", "gymnasium", "pydantic"} & set(loaded)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["check", "dom"], 'Did you mean "doom"?'),
        (["check", TRACK, "--set", "step=3"], 'Did you mean "steps"?'),
        (["check", TRACK, "--set", "steps"], "must be KEY=VALUE"),
        (["check", TRACK, "--set", 'faults={"0": "raise"}'], "the physics gave up"),
        (["playtest", TRACK, "--out", "run"], "Say who plays"),
        (["playtest", TRACK, "--out", "run", "--bot", "x.bot"], "x.bot does not exist"),
        (["playtest", TRACK, "--out", "run", "--matches", "0"], "--matches"),
        (["train", ".", "--out", "x.bot"], "holds no recordings"),
        (["train", ".", "--out", "x.bot", "--minutes", "nan"], "not a finite number"),
        (["train", ".", "--out", "x.bot", "--set", "a=1"], "--set goes with --game"),
        (["train", ".", "--out", "x", "--method", "ff-bc", "--inference", "grid"], "with --method"),
        (["train", ".", "--out", "x", "--method", "evolute", "--frozen"], "a pretrained --encoder"),
        (["train", ".", "--out", "x", "--method", "choice", "--no-lead"], "--no-lead is not for"),
        (["record", TRACK, "--out", "demos", "--workers", "2"], "one at a time"),
        (["record", TRACK, "--print-bindings", "--out", "keys.toml"], "leave out --out"),
        (["inspect", "nowhere"], "nowhere does not exist"),
        (["report", "."], "is not a run"),
    ],
)
def test_a_wrong_call_gets_one_sentence_and_leaves_nothing(tmp_path, arguments, said):
    assert said in refusal(*arguments, cwd=tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_check_lists_what_a_game_offers_and_lacks():
    said = run("check", TRACK)
    assert 'Control "gear": 1 choice (1 to 3)' in said
    assert 'metadata["bounds"]' in said


def test_a_table_fills_the_spaces_of_a_game(tmp_path):
    (tmp_path / "log.csv").write_text("x,y,gear,push\n0,1,2,0.5\n1,1,3,-1\n")
    columns = "--observation", "x,y", "--action", "push,gear"
    run("import", "log.csv", "--game", TRACK, *columns, "--out", "demos", cwd=tmp_path)
    summary = json.loads(run("inspect", "demos", "--json", cwd=tmp_path))
    assert [control["name"] for control in summary["groups"][0]["controls"]] == ["push", "gear"]
    assert summary["steps"] == 2


def test_training_without_pytorch_names_the_command_that_installs_it(tmp_path):
    # `python -m` looks in the working folder first.
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError(name='torch')")
    run("record", TRACK, "--player", "steady", "--matches", 1, "--out", ".", cwd=tmp_path)
    said = refusal("train", ".", "--out", "x.bot", cwd=tmp_path)
    assert 'pip install "playmimic[train]"' in said


def test_a_misspelt_file_suggests_its_neighbour(tmp_path):
    (tmp_path / "courier.py").touch()
    assert 'Did you mean "courier.py"?' in refusal("check", "courrier.py:Game", cwd=tmp_path)


def test_personas_refuses_a_file_for_its_folder_before_any_work(tmp_path):
    (tmp_path / "taken").touch()
    assert "taken is a file" in refusal("personas", ".", "--out", "taken", cwd=tmp_path)


def test_a_pretrained_encoder_is_refused_for_recordings_without_pictures(tmp_path):
    run("record", TRACK, "--player", "steady", "--matches", 1, "--out", ".", cwd=tmp_path)
    call = "train", ".", "--out", "x.bot", "--encoder", "efficientnet_b0"
    assert "the bot would see none" in refusal(*call, cwd=tmp_path)


def test_inference_is_refused_for_recordings_without_sticks(tmp_path):
    run("record", "gym:CartPole-v1", "--player", "random", "--matches", 1, "--out", tmp_path)
    call = "train", tmp_path, "--out", tmp_path / "x.bot", "--inference", "grid"
    assert "these recordings have none" in refusal(*call)


def test_bindings_are_refused_for_a_game_that_reads_its_own_keys(tmp_path):
    own_keys = "class OwnKeys(Track):\n    def persons_action(self): ...\n"
    (tmp_path / "game.py").write_text(TRACK_FILE.read_text() + own_keys)
    call = "record", "game.py:OwnKeys", "--bindings", "keys.toml", "--out", "demos"
    assert "its own keys" in refusal(*call, cwd=tmp_path)
