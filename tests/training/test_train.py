import json

import gymnasium
import pytest

import playmimic
from tests.command import COURIER, HURDLES, TRACK, refusal, run, start, wait_for

pytestmark = pytest.mark.slow


def mean_scores(folder):
    report = json.loads((folder / "report.json").read_text())
    return report["bots"]["score"]["mean"], report["reference"]["score"]["mean"]


@pytest.mark.parametrize(("game", "teacher"), [(COURIER, "dawdler"), (HURDLES, "sprinter")])
def test_three_commands_give_a_bot_that_scores_like_its_teacher(tmp_path, game, teacher):
    run("record", game, "--player", teacher, "--out", "demos", cwd=tmp_path)
    said = run("train", "demos", "--updates", 2000, "--out", "my.bot", cwd=tmp_path)
    assert "do nothing" in said
    assert "repeat the last action" in said
    playtest = "playtest", game, "--bot", "my.bot", "--seed", 1000, "--reference", "demos"
    run(*playtest, "--out", "run", cwd=tmp_path)
    bot, recordings = mean_scores(tmp_path / "run")
    assert 0.8 < bot / recordings < 1.2


@pytest.fixture(scope="module")
def demos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("démos de l'équipe")
    run("record", TRACK, "--player", "steady", "--matches", 6, "--out", folder)
    return folder


def test_with_a_game_the_bot_is_also_tried_in_play(demos, tmp_path):
    bot = tmp_path / "my.bot"
    given = "--no-history", "--temperature", 0.3
    said = run("train", demos, "--updates", 20, *given, "--game", TRACK, "--out", bot)
    assert "In the game it scored 12 " in said
    assert "the recordings: 12; doing nothing: 12" in said
    manifest = json.loads(run("inspect", bot, "--json"))
    assert manifest["quality"]["trial"]["candidates"] >= 2
    assert (manifest["style"]["history"], manifest["style"]["axis_temperature"]) == (False, 0.3)
    assert [path.name for path in tmp_path.iterdir()] == ["my.bot"]

    said = refusal("playtest", COURIER, "--bot", bot, "--out", tmp_path / "run")
    assert 'my.bot has the channel "place", which this game lacks' in said


def test_a_wrong_game_is_refused_before_training(demos, tmp_path):
    said = refusal("train", demos, "--game", COURIER, "--out", tmp_path / "my.bot")
    assert "The recordings are not of this game" in said
    assert list(tmp_path.iterdir()) == []


def test_a_killed_training_carries_on_and_more_or_less_time_can_be_given(demos, tmp_path):
    call = "train", demos, "--updates", 10**6, "--out", tmp_path / "my.bot"
    with start(*call) as process:
        wait_for(lambda: any(tmp_path.glob("my.bot.training/checkpoint*")))
        process.kill()
    assert not (tmp_path / "my.bot").exists()
    with start(*call, "--minutes", 0.1) as process:
        assert "Carrying on after" in process.communicate()[1]
    assert "Method: evolute" in run("inspect", tmp_path / "my.bot")


def test_a_bot_from_a_bare_table_plays_a_float32_game_and_names_the_way_to_any_other(tmp_path):
    (tmp_path / "log.csv").write_text("a,b,c,torque\n" + "0,1,2,0.5\n1,0,2,-1\n" * 9)
    columns = "--observation", "a,b,c", "--action", "torque"
    run("import", "log.csv", *columns, "--out", "demos", cwd=tmp_path)
    run("train", "demos", "--updates", 5, "--out", "my.bot", cwd=tmp_path)
    env = gymnasium.make("Pendulum-v1")
    assert env.action_space.contains(playmimic.load_bot(tmp_path / "my.bot").act(env.reset()[0]))
    said = refusal("playtest", "gym:CartPole-v1", "--bot", "my.bot", "--out", "run", cwd=tmp_path)
    assert "Import the table again with this game as --game" in said
